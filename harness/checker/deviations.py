"""Whether known deviations account for a wrong output."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import combinations
from math import inf
from operator import or_

import numpy as np

from ..base import FieldError
from ..model import EXACT, Array, Case, Fields, Precision, Tile, Tolerance
from .judge import Judge
from .observation import Observation


@dataclass(frozen=True)
class Deviation:
    """What a known rule says that a backend computes."""

    reason: str
    changes: Fields = field(default_factory=dict)
    quirks: Sequence[str] = ()
    precision: Precision = EXACT
    # It may be off by this much more, at the pixels whose traits lie in one of these sets of
    # closed intervals. With no set, that is everywhere.
    ceiling: float = 0.0
    at: Sequence[Mapping[str, tuple[float, float]]] = ()

    def reaches(self, traits: Mapping[str, Array]) -> Array | bool:
        def within(intervals: Mapping[str, tuple[float, float]]) -> Array:
            inside: Array = np.array(intervals.keys() <= traits.keys())
            for key in intervals.keys() & traits.keys():
                low, high = intervals[key]
                inside = inside & (low <= traits[key]) & (traits[key] <= high)
            return inside

        return reduce(or_, map(within, self.at)) if self.at else True


def excuses(
    seen: Sequence[Observation],
    deviations: Sequence[Deviation],
    precision: Precision,
    tolerance: Tolerance | None,
) -> list[str] | None:
    """The reasons of the fewest deviations under which every output is right."""
    for count in range(1, len(deviations) + 1):
        for some in combinations(deviations, count):
            declared = reduce(or_, (each.precision for each in some))
            # Arithmetic has a meaning only for the derived limits.
            limits = tolerance if declared == EXACT else None
            for case in _readings(seen[0].case, some):
                if all(_fits(each, case, some, precision | declared, limits) for each in seen):
                    return [each.reason for each in some]
    return None


def _readings(case: Case, deviations: Sequence[Deviation]) -> Iterator[Case]:
    """The changed case. A default that follows from a changed field may stay, or move with it."""
    changed = reduce(lambda each, deviation: each.as_if(deviation.changes), deviations, case)
    yield changed
    named = {key for each in deviations for key in each.changes} | case.changed_settings().keys()
    moved = changed
    for key, setting in case.settings().items():
        if setting.default_for and key not in named:
            moved = moved.but(**{key: setting.default_for(moved.setting_values())})
    if moved != changed:
        yield moved


def _fits(
    seen: Observation,
    case: Case,
    deviations: Sequence[Deviation],
    precision: Precision,
    tolerance: Tolerance | None,
) -> bool:
    names = {name for each in deviations for name in each.quirks}
    quirks = [rival for rival in case.rivals() if rival.name in names] if names else []
    try:
        case, tiles = Observation(case, seen.inputs, seen.outputs).expected(quirks, precision)
    except FieldError:
        return False
    judge, ceilings = (
        Judge(case, tolerance, precision=precision),
        [d for d in deviations if d.ceiling],
    )

    def excused(tile: Tile) -> Tile:
        errors = judge.errors(tile, seen.outputs).size
        traits = case.pixel_traits(seen.inputs, tile.region)
        for each in ceilings:
            tile.widen(each.reaches(traits) & (errors <= each.ceiling), -inf, inf)
        return tile

    judged = map(excused, tiles) if ceilings else tiles
    return judge.compare(judged, seen.outputs, stop_early=True).passed
