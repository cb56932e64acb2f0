"""Checks a suite on one backend, and gives each result its verdict."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from ..backends.backend import Backend
from ..base import listed
from ..checker.deviations import Deviation
from ..checker.evidence import Evidence
from ..config.known import KnownRule
from ..config.sieve import Sieve
from ..gate.baseline import Baseline
from ..gate.verdicts import decide
from ..model import EXACT, Case, Traits
from ..operators import SETTINGS
from ..processes.batching import Cut, batches, singly, spread_of
from ..processes.endings import ending_result
from ..processes.messages import Ending
from ..processes.pool import Key, Pool
from ..results.result import Failure, Result, Status, Verdict, failed
from .calls import Answer, CheckTask, Produced, ProduceTask

_CONFIRMED_PER_KIND = 32
# After this many unexpected hangs the gate is red anyway, and waiting out each one helps nobody.
_HANGS_BEFORE_IMPATIENCE = 6


@dataclass(frozen=True)
class StandIn:
    """Another backend's outputs, which take the reference's place."""

    pool: Pool
    # By case id: the output, or the result that says why there is none.
    outputs: Mapping[str, Produced | Result]

    @property
    def backend(self) -> Backend:
        return self.pool.backend


@dataclass(slots=True)
class Record:
    """All that is known of one case on one backend."""

    task: CheckTask
    result: Result
    evidence: Evidence | None = None
    seconds: float = 0.0
    # It ran first in its worker, so earlier calls played no part.
    alone: bool = True

    @property
    def case(self) -> Case:
        return self.task.case


@dataclass
class Examiner:
    pool: Pool
    baseline: Baseline = field(default_factory=Baseline)
    stand_in: StandIn | None = None
    # Whether every hang must run to its full timeout, as when a baseline is being recorded.
    patient: bool = False

    def __post_init__(self) -> None:
        rules = self.pool.backend.active_rules()
        self._rules = Sieve(rules)
        self._modelled_rules = Sieve(rule for rule in rules if rule.is_modelled)
        self._skipping_rules = Sieve(rule for rule in rules if not rule.run)
        named = (key for each in self.backend.entry.supports or () for key in each.accepted)
        self._has_own_settings = any(k in SETTINGS and SETTINGS[k].follows_backend for k in named)
        self._hangs = 0

    @property
    def backend(self) -> Backend:
        return self.pool.backend

    def warnings(self) -> Iterator[str]:
        name, recorded = (
            self.backend.name,
            sorted({backend for backend, _ in self.baseline.entries}),
        )
        if recorded and name not in recorded and not self.patient:
            yield f"the baseline has no entry for {name}, only for {listed(recorded)}"
        if unnamed := self.backend.unnamed_arguments():
            held = (
                f"{name} gets only the default {listed(unnamed)}, which its `supports` leaves out"
            )
            yield f"{held}; write `{unnamed[0]}: any`, or the one value that it takes"
        if state := self.backend.description.float_state:
            yield f"loading {name} leaves {state} in its process; its cases ran without that"
        if self.pool.trouble_at_exit:
            yield f"{name} failed after its last case: {self.pool.trouble_at_exit}"

    def task(self, case: Case, against: Produced | None = None) -> CheckTask:
        traits = Traits(case)
        precision, theirs = self.backend.precision(traits), EXACT
        if self.stand_in:
            theirs = self.stand_in.backend.precision(traits)
            precision = replace(theirs, rounding=None) | precision
        tolerance = case.tolerance or self.backend.entry.tolerance
        return CheckTask(case, precision, tolerance, against, theirs, self._deviations(traits))

    def _deviations(self, traits: Traits) -> tuple[Deviation, ...]:
        """A bare ceiling needs no second look at the output, unless it comes on top of a model."""
        if not self._modelled_rules.matching(traits):
            return ()
        return tuple(
            rule.deviation for rule in self._rules.matching(traits) if rule.is_about_values
        )

    def rules_for(self, case: Case) -> list[KnownRule]:
        return self._rules.matching(Traits(case))

    def why_not_run(self, case: Case) -> Result | None:
        """The result of a case that `supports` leaves out, or that a rule says not to run."""
        traits = Traits(case)
        if declined := self.backend.declined(traits):
            return declined
        for rule in self._skipping_rules.matching(traits):
            reason = f"not run, as a known {rule.status}: {rule.reason}"
            return Result(status=Status.UNSUPPORTED, reason=reason, verdict=Verdict.KNOWN)
        return None

    def check(self, suite: Mapping[str, Case], cut: Cut = batches) -> Generator[Record, None, None]:
        """Yield a record for each case, as it finishes."""
        left_out, tasks = self.plan(suite)
        yield from left_out
        yield from self.run(tasks, cut)

    def plan(self, suite: Mapping[str, Case]) -> tuple[list[Record], dict[str, CheckTask]]:
        """The records of the cases that will not run, and the tasks of those that will."""
        left_out, tasks = [], {}
        for case_id, case in suite.items():
            other = self.stand_in.outputs[case_id] if self.stand_in else None
            declined = self.why_not_run(case)
            if declined and not other and (task := self._suited_task(case)):
                tasks[case_id] = task
            elif declined:
                left_out.append(self._record(case_id, CheckTask(case), Answer(declined)))
            elif isinstance(other, Result):
                left_out.append(self._record(case_id, CheckTask(case), Answer(replace(other))))
            else:
                tasks[case_id] = self.task(case, other)
        return left_out, tasks

    def _suited_task(self, case: Case) -> CheckTask | None:
        suited = self.backend.suited(case) if self._has_own_settings else None
        if not suited or self.why_not_run(suited):
            return None
        own = suited.changed_settings().items() - case.changed_settings().items()
        return replace(self.task(suited), via=listed([f"its own {k}, {v}" for k, v in sorted(own)]))

    def run(
        self, tasks: Mapping[str, CheckTask], cut: Cut = batches
    ) -> Generator[Record, None, None]:
        for case_id, done in self.pool.map(tasks, cut):
            record = self._record(case_id, done.task, done.answer)
            record.alone = done.alone
            if record.result.status == Status.TIMEOUT and record.result.fails_gate:
                self._hangs += 1
                self.pool.impatient = self._hangs >= _HANGS_BEFORE_IMPATIENCE and not self.patient
            yield record

    def _record(self, case_id: str, task: CheckTask, answer: Answer | Ending) -> Record:
        answer = Answer(ending_result(answer)) if isinstance(answer, Ending) else answer
        answer.result.case, answer.result.backend = case_id, self.backend.name
        record = Record(task, *answer)
        self.decide(record)
        return record

    def decide(self, record: Record) -> None:
        result = record.result
        may_be_known = result.is_failure or result.verdict == Verdict.KNOWN
        rules = self.rules_for(record.case) if may_be_known else []
        if record.task.compares_outputs_only and result.failure == Failure.VALUES:
            rules = [rule for rule in rules if not rule.is_adapters]
        decide(result, rules, self.baseline.get(result.backend, result.case))

    def needs_cause(self, record: Record) -> bool:
        """An update also explains the failures that were recorded without their cause."""
        result = record.result
        if not (self.patient and result.is_failure and result.verdict == Verdict.KNOWN):
            return result.is_unexpected_failure
        recorded = self.baseline.get(result.backend, result.case)
        return bool(recorded and not recorded.cause and not self.is_known_by_rule(record))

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

    def try_alone(self, tasks: Sequence[CheckTask]) -> list[Result]:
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
            if declined := self.why_not_run(case):
                yield key, declined
            else:
                tasks[key] = ProduceTask(case)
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
            rest = [r for alike in kinds.values() for r in alike if id(r) not in sampled]
            self._rerun_alone(rest)

    def _rerun_alone(self, records: Sequence[Record]) -> bool:
        """Returns whether any of them passed."""
        reruns = self.try_alone([record.task for record in records])
        for record, rerun in zip(records, reruns, strict=True):
            if rerun.status == Status.PASS:
                after = f"after other cases {record.result.reason}"
                reason = f"it passes alone in a fresh process, but {after}"
                record.result.fail_as(failed(Failure.ORDER_DEPENDENT, reason))
                self.decide(record)
        return any(rerun.status == Status.PASS for rerun in reruns)
