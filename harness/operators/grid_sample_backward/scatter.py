"""The gradient of the source: each position hands its own to the taps that it blends."""

from collections.abc import Iterable, Iterator
from math import prod

import numpy as np

from ...model import Array, DType, Mode, Region, Shape, Tile
from ...model.tiling import TILE_ELEMENTS, areas, plane_groups
from ..sampling.borders import Border
from ..sampling.filters import filter_gain
from ..sampling.slack import unit_roundoff
from ..warping.sampler import Sampler
from ..warping.taps import Surroundings, Taps, filter_taps, is_distinct, nearest_choices

# What float32 may flush to zero.
_FLUSHED = 2.0**-126
# A region of the sampled image, what its positions see of the source, and its gradient.
Part = tuple[Region, Surroundings, Array]


def source_gradient(
    parts: Iterable[Part], shape: Shape, sampler: Sampler, *, overwrites: bool
) -> Iterator[Tile]:
    sums = _Sums(shape, sampler, overwrites)
    for region, around, gradient in parts:
        sums.add(region[:3], around, gradient)
    for area in areas(shape[3:], TILE_ELEMENTS):
        for group in plane_groups(sums.value, prod(part.stop - part.start for part in area)):
            yield sums.tile((*group, *area), around.dtype)


class _Sums:
    """Any position may reach any pixel, so these are as large as the source."""

    def __init__(self, shape: Shape, sampler: Sampler, overwrites: bool) -> None:
        self._sampler, self._overwrites = sampler, overwrites
        # The sum, how many terms it has, and their magnitudes.
        self.value, self._terms, self._size = np.zeros((3, *shape))
        # How far below and above it drift and ties may take the sum.
        self._below, self._above = np.zeros((2, *shape))
        # For each plane, the gradient of the positions that may lie anywhere.
        self._adrift = np.zeros((*shape[:3], *[1] * len(shape[3:])))
        self._adrift_terms = 0
        self._keeps_sum = sampler.mode is Mode.NEAREST

    def add(self, group: Region, around: Surroundings, gradient: Array) -> None:
        sampler, rank = self._sampler, len(around.drifts)
        drift = np.sum(around.drifts, axis=0)
        is_adrift = drift >= 0.5
        if is_adrift.any():
            is_free = around.where.is_lost & (around.border is not Border.CONSTANT)
            loose = np.where(is_free, np.inf, np.abs(gradient) * is_adrift)
            self._adrift[group] += loose.sum(axis=tuple(range(3, 3 + rank)), keepdims=True)
            self._adrift_terms += int(is_adrift.sum())
            gradient, drift = gradient * ~is_adrift, np.where(is_adrift, 0, drift)
        drifts = [np.where(is_adrift, 0, each) for each in around.drifts]
        positions = [axis.position for axis in around.where.axes]
        if sampler.mode is Mode.NEAREST:
            taps = [*map(_nearest_taps, positions, drifts)]
        else:
            taps = [
                filter_taps(sampler.mode, sampler.cubic_a, *each)
                for each in zip(positions, drifts, strict=True)
            ]
        indices, weights = zip(
            *(_on_own_axis(each, place, rank) for place, each in enumerate(taps)), strict=True
        )
        pixels, is_outside = around.located(indices)
        may_weigh = prod(is_distinct(index, place) for place, index in enumerate(indices))
        is_reached = np.logical_and(may_weigh, np.logical_not(is_outside))
        weight = prod(weights) * is_reached
        term = gradient * weight
        # A gradient on a tie is rounded into whichever pixel it goes to.
        size = np.abs(gradient * is_reached if sampler.mode is Mode.NEAREST else term)
        if sampler.mode is Mode.NEAREST:
            is_tie = np.sum(may_weigh, axis=tuple(range(rank))) > 1
            self._keeps_sum &= not (is_tie & is_outside).any()
            below = is_reached * is_tie * (term - np.minimum(gradient, 0))
            above = is_reached * is_tie * (np.maximum(gradient, 0) - term)
        else:
            # A weight is a product of polynomials, each of which rounds by a share of 1.
            error = sampler.moved_weight(drift, rank) + 32 * unit_roundoff(
                around.dtype, sampler.precision
            )
            below = above = is_reached * error * np.abs(gradient)
        planes = np.ogrid[group]
        where = (*(each.reshape(*each.shape, *[1] * rank) for each in planes), *pixels)
        places = np.ravel_multi_index(np.broadcast_arrays(*where), self.value.shape)
        if self._overwrites:
            self._overwrite(places, term, weight != 0, rank)
        totals = (self._terms, self._size, self._below, self._above, self.value)
        added = (is_reached * 1.0, size, below, above, term * (not self._overwrites))
        for total, values in zip(totals, added, strict=True):
            np.add.at(
                total.reshape(-1), places.ravel(), np.broadcast_to(values, places.shape).ravel()
            )

    def _overwrite(self, places: Array, term: Array, weighs: Array, rank: int) -> None:
        """Positions take turns, each with all its taps."""
        arrays = np.broadcast_arrays(places, term, weighs)
        places, term, weighs = (np.moveaxis(a, range(rank), range(-rank, 0)) for a in arrays)
        self.value.flat[places[weighs]] = term[weighs]

    def tile(self, region: Region, dtype: DType) -> Tile:
        sampler, size, value = self._sampler, self._size[region], self.value[region]
        gain = filter_gain(sampler.mode, sampler.cubic_a) ** len(region[3:])
        adrift = self._adrift[region[:3]] * gain
        terms = self._terms[region] + self._adrift_terms * (adrift > 0)
        slack = terms * unit_roundoff(dtype, sampler.precision) * (size + adrift)
        slack += sampler.precision.extra_roundings * dtype.rounding_error(size)
        below, above = self._below[region], self._above[region]
        if sampler.mode is not Mode.NEAREST:
            slack, below, above = slack + above + _FLUSHED * self._terms[region], 0.0, 0.0
        is_free = ~np.isfinite(value + slack + adrift)
        low, high = value - below - adrift, value + above + adrift
        bounds = np.where(is_free, -np.inf, low), np.where(is_free, np.inf, high)
        tile = Tile(region, value, np.where(is_free, 0, slack), bounds=bounds)
        tile.unjudged = is_free | (adrift > 0)
        tile.keeps_sum = self._keeps_sum and not self._adrift.any()
        return tile


def _nearest_taps(position: Array, drift: Array) -> Taps:
    low, high = nearest_choices(position, drift)
    index = np.stack([low, high]) if (low != high).any() else low[None]
    return Taps(index, (index == np.rint(position)) * 1.0)


def _on_own_axis(taps: Taps, place: int, rank: int) -> Taps:
    """With an axis in front for each axis of space, so that they broadcast to every tap."""
    others = tuple(axis for axis in range(rank) if axis != place)
    return Taps(np.expand_dims(taps.indices, others), np.expand_dims(taps.weights, others))
