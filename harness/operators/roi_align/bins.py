"""One axis of one box: where its bins take samples, and the pixels that those blend."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import ceil, frexp
from typing import NamedTuple

import numpy as np

from ...model import Array, Precision
from ..sampling.slack import quantum, short_float_drift


class Samples(NamedTuple):
    """Both arrays are [bin, sample, tap]. A sample outside the image has weights of zero."""

    pixels: Array
    weights: Array


@dataclass(frozen=True)
class Side:
    start: float
    size: float
    length: int
    bins: int
    # The samples of a bin, or 0 for as many as it spans pixels.
    ratio: int
    # Float32 gets the start and the size exactly.
    is_exact: bool
    unit: float
    precision: Precision
    # Where a sample lies in its own part of a bin.
    phase: float = 0.5

    @property
    def _rounding(self) -> float:
        return 8 * self.unit * (abs(self.start) + abs(self.size) + 1)

    @property
    def drift(self) -> float:
        precision, largest = self.precision, np.array(abs(self.start) + abs(self.size))
        stepped = quantum(precision.step_bits) * (self.bins * max(self.counts) + 2)
        declared = stepped + quantum(precision.position_bits)
        return float(self._rounding + declared + short_float_drift(precision, largest, self.length))

    @property
    def counts(self) -> list[int]:
        """How many samples a bin has, and how many it may have where rounding decides."""
        doubt = 0 if self.is_exact else self._rounding
        sizes = (self.size, self.size - doubt, self.size + doubt)
        return [*dict.fromkeys(self.ratio or max(ceil(size / self.bins), 0) for size in sizes)]

    @property
    def window(self) -> slice:
        """The pixels that it may read."""
        low, high = sorted((self.start, self.start + self.size))
        ends = np.clip([low - self.drift - 1, high + self.drift + 2], 0, self.length - 1)
        return slice(max(int(ends[0]) - 1, 0), int(ends[1]) + 1)

    def readings(self) -> Iterator[Samples]:
        """The exact one, and then any others that rounding may lead to."""
        for count in self.counts:
            places = np.arange(self.bins)[:, None] + (np.arange(count) + self.phase) / max(count, 1)
            positions = self.start + places * self.size / self.bins
            is_exact = self.is_exact and (self.bins * count).bit_count() == 1
            doubt = self.drift - self._rounding * is_exact
            started = _distinct(*(positions >= -1 + each for each in (0, doubt, -doubt)))
            unended = _distinct(*(positions <= self.length + each for each in (0, doubt, -doubt)))
            clamped = positions.clip(0, self.length - 1)
            pixels = np.floor(clamped)[..., None] + (0, 1)
            weights = 1 - np.abs(pixels - clamped[..., None])
            pixels = pixels.clip(0, self.length - 1).astype(np.int64)
            for first, second in product(started, unended):
                yield Samples(pixels, weights * (first & second)[..., None])


def _distinct(*masks: Array) -> list[Array]:
    return list({mask.tobytes(): mask for mask in masks}.values())


def is_short(corners: Array, scale: float) -> bool:
    """Whether float32 takes a box to pixels, and splits it in halves, without rounding."""
    pixels = corners * scale
    return frexp(scale)[0] == 0.5 and bool(((pixels * 16 % 1 == 0) & (abs(pixels) < 2**10)).all())
