"""The lowest and the highest input value near each output of a separable filter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...model import Array, Region
from .axis import Axis
from .borders import Edge
from .weights import crop, selection

# By the size of an element, the narrowest type that holds each value and its negative exactly.
_WITH_NEGATIVES = {1: np.int16, 2: np.float32, 4: np.float32, 8: np.float64}
_LONG = 5


@dataclass(frozen=True, eq=False)
class Windows:
    """For each output of an axis, a run of indices. They may lie beyond the image."""

    axis: Axis
    first: Array
    last: Array


@dataclass(frozen=True)
class _Line:
    """The pixels that some windows cover, side by side, and where each window lies among them."""

    pixels: Array | slice
    # The places that lie beyond a zero edge.
    zeros: Array
    first: Array
    last: Array

    def maxima(self, values: Array, axis: int) -> Array:
        """A long window is its two ends, and a window half as long over the maxima of pairs."""
        before = (slice(None),) * (axis % values.ndim)
        values.swapaxes(0, axis)[self.zeros] = 0
        first, last = self.first, self.last
        largest: Array = values.take(first, axis)

        def include(places: Array) -> None:
            np.maximum(largest, values.take(places, axis), out=largest)

        while (last - first).min() >= _LONG:
            include(last)
            values = np.maximum(values[*before, :-1:2], values[*before, 1::2])
            first, last = (first + 1) // 2, (last - 1) // 2
            include(first)
        for offset in range(1, (last - first).max() + 1):
            include(np.minimum(first + offset, last))
        return largest


@lru_cache(maxsize=64)
def _line(windows: Windows, start: int, stop: int) -> _Line:
    axis, first, last = windows.axis, windows.first[start:stop], windows.last[start:stop]
    origin, size = first.min(), last.max() - first.min() + 2
    opened = np.bincount(first - origin, minlength=size) - np.bincount(last + 1 - origin)
    index = origin + np.flatnonzero(opened.cumsum())
    pixels = axis.pixels(index)
    zeros = np.flatnonzero((pixels != index) & (axis.edge is Edge.ZERO))
    return _Line(selection(pixels), zeros, index.searchsorted(first), index.searchsorted(last))


def extremes(
    planes: Array, region: Region, windows: Sequence[Windows], read: Callable[[Array], Array]
) -> tuple[Array, Array]:
    lines = [_line(w, part.start, part.stop) for w, part in zip(windows, region[3:], strict=True)]
    source = read(crop(planes[region[:3]], [line.pixels for line in lines]))
    both = np.empty((2, *source.shape), _WITH_NEGATIVES[planes.itemsize])
    both[1] = source
    np.negative(both[1], out=both[0])
    # The axis that shrinks most goes first, and leaves the least for the others.
    for axis in sorted(range(-len(lines), 0), key=lambda a: lines[a].first.size / source.shape[a]):
        both = lines[axis].maxima(both, axis)
    negated, highest = both.astype(np.float64, copy=False)
    return -negated, highest
