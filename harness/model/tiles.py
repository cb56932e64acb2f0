"""What the reference expects of an output."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from .dtypes import Amount, Array

# Slices of [item, block, lane], and then of each axis of space.
Region: TypeAlias = tuple[slice, ...]


@dataclass
class Tile:
    """The right values of one region of an output, unrounded."""

    region: Region
    value: Array
    # The error that correct arithmetic can cause. Only the derived limits use it.
    slack: Amount = 0.0
    # Other right values, where float32 cannot decide which pixel is nearest.
    alternatives: tuple[Array, ...] = ()
    # The lowest and highest right value. Infinite bounds also accept NaN.
    bounds: tuple[Array, Array] | None = None
    # Where the bounds are too wide to tell right from wrong, and where the slack is.
    unjudged: Array | bool = False
    idle_slack: Array | bool = False
    # Whether each plane's elements, loose as they are, must still add up to those of `value`.
    keeps_sum: bool = False
    output: str = "output"

    @property
    def largest_slack(self) -> float:
        return float(self.slack.max() if isinstance(self.slack, np.ndarray) else self.slack)

    def widen(self, where: Array, low: Amount, high: Amount) -> None:
        """Let anything from `low` to `high` be right too, at some elements."""
        lowest, highest = self.bounds or (self.value, self.value)
        self.bounds = (
            np.where(where, np.fmin(lowest, low), lowest),
            np.where(where, np.fmax(highest, high), highest),
        )

    def settle(self, where: Array, value: Amount) -> None:
        """Let this alone be right, at some elements."""
        self.value = np.where(where, value, self.value)
        self.alternatives = tuple(np.where(where, value, each) for each in self.alternatives)
        if self.bounds:
            low, high = (np.where(where, value, each) for each in self.bounds)
            self.bounds = low, high

    def closest_to(self, got: Array) -> Array:
        """For each element, the right value that is nearest to the one computed."""
        closest = self.value
        for other in self.alternatives:
            nearer = (np.abs(other - got) < np.abs(closest - got)) | ~np.isfinite(closest)
            same = (other == got) | (np.isnan(other) & np.isnan(got))
            kept = (closest == got) | (np.isnan(closest) & np.isnan(got))
            closest = np.where(same | (nearer & ~kept), other, closest)
        if self.bounds is not None:
            low, high = self.bounds
            free = np.isneginf(low) & np.isposinf(high)
            clipped = np.where(np.isnan(got), closest, np.clip(got, low, high))
            closest = np.where(free, got, np.where(low < high, clipped, closest))
        return closest
