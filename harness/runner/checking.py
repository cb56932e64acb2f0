"""Checks a suite on one backend, and gives each result its verdict."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from ..backends.backend import Backend
from ..backends.config import KnownRule
from ..checker.evidence import Evidence
from ..gate.baseline import Baseline
from ..gate.verdicts import decide, matching_rules
from ..model.case import Case
from ..results.result import Failure, Result, Status
from .batching import Cut, batches, singly, spread_of
from .endings import ending_result
from .messages import Ending
from .pool import Key, Pool
from .tasks import Check, Checked, Produce, Produced, StoredOutput

_SKIPPED = "not run, as a known"
_CONFIRMED_PER_KIND = 32
# After this many unexpected hangs the gate is red anyway, and waiting out each one helps nobody.
_HANGS_BEFORE_IMPATIENCE = 6


@dataclass(frozen=True)
class StandIn:
    """Another backend's outputs, which take the reference's place."""

    backend: Backend
    # By case id: the output, or the result that says why there is none.
    outputs: Mapping[str, StoredOutput | Result]


@dataclass
class Record:
    """All that is known of one case on one backend."""

    task: Check
    result: Result
    evidence: Evidence | None = None
    # It ran first in its worker, so earlier calls played no part.
    alone: bool = True

    @property
    def case(self) -> Case:
        return self.task.case


@dataclass
class Checking:
    pool: Pool
    baseline: Baseline = field(default_factory=Baseline)
    stand_in: StandIn | None = None
    # Whether every hang must run to its full timeout, as when a baseline is being recorded.
    patient: bool = False

    def __post_init__(self) -> None:
        self._rules = self.pool.backend.active_rules()
        self._skipping_rules = [rule for rule in self._rules if not rule.run]
        entry = self.pool.backend.entry
        self._needs_traits = bool(entry.supports or entry.precision or self._rules or self.stand_in)
        self._hangs = 0

    def task(self, case: Case, traits: dict[str, Any] | None = None) -> Check:
        backend, traits = self.pool.backend, case.traits() if traits is None else traits
        precision = backend.precision(case, traits)
        if self.stand_in:
            precision |= self.stand_in.backend.precision(case, traits)
        return Check(case, precision, case.tolerance or backend.entry.tolerance)

    def rules_for(self, case: Case) -> list[KnownRule]:
        return matching_rules(self._rules, case, case.traits()) if self._rules else []

    def check(self, suite: Mapping[str, Case], cut: Cut = batches) -> Generator[Record, None, None]:
        """Yield a record for each case, as it finishes."""
        tasks = {}
        for case_id, case in suite.items():
            task, declined = self._plan(case_id, case)
            if declined:
                yield self._record(case_id, task, Checked(declined))
            else:
                tasks[case_id] = task
        for case_id, done in self.pool.map(tasks, cut):
            record = self._record(case_id, done.task, done.answer)
            record.alone = done.alone
            if record.result.status == Status.TIMEOUT and record.result.fails_gate:
                self._hangs += 1
                self.pool.impatient = self._hangs >= _HANGS_BEFORE_IMPATIENCE and not self.patient
            yield record

    def _plan(self, case_id: str, case: Case) -> tuple[Check, Result | None]:
        """The task, and the result instead if it is not to run."""
        traits = case.traits() if self._needs_traits else {}
        task = self.task(case, traits)
        if reason := self.why_not_run(case, traits):
            return task, Result(status=Status.UNSUPPORTED, reason=reason)
        other = self.stand_in.outputs[case_id] if self.stand_in else None
        if isinstance(other, Result):
            return task, replace(other)
        return replace(task, against=other) if other else task, None

    def why_not_run(self, case: Case, traits: dict[str, Any] | None = None) -> str | None:
        traits = case.traits() if traits is None else traits
        if reason := self.pool.backend.why_unsupported(case, traits):
            return reason
        for rule in matching_rules(self._skipping_rules, case, traits):
            return f"{_SKIPPED} {rule.status}: {rule.reason}"
        return None

    def _record(self, case_id: str, task: Check, answer: Checked | Ending) -> Record:
        checked = Checked(ending_result(answer)) if isinstance(answer, Ending) else answer
        checked.result.case, checked.result.backend = case_id, self.pool.backend.name
        record = Record(task, checked.result, checked.evidence)
        self.decide(record)
        return record

    def decide(self, record: Record) -> None:
        result = record.result
        may_be_known = result.is_failure or (result.reason or "").startswith(_SKIPPED)
        rules = self.rules_for(record.case) if may_be_known else []
        decide(result, rules, self.baseline.entries.get((result.backend, result.case)))

    def is_known_by_rule(self, record: Record) -> bool:
        result = replace(record.result)
        decide(result, self.rules_for(record.case), None)
        return not result.fails_gate

    @contextmanager
    def probing(self, failures: Sequence[Record]) -> Iterator[None]:
        """While cases are only probes of a hang, they need not be waited out."""
        before = self.pool.impatient
        self.pool.impatient |= any(record.result.status == Status.TIMEOUT for record in failures)
        try:
            yield
        finally:
            self.pool.impatient = before

    def try_alone(self, tasks: Sequence[Check]) -> list[Result]:
        """Check cases that are not part of the run, each in a fresh worker."""
        lean = {place: replace(task, with_evidence=False) for place, task in enumerate(tasks)}
        done = dict(self.pool.map(lean, singly))
        return [self._record("", task, done[place].answer).result for place, task in lean.items()]

    def produce(
        self, cases: Mapping[Key, Case], cut: Cut = batches
    ) -> Iterator[tuple[Key, Produced | Result]]:
        """Yield each case's output unjudged, or the result that says why there is none."""
        tasks = {}
        for key, case in cases.items():
            if reason := self.why_not_run(case):
                yield key, Result(status=Status.UNSUPPORTED, reason=reason)
            else:
                tasks[key] = Produce(case)
        for key, done in self.pool.map(tasks, cut):
            answer = done.answer
            yield key, ending_result(answer) if isinstance(answer, Ending) else answer

    def confirm(self, records: Sequence[Record]) -> None:
        """Rerun unexpected failures alone. Those that then pass depend on earlier calls.

        Of a flood of failures, a spread of each kind is rerun, and the rest if one of them passes.
        """
        kinds: dict[tuple[str, ...], list[Record]] = {}
        for record in records:
            result, case = record.result, record.case
            settled = record.alone or result.failure == Failure.NONDETERMINISTIC
            waited_enough = result.status == Status.TIMEOUT and self.pool.impatient
            if result.is_unexpected_failure and not settled and not waited_enough:
                kinds.setdefault((result.kind, case.op, case.mode), []).append(record)
        samples = [spread_of(alike, _CONFIRMED_PER_KIND) for alike in kinds.values()]
        if self._rerun_alone([record for sample in samples for record in sample]):
            sampled = {id(record) for sample in samples for record in sample}
            self._rerun_alone(
                [r for alike in kinds.values() for r in alike if id(r) not in sampled]
            )

    def _rerun_alone(self, records: Sequence[Record]) -> bool:
        """Returns whether any of them passed."""
        reruns = self.try_alone([record.task for record in records])
        for record, rerun in zip(records, reruns, strict=True):
            if rerun.status == Status.PASS:
                result = record.result
                result.reason = (
                    f"it passes alone in a fresh process, but after other cases {result.reason}"
                )
                result.status, result.failure = Status.FAIL, Failure.ORDER_DEPENDENT
                self.decide(record)
        return any(rerun.status == Status.PASS for rerun in reruns)
