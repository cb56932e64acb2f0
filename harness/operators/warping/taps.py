"""The pixels around some positions, as a border rule and a filter make them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from math import prod
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from ...model import Amount, Array, DType, Mode
from ..sampling.borders import Border, border_index
from ..sampling.filters import RADIUS, filter_weight
from ..sampling.slack import DataRange, Near
from .positions import Positions

# A NaN under a weight this large must reach the output.
_TELLING_WEIGHT = 1e-2


class Taps(NamedTuple):
    """Of one axis. Both arrays have one more axis than the positions, in front."""

    indices: Array
    weights: Array


def filter_taps(mode: Mode, cubic_a: float, position: Array, drift: Array) -> Taps:
    """Every pixel that may have a part. A position with fewer than others repeats its last."""
    radius = RADIUS[mode]
    first, last = np.ceil(position - drift - radius), np.floor(position + drift + radius)
    index = first + np.arange((last - first).max() + 1).reshape(-1, *[1] * position.ndim)
    weight = filter_weight(mode, index - position, cubic_a)
    if mode is Mode.LANCZOS4:
        weight /= weight.sum(axis=0)
    return Taps(np.minimum(index, last), weight)


def is_distinct(index: Array, axis: int) -> Array:
    """False for a tap that only repeats the one before it."""
    return np.asarray(np.diff(index, axis=axis, prepend=-np.inf) != 0)


def nearest_choices(position: Array, drift: Array) -> tuple[Array, Array]:
    """The lowest and the highest index that may be taken for the nearest."""
    return np.ceil(position - drift - 0.5), np.floor(position + drift + 0.5)


@dataclass(frozen=True)
class Surroundings:
    """A group of planes, continued past their edges, as seen from some positions."""

    planes: Array
    dtype: DType
    data: DataRange
    border: Border
    # The constant border: one number, or one for each block and lane.
    fill: Amount
    where: Positions
    # Only a rival sets this.
    mirrors_once: bool = False

    @cached_property
    def drifts(self) -> list[Array]:
        """For each axis. Where every tap reads the same in any case, drift does no harm."""
        where = self.where
        if self.border is Border.CONSTANT:
            return [np.where(self._far, 0, axis.drift) for axis in where.axes]
        if self.border is Border.REPLICATE:
            return [np.where(axis.far & ~where.is_lost, 0, axis.drift) for axis in where.axes]
        return [axis.drift for axis in where.axes]

    @cached_property
    def _far(self) -> Array:
        return self.where.far

    def located(self, indices: Sequence[Array]) -> tuple[list[Array], Array | bool]:
        """The pixels that stand in for whole positions, and where the constant does instead."""
        size = self.planes.shape[3:]
        wanted = [index.astype(np.int64) for index in indices]
        if self.mirrors_once:
            skipped = self.border is Border.REFLECT_101
            wanted = [
                i.clip(skipped - n, 2 * n - 1 - skipped) for i, n in zip(wanted, size, strict=True)
            ]
        pixels = [border_index(i, n, self.border) for i, n in zip(wanted, size, strict=True)]
        if self.border is not Border.CONSTANT:
            return pixels, False
        return pixels, reduce(or_, map(np.not_equal, wanted, pixels), self._far)

    def pixels(self, indices: Sequence[Array]) -> Array:
        """The values at whole positions, which may have further axes in front."""
        rank = len(indices)
        pixels, is_outside = self.located(indices)
        planes = (-rank - 2, -rank - 1)
        items = np.arange(len(self.planes)).reshape(-1, *[1] * rank)
        where: Any = items, slice(None), slice(None), *(each.squeeze(planes) for each in pixels)
        taken = self.planes[where]
        values = self.dtype.unpack(np.moveaxis(taken, (-2, -1), planes))
        if self.border is Border.CONSTANT:
            np.copyto(values, self.fill, where=is_outside)
        return values

    def blended(self, taps: Sequence[Taps]) -> tuple[Array, Near]:
        """The weighted sum of the taps, and the range of their finite values."""
        *outer, (columns, across) = taps
        value, low, high = np.zeros(()), np.array(self.data.high), np.array(self.data.low)
        for row in product(*(zip(*each, strict=True) for each in outer)):
            indices, weights = zip(*row, strict=True)
            weight = prod(weights)
            finite = pixels = self.pixels([*indices, columns])
            if not self.data.all_finite:
                finite = np.nan_to_num(pixels, posinf=0, neginf=0)
                pixels = np.where(np.abs(weight * across) > _TELLING_WEIGHT, pixels, finite)
            value = value + weight * (across * pixels).sum(axis=0)
            low, high = np.minimum(low, finite.min(axis=0)), np.maximum(high, finite.max(axis=0))
        return value, Near(low, high, self.data)

    def near_non_finite(self, radius: int, must_be_nan: Array) -> Array:
        """Where kernels may disagree, because of 0 * NaN or inf - inf."""
        near = np.zeros(must_be_nan.shape, np.bool_)
        corner = [np.floor(axis.position) for axis in self.where.axes]
        for offsets in product(range(-radius, radius + 2), repeat=len(corner)):
            pixels = self.pixels([*map(np.add, corner, offsets)])
            near |= np.isinf(pixels) | (np.isnan(pixels) & ~must_be_nan)
        return near
