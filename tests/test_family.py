"""The rest of the sampling family, as a user meets it: causes, messages, helpers and old configs."""

import json
import shutil

import jsonschema
import pytest
import yaml

import kernelgate
from support import NO_SHRINK, ROOT, VECTORS, planted

# Each operator by the reference, with a place to change what it is asked.
KERNEL = """
import numpy as np, kernelgate

def answer(image, params, keys, **asked):
    asked |= {{key: getattr(params, key) for key in ("op", "mode", "layout", *keys)}}
    {fault}
    return kernelgate.reference(image, **asked)

def warp_affine(src, matrix, dst, params):
    return answer(src, params, ["border", "size"], matrix=matrix)

def remap(src, positions, dst, params):
    return answer(src, params, ["border"], map=positions)

def grid_sample(src, grid, dst, params):
    return answer(src, params, ["border", "coordinates"], grid=grid)

def roi_align(src, rois, dst, params):
    return answer(src, params, ["coordinates", "spatial_scale", "size"], rois=rois)
"""
IMAGES = "input: {shape: {n: 2, c: 2, h: [7, 12], w: [9, 20]}}, size: [5, 6], seed: [0, 1]"
INVERTED = "np.linalg.inv([[*m, [0, 0, 1]] for m in asked['matrix']])[:, :2]"
MISTAKES = {
    "align_corners=True": ("op: grid_sample", "asked['coordinates'] = 'align_corners'"),
    "swaps the axes": ("op: grid_sample", "asked['grid'] = asked['grid'][..., ::-1]"),
    "inverts the matrix": ("op: warp_affine", f"asked['matrix'] = {INVERTED}"),
    "snapped to 1/32": ("op: remap", "asked['map'] = np.rint(asked['map'] * 32) / 32"),
    "rounds the grid to float16": ("op: grid_sample", "asked['grid'] = asked['grid'].astype('f2')"),
    "leaves out the half-pixel offset": ("op: roi_align", "asked['coordinates'] = 'asymmetric'"),
    "half-pixel offset were missing": ("op: remap", "asked['map'] = asked['map'] + 0.5"),
}


def causes(kg):
    return {result["diagnosis"]["summary"] for result in kg.results() if result["diagnosis"]}


def blind_kernel(kg, name, **supports):
    kernel = planted(name)
    source = (ROOT / "tests/kernels" / kernel["base"]).read_text()
    for old, new in kernel["edits"]:
        source = source.replace(old, new)
    kg.write("kernel.c", source.encode())
    entry = {"use": "kernel.c", "supports": supports or kernel["supports"]}
    kg.write("kernelgate.yaml", json.dumps({"backends": {"mine": entry}}))


@pytest.mark.parametrize("vectors", ["wanted.yaml", "torchvision.yaml"])
def test_native_gives_the_values_from_outside(kg, vectors):
    kg("run", VECTORS / vectors, "-b", "native")
    assert {result["status"] for result in kg.results()} == {"pass"}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_usual_mistake_is_named_shrunk_and_pictured(kg, words):
    fields, fault = MISTAKES[words]
    kg.write("k.py", KERNEL.format(fault=fault))
    kg.write("x.yaml", f"cases: [{{{fields}, {IMAGES}}}]")
    kg("run", "x.yaml", "-b", "k.py", "--shrink-seconds=30", status=1)
    [cause] = causes(kg)
    assert words in cause
    assert kg.saved()["pictures"]
    kg("run", "reports/latest/repro", "-b", "k.py", "--out", "again", NO_SHRINK, status=1)
    [smallest] = kg.saved("again")["cases"].values()
    assert smallest["input"]["shape"][1] == 1


