"""Compares an output with its expected tiles, under stated rules or derived limits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import isfinite

import numpy as np

from ..model.case import Case
from ..model.dtypes import Array
from ..model.rules import Tolerance
from .elements import ElementRules, Judged
from .expected import Region, Tile


@dataclass(frozen=True)
class Worst:
    """The wrong element with the largest error. Its index is [n, c, y, x]."""

    index: tuple[int, int, int, int]
    got: float
    expected: float
    error: float
    accepted: tuple[float, float] | None


@dataclass
class Comparison:
    count: int = 0
    wrong: int = 0
    max_error: float = 0.0
    avg_error: float = 0.0
    biased_error: float = 0.0
    unjudged: float = 0.0
    limits: dict[str, float] = field(default_factory=dict)
    # A clause for each rule that was broken.
    breaches: list[str] = field(default_factory=list)
    worst: Worst | None = None

    @property
    def passed(self) -> bool:
        return not self.breaches


class Judge:
    """The rules for one case. `stand_in` is a stored output that takes the reference's place."""

    def __init__(
        self, case: Case, tolerance: Tolerance | None, stand_in: Array | None = None
    ) -> None:
        self._layout, self._tolerance = case.layout, tolerance
        self._rules = ElementRules(case.dtype, case.rounding, tolerance)
        self._stand_in = None if stand_in is None else case.layout.planes(stand_in)

    def compare(
        self, tiles: Iterable[Tile], output: Array, *, stop_early: bool = False
    ) -> Comparison:
        """`stop_early` is for callers that only ask whether it passes."""
        planes = self._layout.planes(output)
        result = Comparison(count=output.size)
        sums = _PlaneSums(planes.shape[:3])
        slack = 0.0
        with np.errstate(all="ignore"):
            for tile in tiles:
                judged = self.judge(tile, planes)
                if judged.largest:
                    result.max_error = max(result.max_error, judged.largest)
                    result.avg_error += float(judged.size.sum()) / output.size
                    result.biased_error += float(judged.error.sum()) / output.size
                if tile.unjudged is not False:
                    result.unjudged += tile.unjudged_share * judged.got.size / output.size
                slack = max(slack, tile.largest_slack)
                if tile.keeps_sum and self._stand_in is None:
                    sums.add(tile, judged.got, self._rules.allowance(tile, judged.got))
                if judged.wrong is not None:
                    self._record_wrong(result, tile, judged, judged.wrong)
                    if stop_early:
                        break
        result.limits = self._tolerance.stated() if self._tolerance else {"slack": slack}
        result.breaches = list(_breaches(result, self._tolerance)) or sums.breaches()
        return result

    def judge(self, tile: Tile, planes: Array) -> Judged:
        unpack = self._rules.dtype.unpack
        got = unpack(planes[tile.region])
        if self._stand_in is None:
            return self._rules.judge(tile, got)
        return self._rules.judge_by_stand_in(tile, got, unpack(self._stand_in[tile.region]))

    def _record_wrong(self, result: Comparison, tile: Tile, judged: Judged, wrong: Array) -> None:
        result.wrong += int(np.count_nonzero(wrong))
        place = np.unravel_index(np.argmax(np.where(wrong, judged.size, -1)), wrong.shape)
        error = float(judged.error[place])
        if result.worst is not None and abs(error) <= abs(result.worst.error):
            return
        closest = np.array([judged.closest[place]])
        slack = float(np.broadcast_to(tile.slack, wrong.shape)[place])
        low, high = self._rules.accepted(closest, slack)
        result.worst = Worst(
            index=_nchw_index(tile.region, tuple(map(int, place))),
            got=float(judged.got[place]),
            expected=float(closest[0]),
            error=error,
            accepted=None if self._tolerance else (float(low[0]), float(high[0])),
        )


def _breaches(result: Comparison, rules: Tolerance | None) -> Iterator[str]:
    share = f"{result.wrong} of {result.count} values"
    if result.wrong and not isfinite(result.max_error):
        yield f"{share} are wrong, with an unexpected or a missing NaN or infinity"
        return
    if result.wrong:
        limit = "their stated limit" if rules else "the derived limits"
        yield f"{share} are outside {limit} (largest error {result.max_error:.3g})"
    if rules is None:
        return
    for name, value, most in (
        ("average error", result.avg_error, rules.max_avg_error),
        ("average signed error", result.biased_error, rules.max_avg_biased_error),
    ):
        if most is not None and abs(value) > most * (1 + 1e-12):  # the sum itself rounds
            yield f"the {name} is {value:.3g}, over its limit of {most:g}"


class _PlaneSums:
    """Catches a gradient that a tie lost or doubled, which no single element shows."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape = shape
        self._totals: Array | None = None

    def add(self, tile: Tile, got: Array, allowance: Array) -> None:
        if self._totals is None:
            self._totals = np.zeros((3, *self._shape))
        for total, values in zip(self._totals, (got, tile.value, allowance), strict=True):
            total[tile.region[:3]] += values.sum(axis=(3, 4))

    def breaches(self) -> list[str]:
        if self._totals is None:
            return []
        got, expected, allowance = self._totals.reshape(3, -1)
        off = np.flatnonzero(np.isfinite(got) & (np.abs(got - expected) > allowance))
        return [
            f"plane {plane} adds up to {got[plane]:.6g} instead of {expected[plane]:.6g}, so a "
            "gradient on a tie was lost or doubled"
            for plane in off[:1]
        ]


def _nchw_index(region: Region, place: tuple[int, ...]) -> tuple[int, int, int, int]:
    n, block, lane, y, x = (part.start + i for part, i in zip(region, place, strict=True))
    return n, block * region[2].stop + lane, y, x
