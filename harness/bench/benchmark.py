"""Times each case on all backends in turns, so that a noisy moment falls on them all."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..model.case import Case
from ..model.rules import Bench
from ..results.machine import available_cores
from ..results.result import Diagnosis, Failure, Result, Status, Verdict
from ..runner.checking import Checking, Record
from ..runner.endings import ending_result
from ..runner.messages import Ending
from ..runner.session import Session
from ..text import counted
from .figures import figures, memory_bandwidth, unmeasured
from .tasks import Samples, Time

_TURNS = 3
_DEFAULT_WARMUP = 2

# By backend.
Timings = dict[str, dict[str, Any]]


@dataclass
class Benchmark:
    """`collect` is a stage of the run, and `measure` its finale."""

    contenders: dict[str, dict[str, tuple[Checking, Record]]] = field(default_factory=dict)
    bandwidth: float = 1.0

    def collect(self, session: Session, checking: Checking, records: list[Record]) -> None:
        """A wrong result is not timed, unless its fault is a known one."""
        checking.pool.exclusive = True
        for record in records:
            result = record.result
            if result.output_digest and not result.fails_gate:
                self.contenders.setdefault(result.case, {})[result.backend] = checking, record

    def measure(self, session: Session) -> None:
        self.bandwidth = session.run.machine["bandwidth_gbps"] = memory_bandwidth()
        cases = {
            case_id: case for case_id, case in session.suite.items() if case_id in self.contenders
        }
        for case_id, case in session.progress(cases.items(), "timing", len(cases)):
            if case.threads > available_cores():
                why = f"{case.threads} threads on {counted(available_cores(), 'core')}"
                for _, record in self.contenders[case_id].values():
                    record.result.timing = unmeasured(why)
            else:
                self._measure_case(case_id, case, session.run.notes)
        self._add_speedups(cases)

    def _measure_case(self, case_id: str, case: Case, notes: list[str]) -> None:
        results = {name: record.result for name, (_, record) in self.contenders[case_id].items()}
        budgets = case.bench or Bench()
        with tempfile.TemporaryDirectory(prefix="kernelgate-") as folder:
            inputs = {}
            for name, data in case.make_inputs().items():
                inputs[name] = Path(folder, f"{name}.npy")
                np.save(inputs[name], data)
            timings = self._timings(case_id, case, inputs)
            if over := _over_budget(budgets, timings):
                timings = self._timings(case_id, case, inputs)
                over = {
                    name: why
                    for name, why in _over_budget(budgets, timings).items()
                    if name in over
                }
        for name, timing in timings.items():
            results[name].timing = timing
        for name, why in over.items():
            _fail(
                results[name],
                Result(
                    status=Status.FAIL, failure=Failure.SLOW, reason=f"{why}, and a repeat agreed"
                ),
            )
        for other in budgets.max_ratio.keys() - timings.keys():
            if (
                note := f"a max_ratio against {other} went unchecked, because {other} was not timed"
            ) not in notes:
                notes.append(note)

    def _timings(self, case_id: str, case: Case, inputs: Mapping[str, Path]) -> Timings:
        bench, contenders = case.bench or Bench(), self.contenders[case_id]
        warmup = _DEFAULT_WARMUP if bench.warmup is None else bench.warmup
        turns: dict[str, list[Samples]] = {name: [] for name in contenders}
        for turn in range(min(_TURNS, bench.iterations or _TURNS)):
            calls = bench.iterations and len(range(turn, bench.iterations, _TURNS))
            for name in list(turns):
                checking, record = contenders[name]
                answer = checking.pool.run(Time(case, inputs, warmup, calls))
                if isinstance(answer, Samples):
                    turns[name].append(answer)
                    continue
                del turns[name]
                broke = ending_result(answer) if isinstance(answer, Ending) else answer
                broke.status = broke.status if broke.ran else Status.ERROR
                broke.reason = f"while it was timed, {broke.reason}"
                _fail(record.result, broke)
        return {name: figures(case, samples, self.bandwidth) for name, samples in turns.items()}

    def _add_speedups(self, cases: Mapping[str, Case]) -> None:
        for case_id, case in cases.items():
            sibling = self.contenders.get(case_id.replace(f",threads={case.threads}", ""), {})
            for name, (_, record) in self.contenders[case_id].items():
                own, single = (
                    record.result.timing,
                    sibling[name][1].result.timing if name in sibling else None,
                )
                if own and single and own["median_us"] and single["median_us"]:
                    own["speedup"] = single["median_us"] / own["median_us"]
                    own["efficiency"] = own["speedup"] / case.threads


def _over_budget(budgets: Bench, timings: Timings) -> dict[str, str]:
    over = {}
    for name, timing in timings.items():
        most = budgets.p99_us.get(name) if isinstance(budgets.p99_us, Mapping) else budgets.p99_us
        if most is not None and timing["p99_us"] > most:
            over[name] = f"its p99 of {timing['p99_us']:.4g} us is over the budget of {most:g} us"
        for other, most in budgets.max_ratio.items():
            if (
                other != name
                and other in timings
                and (ratio := timing["median_us"] / timings[other]["median_us"]) > most
            ):
                over[name] = (
                    f"its median is {ratio:.3g} times that of {other}, over the budget of {most:g}"
                )
    return over


def _fail(result: Result, cause: Result) -> None:
    result.status, result.failure, result.reason, result.log = (
        cause.status,
        cause.failure,
        cause.reason,
        cause.log,
    )
    result.verdict, result.verdict_reason = Verdict.NEW, None
    slow = cause.failure == Failure.SLOW
    result.diagnosis = Diagnosis(
        "it is slower than its budget" if slow else "it breaks when it is called repeatedly"
    )
