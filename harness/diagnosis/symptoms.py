"""Groups and describes the failures that no rival convention explains."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ..results.result import Diagnosis, Failure, Status
from ..runner.checking import Checking, Record
from ..text import counted, listed
from .conditions import Conditions, Profile, shared_conditions, surest_fact
from .factors import cures, extra_roundings
from .location import where_errors_lie

_SYMPTOMS: dict[str, str] = {
    Failure.VALUES: "wrong values",
    Failure.UNWRITTEN: "elements left unwritten",
    Failure.NONDETERMINISTIC: "identical calls differ, as from a race or uninitialised memory",
    Failure.ORDER_DEPENDENT: "it keeps state between calls, as in a cache whose key lacks a field",
    Status.TIMEOUT: "it hangs",
}
_MOST_SPLITS = 3
_WELL_EXPLAINED = 0.3


@dataclass
class _Group:
    records: list[Record]
    conditions: Conditions


def describe(
    checking: Checking, failures: Sequence[Record], passes: Sequence[Record]
) -> list[list[Record]]:
    """Give each failure a diagnosis, the same for all that seem to share a cause."""
    if not failures:
        return []
    profiles = {id(record): Profile.of(record.case) for record in failures}
    passing = [Profile.of(record.case) for record in passes]

    def group(records: list[Record]) -> _Group:
        return _Group(records, shared_conditions([profiles[id(r)] for r in records], passing))

    by_symptom: dict[str, list[Record]] = {}
    for record in failures:
        by_symptom.setdefault(_family(record), []).append(record)
    groups = []
    for records in by_symptom.values():
        for _ in range(_MOST_SPLITS):
            is_vague = group(records).conditions.failing_share < _WELL_EXPLAINED
            fact = is_vague and surest_fact([profiles[id(r)] for r in records], passing)
            if not fact:
                break
            groups.append(group([r for r in records if fact in profiles[id(r)].facts]))
            records = [r for r in records if fact not in profiles[id(r)].facts]
        groups.append(group(records))
    # One bug can crash here and corrupt there. Groups join if together they are as well explained.
    joined: list[_Group] = []
    for each in sorted(groups, key=lambda g: -len(g.records)):
        for place, other in enumerate(joined):
            both = group(other.records + each.records)
            if (
                both.conditions.clauses
                and both.conditions.failing_share >= 0.9 * other.conditions.failing_share
            ):
                joined[place] = both
                break
        else:
            joined.append(each)
    for each in joined:
        diagnosis = Diagnosis(_sentence(checking, each))
        for record in each.records:
            record.result.diagnosis = diagnosis
    return [each.records for each in joined]


def _family(record: Record) -> str:
    result = record.result
    return _symptom(record) if result.status == Status.ERROR else result.kind


def _symptom(record: Record) -> str:
    """A reason without the numbers that differ from case to case."""
    result = record.result
    reason = result.reason or ""
    if reason.startswith("the output depends"):
        return reason
    if result.kind in _SYMPTOMS:
        return _SYMPTOMS[result.kind]
    if result.status == Status.ERROR:
        return f"it raises an error ({re.split(r'[:(]', reason)[0].strip()})"
    if result.failure == Failure.SHAPE:
        return f"it returns the wrong {'dtype' if 'dtype' in reason else 'shape'}"
    reason = re.sub(r"[\d,]+ bytes? (?=past|before)", "", reason)
    reason = re.sub(
        r"at byte \d+ of (.*), in a gap between its elements", r"into the stride gaps of \1", reason
    )
    reason = re.sub(r"at byte \d+ of", "to", reason).removeprefix("SIGSEGV: ")
    for past, present in (("read", "reads"), ("wrote", "writes"), ("changed", "changes")):
        reason = reason.replace(f"the kernel {past}", f"it {present}")
    return reason


def _sentence(checking: Checking, group: _Group) -> str:
    symptoms = Counter(map(_symptom, group.records))
    first, *others = (symptom for symptom, _ in symptoms.most_common(2))
    sentence = ", or ".join([first, *(other.removeprefix("it ") for other in others)])
    located = all(
        record.result.failure in (Failure.VALUES, Failure.UNWRITTEN) for record in group.records
    )
    if located and (place := where_errors_lie(group.records)):
        sentence += f", {place}"
    all_values = all(record.result.failure == Failure.VALUES for record in group.records)
    if all_values and (count := extra_roundings(checking, group.records)):
        sentence += (
            f", no larger than {counted(count, 'more rounding')} to the dtype would make, as if "
            "weights or partial sums were kept in too few bits"
        )
    if group.conditions.clauses:
        sentence += f"; every failure has {listed(group.conditions.clauses)}"
    # Alone, a case that depends on earlier ones passes whatever is changed.
    repeatable = [
        r
        for r in group.records
        if r.result.failure not in (Failure.ORDER_DEPENDENT, Failure.NONDETERMINISTIC)
    ]
    if remedies := cures(checking, repeatable):
        sentence += f"; it passes {listed(remedies[:3], 'or')}"
    return sentence
