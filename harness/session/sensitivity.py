"""The stage that finds out which standard faults a green run would have missed."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice

from ..backends.backend import Backend
from ..checker.faults import FAULTS, SWAPPED_CHANNELS, Fault
from ..model import Case
from ..operators import DEFAULT_OP
from ..processes.batching import spread_of
from ..results.result import Failure, Status
from ..results.sensitivity import Notice, sensitivity_of
from .examiner import Examiner, Record
from .fault_task import FaultTask
from .session import Session

# The cases of each kind that a round tries. Most kinds need only the first.
_ROUNDS = (1, 3, 12, 32)
_MOST_BYTES = 4 << 20
_HANDY_SIZE = 600
_MOST_CANDIDATES = 5000


@dataclass(eq=False)
class _Kind:
    """The cases of one operator, mode and dtype."""

    label: str
    untried: Iterator[Record]
    # By place in FAULTS, for those that changed some output.
    noticed: dict[int, bool] = field(default_factory=dict)

    def next_tasks(self, count: int) -> list[tuple[Record, FaultTask]]:
        wanted = [place for place in range(len(FAULTS)) if not self.noticed.get(place)]
        showing = ((r, [p for p in wanted if FAULTS[p].can_show(r.case)]) for r in self.untried)
        tasks = ((record, FaultTask(record.task, faults)) for record, faults in showing if faults)
        return list(islice(tasks, count)) if wanted else []


def measure_sensitivity(session: Session, examiner: Examiner, records: list[Record]) -> None:
    run, backend = session.run, examiner.backend
    if not run.complete or any(record.result.fails_gate for record in records):
        return
    by_label: dict[str, list[Record]] = {}
    for record in filter(_has_a_small_output, records):
        by_label.setdefault(_label(record.case), []).append(record)
    kinds = [_Kind(label, _likeliest_first(alike)) for label, alike in by_label.items()]
    for count in _ROUNDS:
        _try(examiner, kinds, count)
    notices = [
        Notice(place, FAULTS[place].name, kind.label, is_noticed)
        for kind in kinds
        for place, is_noticed in kind.noticed.items()
    ]
    if notices:  # a fault that no case can show is missed too
        cases = [alike[0].case for alike in by_label.values()]
        possible = (p for p, fault in enumerate(FAULTS) if _is_possible(fault, backend, cases))
        notices += [Notice(place, FAULTS[place].name) for place in possible]
        run.sensitivity[backend.name] = sensitivity_of(notices)
    if run.shard:
        run.shard.notices[backend.name] = notices


def _try(examiner: Examiner, kinds: list[_Kind], count: int) -> None:
    chosen = [(kind, *each) for kind in kinds for each in kind.next_tasks(count)]
    for key, done in examiner.pool.map({key: each[2] for key, each in enumerate(chosen)}):
        kind, record, _ = chosen[key]
        for place, result in done.answer.items() if isinstance(done.answer, dict) else ():
            result.case, result.backend = record.result.case, record.result.backend
            examiner.decide(replace(record, result=result))
            kind.noticed[place] = kind.noticed.get(place) or result.is_unexpected_failure


def _has_a_small_output(record: Record) -> bool:
    was_compared = record.result.kind in (Status.PASS, Status.UNJUDGED, Failure.VALUES)
    return was_compared and record.case.footprint <= _MOST_BYTES


def _label(case: Case) -> str:
    return f"{case.dtype} {case.mode}" + ("" if case.op == DEFAULT_OP else f" {case.op}")


def _likeliest_first(records: list[Record]) -> Iterator[Record]:
    """By turns: passes of a handy size, those with the tightest limits, and a spread of all."""

    def unhandiness(record: Record) -> tuple[bool, bool, int]:
        extent = record.case.output.extent
        is_thin = extent.c == 1 or extent.h < 3 or extent.w % 4 == 0 or extent.w < 9
        return record.result.is_failure, is_thin, abs(record.case.output.size - _HANDY_SIZE)

    handy = sorted(spread_of(records, _MOST_CANDIDATES), key=unhandiness)
    tight = sorted(
        handy, key=lambda record: max(map(_number, (record.result.limits or {}).values()))
    )
    turns = chain(*zip(handy, tight, spread_of(records, sum(_ROUNDS)), strict=False), handy)
    return iter({id(record): record for record in turns}.values())


def _number(limit: object) -> float:
    return limit if isinstance(limit, float) else 0.0


def _is_possible(fault: Fault, backend: Backend, cases: list[Case]) -> bool:
    """Whether such a kernel could have the fault at all."""
    if fault is SWAPPED_CHANNELS:
        supports = backend.entry.supports
        return not supports or any(each.accepted.get("channels") != [1] for each in supports)
    return any(case.is_function for case in cases)
