from random import Random

import ml_dtypes
import numpy as np
import pytest

import kernelgate
from kernelgate.casefile.loader import load_suite
from kernelgate.checker.judge import Judge
from kernelgate.checker.reference import reference_outputs
from kernelgate.model.dtypes import DType
from kernelgate.model.rules import Precision
from kernelgate.model.tiling import TILE_ELEMENTS
from kernelgate.model.words import Mode
from kernelgate.operators.sampling.axis import WHOLE_IMAGE
from support import VECTORS, one_case

RECORDED = load_suite([VECTORS])


@pytest.mark.parametrize("case", RECORDED.values(), ids=lambda case: case.name)
def test_the_reference_reproduces_each_vector(case):
    tiles = case.expect(case.make_inputs(), Precision())
    assert (
        Judge(case, case.tolerance).compare(tiles, {"output": case.output.literal()}).breaches == []
    )


def random_convention(random):
    mode = random.choice(list(Mode))
    fields = {"mode": mode}
    if mode != "area":
        fields["coordinates"] = random.choice(WHOLE_IMAGE)
    if mode not in ("area", "nearest"):
        fields |= {"antialias": random.random() < 0.5, "exclude_outside": random.random() < 0.5}
    return fields, *([random.randint(1, 20) for _ in "hw"] for _ in "io")


@pytest.mark.parametrize("seed", range(40))
def test_backward_is_the_adjoint_of_forward(seed):
    fields, before, after = random_convention(Random(seed))
    x, y = (np.random.default_rng(seed).normal(size=size) for size in (before, after))
    forward = kernelgate.reference(x, size=after, **fields)
    backward = kernelgate.reference(y, op="resize_backward", size=before, **fields)
    assert np.vdot(forward, y) == pytest.approx(np.vdot(x, backward), abs=1e-10)


@pytest.mark.parametrize("seed", range(40))
def test_a_constant_image_stays_constant(seed):
    fields, before, after = random_convention(Random(seed))
    image = np.full(before, 201, np.uint8)
    assert (kernelgate.reference(image, size=after, **fields) == 201).all()
    matrix = np.random.default_rng(seed).normal(size=(3, 3))
    assert (kernelgate.reference(image, matrix=matrix, mode="cubic", border="reflect") == 201).all()


@pytest.mark.parametrize("op", ["resize", "resize_backward", "warp_perspective"])
@pytest.mark.parametrize("layout", ["NCHW", "NHWC", "NCHW4", "NHWCD4"])
@pytest.mark.parametrize("strides", ["sparse", "flipped", "transposed"])
def test_layout_and_strides_never_change_a_result(op, layout, strides):
    def output(layout, strides):
        shape = {"n": 2, "c": 8, "h": 5, "w": 7}
        case = one_case(
            op=op,
            layout=layout,
            mode="cubic",
            input={"shape": shape, "strides": strides},
            size=[6, 4],
        )
        return kernelgate.to_nchw(reference_outputs(case, case.make_inputs())["output"], layout)

    np.testing.assert_array_equal(output(layout, strides), output("NCHW", "dense"))


@pytest.mark.parametrize("seed", range(48))
def test_resize_agrees_with_the_onnx_reference(seed):
    from onnx import helper
    from onnx.reference import ReferenceEvaluator

    random = Random(seed)
    mode = random.choice(["linear", "cubic"])
    coordinates = ["half_pixel", "asymmetric", "half_pixel_symmetric"][seed % 3]
    flags = {"antialias": seed % 2, "exclude_outside": seed // 2 % 2}
    scale = [random.choice([0.375, 0.625, 1.25, 2.75]) for _ in "hw"]
    image = np.random.default_rng(seed).normal(size=(1, 1, 9, 11))
    node = helper.make_node(
        "Resize",
        ["x", "", "s"],
        ["y"],
        mode=mode,
        coordinate_transformation_mode=coordinates,
        **flags,
    )
    [theirs] = ReferenceEvaluator(node).run(
        None, {"x": image, "s": np.array([1, 1, *scale], np.float32)}
    )
    ours = kernelgate.reference(image, mode=mode, coordinates=coordinates, scale=scale, **flags)
    compared = np.ones(ours.shape[2:], bool)
    if coordinates == "half_pixel_symmetric":
        # Where a whole position comes out a last bit off, onnx takes the wrong neighbours.
        rows, columns = (
            ((np.arange(new) - (new - 1) / 2) / factor + (old - 1) / 2).round(9) % 1 != 0
            for old, new, factor in zip(image.shape[2:], compared.shape, scale, strict=True)
        )
        compared = np.outer(rows, columns)
    assert compared.mean() >= 0.25
    np.testing.assert_allclose(ours[..., compared], theirs[..., compared], atol=1e-5)


def test_area_weighs_by_overlap():
    assert kernelgate.reference([[0.0, 0.0, 9.0]], mode="area", size=(1, 2)).tolist() == [[0, 6]]


def test_a_position_that_is_not_finite_gives_the_constant_border():
    result = kernelgate.reference(
        np.ones((2, 2), np.uint8), matrix=np.zeros((3, 3)), border_value=1.737
    )
    assert (result == 2).all()


def test_tiles_cover_an_output_exactly_once():
    case = one_case(layout="NCHW4", input={"shape": [2, 3, 700, 90, 4]}, size=[150, 300])
    visits = np.zeros(case.output.shape, int)
    for tile in case.expect(case.make_inputs(), Precision()):
        assert tile.value.size <= 2 * TILE_ELEMENTS
        case.output.planes(visits)[tile.region] += 1
    assert (visits == 1).all()


def test_bfloat16_rounds_as_ml_dtypes_does():
    patterns = np.random.default_rng(0).integers(0, 0x7F800000, 50_000).astype(np.uint32)
    values = np.concatenate([patterns, patterns & 0xFFFF8000]).view(np.float32)
    assert (
        DType.BFLOAT16.pack(values.astype(float))
        == values.astype(ml_dtypes.bfloat16).view(np.uint16)
    ).all()
