"""States a Resize or an Upsample of any opset as the fields of a case."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import floor, prod
from typing import Any

import numpy as np

from ...model import Fields, Layout, Shape
from .nodes import PLANAR, Node, decimal
from .values import Unstatable

_CROP = "tf_crop_and_resize"
_INTERLEAVED = {1: Layout.NWC, 2: Layout.NHWC, 3: Layout.NDHWC}
# Opset 11's tf_half_pixel_for_nn is half_pixel, half a pixel further on.
_HALF_A_PIXEL_ON = {"floor": "round_prefer_ceil", "round_prefer_floor": "ceil"}


@dataclass(frozen=True)
class _Axis:
    before: int
    after: int
    scale: float | None = None
    crop: tuple[float, float] = (0, 1)

    @property
    def is_touched(self) -> bool:
        return self.before != self.after or self.scale not in (None, 1) or self.crop != (0, 1)


def resize_cases(node: Node) -> Iterator[Fields]:
    is_old = node.proto.op_type == "Upsample" or node.opset < 11
    shape = node.shape(0, "input")
    axes = _scaled(shape, _old_scales(node)) if is_old else _axes(node, shape)
    start, stop = _space(axes)
    space = axes[start:stop]
    fields = _old_conventions(node, space) if is_old else _conventions(node)
    if fields["coordinates"] == _CROP:
        fields["roi"] = tuple(float(each.crop[end]) for end in (0, 1) for each in space)
    elif fields["coordinates"] == "align_corners":
        fields |= _fractional_corners(space) if _misses_last_corner(node, axes) else {}
    elif any(each.scale not in (None, each.after / each.before) for each in space):
        fields["scale"] = tuple(each.scale or each.after / each.before for each in space)
    layouts = PLANAR if stop == len(axes) else _INTERLEAVED
    shapes = (_merged([getattr(e, end) for e in axes], start, stop) for end in ("before", "after"))
    yield {"op": "resize", "layout": layouts[len(space)], **fields, **node.images(*shapes)}


def _old_scales(node: Node) -> Sequence[float]:
    if height := node.attribute("height_scale"):
        return 1, 1, height, node.attribute("width_scale")
    return [*(node.attribute("scales") or node.constant(1, "scales"))]


def _scaled(shape: Sequence[int], scales: Sequence[float]) -> list[_Axis]:
    """Runtimes find a length in float32."""
    _expect_one_each(shape, scales, "scales")
    pairs = zip(shape, np.array(scales, np.float32), strict=True)
    return [_Axis(length, int(np.float32(length) * by), decimal(by)) for length, by in pairs]


def _axes(node: Node, shape: Shape) -> list[_Axis]:
    named = node.attribute("axes") or range(len(shape))
    lengths = [shape[axis] for axis in named]
    if node.input(3):
        policy = node.attribute("keep_aspect_ratio_policy", "stretch")
        own = _sized(lengths, node.constant(3, "sizes").tolist(), policy)
    else:
        own = _scaled(lengths, node.constant(2, "scales").tolist())
    if node.attribute("coordinate_transformation_mode") == _CROP and node.input(1):
        roi = [*map(decimal, node.constant(1, "roi's ends"))]
        _expect_one_each(lengths * 2, roi, "ends in roi")
        ends = zip(roi[: len(own)], roi[len(own) :], strict=True)
        own = [replace(axis, crop=crop) for axis, crop in zip(own, ends, strict=True)]
    by_place = {place % len(shape): axis for place, axis in zip(named, own, strict=True)}
    return [by_place.get(place, _Axis(length, length)) for place, length in enumerate(shape)]


def _sized(lengths: Sequence[int], sizes: Sequence[int], policy: str) -> list[_Axis]:
    _expect_one_each(lengths, sizes, "sizes")
    if policy == "stretch":
        return [*map(_Axis, lengths, sizes)]
    ratios = [size / length for length, size in zip(lengths, sizes, strict=True)]
    scale = min(ratios) if policy == "not_larger" else max(ratios)
    return [_Axis(length, floor(length * scale + 0.5), scale) for length in lengths]


def _expect_one_each(lengths: Sequence[int], values: Sequence[float], role: str) -> None:
    if len(values) != len(lengths):
        raise Unstatable(f"it has {len(values)} {role}, where its axes need {len(lengths)}")


def _space(axes: Sequence[_Axis]) -> tuple[int, int]:
    """The run of axes that is resized: those of the usual layouts if they do, or the shortest."""
    touched, rank = [place for place, axis in enumerate(axes) if axis.is_touched], len(axes)
    first, last = (touched[0], touched[-1]) if touched else (rank - 1, rank - 1)
    for start, stop in ((2, rank), (1, rank - 1), (first, last + 1)):
        if start <= first and last < stop and stop - start in PLANAR:
            return start, stop
    raise Unstatable(f"it resizes axes {first} to {last}, and a case can have only three")


def _merged(shape: Sequence[int], start: int, stop: int) -> Shape:
    """The axes around those of space become a batch and channels."""
    lead, space, trail = shape[:start], shape[start:stop], shape[stop:]
    if trail:
        return prod(lead), *space, prod(trail)
    return prod(lead[:-1]), prod(lead[-1:]), *space


def _old_conventions(node: Node, space: Sequence[_Axis]) -> dict[str, Any]:
    """Up to opset 10, ONNX's tests and ONNX Runtime round up where nearest shrinks."""
    mode, scales = node.mode("nearest"), [each.scale or 1 for each in space]
    if mode == "nearest" and min(scales) < 1 < max(scales):
        raise Unstatable("before opset 11, nearest rounds one way to shrink and another to enlarge")
    rounding = "ceil" if min(scales) < 1 else "floor"
    return {"mode": mode, "coordinates": "asymmetric", "nearest_rounding": rounding}


def _conventions(node: Node) -> dict[str, Any]:
    mode = node.mode("nearest")
    coordinates = node.attribute("coordinate_transformation_mode", "half_pixel")
    rounding = node.attribute("nearest_mode", "round_prefer_floor")
    if coordinates == "tf_half_pixel_for_nn":
        if mode != "nearest" or rounding not in _HALF_A_PIXEL_ON:
            raise Unstatable(f"no case has {coordinates} with {mode} and {rounding}")
        coordinates, rounding = "half_pixel", _HALF_A_PIXEL_ON[rounding]
    return {
        "mode": mode,
        "coordinates": coordinates,
        "nearest_rounding": rounding,
        "cubic_a": decimal(node.attribute("cubic_coeff_a", -0.75)),
        "antialias": bool(node.attribute("antialias")),
        "exclude_outside": bool(node.attribute("exclude_outside")),
        "extrapolation_value": decimal(node.attribute("extrapolation_value", 0)),
    }


def _misses_last_corner(node: Node, axes: Sequence[_Axis]) -> bool:
    stored, data = node.expected, node.required(0, "input").data
    corner = tuple(-1 if each.after > 1 else 0 for each in axes)
    return bool(stored is not None and data and not np.isclose(stored.flat[-1], data()[corner]))


def _fractional_corners(space: Sequence[_Axis]) -> Fields:
    """The tests of some ONNX releases align corners with the length before it is rounded down."""
    ends = [each.before * each.scale if each.scale else each.after for each in space]
    if np.allclose(ends, [each.after for each in space], rtol=1e-6):
        return {}
    pairs = zip(space, ends, strict=True)
    scale = tuple(
        (end - 1) / (e.before - 1) if min(e.before, e.after) > 1 else 1 for e, end in pairs
    )
    return {"coordinates": "asymmetric", "scale": scale}
