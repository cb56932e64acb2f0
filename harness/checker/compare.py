"""Compares an output with its expected tiles, under stated rules or derived limits."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf, isfinite

import numpy as np

from ..model.case import Case
from ..model.dtypes import Array
from ..model.rules import Tolerance
from ..model.words import Rounding
from .expected import Region, Tile
from .rounding import storable_range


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


@dataclass(frozen=True)
class Judged:
    """One tile's outcome. `wrong` is None where every element is right."""

    got: Array
    closest: Array
    error: Array
    largest: float
    wrong: Array | None


class Judge:
    """The rules for one case. `stand_in` is a stored output that takes the reference's place."""

    def __init__(
        self, case: Case, tolerance: Tolerance | None, stand_in: Array | None = None
    ) -> None:
        self._dtype, self._rounding, self._layout = case.dtype, case.rounding, case.layout
        self._tolerance = tolerance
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
                result.max_error = max(result.max_error, judged.largest)
                if judged.largest:
                    result.avg_error += float(np.abs(judged.error).sum()) / output.size
                    result.biased_error += float(judged.error.sum()) / output.size
                if tile.unjudged is not False:
                    result.unjudged += tile.unjudged_share * judged.got.size / output.size
                slack = max(slack, tile.largest_slack)
                if tile.keeps_sum and self._stand_in is None:
                    sums.add(tile, judged.got, self._allowance(tile, judged.got))
                if judged.wrong is not None:
                    self._record_wrong(result, tile, judged, judged.wrong)
                    if stop_early:
                        break
        result.limits = self._tolerance.stated() if self._tolerance else {"slack": slack}
        result.breaches = self._breaches(result) or sums.breaches()
        return result

    def judge(self, tile: Tile, planes: Array) -> Judged:
        got = self._dtype.unpack(planes[tile.region])
        judged = self._against(tile.closest_to(got), got, tile.slack)
        if self._stand_in is None:
            return judged
        # Where the stand-in made a choice that the reference leaves open, any choice is right.
        given = self._dtype.unpack(self._stand_in[tile.region])
        disputed = self._against(tile.closest_to(given), given, tile.slack).wrong
        agrees = np.ones(got.shape, np.bool_) if disputed is None else ~disputed
        open_choice = agrees & (tile.closest_to(given) != judged.closest)
        literal = self._against(np.where(open_choice, judged.closest, given), got, tile.slack)
        if literal.wrong is None or self._tolerance is not None:
            return literal
        wrong = literal.wrong & (~agrees if judged.wrong is None else ~agrees | judged.wrong)
        return Judged(got, literal.closest, literal.error, literal.largest, _if_any(wrong))

    def _against(self, closest: Array, got: Array, slack: Array | float) -> Judged:
        if self._dtype.is_integer:
            difference = error = self._steps_off(closest, got)
        else:
            difference = got - closest
            error = difference / np.maximum(np.maximum(np.abs(got), np.abs(closest)), 1.0)
        largest = max(float(error.max()), -float(error.min()))
        if not isfinite(largest):
            error = self._settle_non_finite(error, difference, closest, got, slack)
            largest = float(np.abs(error).max())
            difference = np.where(np.isfinite(error) & (error != 0), got - closest, error)
        wrong = self._wrong(closest, got, slack, error, difference) if largest else None
        return Judged(got, closest, error, largest, wrong)

    def _steps_off(self, closest: Array, got: Array) -> Array:
        to_nearest = self._rounding is not Rounding.TRUNCATE
        reach = 0.5 if self._rounding is Rounding.NEAREST else 0.4999
        if to_nearest and np.abs(got - closest).max() <= reach:
            return np.zeros(got.shape)
        low, high = storable_range(closest, 0.0, self._dtype, self._rounding)
        steps: Array = got - np.minimum(np.maximum(got, low), high)
        return steps

    def _settle_non_finite(
        self, error: Array, difference: Array, closest: Array, got: Array, slack: Array | float
    ) -> Array:
        """An expected NaN or overflow has no error, and any other has an infinite one."""
        low, high = storable_range(closest, slack, self._dtype, self._rounding)
        expected = (np.isnan(got) & np.isnan(closest)) | ((low <= got) & (got <= high))
        return np.where(np.isfinite(difference), error, np.where(expected, 0.0, inf))

    def _wrong(
        self, closest: Array, got: Array, slack: Array | float, error: Array, difference: Array
    ) -> Array | None:
        rules = self._tolerance
        if rules is None:
            # Rounding is monotonic, so an element within the slack needs no closer look.
            suspect = (difference != 0) if self._dtype.is_integer else np.abs(difference) > slack
            if not suspect.any():
                return None
            low, high = storable_range(closest, slack, self._dtype, self._rounding)
            return _if_any(suspect & ~((low <= got) & (got <= high)))
        wrong = np.isinf(error) if rules.epsilon is None else np.abs(error) > rules.epsilon
        if rules.atol is not None or rules.rtol is not None:
            wrong |= np.abs(difference) > (rules.atol or 0) + (rules.rtol or 0) * np.abs(
                got - difference
            )
        return _if_any(wrong)

    def _allowance(self, tile: Tile, got: Array) -> Array:
        """The error that each element may have."""
        size = np.abs(got)
        rounding: Array = tile.slack + self._dtype.rounding_error(1.0) * size
        if (rules := self._tolerance) is None:
            return rounding
        relative = max(rules.stated().values()) * np.maximum(size, 1)
        return np.asarray(rounding + relative + (rules.atol or 0))

    def _record_wrong(self, result: Comparison, tile: Tile, judged: Judged, wrong: Array) -> None:
        result.wrong += int(np.count_nonzero(wrong))
        place = np.unravel_index(np.argmax(np.where(wrong, np.abs(judged.error), -1)), wrong.shape)
        error = float(judged.error[place])
        if result.worst is not None and abs(error) <= abs(result.worst.error):
            return
        closest = np.array([judged.closest[place]])
        slack = float(np.broadcast_to(tile.slack, wrong.shape)[place])
        low, high = storable_range(closest, slack, self._dtype, self._rounding)
        result.worst = Worst(
            index=nchw_index(tile.region, tuple(map(int, place))),
            got=float(judged.got[place]),
            expected=float(closest[0]),
            error=error,
            accepted=None if self._tolerance else (float(low[0]), float(high[0])),
        )

    def _breaches(self, result: Comparison) -> list[str]:
        rules = self._tolerance
        breaches = []
        if result.wrong:
            share = f"{result.wrong} of {result.count} values"
            if not isfinite(result.max_error):
                breaches.append(
                    f"{share} are wrong, with an unexpected or a missing NaN or infinity"
                )
            else:
                limit = "their stated limit" if rules else "the derived limits"
                breaches.append(
                    f"{share} are outside {limit} (largest error {result.max_error:.3g})"
                )
        if rules is not None and isfinite(result.max_error):
            for name, value, most in (
                ("average error", result.avg_error, rules.max_avg_error),
                ("average signed error", result.biased_error, rules.max_avg_biased_error),
            ):
                if most is not None and abs(value) > most * (1 + 1e-12):  # the sum itself rounds
                    breaches.append(f"the {name} is {value:.3g}, over its limit of {most:g}")
        return breaches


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


def nchw_index(region: Region, place: tuple[int, ...]) -> tuple[int, int, int, int]:
    n, block, lane, y, x = (part.start + i for part, i in zip(region, place, strict=True))
    return n, block * region[2].stop + lane, y, x


def _if_any(mask: Array) -> Array | None:
    return mask if mask.any() else None
