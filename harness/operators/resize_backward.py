"""The adjoint of resize. Its input is the gradient of the resized image."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil, floor
from random import Random
from typing import Any

import numpy as np

from ..checker.expected import Tile
from ..checker.slack import DataRange, arithmetic_slack
from ..errors import FieldError
from ..model.dtypes import Array
from ..model.layouts import Extent
from ..model.rules import Precision
from ..model.words import Fill, Mode, Op
from .resampling import Resampling
from .weights import Weights, filtered


@dataclass(frozen=True, kw_only=True)
class ResizeBackward(Resampling):
    op = Op.RESIZE_BACKWARD
    forward_operands = ("output", "input")

    @classmethod
    def implied_size(cls, source: Extent, fields: Mapping[str, Any]) -> tuple[int, int]:
        if not (scale := fields.get("scale")):
            raise FieldError("size", "resize_backward needs size or output.shape")
        return _length_before(source.h, scale[0]), _length_before(source.w, scale[1])

    @classmethod
    def random_fields(cls, random: Random, chosen: Mapping[str, Any]) -> dict[str, Any]:
        fields = super().random_fields(random, chosen)
        if fields["input.fill"] is Fill.EXTREMES:
            del fields["input.fill"]  # a correct kernel's sums would overflow
        return fields

    def oriented(self, down: Weights, across: Weights) -> tuple[Weights, Weights]:
        return down.transposed, across.transposed

    def reached(self, forward: Weights, resized: Array) -> Array:
        chosen = np.bincount(resized, minlength=forward.shape[0]) > 0
        return np.bincount(forward.columns[chosen[forward.rows]], minlength=forward.shape[1]) > 0

    def expect(self, inputs: Mapping[str, Array], precision: Precision) -> Iterator[Tile]:
        planes = self.layout.planes(inputs["input"])
        data = DataRange.of(inputs["input"], self.dtype)
        has_ties = any(axis.has_ties for axis in self.axes)
        for tile in self.filtered_tiles(planes, data, self._slack(data, precision)):
            yield self._with_ties(tile, planes) if has_ties and data.all_finite else tile

    def _slack(self, data: DataRange, precision: Precision) -> float:
        gain, taps = 1.0, 1
        for axis in self.axes:
            weights = (axis.reach if axis.has_ties else axis.weights).transposed
            gain *= max(weights.gain, 1) / axis.kept_share
            taps *= weights.most_taps
        # A moved position shifts gradient between pixels, so even a constant one has a spread.
        data = DataRange(-data.magnitude, data.magnitude)
        drift = 0 if self.mode is Mode.NEAREST else self.drift(precision)
        arithmetic = arithmetic_slack(self.dtype, self.mode, precision, data, gain=gain, taps=taps)
        return gain * data.spread * drift + arithmetic

    def _with_ties(self, tile: Tile, planes: Array) -> Tile:
        """A gradient on a tie may go to either pixel, but must go to exactly one."""
        certain = self.oriented(*(axis.certain for axis in self.axes))
        possible = self.oriented(*(axis.reach for axis in self.axes))

        def total(weights: tuple[Weights, Weights], sign: np.ufunc) -> Array:
            return filtered(planes, tile.region, *weights, lambda x: sign(self.dtype.unpack(x), 0))

        tile.bounds = (
            total(certain, np.maximum) + total(possible, np.minimum),
            total(possible, np.maximum) + total(certain, np.minimum),
        )
        tile.keeps_sum = not self.dtype.is_integer  # integers may saturate
        return tile


def _length_before(resized: int, scale: float) -> int:
    first = ceil(resized / scale)
    fitting = [n for n in range(max(first - 1, 1), first + 2) if floor(n * scale) == resized]
    if len(fitting) != 1:
        count = "several lengths" if fitting else "no length"
        raise FieldError("scale", f"scale {scale:g} takes {count} to {resized}; add size")
    return fitting[0]
