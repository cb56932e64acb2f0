"""What a kernel was seen to compute, and whether a rival reading of the case accounts for it."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..base import FieldError
from ..model import Array, Case, Precision, Rival, Tile
from .judge import Comparison, Judge

_MOST_UNJUDGED, _MOST_ERROR_LEFT = 0.5, 0.25


@dataclass(frozen=True)
class Observation:
    case: Case
    inputs: Mapping[str, Array]
    outputs: Mapping[str, Array]

    def expected(
        self, rivals: Sequence[Rival], precision: Precision
    ) -> tuple[Case, Iterator[Tile]]:
        """The case and its tiles under the rivals. Raises FieldError if that is impossible."""
        case, inputs = self.case, self.inputs
        for rival in rivals:
            case, inputs = case.but(**rival.changes), rival.misread(inputs)
        case.check(sys.maxsize)
        with np.errstate(all="ignore"):
            tiles = case.expect(inputs, precision)
        for rival in rivals:
            tiles = map(rival.adjusts, tiles) if rival.adjusts else tiles
        return case, tiles

    def compared(self, rivals: Sequence[Rival], precision: Precision) -> Comparison:
        """Under derived limits, and only as far as the first wrong value."""
        case, tiles = self.expected(rivals, precision)
        return Judge(case, None, precision=precision).compare(tiles, self.outputs, stop_early=True)

    def fits(self, rivals: Sequence[Rival], precision: Precision, are_proven: bool = False) -> bool:
        """Whether the outputs are right once the rivals are applied.

        Rivals that other cases have proven need not beat the case as written.
        """
        try:
            comparison = self.compared(rivals, precision)
        except FieldError:
            return False
        if not (comparison.passed and rivals):
            return comparison.passed
        if precision.weight_bits and not (are_proven or self._comes_nearer(comparison, precision)):
            return False
        if comparison.unjudged > _MOST_UNJUDGED:
            return False
        return not (comparison.unjudged and self._only_looks_away(rivals, precision))

    def _only_looks_away(self, rivals: Sequence[Rival], precision: Precision) -> bool:
        """Whether the rivals leave every wrong value unjudged, and so explain none."""
        tensors = self.case.tensors()
        unjudged = {
            name: np.zeros(tensors[name].planes(output).shape, np.bool_)
            for name, output in self.outputs.items()
        }
        for tile in self.expected(rivals, precision)[1]:
            unjudged[tile.output][tile.region] = tile.unjudged

        def spared(tile: Tile) -> Tile:
            tile.widen(unjudged[tile.output][tile.region], -np.inf, np.inf)
            return tile

        case, tiles = self.expected((), precision)
        judge = Judge(case, None, precision=precision)
        is_rest_right = judge.compare(map(spared, tiles), self.outputs, stop_early=True).passed
        return is_rest_right and not self.compared((), precision).passed

    def _comes_nearer(self, rival: Comparison, precision: Precision) -> bool:
        """Coarse weights leave a rival with many taps so much room that passing says little."""
        case, tiles = self.expected((), precision)
        written = Judge(case, None, precision=precision).compare(tiles, self.outputs)
        slight = max(written.slack, 2 * case.dtype.rounding_error(1.0))
        is_near = rival.max_error <= max(slight, _MOST_ERROR_LEFT * written.max_error)
        return bool(is_near and rival.avg_error <= written.avg_error)
