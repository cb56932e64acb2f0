"""The arithmetic behind the derived limits."""

from dataclasses import dataclass
from functools import cached_property
from math import inf, isfinite
from typing import Self

import numpy as np

from ...model import Amount, Array, DType, Mode, Precision
from ...model.tiling import chunks

FLOAT32_UNIT = 2.0**-24
# A rounding error of a value this small is as large as what float32 may flush to zero.
_FLUSHED = 2.0**-102


@dataclass(frozen=True)
class DataRange:
    """The finite values of a whole input."""

    low: float
    high: float
    all_finite: bool = True

    @classmethod
    def of(cls, stored: Array, dtype: DType) -> Self:
        low, high, all_finite = inf, -inf, True
        for chunk in chunks(stored):
            values = dtype.numbers(chunk)
            smallest, largest = float(values.min()), float(values.max())
            if not (isfinite(smallest) and isfinite(largest)):
                all_finite = False
                values = values[np.isfinite(values)]
                smallest, largest = float(values.min(initial=inf)), float(values.max(initial=-inf))
            low, high = min(low, smallest), max(high, largest)
        return cls(low, high, all_finite) if low <= high else cls(0, 0, False)

    @property
    def spread(self) -> float:
        return self.high - self.low

    @property
    def magnitude(self) -> float:
        return max(abs(self.low), abs(self.high))

    def including(self, value: float) -> "DataRange":
        return DataRange(min(self.low, value), max(self.high, value), self.all_finite)


@dataclass(frozen=True)
class Near:
    """The finite values that each output's taps can reach, among those of the `whole` input."""

    low: Amount
    high: Amount
    whole: DataRange

    @cached_property
    def spread(self) -> Amount:
        return self.high - self.low

    @cached_property
    def magnitude(self) -> Amount:
        # A weight that should be zero may hold what was left over from rounding the others.
        least = max(min(_FLUSHED, self.whole.magnitude), FLOAT32_UNIT * self.whole.magnitude)
        magnitude: Amount = np.maximum(np.maximum(self.high, least), -self.low)
        return magnitude

    def or_whole(self, is_adrift: Array) -> "Near":
        """The whole input is near the outputs whose position is not known."""
        if not is_adrift.any():
            return self
        low = np.where(is_adrift, self.whole.low, self.low)
        return Near(low, np.where(is_adrift, self.whole.high, self.high), self.whole)


def unit_roundoff(dtype: DType, precision: Precision) -> float:
    wide = dtype is DType.FLOAT64 and not precision.float32_arithmetic
    return 2.0**-53 if wide else FLOAT32_UNIT


def quantum(bits: int | None) -> float:
    """The last place of a number with this many fraction bits, or 0 for one that is not fixed."""
    return 0.0 if bits is None else 2.0**-bits


def short_float_drift(precision: Precision, position: Array, length: int) -> Amount:
    """A position is rounded as it is stored, and again as it is scaled to pixels."""
    dtype = precision.position_dtype
    return 2 * dtype.rounding_error(np.abs(position) + length / 2) if dtype else 0.0


def arithmetic_slack(
    dtype: DType,
    mode: Mode,
    precision: Precision,
    near: Near,
    gain: Amount,
    taps: Amount,
    passes: int = 2,
) -> Amount:
    """The part of the slack that comes from rounded sums. See docs/reference/tolerances.md."""
    sums = (taps + 32) * unit_roundoff(dtype, precision) * near.magnitude
    if dtype.is_integer and precision.weight_bits is not None:
        sums = sums * (near.spread > 0)  # whole numbers add up exactly
    roundings: Amount = precision.extra_roundings
    if stored := precision.between_passes:
        is_exact = dtype.is_integer and near.spread == 0
        roundings = roundings + np.where(is_exact, 0, 1 if stored.is_to_nearest else 2) * (
            passes - 1
        )
    if precision.extra_roundings or stored:
        sums = sums + roundings * dtype.rounding_error(near.magnitude)
    is_8_bit_linear = mode is Mode.LINEAR and dtype.storage.itemsize == 1
    if is_8_bit_linear and precision.weight_bits is None:
        return gain * sums + near.whole.spread / 2048
    return gain * sums
