"""ONNX models and ONNX's own node tests, as cases."""

import importlib
import warnings

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
import torch
from onnx import numpy_helper
from onnx.backend.test.case import node as node_tests
from torch.nn import functional

import kernelgate
from kernelgate.casefile.loader import load_suite

SCALES = "s = Constant<value = float[4] {1, 1, 2, 3}>()"


def model(kg, signature, body, opset=19, name="model.onnx"):
    header = f'<ir_version: 9, opset_import: ["": {opset}, "other": 1]>'
    parsed = onnx.parser.parse_model(f"{header} graph {signature} {{ {body} }}")
    onnx.save(parsed, kg.path / name)
    return name


def store(folder, inputs, outputs):
    (folder / "test_data_set_0").mkdir(parents=True)
    for role, arrays in (("input", inputs), ("output", outputs)):
        for place, array in enumerate(arrays):
            file = folder / f"test_data_set_0/{role}_{place}.pb"
            onnx.save_tensor(numpy_helper.from_array(array), file)


def cases_of(kg, name="model.onnx", **dims):
    left_out = []
    return [*load_suite([kg.path / name], dims=dims, warn=left_out.append).values()], left_out


def test_every_node_test_of_the_four_operators_passes_on_native(kg):
    for name in ("resize", "upsample", "gridsample", "roialign", "relu"):
        importlib.import_module(f"{node_tests.__name__}.{name}")
    for test in node_tests._NodeTestCases:
        store(kg.path / "node" / test.name, *test.data_sets[0])
        onnx.save(test.model, kg.path / "node" / test.name / "model.onnx")
    assert "WARNING" not in kg("run", "node", "-b", "native")
    sampling = {test.name for test in node_tests._NodeTestCases if "relu" not in test.name}
    assert len(sampling) >= 61
    assert kg.by_name("status") == dict.fromkeys(sampling, "pass")


@pytest.mark.parametrize(("last", "status"), [(4, 0), (3.142857, 0), (3.5, 1)])
def test_a_stored_output_is_what_a_backend_is_held_to(kg, last, status):
    """ONNX's releases have stored both of the first two."""
    attributes = 'mode = "linear", coordinate_transformation_mode = "align_corners"'
    model(kg, "(float[1,1,1,4] x, float[4] s) => (y)", f"y = Resize<{attributes}>(x, , s)")
    inputs = [np.float32([[[[1, 2, 3, 4]]]]), np.float32([1, 1, 1, 0.6])]
    store(kg.path, inputs, [np.float32([[[[1, last]]]])])
    (kg.path / "small.yaml").unlink()
    kg("run", ".", "-b", "native", status=status)


