"""Where output pixels sample the input, and how sure correct arithmetic can be of that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ...model import EXACT, Array, DType, Precision, Shape
from ..sampling.slack import FLOAT32_UNIT, quantum, short_float_drift

# Outside any image, and still a whole number that int64 holds.
_FAR = 2.0**52


class Arithmetic(NamedTuple):
    """How a kernel computes positions."""

    unit: float = FLOAT32_UNIT
    precision: Precision = EXACT

    def drift(self, position: Array, length: int) -> Array:
        """What it adds to the error that a position has already."""
        stored = short_float_drift(self.precision, position, length)
        return np.asarray(4 * self.unit * length + quantum(self.precision.position_bits) + stored)


@dataclass(frozen=True)
class Coordinate:
    """One axis of the positions. Every array is [item, 1, 1] and then space, as planes are."""

    position: Array
    drift: Array
    # No rounding error could bring a tap inside the image.
    far: Array

    @classmethod
    def of(cls, position: Array, drift: Array, far: Array, is_lost: Array) -> Self:
        finite = np.where(np.isfinite(position), position, _FAR).clip(-_FAR, _FAR)
        return cls(finite, np.where(is_lost, np.inf, drift), far)


@dataclass(frozen=True)
class Positions:
    # In the order of the image's axes, so x is last.
    axes: Sequence[Coordinate]
    # The position may not be finite.
    is_lost: Array
    # Its drift is so large that stated rules must allow for it too.
    is_unsteady: Array | bool = False

    @property
    def far(self) -> Array:
        return np.asarray(np.any([axis.far for axis in self.axes], axis=0))

    @property
    def largest(self) -> Array:
        sizes = np.abs([axis.position for axis in self.axes])
        return np.where(self.is_lost, np.inf, sizes.max(axis=0))

    def overshoot(self, size: Shape) -> Array:
        """How far each lies outside an image."""
        pairs = zip(self.axes, size, strict=True)
        beyond = [np.maximum(-axis.position, axis.position - (n - 1)) for axis, n in pairs]
        return np.where(self.is_lost, np.inf, np.max(beyond, axis=0).clip(0))


def listed_positions(pixels: Array, size: Shape, radius: int, arithmetic: Arithmetic) -> Positions:
    """`pixels` is [item], then space, and then x, y and any z."""
    by_axis = np.moveaxis(pixels, -1, 0)[::-1, :, None, None]
    is_huge = ~(np.abs(by_axis) < DType.FLOAT32.range[1] / 4)  # NaN too
    is_lost, axes = np.asarray(is_huge.any(axis=0)), []
    with np.errstate(all="ignore"):
        for position, huge, length in zip(by_axis, is_huge, size, strict=True):
            drift = 4 * arithmetic.unit * np.abs(position) + arithmetic.drift(position, length)
            far = huge | (np.maximum(-position, position - (length - 1)) - drift > radius)
            axes.append(Coordinate.of(position, drift, far, is_lost))
    return Positions(axes, is_lost)
