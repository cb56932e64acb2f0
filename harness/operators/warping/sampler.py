"""The reference for sampling at positions, with a limit for each pixel."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ...model import Array, Mode, Precision, Region, Tile
from ..sampling.borders import Border
from ..sampling.filters import RADIUS, filter_gain, filter_slope
from ..sampling.slack import arithmetic_slack, quantum
from .taps import Surroundings, Taps, filter_taps, nearest_choices


@dataclass(frozen=True)
class Sampler:
    mode: Mode
    cubic_a: float
    precision: Precision

    def tile(self, region: Region, around: Surroundings) -> Tile:
        where, data, rank = around.where, around.data, len(around.drifts)
        drift = np.sum(around.drifts, axis=0)
        gain = filter_gain(self.mode, self.cubic_a) ** rank
        free = where.is_lost & (around.border is not Border.CONSTANT)
        if self.mode is Mode.NEAREST:
            unjudged, margin = drift >= 0.5, np.zeros_like(drift)
            tile = _nearest(region, around)
        else:
            unjudged, radius = drift >= 1, RADIUS[self.mode]
            value, near = around.blended(self._taps(around, unjudged))
            tile = Tile(region, value)
            moved = near.spread * self.moved_weight(np.minimum(drift, 1), rank)
            # Stated rules get no slack, so near a pole the drift widens the bounds instead.
            margin = np.where(where.is_unsteady, moved, 0)
            near, taps = near.or_whole(unjudged), (2 * radius) ** rank
            sums = arithmetic_slack(around.dtype, self.mode, self.precision, near, gain, taps, rank)
            tile.slack = np.where(unjudged, 0, moved - margin) + sums
            if not data.all_finite:
                free = free | around.near_non_finite(radius, np.isnan(value))
        if not data.all_finite:
            free = free | unjudged
        if unjudged.any() or margin.any() or free.any():
            overshoot = (gain - 1) * data.spread / 2
            low = np.where(unjudged, data.low - overshoot, tile.value - margin)
            high = np.where(unjudged, data.high + overshoot, tile.value + margin)
            tile.bounds = np.where(free, -np.inf, low), np.where(free, np.inf, high)
            tile.unjudged = unjudged | free
        return tile

    def moved_weight(self, drift: Array, rank: int) -> Array:
        """The most weight that correct arithmetic passes from some taps to others."""
        slope = gain = filter_gain(self.mode, self.cubic_a)
        if self.precision.moves_positions or self.mode is Mode.LANCZOS4:
            slope = max(filter_slope(self.mode, self.cubic_a), gain)
        rounded = (2 * RADIUS[self.mode] - 1) * quantum(self.precision.weight_bits)
        moved: Array = (gain + rounded) ** (rank - 1) * (slope * drift + rank * rounded)
        return moved

    def _taps(self, around: Surroundings, is_adrift: Array) -> list[Taps]:
        taps, radius = [], RADIUS[self.mode]
        axes = zip(around.where.axes, around.drifts, around.planes.shape[3:], strict=True)
        for axis, drift, length in axes:
            position = axis.position
            if around.border is Border.REPLICATE:
                # At the last pixel, a kernel may still blend it with the one before.
                position = position.clip(1 - radius, length - 2 + radius)
            taps.append(
                filter_taps(self.mode, self.cubic_a, position, np.where(is_adrift, 0, drift))
            )
        return taps


def _nearest(region: Region, around: Surroundings) -> Tile:
    positions = [axis.position for axis in around.where.axes]
    tile = Tile(region, around.pixels([*map(np.rint, positions)]))
    choices = [*map(nearest_choices, positions, (each.clip(0, 0.5) for each in around.drifts))]
    if any((low != high).any() for low, high in choices):
        tile.alternatives = tuple(map(around.pixels, product(*choices)))
    return tile
