"""A closer look at a failure: where the wrong values lie, and a window on them for the report."""

import base64
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..model.case import Case
from ..model.dtypes import Array, DType
from ..model.layouts import Extent
from .compare import Judge
from .expected import Region, Tile

_WINDOW_ELEMENTS = 6144
_WINDOW_SIDE = 48


@dataclass(frozen=True)
class Spread:
    """The indices along one axis that hold a wrong value."""

    length: int
    first: int
    last: int
    has_even: bool

    @classmethod
    def of(cls, wrong: Array) -> "Spread":
        places = np.flatnonzero(wrong)
        return cls(wrong.size, int(places[0]), int(places[-1]), bool(wrong[::2].any()))


@dataclass(frozen=True)
class Evidence:
    # Along n, c, h and w. Empty where no single element is wrong.
    spread: tuple[Spread, ...]
    # For each of the operator's zones: whether it holds every wrong value, and its share of all.
    zones: dict[str, tuple[bool, float]]
    # The smallest and largest got - expected among the wrong values.
    offsets: tuple[float, float]
    pictures: dict[str, Any]


def gather_evidence(
    case: Case,
    judge: Judge,
    tiles: Iterable[Tile],
    inputs: Mapping[str, Array],
    output: Array,
    centre: tuple[int, ...],
) -> Evidence:
    extent, planes = case.output_extent, case.layout.planes(output)
    window = _window(extent, centre)
    shown = np.zeros((3, *(len(axis) for axis in window)))
    marginals = [np.zeros(length, np.bool_) for length in extent]
    zones: dict[str, tuple[bool, float]] = {}
    low, high = np.inf, -np.inf
    with np.errstate(all="ignore"):
        for tile in tiles:
            judged = judge.judge(tile, planes)
            covered = _nchw_ranges(tile.region)
            wrong = np.zeros(judged.got.shape, np.bool_) if judged.wrong is None else judged.wrong
            layers = [
                np.reshape(layer, tuple(map(len, covered)))
                for layer in (judged.closest, judged.got, wrong)
            ]
            for target, layer in zip(shown, layers, strict=True):
                target[_part(window, covered)] = layer[_part(covered, window)]
            for label, zone in case.zones(inputs, tile.region).items():
                holds_all, share = zones.get(label, (True, 0.0))
                share += np.count_nonzero(zone) / zone.size * wrong.size / output.size
                zones[label] = holds_all and not (wrong & ~zone).any(), share
            if judged.wrong is None:
                continue
            for axis, (marginal, indices) in enumerate(zip(marginals, covered, strict=True)):
                others = tuple(other for other in range(4) if other != axis)
                marginal[indices.start : indices.stop] |= layers[2].any(axis=others)
            offsets = (judged.got - judged.closest)[wrong]
            low, high = np.minimum(low, offsets.min()), np.maximum(high, offsets.max())
    pictures = {
        "input": _input_picture(case, inputs["input"], window),
        **{
            name: _picture(layer, window, case.dtype)
            for name, layer in zip(("expected", "actual", "wrong"), shown, strict=True)
        },
    }
    spread = tuple(map(Spread.of, marginals)) if marginals[0].any() else ()
    return Evidence(spread, zones, (float(low), float(high)), pictures)


def _around(centre: int, size: int, length: int) -> range:
    size = max(1, min(size, length))
    start = min(max(centre - size // 2, 0), length - size)
    return range(start, start + size)


def _window(extent: Extent, centre: tuple[int, ...]) -> tuple[range, ...]:
    n, c, y, x = centre
    rows, columns = _around(y, _WINDOW_SIDE, extent.h), _around(x, _WINDOW_SIDE, extent.w)
    planes = _WINDOW_ELEMENTS // (len(rows) * len(columns))
    channels = _around(c, min(planes, 16), extent.c)
    return _around(n, min(planes // len(channels), 4), extent.n), channels, rows, columns


def _nchw_ranges(region: Region) -> tuple[range, ...]:
    n, blocks, lanes, rows, columns = region
    channels = slice(blocks.start * lanes.stop, blocks.stop * lanes.stop)
    return tuple(range(part.start, part.stop) for part in (n, channels, rows, columns))


def _part(whole: tuple[range, ...], other: tuple[range, ...]) -> tuple[slice, ...]:
    """The part of an array over `whole` that `other` also covers."""
    return tuple(
        slice(max(b.start - a.start, 0), max(min(a.stop, b.stop) - a.start, 0))
        for a, b in zip(whole, other, strict=True)
    )


def _input_picture(case: Case, stored: Array, window: tuple[range, ...]) -> dict[str, Any]:
    """The same planes, around the same relative place."""
    source, result = case.input_extent, case.output_extent
    rows, columns = (
        _around((shown.start + shown.stop) * length // (2 * total), _WINDOW_SIDE, length)
        for shown, length, total in zip(window[2:], source[2:], result[2:], strict=True)
    )
    planes = case.layout.planes(stored)[window[0].start : window[0].stop]
    crop = planes[..., rows.start : rows.stop, columns.start : columns.stop]
    blocks, lanes = np.divmod(window[1], planes.shape[2])
    return _picture(
        case.dtype.unpack(crop[:, blocks, lanes]), (*window[:2], rows, columns), case.dtype
    )


def _picture(values: Array, window: tuple[range, ...], dtype: DType) -> dict[str, Any]:
    """Little-endian floats in NCHW order, deflated, as base64."""
    bits = 64 if dtype is DType.FLOAT64 else 32
    with np.errstate(all="ignore"):
        raw = values.astype(f"<f{bits // 8}").tobytes()
    return {
        "origin": [axis.start for axis in window],
        "shape": [len(axis) for axis in window],
        "bits": bits,
        "data": base64.b64encode(zlib.compress(raw, 1)).decode(),
    }