@pytest.mark.parametrize(
    ("opset", "shape", "body"),
    [
        (7, "1,2,5,7", 'y = Upsample<mode = "linear", scales = [1.0, 1.0, 2.0, 1.5]>(x)'),
        (9, "1,2,5,7", f"{SCALES} y = Upsample(x, s)"),
        (10, "1,2,5,7", f'{SCALES} y = Resize<mode = "linear">(x, s)'),
        (10, "1,2,9,14", "s = Constant<value = float[4] {1, 1, 0.6, 0.3}>() y = Resize(x, s)"),
        (11, "1,2,5,7", f'{SCALES} r = Constant<value = float[0] {{}}>() y = Resize<coordinate_transformation_mode = "tf_half_pixel_for_nn">(x, r, s)'),
        (13, "1,2,5,7", f'{SCALES} y = Resize<mode = "cubic", cubic_coeff_a = -0.6, exclude_outside = 1>(x, , s)'),
        (13, "1,5,7,3", 's = Constant<value = float[4] {1, 1.7, 0.7, 1}>() y = Resize<mode = "linear">(x, , s)'),
        (13, "5,7", 's = Constant<value = int64[2] {9, 4}>() y = Resize<mode = "linear">(x, , , s)'),
        (13, "2,3,5,7", "s = Constant<value = int64[4] {2, 7, 5, 7}>() y = Resize(x, , , s)"),
        (18, "1,2,9,14", 's = Constant<value = int64[2] {5, 5}>() y = Resize<mode = "linear", axes = [3, 2], keep_aspect_ratio_policy = "not_smaller">(x, , , s)'),
        (10, "2,2,9,14", "b = Constant<value = float[1,4] {1, 2, 9.5, 7}>() i = Constant<value = int64[1] {1}>() y = RoiAlign<output_height = 2, spatial_scale = 0.7>(x, b, i)"),
        (16, "1,2,5,7", 'g = Constant<value = float[1,1,2,2] {0.3, -1.2, 0.9, 0.1}>() y = GridSample<mode = "bicubic", padding_mode = "reflection", align_corners = 1>(x, g)'),
    ],
)  # fmt: skip
def test_a_node_means_what_the_runtime_makes_of_it(kg, opset, shape, body):
    model(kg, f"(float[{shape}] x) => (y)", body, opset)
    x = np.random.default_rng(0).random([*map(int, shape.split(","))], np.float32)
    proto = onnx.load(kg.path / "model.onnx")
    proto.graph.output[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    store(kg.path, [x], onnxruntime.InferenceSession(proto.SerializeToString()).run(None, {"x": x}))
    (kg.path / "small.yaml").unlink()
    [case], _ = cases_of(kg, ".")
    assert case.output.values
    assert kernelgate.run_cases(kg.path, "native").passed


class Pyramid(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.down = torch.nn.Conv2d(3, 8, 3, stride=2, padding=1)

    def forward(self, image):
        small = functional.max_pool2d(middle := self.down(image), 2)
        merged = middle + functional.interpolate(small, middle.shape[2:])
        halved = [length // 2 + 1 for length in image.shape[2:]]
        return functional.interpolate(merged, halved, mode="bilinear")


@pytest.mark.parametrize("opset", [11, 18])
def test_an_exported_model_is_checked_by_node_at_the_dimensions_given(kg, opset):
    axes = {"image": {0: "batch", 2: "height", 3: "width"}}
    with warnings.catch_warnings(action="ignore"):
        options = {"input_names": ["image"], "dynamic_axes": axes, "opset_version": opset}
        torch.onnx.export(
            Pyramid(), torch.rand(1, 3, 8, 8), kg.path / "m.onnx", dynamo=False, **options
        )
    assert "--dim height=N --dim width=N" in kg("run", "m.onnx", "-b", "native", status=2)
    said = kg(
        "run", "m.onnx", "-b", "native", "-b", "onnxruntime", "--dim=height=30", "--dim=width=45"
    )
    assert "/Resize_1 (linear resize)\n  native, onnxruntime: right" in said
    assert "| /Resize (nearest resize) | native, onnxruntime | right |" in kg.read(
        "reports/latest/summary.md"
    )
    assert [case["output"]["shape"] for case in kg.saved()["cases"].values()] == [
        [1, 8, 15, 23],
        [1, 8, 16, 23],
    ]
    assert "height=30" in kg.saved()["command"]
    kg.write("kernelgate.yaml", "cases: m.onnx\ndims: {image: [2, 3, 30, 45]}")
    assert kg("list").count("-to-2x8x") == 2
    assert "did you mean 'height'" in kg("list", "--dim=heigth=3", status=2)
    assert "its input image is ?x3x?x?" in kg("list", "--dim=image=1x4x9x9", status=2)


def test_a_runtime_that_is_wrong_on_a_node_is_named_with_it(kg):
    model(kg, "(uint8[1,2,5,7] x) => (y)", f'{SCALES} y = Resize<mode = "linear">(x, , s)')
    kernel = kg.python_kernel("dst[...] = dst[..., ::-1]")
    said = kg(
        "run", "model.onnx", "-b", "onnxruntime", "-b", kernel, "--shrink-seconds=0", status=1
    )
    assert "onnxruntime: wrong, as is known: 8-bit linear truncates" in said
    assert "kernel: WRONG: " in said


def test_each_node_that_cannot_be_stated_is_listed_with_the_reason(kg):
    body = f"""{SCALES} fine = Resize(x, , s)
        whole = Resize(i, , s)
        open = Resize(x, , t)
        custom = other.Thing(x)
        after = Resize(custom, , s)
        odd = Resize<mode = "area51">(x, , s)
        all = Constant<value = float[4] {{2, 2, 2, 2}}>()
        every = Resize(x, , all)"""
    model(kg, "(float[1,2,5,7] x, int32[1,2,5,7] i, float[4] t) => (fine)", body)
    said = kg("run", "model.onnx", "-b", "native")
    assert "see the 5 warnings" in said
    for words in (
        "whole was not checked: no case can hold int32",
        "open was not checked: its scales are not known, since it depends on the model's input",
        "after was not checked: the shape of its input is not known, since nothing is known of the Thing",
        "odd was not checked: no case has mode area51",
        "every was not checked: it resizes axes 0 to 3",
    ):
        assert words in said


def test_nodes_in_branches_and_functions_are_found(kg):
    branch = "g () => (float[1,2,10,21] {0}) {{ {0} = Resize(x, , s) }}".format
    body = f"""{SCALES} y = If(c) <then_branch = {branch("a")}, else_branch = {branch("b")}>
        z = other.Twice(y) }}
        <domain: "other", opset_import: ["": 19]> Twice (p) => (q) {{ {SCALES} q = Resize(p, , s)"""
    model(kg, "(float[1,2,5,7] x, bool c) => (z)", body)
    cases, left_out = cases_of(kg)
    assert [case.output.shape[2:] for case in cases] == [(10, 21), (10, 21), (20, 63)]
    assert not left_out


def test_only_the_weights_that_a_node_needs_are_read(kg):
    model(kg, "(float[1,2,5,7] x) => (y)", "c = Conv(x, w, b) y = Resize(c, , s)")
    proto = onnx.load(kg.path / "model.onnx")
    stored = {"w": np.ones((4, 2, 1, 1)), "b": np.ones(4), "s": [1, 1, 2, 2]}
    proto.graph.initializer.extend(
        numpy_helper.from_array(np.float32(v), k) for k, v in stored.items()
    )
    apart = {"save_as_external_data": True, "all_tensors_to_one_file": False, "size_threshold": 0}
    onnx.save(proto, kg.path / "model.onnx", **apart)
    (kg.path / "w").unlink(), (kg.path / "b").unlink()
    [case], _ = cases_of(kg)
    assert case.output.shape == (1, 4, 10, 14)
    (kg.path / "s").unlink()
    assert "s cannot be read" in kg("list", "model.onnx", status=2)


@pytest.mark.parametrize(
    "content", [b"", b"version https://git-lfs.github.com/spec/v1\n", b"\x08\x09\x3a\x7f"]
)
def test_a_file_that_is_no_model_is_refused(kg, content):
    assert "x.onnx: this is not an ONNX model" in kg(
        "run", kg.write("x.onnx", content), "-b", "native", status=2
    )


def test_a_model_without_such_nodes_says_so_and_one_beside_case_files_is_left_alone(kg):
    model(kg, "(float[3] x) => (y)", "y = Relu(x)")
    assert "has no Resize, Upsample, GridSample or RoiAlign node" in kg(
        "list", "model.onnx", status=2
    )
    model(kg, "(float[1,2,5,7] x) => (y)", f"{SCALES} y = Resize(x, , s)")
    assert len(kg("list", ".").splitlines()) == 3
