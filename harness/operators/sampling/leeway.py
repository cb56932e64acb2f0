"""How far correct arithmetic can move one axis's positions and weights from the exact ones."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from math import ceil

import numpy as np

from ...model import Array, Mode, Precision
from .axis import Axis, Coordinates
from .borders import Edge
from .filters import filter_slope
from .slack import FLOAT32_UNIT, quantum, short_float_drift
from .weights import Weights
from .windows import Windows


@dataclass(frozen=True)
class Leeway:
    """Its arrays have a value for each output of the forward resize."""

    axis: Axis
    precision: Precision
    # The unit roundoff of the kernel's floating point.
    unit: float

    @property
    def float_drift(self) -> float:
        """A position takes up to four roundings."""
        axis = self.axis
        if axis.mode is Mode.NEAREST:  # it may decide in float32 whatever the dtype
            return 0 if axis.is_exact_in_float32 else 4 * FLOAT32_UNIT * self._largest_term
        return 4 * self.unit * self._largest_term

    @property
    def _largest_term(self) -> float:
        axis = self.axis
        if axis.crop:  # both of its ends are rounded too
            return 2 * axis.source * max(sum(map(abs, axis.crop)), 1)
        return max(axis.source, axis.length) if axis.mode is Mode.AREA else axis.source

    @cached_property
    def outside(self) -> tuple[Array, Array]:
        """For a crop: the outputs that lie outside the image, and those that may seem to."""
        axis, position = self.axis, np.add(*self.axis.unclamped_positions)
        beyond = np.maximum(-position, position - (axis.source - 1))
        doubt = 4 * FLOAT32_UNIT * self._largest_term + self.declared_drift
        # A crop of the whole image has no excuse to lose its last row.
        is_on_edge = (beyond == 0) & axis.has_exact_crop & (self.declared_drift == 0)
        return beyond > doubt, (beyond >= -doubt) & ~is_on_edge & (axis.source > 1)

    @cached_property
    def declared_drift(self) -> Array:
        """How far the declared arithmetic moves a position."""
        axis, (start, step) = self.axis, self.axis.line
        step_bits, position_bits = self.precision.step_bits, self.precision.position_bits
        if axis.mode is Mode.AREA:  # such a kernel finds where its cells begin
            start += (1 - step) / 2
        drift = np.zeros(axis.length)
        # Between corners, a kernel may shorten an exact step to stay off the last pixel.
        if axis.coordinates is Coordinates.ALIGN_CORNERS or not _holds(step_bits, step):
            # The start is made from the step, and is rounded again.
            drift += quantum(step_bits) * (np.arange(axis.length) + 2)
        elif not _holds(step_bits, start):
            drift += quantum(step_bits)
        is_exact = axis.is_exact_in_float32 if step_bits is None else not drift.any()
        if not (is_exact and _holds(position_bits, start, step)):
            drift += quantum(position_bits)
        return drift + short_float_drift(self.precision, np.add(*axis.positions), axis.source)

    @cached_property
    def drift(self) -> Array:
        return self.declared_drift + self.float_drift

    @cached_property
    def moved(self) -> Array:
        """The most weight that the declared arithmetic passes from some taps to others."""
        axis = self.axis
        if axis.mode is Mode.NEAREST:
            return (self.drift >= 1) * 1.0  # less is a tie
        if axis.mode is Mode.AREA:
            # Each end of a cell may move on its own.
            moved = np.minimum(2 * self.declared_drift / float(axis.ratio), 1)
        else:
            slope = filter_slope(axis.mode, axis.cubic_a, axis.stretch)
            moved = slope * np.minimum(self.declared_drift, 2 * axis.stretch)
        if axis.exclude_outside or axis.kept_share < 1:
            is_cut = (self.windows.first < 0) | (self.windows.last >= axis.source)
            moved *= np.where(is_cut, (1 + axis.weights.gain) / axis.kept_share, 1)
        # Each weight but one is rounded, and that one makes their sum 1.
        rounded = (ceil(2 * axis.radius) - 1) * quantum(self.precision.weight_bits)
        return np.asarray(moved + rounded)

    @cached_property
    def windows(self) -> Windows:
        """The pixels that may have a part in each output."""
        axis = self.axis
        if axis.mode is Mode.NEAREST:
            return Windows(axis, *self.choices[1:])
        radius, position = max(axis.radius, 1), np.add(*axis.positions)
        if axis.edge is Edge.REPLICATE:
            # At the last pixel, a kernel may still blend it with the one before.
            position = position.clip(1 - radius, axis.source - 2 + radius)
        reach = radius + np.minimum(self.drift, 2 * axis.source)
        if axis.stretch > 1:  # a table gives every output as many taps as the one with the most
            reach += 1
        first, last = np.ceil(position - reach), np.floor(position + reach)
        return Windows(axis, first.astype(np.int64), last.astype(np.int64))

    @cached_property
    def choices(self) -> tuple[Array, Array, Array]:
        """For nearest: the pixel that each output takes, and the lowest and highest that it may."""
        return self.axis.nearest(), self.axis.nearest(-self.drift), self.axis.nearest(self.drift)

    @cached_property
    def has_ties(self) -> bool:
        return self.axis.mode is Mode.NEAREST and bool((self.choices[1] != self.choices[2]).any())

    @cached_property
    def reach(self) -> Weights:
        """Ones on every pixel that a kernel may load, unless it drifts by a whole pixel."""
        if self.axis.mode is not Mode.NEAREST:
            return self.axis.reach
        exact, low, high = self.choices
        is_other = np.c_[np.ones(exact.size), low != exact, high != exact]
        columns = is_other.any(axis=0)
        index = np.c_[exact, low, high][:, columns]
        return Weights.from_taps(index, is_other[:, columns], self.axis.source)

    @cached_property
    def certain(self) -> Weights:
        """For nearest, ones on the choices that are not ties."""
        _, low, high = self.choices
        return Weights.from_taps(low[:, None], (low == high)[:, None] * 1.0, self.axis.source)


def _holds(bits: int | None, *numbers: Fraction) -> bool:
    """Whether so many fraction bits lose nothing of the numbers."""
    return bits is None or all((1 << bits) % number.denominator == 0 for number in numbers)


shared_leeway = lru_cache(maxsize=256)(Leeway)
