"""The resize operator."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from math import floor
from typing import Any

import numpy as np

from ..checker.expected import Tile
from ..checker.slack import DataRange, arithmetic_slack
from ..errors import FieldError
from ..model.dtypes import Array
from ..model.layouts import Extent
from ..model.rules import Precision
from ..model.words import Mode, Op, Rounding
from .resampling import Resampling
from .weights import Weights, regions


@dataclass(frozen=True, kw_only=True)
class Resize(Resampling):
    op = Op.RESIZE
    forward_operands = ("input", "output")

    @classmethod
    def implied_size(cls, source: Extent, fields: Mapping[str, Any]) -> tuple[int, int]:
        if not (scale := fields.get("scale")):
            raise FieldError("size", "resize needs size, scale or output.shape")
        size = floor(source.h * scale[0]), floor(source.w * scale[1])
        if min(size) < 1:
            problem = f"scale {list(scale)} shrinks {source.h}x{source.w} to nothing"
            raise FieldError("scale", problem)
        return size

    def oriented(self, down: Weights, across: Weights) -> tuple[Weights, Weights]:
        return down, across

    def reached(self, forward: Weights, resized: Array) -> Array:
        return np.bincount(resized, minlength=forward.shape[0]) > 0

    def expect(self, inputs: Mapping[str, Array], precision: Precision) -> Iterator[Tile]:
        planes = self.layout.planes(inputs["input"])
        if self.mode is Mode.NEAREST:
            return self._nearest_tiles(planes)
        data = DataRange.of(inputs["input"], self.dtype)
        return self.filtered_tiles(planes, data, self._slack(data, precision))

    def _slack(self, data: DataRange, precision: Precision) -> float:
        down, across = self.axes
        names_a_rounding = self.rounding is not Rounding.NEAREST and not precision.extra_roundings
        if names_a_rounding and down.has_short_weights and across.has_short_weights:
            return 0.0  # with any slack at all, no rule for halves could be told from another
        gain = down.weights.gain * across.weights.gain / (down.kept_share * across.kept_share)
        taps = down.weights.most_taps * across.weights.most_taps
        arithmetic = arithmetic_slack(self.dtype, self.mode, precision, data, gain=gain, taps=taps)
        return gain * data.spread * self.drift(precision) + arithmetic

    def _nearest_tiles(self, planes: Array) -> Iterator[Tile]:
        down, across = self.axes
        choices = [axis.nearest if axis.has_ties else axis.nearest[:1] for axis in (down, across)]
        for region in regions(planes, down.weights, across.weights):
            group = planes[region[:3]]
            value, *alternatives = (
                self.dtype.unpack(group[..., rows[region[3], None], columns[region[4]]])
                for rows, columns in product(*choices)
            )
            yield Tile(region, value, alternatives=tuple(alternatives))
