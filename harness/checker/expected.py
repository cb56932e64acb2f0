"""What the reference expects of an output, and the arithmetic behind the derived limits."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from ..model.dtypes import Array, DType
from ..model.rules import Precision
from ..model.words import Mode

# Slices of [item, block, lane, row, column].
Region: TypeAlias = tuple[slice, slice, slice, slice, slice]

# Elements that are worked on at once. This bounds the extra memory, and fits a processor's cache.
TILE_ELEMENTS = 1 << 15
# Once it has freed a block this large, glibc keeps as much heap in hand. Until then it gives each
# tile's temporaries back to the system, and faulting them in again costs a third of a comparison.
np.empty(16 * TILE_ELEMENTS)

FLOAT32_UNIT = 2.0**-24


@dataclass
class Tile:
    """The right values of one region of the output, unrounded."""

    region: Region
    value: Array
    # The error that correct arithmetic can cause. Only the derived limits use it.
    slack: Array | float = 0.0
    # Other right values, where float32 cannot decide which pixel is nearest.
    alternatives: tuple[Array, ...] = ()
    # The lowest and highest right value. Infinite bounds also accept NaN.
    bounds: tuple[Array, Array] | None = None
    # Where the bounds or the slack are too wide to tell right from wrong.
    unjudged: Array | bool = False
    # Whether each plane's elements, loose as they are, must still add up to those of `value`.
    keeps_sum: bool = False

    @property
    def largest_slack(self) -> float:
        return float(self.slack.max() if isinstance(self.slack, np.ndarray) else self.slack)

    @property
    def unjudged_share(self) -> float:
        return np.count_nonzero(self.unjudged) / np.size(self.unjudged)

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


@dataclass(frozen=True)
class DataRange:
    """The finite values that go into an output."""

    low: float
    high: float
    all_finite: bool = True

    @classmethod
    def of(cls, stored: Array, dtype: DType) -> Self:
        low, high, all_finite = np.inf, -np.inf, True
        for chunk in chunks(stored):
            values = dtype.unpack(chunk)
            smallest, largest = values.min(), values.max()
            if not (np.isfinite(smallest) and np.isfinite(largest)):
                all_finite = False
                values = values[np.isfinite(values)]
                smallest, largest = values.min(initial=np.inf), values.max(initial=-np.inf)
            low, high = min(low, smallest), max(high, largest)
        return cls(float(low), float(high), all_finite) if low <= high else cls(0, 0, False)

    @property
    def spread(self) -> float:
        return self.high - self.low

    @property
    def magnitude(self) -> float:
        return max(abs(self.low), abs(self.high))

    def including(self, value: float) -> "DataRange":
        return DataRange(min(self.low, value), max(self.high, value), self.all_finite)


def unit_roundoff(dtype: DType, precision: Precision) -> float:
    wide = dtype is DType.FLOAT64 and not precision.float32_arithmetic
    return 2.0**-53 if wide else FLOAT32_UNIT


def arithmetic_slack(
    dtype: DType, mode: Mode, precision: Precision, data: DataRange, *, gain: float, taps: int
) -> float:
    """The part of the slack that does not come from the position. See docs/tolerances.md."""
    weights_and_sums = (taps + 32) * unit_roundoff(dtype, precision) * data.magnitude
    declared = precision.extra_roundings * dtype.rounding_error(data.magnitude)
    may_use_11_bit_weights = mode is Mode.LINEAR and dtype.storage.itemsize == 1
    return gain * (weights_and_sums + declared) + may_use_11_bit_weights * data.spread / 2048


def spans(length: int, step: int) -> Iterator[slice]:
    step = max(step, 1)
    return (slice(start, min(start + step, length)) for start in range(0, length, step))


def plane_groups(planes: Array, plane_elements: int) -> Iterator[tuple[slice, slice, slice]]:
    """Split the planes of an array into groups that fill a tile."""
    items, blocks, lanes = planes.shape[:3]
    blocks_per_tile = TILE_ELEMENTS // (plane_elements * lanes)
    for some_items in spans(items, blocks_per_tile // blocks):
        for some_blocks in spans(blocks, blocks_per_tile):
            yield some_items, some_blocks, slice(0, lanes)


def chunk_indices(shape: tuple[int, ...]) -> Iterator[tuple[slice, ...]]:
    """Cover an array in C order with pieces no larger than a tile."""
    inner = 1
    for axis in reversed(range(len(shape))):
        if inner * shape[axis] > TILE_ELEMENTS:
            for outer in np.ndindex(shape[:axis]):
                for piece in spans(shape[axis], TILE_ELEMENTS // inner):
                    yield (*(slice(i, i + 1) for i in outer), piece)
            return
        inner *= shape[axis]
    yield ()


def chunks(array: Array) -> Iterator[Array]:
    return (array[index] for index in chunk_indices(array.shape))
