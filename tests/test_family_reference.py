"""The references of the operators that came after resize and perspective warp, against others'."""

from itertools import product

import cv2
import numpy as np
import pytest
import torch
from onnx import helper
from onnx.reference import ReferenceEvaluator
from torch.nn import functional

from kernelgate import reference

GRID_CONVENTIONS = list(product(["zeros", "border", "reflection"], [False, True]))
TORCH_MODES = {"nearest": "nearest", "linear": "bilinear", "cubic": "bicubic"}
GRID_FORMS = [("nearest", 2), ("linear", 2), ("cubic", 2), ("nearest", 3), ("linear", 3)]


def onnx_output(op, inputs, names=None, **attributes):
    node = helper.make_node(op, names or list(inputs), ["y"], **attributes)
    return ReferenceEvaluator(node).run(None, inputs)[0]


def grid_operands(rank, seed=0):
    random = np.random.default_rng(seed)
    source, size = (4, 5, 7)[-rank:], (2, 6, 3)[-rank:]
    grid = random.uniform(-1.3, 1.3, (2, *size, rank)) * random.choice([1, 1, 5], (2, *size, rank))
    return random.normal(size=(2, 3, *source)), grid, random.normal(size=(2, 3, *size))


def coordinates(align_corners):
    return "align_corners" if align_corners else "half_pixel"


@pytest.mark.parametrize(("border", "align_corners"), GRID_CONVENTIONS)
@pytest.mark.parametrize(("mode", "rank"), GRID_FORMS)
def test_grid_sample_and_its_gradients_agree_with_torch(mode, rank, border, align_corners):
    src, grid, gradient = grid_operands(rank)
    leaves = [torch.tensor(each, requires_grad=True) for each in (src, grid)]
    sampled = functional.grid_sample(*leaves, TORCH_MODES[mode], border, align_corners)
    theirs = sampled.detach(), *torch.autograd.grad(sampled, leaves, torch.tensor(gradient))
    fields = {"mode": mode, "border": border, "coordinates": coordinates(align_corners)}
    ours = reference(src, grid=grid, **fields), *reference(gradient, src=src, grid=grid, **fields)
    for got, wanted in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(got, wanted, atol=1e-11)


@pytest.mark.parametrize("border", ["zeros", "border", "reflection"])
def test_a_cubic_volume_agrees_with_onnx(border):
    src, grid, _ = grid_operands(3)
    grid = grid.clip(-1, 1)  # outside, onnx clamps a cubic's position before its taps
    theirs = onnx_output("GridSample", {"x": src, "grid": grid}, mode="cubic", padding_mode=border)
    np.testing.assert_allclose(
        reference(src, grid=grid, mode="cubic", border=border), theirs, atol=1e-5
    )


@pytest.mark.parametrize("border", ["constant", "replicate", "reflect", "reflect_101", "wrap"])
@pytest.mark.parametrize(("mode", "rank"), [*GRID_FORMS, ("cubic", 3)])
def test_the_gradients_are_the_adjoint_and_the_finite_differences(mode, rank, border):
    src, grid, gradient = grid_operands(rank, seed=1)
    fields = {"mode": mode, "border": border} | ({"cubic_a": -0.6} if mode == "cubic" else {})
    fields |= {"border_values": [1, -2, 3]} if border == "constant" else {}
    grad_src, grad_grid = reference(gradient, src=src, grid=grid, **fields)
    linear_part = reference(src, grid=grid, **fields) - reference(0 * src, grid=grid, **fields)
    assert np.vdot(linear_part, gradient) == pytest.approx(np.vdot(src, grad_src), abs=1e-10)
    for axis, step in enumerate(1e-7 * np.eye(rank)):
        after, before = (reference(src, grid=grid + side * step, **fields) for side in (1, -1))
        slope = (gradient * (after - before)).sum(axis=1) / 2e-7
        np.testing.assert_allclose(grad_grid[..., axis], slope, atol=1e-6)