@pytest.mark.parametrize(
    ("name", "cases", "words"),
    [
        ("family_grid_reflects_only_once", "-k borders/grid_sample-", "only once"),
        ("family_roi_offset_before_scale", "-k boxes/", "before it applies spatial_scale"),
    ],
)
def test_a_mistake_in_c_is_named(kg, name, cases, words):
    blind_kernel(kg, name)
    kg("run", "builtin:core", *cases.split(), NO_SHRINK, status=1)
    [cause] = causes(kg)
    assert words in cause


def test_a_gradient_that_is_overwritten_is_named(kg):
    source = """
        import numpy as np, kernelgate
        def grid_sample_backward(grad_dst, src, grid, grad_src, grad_grid, params):
            h, w = src.shape[2:]
            x, y = np.rint(((grid[0].astype(float) + 1) * (w, h) - 1) / 2).astype(int).reshape(-1, 2).T
            grad_src[...] = grad_grid[...] = 0
            grad_src[0, 0, y, x] = grad_dst.ravel()
    """
    fields = "op: grid_sample_backward, mode: nearest, src: {shape: 1x1x4x5}, seed: [0, 1, 2]"
    kg.write("x.yaml", f"cases: [{{{fields}, grid: {{shape: 1x6x7x2, fill: inside}}}}]")
    kg("run", "x.yaml", "-b", kg.write("k.py", source), NO_SHRINK, status=1)
    [cause] = causes(kg)
    assert "overwrites the gradient" in cause


def test_a_border_that_would_leave_a_nan_unjudged_does_not_explain_it(kg):
    kernel = KERNEL.format(fault="").replace(
        '["border"], map=positions)', '["border"], map=positions) + 0 * positions.sum(-1)[:, None]'
    )
    kg.write("x.yaml", f"cases: [{{op: remap, map: {{fill: non_finite}}, {IMAGES}}}]")
    kg("run", "x.yaml", "-b", kg.write("k.py", kernel), NO_SHRINK, status=1)
    [cause] = causes(kg)
    assert "only where the position is not finite" in cause


def test_a_wrong_volume_gets_a_picture_of_the_wrong_slice(kg):
    source = """
        import kernelgate
        def resize(src, dst, params):
            dst[...] = kernelgate.reference(src, size=params.size)
            dst[0, 0, 2, 1, 1] += 1
    """
    kg.write("k.py", source)
    kg.write("kernelgate.yaml", "backends: {mine: {use: k.py, supports: {layout: NCDHW}}}")
    kg.write("x.yaml", "cases: [{layout: NCDHW, input: {shape: 1x1x3x4x5}, size: [4, 5, 6]}]")
    assert "z=2 y=1 x=1" in kg("run", "x.yaml", NO_SHRINK, status=1)
    assert kg.saved()["pictures"]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("op: grid_sample\n    grid: {shape: [1, 4, 2]}", "must be [N, H, W, 2]"),
        ("op: grid_sample\n    grid: {shape: [1, 2, 2, 2, 3]}", "must be [N, H, W, 2]"),
        ("op: remap\n    map: {shape: [3, 4, 4, 2]}", "[1, 4, 4, 2]"),
        ("op: warp_affine\n    matrix: {values: [1, 0, 0, 0, 1, 0, 0, 0, 1]}", "9 numbers"),
        ("op: remap\n    border_values: [1, 2, 3]", "the input has 1 channel"),
        ("op: roi_align\n    rois: {values: [3, 0, 0, 2, 2]}", "image 3, which a batch of 1 lacks"),
        ("op: roi_align\n    rois: {values: [[0, 0, 2, 2]]}", "must be [K, 5]"),
        ("op: resize\n    coordinates: tf_crop_and_resize", "needs roi: [y0, x0, y1, x1]"),
    ],
)
def test_bad_input_gets_its_file_line_and_cause(kg, lines, words):
    kg.write("x.yaml", f"cases:\n  - input: {{shape: 1x1x4x4}}\n    size: 4x4\n    {lines}\n")
    said = kg("run", "x.yaml", "-b", "native", status=2)
    assert "x.yaml:5" in said
    assert words in said


