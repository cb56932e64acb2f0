"""The adjoint of resize. Its input is the gradient of the resized image."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import ceil, floor, prod
from random import Random
from typing import Any

import numpy as np

from ...base import FieldError
from ...model import Amount, Array, Extent, Fields, Fill, Mode, Precision, Shape, Tensor, Tile
from ..resampling.case import Resampling, Source
from ..sampling.image import resized_image
from ..sampling.leeway import Leeway
from ..sampling.slack import DataRange, Near, arithmetic_slack
from ..sampling.weights import Between, Weights, filtered

# Each term of a sum rounds by a share of the partial sum. With more terms than this it pays to
# find how large those get, and to allow this many deviations for orders that were not tried.
_FEW_TERMS, _SCATTER = 1024, 4


def _size_before(resized: Extent, fields: Fields) -> Shape:
    if not fields["scale"]:
        raise FieldError("size", "resize_backward needs size or output.shape")
    return tuple(map(_length_before, resized.size[-len(fields["scale"]) :], fields["scale"]))


def _length_before(resized: int, scale: float) -> int:
    first = ceil(resized / scale)
    fitting = [n for n in range(max(first - 1, 1), first + 2) if floor(n * scale) == resized]
    if len(fitting) != 1:
        count = "several lengths" if fitting else "no length"
        raise FieldError("scale", f"scale {scale:g} takes {count} to {resized}; add size")
    return fitting[0]


@dataclass(frozen=True, kw_only=True)
class ResizeBackward(Resampling):
    op = "resize_backward"
    spellings = ("backward",)
    share = 2
    forward = "resize"
    forward_operands = ("output", "input")

    output: Tensor = resized_image(_size_before)

    @classmethod
    def random_details(cls, random: Random, chosen: Fields) -> dict[str, Any]:
        would_overflow = chosen.get("input.fill") is Fill.EXTREMES  # even correct sums
        tamer = {"input.fill": Fill.UNIFORM} if would_overflow else {}
        return super().random_details(random, chosen) | tamer

    def oriented(self, forward: Iterable[Weights]) -> list[Weights]:
        return [each.transposed for each in forward]

    def reached(self, forward: Weights, resized: Array) -> Array:
        chosen = np.bincount(resized, minlength=forward.shape[0]) > 0
        return np.bincount(forward.columns[chosen[forward.rows]], minlength=forward.shape[1]) > 0

    def expect(self, inputs: Mapping[str, Array], precision: Precision) -> Iterator[Tile]:
        planes, leeways = self.input.planes(inputs["input"]), self.leeways(precision)
        has_ties = any(each.has_ties for each in leeways)
        has_ties = has_ties and DataRange.of(inputs["input"], self.dtype).all_finite
        for tile in self.filtered_tiles(inputs["input"], precision):
            yield self._with_ties(tile, planes, leeways) if has_ties else tile

    def slack(self, tile: Tile, source: Source, precision: Precision) -> Amount:
        leeways = self.leeways(precision)
        summed = [(e.reach if e.has_ties else e.axis.weights).transposed for e in leeways]
        gains = [
            max(w.gain, 1) / axis.kept_share for w, axis in zip(summed, self.axes, strict=True)
        ]
        magnitude = self._magnitude_near(tile, source, leeways)
        # A moved position shifts gradient between pixels, so even a constant one has a spread.
        near = Near(-magnitude, magnitude, DataRange(-source.data.magnitude, source.data.magnitude))
        drift = 0 if self.mode is Mode.NEAREST else sum(each.float_drift for each in leeways)
        moved = prod(gain + _spill(each) for gain, each in zip(gains, leeways, strict=True))
        gain, terms = prod(gains), prod(weights.most_taps for weights in summed)
        taps: Amount = terms
        if terms > _FEW_TERMS:
            share = self._partial_sums(tile, source, summed) / (gain * near.magnitude + 1e-300)
            taps = np.minimum(terms, terms * share + _SCATTER * terms**0.5)
        arithmetic = arithmetic_slack(
            self.dtype, self.mode, precision, near, moved, taps, len(leeways)
        )
        return (2 * gain * drift + moved - gain) * magnitude + arithmetic

    def _magnitude_near(self, tile: Tile, source: Source, leeways: list[Leeway]) -> Amount:
        """No gradient that can reach an element is larger than this."""
        if any(each.drift.max() >= 1 for each in leeways):
            return source.data.magnitude
        reach = self.oriented(each.reach for each in leeways)
        total = filtered(source.planes, tile.region, reach, lambda x: np.abs(source.read(x)))
        largest: Array = np.minimum(total, source.data.magnitude)
        return largest

    def _partial_sums(self, tile: Tile, source: Source, summed: list[Weights]) -> Array:
        """The most that whole rows, or whole columns, of an element's terms add up to."""
        where, sizes = (source.planes, tile.region), [each.magnitudes for each in summed]
        by_rows = filtered(*where, sizes[:-1] + summed[-1:], source.read, Between(np.abs, False))
        by_columns = filtered(*where, summed[:1] + sizes[1:], source.read, Between(np.abs, True))
        largest: Array = np.maximum(by_rows, by_columns)
        return largest

    def _with_ties(self, tile: Tile, planes: Array, leeways: list[Leeway]) -> Tile:
        """A gradient on a tie may go to either pixel, but must go to exactly one."""
        certain = self.oriented(each.certain for each in leeways)
        possible = self.oriented(each.reach for each in leeways)

        def total(weights: list[Weights], sign: np.ufunc) -> Array:
            return filtered(planes, tile.region, weights, lambda x: sign(self.dtype.unpack(x), 0))

        tile.bounds = (
            total(certain, np.maximum) + total(possible, np.minimum),
            total(possible, np.maximum) + total(certain, np.minimum),
        )
        tile.keeps_sum = not self.dtype.is_integer  # integers may saturate
        return tile


def _spill(leeway: Leeway) -> float:
    """The most that declared fixed point changes the weights that one pixel gathers, in all."""
    if not (moved := leeway.moved.max()):
        return 0.0
    return float(moved * leeway.reach.transposed.gain * max(2 * leeway.drift.max(), 1))


OPERATOR = ResizeBackward
