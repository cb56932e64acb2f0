"""Tells the failures of one cause from those of another, by the cases that they happen on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import log

from ..results.result import Failure, Status
from ..session.examiner import Record
from .cause import Cause
from .conditions import Conditions, Controls, shared_conditions
from .profile import Profile

_MOST_PARTS = 8
# Shares of the cases that fail under a group's conditions.
_SURE, _DISTINCT, _VAGUE = 0.8, 0.5, 0.3
# There are a few hundred conditions to choose from, so one as unlikely as this can fit by chance.
_SURPRISE_PER_CONDITION = log(300)


class Grouper:
    def __init__(self, records: Sequence[Record]) -> None:
        judged = (r for r in records if r.result.status == Status.PASS or r.result.is_failure)
        self._profiles = {id(record): Profile.of(record.case) for record in judged}
        self._passes = [record for record in records if record.result.status == Status.PASS]
        self._passing = self._controls([])

    def grouped(self, kinds: Sequence[Cause], explained: Sequence[Cause]) -> list[Cause]:
        """`kinds` come mildest first. A case with a milder failure does not have a worse one."""
        milder = [record for cause in explained for record in cause.records]
        groups: list[Cause] = []
        for kind in kinds:
            families: dict[str, list[Record]] = {}
            for record in kind.records:
                families.setdefault(_family(record), []).append(record)
            for family, records in families.items():
                is_gross = family == Failure.VALUES and kind.hypothesis is None
                controls = self._controls(milder) if is_gross else self._passing
                for part in self._parts(records, controls):
                    conditions = self._conditions(part, controls)
                    groups.append(replace(kind, records=part, conditions=conditions))
            milder += families.get(Failure.VALUES, [])
        return self._joined(groups)

    def where(self, cause: Cause, causes: Sequence[Cause]) -> Conditions:
        """What sets a cause's cases apart from the passes, and from those of other causes."""
        others = [record for other in causes if other is not cause for record in other.records]
        return self._conditions(cause.records, self._controls(others))

    def _controls(self, others: list[Record]) -> Controls:
        return Controls([self._profiles[id(record)] for record in self._passes + others])

    def _conditions(self, records: list[Record], controls: Controls) -> Conditions:
        return shared_conditions([self._profiles[id(record)] for record in records], controls)

    def _parts(self, records: list[Record], controls: Controls) -> Iterator[list[Record]]:
        """While no conditions account for the failures, take out a part for which some do."""
        for _ in range(_MOST_PARTS):
            if (share := self._conditions(records, controls).failing_share) >= _VAGUE:
                break
            if not (part := self._surest_part(records, controls, share)):
                yield from ([r for r in records if r.case.op == op] for op in _operators(records))
                return
            yield part
            taken = set(map(id, part))
            records = [record for record in records if id(record) not in taken]
        yield records

    def _surest_part(self, records: list[Record], controls: Controls, usual: float) -> list[Record]:
        """The largest part that shares a fact, under whose conditions nearly every case fails.

        Failing that, it is the largest under whose conditions most do.
        """
        by_fact: dict[str, list[Record]] = {}
        for record in records:
            for fact in sorted(self._profiles[id(record)].facts):
                by_fact.setdefault(fact, []).append(record)
        likely: list[Record] = []
        for part in sorted(by_fact.values(), key=len, reverse=True):
            found = shared_conditions([self._profiles[id(r)] for r in part], controls, most=2)
            surprise = len(part) * log(found.failing_share / usual)
            is_real = surprise > _SURPRISE_PER_CONDITION * len(found.terms)
            if not is_real or len(part) == len(records):
                continue
            if found.failing_share >= _SURE:
                return part
            likely = likely or (part if found.failing_share >= _DISTINCT else [])
        return likely

    def _joined(self, groups: list[Cause]) -> list[Cause]:
        """One bug can crash here and corrupt there, or be slight on faint data only."""
        joined: list[Cause] = []
        for group in sorted(groups, key=lambda each: -len(each.records)):
            for place, larger in enumerate(joined):
                if both := self._union(larger, group):
                    joined[place] = both
                    break
            else:
                joined.append(group)
        return joined

    def _union(self, larger: Cause, group: Cause) -> Cause | None:
        """They join if together they are as well explained, and differ in no telling way."""
        records = larger.records + group.records
        both = self._conditions(records, self._passing)
        alone = self._conditions(larger.records, self._passing)
        if both.failing_share < 0.9 * alone.failing_share:
            return None
        is_other_operator = _operators(records) != _operators(larger.records)
        if is_other_operator and both.failing_share < _VAGUE:
            return None
        if all(record.result.failure == Failure.VALUES for record in records):
            apart = self._conditions(group.records, self._controls(larger.records))
            # An error that is gross in a wide dtype can pass for coarse arithmetic in a short one.
            is_wide = all(record.case.dtype.storage.itemsize > 2 for record in group.records)
            if is_wide and larger.hypothesis is not None:
                return replace(group, records=records, conditions=both)
            is_faint = group.hypothesis is not None and larger.hypothesis is None
            if apart.clauses and apart.failing_share >= _DISTINCT and not is_faint:
                return None
        elif not both.clauses:
            return None
        return replace(larger, records=records, conditions=both)


def _operators(records: list[Record]) -> list[str]:
    return sorted({record.case.op for record in records})


def _family(record: Record) -> str:
    result = record.result
    if result.status == Status.ERROR:
        return result.symptom or result.reason or result.kind
    return result.kind
