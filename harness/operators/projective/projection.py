"""Where a perspective matrix sends output pixels, and how sure floating point can be of it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...model import Array, DType, Extent, Region
from ..sampling.slack import quantum
from ..warping.positions import Arithmetic, Coordinate, Positions

# A denominator that has lost this factor to cancellation counts as near its pole.
_POLE_CANCELLATION = 16


@dataclass(frozen=True, kw_only=True)
class Projection(Positions):
    # From the line on which the denominator is zero, in output pixels.
    pole_distance: Array
    # The denominator is negative.
    is_behind: Array

    @classmethod
    def of(
        cls, matrices: Array, area: Region, source: Extent, radius: int, arithmetic: Arithmetic
    ) -> Self:
        (rows, columns), (unit, precision) = area, arithmetic
        xs = np.arange(columns.start, columns.stop)
        ys = np.arange(rows.start, rows.stop)[:, None]
        entries = matrices.transpose(2, 1, 0)[..., None, None, None, None]
        with np.errstate(all="ignore"):
            sums = entries[0] * xs + entries[1] * ys + entries[2]
            sizes = np.abs(entries[0]) * xs + np.abs(entries[1]) * ys + np.abs(entries[2])
            errors = 4 * unit * sizes
            if precision.step_bits is not None:
                errors += _stepping_error(entries, xs, ys, quantum(precision.step_bits))
            w, w_error = np.abs(sums[2]), errors[2]
            largest = np.maximum(sizes.max(axis=0), sizes[:2].max(axis=0) / w)
            overflows = ~(largest < DType.FLOAT32.range[1])  # NaN too
            at_pole = (w <= w_error) | overflows
            axes = []
            for top, error, length in zip(sums[1::-1], errors[1::-1], source.size, strict=True):
                position = top / sums[2]
                drift = (error + np.abs(position) * w_error) / (w - w_error)
                drift += arithmetic.drift(position, length)
                reach = length + radius + quantum(precision.position_bits)
                far = np.abs(top) - error >= reach * (w + w_error)
                far |= ~np.isfinite(top) | np.isnan(w)
                axes.append(Coordinate.of(position, drift, far, at_pole))
            distance = w / np.hypot(entries[0, 2], entries[1, 2])
        near_pole = w * _POLE_CANCELLATION < sizes[2]
        return cls(axes, at_pole, near_pole, pole_distance=distance, is_behind=sums[2] < 0)


def _stepping_error(entries: Array, xs: Array, ys: Array, last_place: float) -> Array:
    """How far each of a matrix's rows is off, once its entries are rounded to fixed point."""
    rounds = entries % last_place != 0
    # The start may be made from the steps, as when pixel centres lie at halves.
    error: Array = last_place * (rounds[0] * xs + rounds[1] * ys + 2 * rounds.any(axis=0))
    return error
