"""The two things that a worker does with a case: check it, or only produce its outputs."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..base import Unsupported, printable, printable_lines
from ..checker.deviations import Deviation, excuses
from ..checker.evidence import Evidence, gather_evidence
from ..checker.judge import Comparison, Judge
from ..checker.observation import Observation
from ..checker.passes import key_of, unless_passed
from ..kernels.program import KernelError, refusal
from ..kernels.trials import FIRST, Arrays
from ..model import EXACT, Case, Precision, Role, Tile, Tolerance
from ..processes.worker import Worker
from ..results.result import Failure, Result, Status

# Evidence costs more than the check. Past this many failures, a batch gathers it once per kind.
_EVIDENCE_PER_BATCH = 24


@dataclass(frozen=True)
class Produced:
    """A call's outputs, one after another as bytes, which every NumPy version can read."""

    # Those that wait on disk travel to a worker by value, since it may be far away.
    place: bytes | Path
    # The library call, as its adapter shows it.
    call: str | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return Produced, (self.data, self.call)

    @property
    def data(self) -> bytes:
        return self.place if isinstance(self.place, bytes) else self.place.read_bytes()

    def outputs(self, case: Case) -> Arrays:
        data, offset, outputs = self.data, 0, {}
        for name, tensor in case.tensors(Role.OUTPUT).items():
            outputs[name] = np.ndarray(tensor.shape, tensor.dtype.storage, data, offset)
            offset += outputs[name].nbytes
        return outputs


@dataclass(frozen=True)
class ProduceTask:
    """Gives a case's outputs unjudged, or the result that says why there are none."""

    case: Case

    def run(self, worker: Worker) -> Produced | Result:
        try:
            trial = worker.trials(self.case).once(FIRST)
        except (Unsupported, KernelError) as error:
            return refusal(error)
        return Produced(b"".join(each.data for each in trial.outputs.values()), trial.called.text)


def digest_of(outputs: Arrays) -> str:
    digest = hashlib.sha256()
    for output in outputs.values():
        digest.update(output.data)
    return digest.hexdigest()[:16]


class Answer(NamedTuple):
    result: Result
    evidence: Evidence | None = None
    # Of the kernel's last call.
    seconds: float = 0.0


@dataclass(slots=True)
class CheckTask:
    case: Case
    precision: Precision = EXACT
    tolerance: Tolerance | None = None
    # Another backend's outputs, which take the reference's place.
    against: Produced | None = None
    their_precision: Precision = EXACT
    deviations: Sequence[Deviation] = ()
    # How the case was changed to suit the backend.
    via: str | None = None
    with_evidence: bool = True

    def run(self, worker: Worker) -> Answer:
        try:
            answer = self._check(worker)
        except (Unsupported, KernelError) as error:
            answer = Answer(refusal(error))
        if (log := worker.take_log()) and answer.result.is_failure:
            answer.result.log = printable_lines(log)
        return Answer(
            answer.result, answer.evidence, worker.last_call if answer.result.ran else 0.0
        )

    @property
    def compares_outputs_only(self) -> bool:
        """A stated rule against another backend leaves the reference out, with all it forgives."""
        return bool(self.against and self.tolerance)

    def _expected(self, inputs: Arrays) -> Iterator[Tile]:
        tiles = self.case.expect(inputs, self.precision)
        if not (self.against and self.compares_outputs_only):
            return tiles
        theirs, tensors = self.against.outputs(self.case), self.case.tensors()

        def their_part(tile: Tile) -> Tile:
            tensor = tensors[tile.output]
            stored = tensor.planes(theirs[tile.output])[tile.region]
            return Tile(tile.region, tensor.dtype.unpack(stored), output=tile.output)

        return map(their_part, tiles)

    def _stand_ins(self) -> Arrays:
        if self.against:
            return {} if self.compares_outputs_only else self.against.outputs(self.case)
        written = {name: each.literal() for name, each in self.case.tensors(Role.OUTPUT).items()}
        return {name: data for name, data in written.items() if data is not None}

    def _judge(self) -> Judge:
        stand_ins = self._stand_ins()
        return Judge(self.case, self.tolerance, stand_ins, self.precision, self.their_precision)

    def _compared(self, inputs: Arrays, outputs: Arrays) -> Comparison:
        def compare() -> Comparison:
            return self._judge().compare(self._expected(inputs), outputs)

        if self.against or self._stand_ins():
            return compare()
        key = key_of(self.case, {**inputs, **outputs}, self.precision, self.tolerance)
        return unless_passed(key, compare)

    def _excuses(self, inputs: Arrays, calls: Iterable[Arrays]) -> list[str] | None:
        seen = [Observation(self.case, inputs, outputs) for outputs in calls]
        return excuses(seen, self.deviations, self.precision, self.tolerance)

    def results_of(self, inputs: Arrays, calls: Iterable[Arrays]) -> Iterator[Result]:
        """How each of some outputs would fare. The case must be small, as its tiles are kept."""
        judge, tiles = self._judge(), list(self._expected(inputs))
        for outputs in calls:
            result = self._measured(judge.compare(tiles, outputs), outputs)
            result.excused_by = self._excuses(inputs, [outputs]) if result.is_failure else None
            yield result

    def _check(self, worker: Worker) -> Answer:
        case, inputs = self.case, self.case.make_inputs()
        trial = worker.trials(case, inputs).twice()
        calls = list(filter(None, (trial.other_outputs, trial.outputs)))
        for outputs in calls:
            comparison = self._compared(inputs, outputs)
            if not comparison.passed:
                break
        result = self._measured(comparison, trial.outputs)
        result.via = printable("; ".join(filter(None, (self.via, trial.called.via)))) or None
        result.guarded = trial.called.guarded and worker.program.guarded
        result.leaked_bytes = trial.leaked_bytes
        if trial.fault:
            result.fail_as(trial.fault)
        elif not comparison.passed:
            result.excused_by = self._excuses(inputs, calls)
        elif comparison.unjudged == 1:
            limits = "stated limits" if self.tolerance else "limits that correct arithmetic needs"
            result.status, result.reason = Status.UNJUDGED, f"no output can exceed the {limits}"
        if not (result.is_failure and self.with_evidence):
            return Answer(result)
        kind = (case.op, case.mode, case.dtype, result.kind)
        worker.failures[kind] += 1
        if worker.failures.total() > _EVIDENCE_PER_BATCH and worker.failures[kind] > 1:
            return Answer(result)
        judge, tiles = self._judge(), self._expected(inputs)
        return Answer(result, gather_evidence(case, judge, tiles, inputs, outputs, comparison))

    def _limits(self, slack: float) -> dict[str, Any]:
        if self.tolerance:
            return self.tolerance.stated()
        return {"slack": slack} | self.precision.stated()

    def _measured(self, comparison: Comparison, outputs: Arrays) -> Result:
        return Result(
            status=Status.PASS if comparison.passed else Status.FAIL,
            failure=None if comparison.passed else Failure.VALUES,
            reason="; ".join(comparison.breaches) or None,
            max_error=comparison.max_error,
            avg_error=comparison.avg_error,
            biased_error=comparison.biased_error,
            limits=self._limits(comparison.slack),
            unjudged=comparison.unjudged,
            worst=comparison.worst,
            output_digest=digest_of(outputs),
        )


def observed(worker: Worker, case: Case) -> Observation | None:
    """What one call computes. None if the kernel declines the case or fails."""
    trials = worker.trials(case)
    try:
        return Observation(case, trials.inputs, trials.once(FIRST).outputs)
    except (Unsupported, KernelError):
        return None