def test_the_schema_admits_the_bundled_cases_of_every_operator(kg):
    schema = json.loads(kg("schema"))
    for path in [*(ROOT / "cases/core").glob("*.yaml"), VECTORS / "wanted.yaml"]:
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"cases": [{"op": "roi_align", "pooling": "median"}]}, schema)


def test_identify_tells_a_grid_kernels_conventions(kg):
    fault = "asked |= {'coordinates': 'align_corners', 'border': 'replicate'}"
    kg.write("k.py", KERNEL.format(fault=fault))
    said = kg("identify", "k.py", "--op", "grid_sample")
    assert "align_corners" in said
    assert "replicate" in said


def test_assert_conforms_takes_a_function_for_the_operator_of_its_name():
    def grid_sample(src, grid, dst, params):
        return kernelgate.reference(src, grid=grid, coordinates="align_corners")

    case = {"op": "grid_sample", "input": {"shape": "1x2x7x9"}}
    kernelgate.assert_conforms(grid_sample, [case | {"coordinates": "align_corners"}])
    with pytest.raises(AssertionError, match="align_corners=True"):
        kernelgate.assert_conforms(grid_sample, [case])


def test_a_perspective_kernel_stays_one_whatever_its_name():
    def warp_affine(src, matrix, dst, params):
        return kernelgate.reference(src, op="warp_perspective", matrix=matrix)

    case = {"op": "warp_perspective", "input": {"shape": "1x2x7x9"}, "matrix": {"fill": "affine"}}
    kernelgate.assert_conforms(warp_affine, [case])


def test_a_supports_without_an_operators_arguments_is_warned_of(kg):
    blind_kernel(kg, "family_roi", op="roi_align", dtype="float32", layout="NCHW")
    assert "only the default spatial_scale and sampling_ratio" in kg("run", "-k", "boxes/")


@pytest.mark.parametrize("backend", ["mine", "kernel.c"])
def test_a_released_kernel_with_its_released_config_gets_no_new_case(kg, backend):
    shutil.copytree(ROOT / "tests/formats/1", kg.path, dirs_exist_ok=True)
    kg.c_kernel()
    released = {"resize", "resize_backward", "warp_perspective", "ibilinear"}
    new = [path for path in (ROOT / "cases/core").glob("*.yaml") if path.stem not in released]
    assert "nothing ran" in kg("run", *new, "-b", backend, status=2)
    assert len(kg.results()) > 5000
    assert {result["status"] for result in kg.results()} == {"unsupported"}


def test_native_survives_boxes_that_are_not_finite(kg):
    fields = "op: roi_align, rois: {shape: [40, 5], fill: non_finite}, sampling_ratio: [0, 2]"
    kg.write("x.yaml", f"cases: [{{{fields}, {IMAGES}}}]")
    kg("run", "x.yaml", "-b", "native")
    assert {result["status"] for result in kg.results()} == {"pass"}


def test_tied_gradients_may_be_rounded_into_either_pixel(kg):
    """Forty positions lie between two pixels, and this kernel gives them all to the second."""
    kg.write(
        "k.py",
        """
        import numpy as np
        def grid_sample_backward(grad_dst, src, grid, grad_src, grad_grid, params):
            grad_grid[...], grad_src[...] = 0, 0
            grad_src[..., 0, 1] = np.cumsum(grad_dst, -1)[..., 0, -1]
        """,
    )
    case = {"op": "grid_sample_backward", "mode": "nearest", "seed": {"from": 1, "to": 20}}
    case |= {"src": {"shape": "1x1x1x2"}, "input": {"low": 0, "high": 1}}
    case["grid"] = {"values": [[[0, 0]] * 40]}
    kg("run", kg.write("x.yaml", json.dumps({"cases": [case]})), "-b", "k.py")
    assert [result["status"] for result in kg.results()] == ["pass"] * 20
