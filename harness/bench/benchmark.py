"""Times each case on all backends in turns, so that a noisy moment falls on them all."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..base import counted
from ..model import Bench, Case
from ..processes.endings import ending_result
from ..processes.messages import Ending
from ..results.machine import available_cores
from ..results.result import Diagnosis, Failure, Result, Status, Verdict
from ..session.examiner import Examiner, Record
from ..session.session import Session
from .budgets import Timings, over_budget, unchecked
from .figures import figures, memory_bandwidth, unmeasured
from .timing import Samples, TimeTask

_TURNS = 3
_DEFAULT_WARMUP = 2


@dataclass
class Benchmark:
    """`collect` is a stage of the run, and `measure` its finale."""

    contenders: dict[str, dict[str, tuple[Examiner, Record]]] = field(default_factory=dict)
    bandwidth: float = 1.0

    def collect(self, session: Session, examiner: Examiner, records: list[Record]) -> None:
        """A wrong result is not timed, unless its fault is a known one."""
        examiner.pool.exclusive = True
        for record in records:
            result = record.result
            if result.output_digest and not result.fails_gate:
                self.contenders.setdefault(result.case, {})[result.backend] = examiner, record

    def measure(self, session: Session) -> None:
        self.bandwidth = session.run.machine["bandwidth_gbps"] = memory_bandwidth()
        idle_budgets: Counter[str] = Counter()
        for case_id, case in session.progress(session.suite.items(), "timing", len(session.suite)):
            timings = self._measure_case(case_id, case) if case_id in self.contenders else {}
            idle_budgets.update(unchecked(case.bench or Bench(), timings))
        for case_id in self.contenders:
            self._add_speedups(case_id, session.suite[case_id].threads)
        session.run.notes += [
            f"the budget {budget} went unchecked on {counted(count, 'case')}, for want of a timing"
            for budget, count in idle_budgets.items()
        ]

    def _results(self, case_id: str) -> dict[str, Result]:
        contenders = self.contenders.get(case_id, {})
        return {name: record.result for name, (_, record) in contenders.items()}

    def _measure_case(self, case_id: str, case: Case) -> Timings:
        results, budgets = self._results(case_id), case.bench or Bench()
        if case.threads > (cores := available_cores()):
            for result in results.values():
                result.timing = unmeasured(f"{case.threads} threads on {counted(cores, 'core')}")
            return {}
        with _saved_inputs(case) as inputs:
            timings = self._timings(case_id, case, inputs)
            if suspects := over_budget(budgets, timings):
                timings = self._timings(case_id, case, inputs)
        for name, timing in timings.items():
            results[name].timing = timing
        for name, slow in over_budget(budgets, timings).items():
            if name in suspects:
                slow.reason = f"{slow.reason}, and a repeat agreed"
                _fail(results[name], slow)
        return timings

    def _timings(self, case_id: str, case: Case, inputs: Mapping[str, Path]) -> Timings:
        bench, contenders = case.bench or Bench(), self.contenders[case_id]
        warmup = _DEFAULT_WARMUP if bench.warmup is None else bench.warmup
        turns: dict[str, list[Samples]] = {name: [] for name in contenders}
        for turn in range(min(_TURNS, bench.iterations or _TURNS)):
            calls = bench.iterations and len(range(turn, bench.iterations, _TURNS))
            for name in list(turns):
                examiner, record = contenders[name]
                answer = examiner.pool.run(TimeTask(case, inputs, warmup, calls))
                if isinstance(answer, Samples):
                    turns[name].append(answer)
                    continue
                del turns[name]
                broke = ending_result(answer) if isinstance(answer, Ending) else answer
                broke.status = broke.status if broke.is_failure else Status.ERROR
                broke.reason = f"while it was timed, {broke.reason}"
                _fail(record.result, broke)
        return {
            name: figures(case, samples, self._bandwidth_of(contenders[name][0]))
            for name, samples in turns.items()
        }

    def _bandwidth_of(self, examiner: Examiner) -> float | None:
        return self.bandwidth if examiner.backend.program.is_local else None

    def _add_speedups(self, case_id: str, threads: int) -> None:
        siblings = self._results(case_id.replace(f",threads={threads}", ""))
        for name, result in self._results(case_id).items():
            own, single = result.timing, siblings[name].timing if name in siblings else None
            if own and single and own["median_us"] and single["median_us"]:
                speedup = single["median_us"] / own["median_us"]
                own["speedup"], own["efficiency"] = speedup, speedup / threads


@contextmanager
def _saved_inputs(case: Case) -> Iterator[dict[str, Path]]:
    with tempfile.TemporaryDirectory(prefix="kernelgate-") as folder:
        files = {}
        for name, data in case.make_inputs().items():
            files[name] = Path(folder, f"{name}.npy")
            np.save(files[name], data)
        yield files


def _fail(result: Result, cause: Result) -> None:
    result.fail_as(cause)
    result.verdict, result.verdict_reason, result.log = Verdict.NEW, None, cause.log
    slowness = cause.symptom if cause.failure == Failure.SLOW else None
    result.diagnosis = Diagnosis(slowness or "it breaks when it is called repeatedly")
