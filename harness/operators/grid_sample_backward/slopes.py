"""The gradient of the grid: the slope of the sampled image at each position, over all channels."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np

from ...model import Array, Mode, Tile
from ..sampling.filters import RADIUS, filter_gain
from ..warping.sampler import Sampler
from ..warping.taps import Surroundings, Taps, filter_taps, is_distinct
from .scatter import Part


def grid_gradient(
    parts: Iterable[Part], steps: Sequence[float], sampler: Sampler, unit: float
) -> Iterator[Tile]:
    """`steps` are the pixels that a unit of the grid spans, for x, y and any z."""
    for (items, area), alike in groupby(parts, key=lambda part: (part[0][0], part[0][3:])):
        totals, channels = np.zeros(()), 0
        for _, around, gradient in alike:
            totals = totals + _slopes(around, gradient, sampler)
            channels += gradient.shape[1] * gradient.shape[2]
        scale = np.reshape(steps, (-1, *[1] * (1 + len(area))))
        before, after, moved, size = totals[:, :, ::-1] * scale
        terms = channels * (2 * RADIUS.get(sampler.mode, 0)) ** len(area)
        slack = moved + (terms + 32) * unit * size
        slack += sampler.precision.extra_roundings * around.dtype.rounding_error(size)
        is_adrift = (np.sum(around.drifts, axis=0) >= 0.5) & (sampler.mode is not Mode.NEAREST)
        is_free = around.where.is_lost | is_adrift | ~np.isfinite(before + after + slack)
        # At a kink either side's slope is right, and so is any between them.
        low = np.where(is_free, -np.inf, np.minimum(before, after))
        high = np.where(is_free, np.inf, np.maximum(before, after))
        region = items, slice(0, len(area)), slice(0, 1), *area
        slack = np.where(is_free, 0, slack)
        yield Tile(region, after, slack, bounds=(low, high), unjudged=is_free, output="grad_grid")


def _slopes(around: Surroundings, gradient: Array, sampler: Sampler) -> Array:
    """[4, item, axis, 1] and then space, summed over these channels.

    The four are the slopes just before and just after each position, how much drift can change
    them, and the magnitudes of their terms.
    """
    mode, cubic_a, rank = sampler.mode, sampler.cubic_a, len(around.drifts)
    if mode is Mode.NEAREST:
        return np.zeros((4, len(gradient), rank, 1, *gradient.shape[3:]))
    drifts = [np.where(each < 0.5, each, 0) for each in around.drifts]
    positions = [axis.position for axis in around.where.axes]
    taps = [filter_taps(mode, cubic_a, *each) for each in zip(positions, drifts, strict=True)]
    # What the magnitudes of a filter's slopes add up to, and those of the slopes' own slopes.
    steepness, curvature = (
        (2, 4) if mode is Mode.LINEAR else (4 + 3 * abs(cubic_a), 24 + 8 * abs(cubic_a))
    )
    gain = filter_gain(mode, cubic_a) ** (rank - 1)
    rounded = sampler.moved_weight(np.zeros(()), rank)
    by_axis = []
    for axis, (position, drift) in enumerate(zip(positions, drifts, strict=True)):
        sides = []
        for side in (-drift, drift) if mode is Mode.LINEAR else (0,):
            own = _slope_taps(taps[axis].indices, position + side, mode, cubic_a)
            slope, near = around.blended([*taps[:axis], own, *taps[axis + 1 :]])
            if not around.data.all_finite:
                slope[around.near_non_finite(RADIUS[mode], np.zeros(slope.shape, np.bool_))] = (
                    np.nan
                )
            sides.append(gradient * slope)
        moved = gain * curvature * (np.sum(drifts, axis=0) + rounded) * near.spread
        size = gain * steepness * near.magnitude
        terms = np.stack([sides[0], sides[-1], np.abs(gradient) * moved, np.abs(gradient) * size])
        by_axis.append(terms.sum(axis=(2, 3), keepdims=True))
    return np.concatenate(by_axis, axis=2)


def _slope_taps(index: Array, position: Array, mode: Mode, cubic_a: float) -> Taps:
    """How fast each tap's weight grows with the position."""
    if mode is Mode.LINEAR:
        left = np.floor(position)
        slope = (index == left + 1) * 1.0 - (index == left)
    else:
        d = np.abs(position - index)
        near = d * (3 * (cubic_a + 2) * d - 2 * (cubic_a + 3))
        outward = np.where(d <= 1, near, cubic_a * (3 * d - 4) * (d - 2) * (d < 2))
        slope = outward * np.sign(position - index)
    return Taps(index, slope * is_distinct(index, 0))