@pytest.mark.parametrize("border", ["constant", "replicate", "reflect", "reflect_101", "wrap"])
@pytest.mark.parametrize("mode", ["linear", "cubic", "lanczos4"])
def test_remap_and_warp_affine_agree_with_opencv(mode, border):
    """At multiples of 1/32 pixel, to which OpenCV snaps."""
    image = np.random.default_rng(0).normal(size=(9, 11, 3))
    matrix = np.array([[37, -12, -70], [9, 41, -101]]) / 32
    positions = np.dstack([*np.indices((12, 15))[::-1], np.ones((12, 15))]) @ matrix.T
    flags, values = getattr(cv2, f"INTER_{mode.upper()}"), [1, -2, 3]
    theirs = {"borderMode": getattr(cv2, f"BORDER_{border.upper()}"), "borderValue": values}
    ours = {"mode": mode, "border": border, "layout": "NHWC"}
    ours |= {"border_values": values} if border == "constant" else {}
    remapped = cv2.remap(image, positions.astype(np.float32), None, flags, **theirs)
    np.testing.assert_allclose(reference(image, map=positions, **ours), remapped, atol=1e-5)
    warped = cv2.warpAffine(image, matrix, (15, 12), flags=flags | cv2.WARP_INVERSE_MAP, **theirs)
    np.testing.assert_allclose(
        reference(image, matrix=matrix, size=(12, 15), **ours), warped, atol=1e-5
    )


@pytest.mark.parametrize("pooling", ["avg", "max"])
@pytest.mark.parametrize("ratio", [0, 1, 3])
@pytest.mark.parametrize("offset", ["half_pixel", "output_half_pixel"])
def test_roi_align_agrees_with_onnx(offset, ratio, pooling):
    random = np.random.default_rng(ratio)
    image, images = random.normal(size=(2, 2, 7, 9)), random.integers(0, 2, 12)
    corners = np.sort(random.uniform(-5, 22, (12, 2, 2)), axis=1).reshape(12, 4)
    shared = {"sampling_ratio": ratio, "spatial_scale": 0.5}
    theirs = onnx_output(
        "RoiAlign",
        {"x": image, "rois": corners, "images": images},
        mode=pooling,
        coordinate_transformation_mode=offset,
        output_height=2,
        output_width=3,
        **shared,
    )
    rois = np.c_[images, corners]
    ours = reference(image, rois=rois, size=(2, 3), pooling=pooling, coordinates=offset, **shared)
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


def test_max_of_samples_is_the_largest_sample():
    image, box = np.random.default_rng(0).normal(size=(6, 6)), [[0, 0.3, 1.1, 5.2, 4.9]]
    samples = reference(image, rois=box, size=(4, 4), sampling_ratio=1)
    pooled = reference(image, rois=box, size=(2, 2), sampling_ratio=2, pooling="max_of_samples")
    np.testing.assert_allclose(pooled, samples.reshape(2, 2, 2, 2).max(axis=(1, 3)))


@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize(
    ("mode", "before", "after"), [("linear", (9,), (14,)), ("trilinear", (11, 5, 7), (9, 8, 3))]
)
def test_lines_and_volumes_resize_as_in_torch(mode, before, after, align_corners):
    random = np.random.default_rng(0)
    src, gradient = random.normal(size=(2, 3, *before)), random.normal(size=(2, 3, *after))
    leaf = torch.tensor(src, requires_grad=True)
    resized = functional.interpolate(leaf, after, mode=mode, align_corners=align_corners)
    [grad_src] = torch.autograd.grad(resized, leaf, torch.tensor(gradient))
    fields = {
        "layout": "NCW" if len(before) == 1 else "NCDHW",
        "coordinates": coordinates(align_corners),
    }
    np.testing.assert_allclose(reference(src, size=after, **fields), resized.detach(), atol=1e-12)
    ours = reference(gradient, op="resize_backward", size=before, **fields)
    np.testing.assert_allclose(ours, grad_src, atol=1e-12)


@pytest.mark.parametrize("mode", ["linear", "cubic"])
@pytest.mark.parametrize(
    "roi", [[0.41, 0.6, 0.6, 0.83], [0.4, -0.3, 1.2, 1.7], [0.9, 0.1, 0.2, 0.7]]
)
@pytest.mark.parametrize("size", [(3, 7), (1, 2)])
def test_a_crop_agrees_with_onnx(mode, roi, size):
    image = np.random.default_rng(0).normal(size=(1, 1, 6, 8))
    inputs = {"x": image, "roi": np.array(roi), "sizes": np.array(size)}
    shared = {"mode": mode, "extrapolation_value": 10.0}
    theirs = onnx_output(
        "Resize",
        inputs,
        ["x", "roi", "", "sizes"],
        axes=[2, 3],
        coordinate_transformation_mode="tf_crop_and_resize",
        **shared,
    )
    ours = reference(image, size=size, roi=roi, coordinates="tf_crop_and_resize", **shared)
    np.testing.assert_allclose(ours, theirs, atol=1e-5)
