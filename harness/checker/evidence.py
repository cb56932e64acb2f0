"""A closer look at a failure: where the wrong values lie, and a window on them for the report."""

import base64
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ..model import Array, Case, DType, Extent, Region, Tensor, Tile
from ..results.result import Picture
from .judge import Comparison, Judge

_WINDOW_ELEMENTS = 6144
_WINDOW_SIDE = 48
_LAYERS = ("expected", "actual", "wrong", "error")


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
    output: str
    # By axis. Empty where no single element is wrong.
    spread: dict[str, Spread]
    # For each of the operator's zones: whether it holds every wrong value, and its share of all.
    zones: dict[str, tuple[bool, float]]
    # The smallest and largest got - expected among the wrong values.
    offsets: tuple[float, float]
    pictures: dict[str, Picture]


def gather_evidence(
    case: Case,
    judge: Judge,
    tiles: Iterable[Tile],
    inputs: Mapping[str, Array],
    outputs: Mapping[str, Array],
    comparison: Comparison,
) -> Evidence:
    tensor: Tensor = getattr(case, comparison.output)
    extent = tensor.extent
    window = _window(extent, comparison.worst["index"] if comparison.worst else (0,) * len(extent))
    shown = np.zeros((len(_LAYERS), *map(len, window)))
    marginals = [np.zeros(length, np.bool_) for length in extent]
    zones: dict[str, tuple[bool, float]] = {}
    low, high = np.inf, -np.inf
    with np.errstate(all="ignore"):
        for tile in (tile for tile in tiles if tile.output == comparison.output):
            errors, covered = judge.errors(tile, outputs), _ranges(tile.region)
            wrong = np.zeros(errors.got.shape, np.bool_) if errors.wrong is None else errors.wrong
            shape = [len(indices) for indices in covered]
            # Where only an average is over its limit, every error has a part in that.
            error = np.where(wrong, errors.error, 0) if comparison.worst else errors.error
            layers = [each.reshape(shape) for each in (errors.closest, errors.got, wrong, error)]
            for target, layer in zip(shown, layers, strict=True):
                target[_part(window, covered)] = layer[_part(covered, window)]
            in_tile = case.zones(inputs, tile.region) if tile.output == "output" else {}
            for label, zone in in_tile.items():
                holds_all, share = zones.get(label, (True, 0.0))
                share += np.count_nonzero(zone) / zone.size * wrong.size / tensor.size
                zones[label] = holds_all and not (wrong & ~zone).any(), share
            if errors.wrong is None:
                continue
            for axis, (marginal, indices) in enumerate(zip(marginals, covered, strict=True)):
                others = tuple(other for other in range(len(extent)) if other != axis)
                marginal[indices.start : indices.stop] |= layers[2].any(axis=others)
            offsets = (errors.got - errors.closest)[wrong]
            low, high = np.minimum(low, offsets.min()), np.maximum(high, offsets.max())
    pictures = {"input": _input_picture(case.input, inputs["input"], window, extent)}
    for name, layer in zip(_LAYERS, shown, strict=True):
        pictures[name] = _picture(layer, window, tensor.dtype)
    by_axis = zip(extent.by_axis, marginals, strict=True)
    spread = {axis: Spread.of(marginal) for axis, marginal in by_axis if marginal.any()}
    return Evidence(comparison.output, spread, zones, (float(low), float(high)), pictures)


def _around(centre: int, size: int, length: int) -> range:
    size = max(1, min(size, length))
    start = min(max(centre - size // 2, 0), length - size)
    return range(start, start + size)


def _window(extent: Extent, centre: tuple[int, ...]) -> tuple[range, ...]:
    """Of a volume, it takes one slice."""
    n, c, *depth, y, x = centre
    rows, columns = _around(y, _WINDOW_SIDE, extent.h), _around(x, _WINDOW_SIDE, extent.w)
    planes = _WINDOW_ELEMENTS // (len(rows) * len(columns))
    channels = _around(c, min(planes, 16), extent.c)
    items = _around(n, min(planes // len(channels), 4), extent.n)
    return items, channels, *(range(z, z + 1) for z in depth), rows, columns


def _ranges(region: Region) -> tuple[range, ...]:
    items, blocks, lanes, *space = region
    channels = slice(blocks.start * lanes.stop, blocks.stop * lanes.stop)
    return tuple(range(part.start, part.stop) for part in (items, channels, *space))


def _part(whole: tuple[range, ...], other: tuple[range, ...]) -> tuple[slice, ...]:
    """The part of an array over `whole` that `other` also covers."""
    return tuple(
        slice(max(b.start - a.start, 0), max(min(a.stop, b.stop) - a.start, 0))
        for a, b in zip(whole, other, strict=True)
    )


def _input_picture(
    tensor: Tensor, stored: Array, shown: tuple[range, ...], output: Extent
) -> Picture:
    """As many planes as the output shows, around the same relative place."""
    middles = {
        axis: Fraction(part.start + part.stop, 2 * length)
        for (axis, length), part in zip(output.by_axis.items(), shown, strict=True)
    }
    sizes = {"n": len(shown[0]), "c": len(shown[1]), "d": 1}
    window = tuple(
        _around(int(middles.get(axis, 0) * length), sizes.get(axis, _WINDOW_SIDE), length)
        for axis, length in tensor.extent.by_axis.items()
    )
    items, _, *space = (slice(part.start, part.stop) for part in window)
    crop = tensor.planes(stored)[items, :, :, *space]
    blocks, lanes = np.divmod(window[1], crop.shape[2])
    return _picture(tensor.dtype.unpack(crop[:, blocks, lanes]), window, tensor.dtype)


def _picture(values: Array, window: tuple[range, ...], dtype: DType) -> Picture:
    bits, axes = 64 if dtype is DType.FLOAT64 else 32, (*window[:2], *window[-2:])
    with np.errstate(all="ignore"):
        raw = values.astype(f"<f{bits // 8}").tobytes()
    data = base64.b64encode(zlib.compress(raw, 1)).decode()
    return Picture(origin=[a.start for a in axes], shape=[*map(len, axes)], bits=bits, data=data)
