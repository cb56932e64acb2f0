"""The right values of one box, and their limits."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ...model import Array, DType, Mode, Precision, Region, Tile
from ..sampling.slack import DataRange, Near, arithmetic_slack, quantum
from .bins import Samples, Side
from .pooling import Pooling, pooled


@dataclass(frozen=True)
class BoxReference:
    dtype: DType
    # The stored value that stands for 0.
    zero: int
    pooling: Pooling
    data: DataRange
    precision: Precision

    def tile(self, region: Region, planes: Array, down: Side, across: Side) -> Tile:
        """`planes` are those of the box's image that the region has."""
        readings = product(_within(down, region[3]), _within(across, region[4]))
        value, *others = (
            pooled(planes, *each, self.pooling, self._read) + self.zero for each in readings
        )
        window = self.dtype.unpack(planes[..., down.window, across.window])
        is_free = np.asarray(~np.isfinite(window).all(axis=(-2, -1), keepdims=True))
        tile = Tile(region, value, self._slack(np.where(is_free, 0, window), down, across))
        if others:
            tile.widen(np.array(True), np.min(others, axis=0), np.max(others, axis=0))
        if is_free.any():  # kernels disagree on 0 * NaN, and on the larger of a NaN and a number
            tile.widen(is_free, -np.inf, np.inf)
            tile.unjudged = is_free
        return tile

    def _read(self, stored: Array) -> Array:
        return self.dtype.unpack(stored) - self.zero

    def _slack(self, window: Array, down: Side, across: Side) -> Array:
        low, high = (end(window, axis=(-2, -1), keepdims=True) for end in (np.min, np.max))
        if self.pooling is Pooling.MAX:  # a weighted tap runs all the way from zero
            low, high = np.minimum(low, self.zero), np.maximum(high, self.zero)
        near = Near(low, high, self.data)
        moved = min(down.drift + across.drift, 1) + 2 * quantum(self.precision.weight_bits)
        terms = 4 * max(down.counts) * max(across.counts) if self.pooling is Pooling.AVG else 4
        # Sums may run in stored units or from zero, which is as far off as the range allows.
        sums = Near(low - abs(self.zero), high + abs(self.zero), self.data)
        return np.asarray(
            moved * near.spread
            + arithmetic_slack(self.dtype, Mode.LINEAR, self.precision, sums, 1, terms)
        )


def _within(side: Side, bins: slice) -> list[Samples]:
    return [Samples(pixels[bins], weights[bins]) for pixels, weights in side.readings()]
