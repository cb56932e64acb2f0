"""The tasks that every run needs. They execute in a worker."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..backends.program import Description, DeviceFault, KernelError, StrayWrite, WrongShape
from ..checker.compare import Comparison, Judge
from ..checker.evidence import Evidence, gather_evidence
from ..checker.memory import FIRST
from ..errors import Unsupported
from ..model.case import Case
from ..model.dtypes import Array
from ..model.rules import Precision, Tolerance
from ..results.result import Failure, Result, Status
from ..text import printable, printable_lines
from .worker import Worker

# Evidence costs more than the check. Past this many failures, a batch gathers it once per kind.
_EVIDENCE_PER_BATCH = 24

CALL_ERRORS = (Unsupported, WrongShape, StrayWrite, KernelError)


@dataclass(frozen=True)
class Describe:
    def run(self, worker: Worker) -> Description:
        return worker.kernels.describe()


@dataclass(frozen=True)
class StoredOutput:
    """An output that waits on disk. It travels to a worker by value, which may be far away."""

    place: Path | bytes

    def __reduce__(self) -> tuple[object, ...]:
        return StoredOutput, (self._data(),)

    def _data(self) -> bytes:
        return self.place if isinstance(self.place, bytes) else self.place.read_bytes()

    def read(self, case: Case) -> Array:
        return np.frombuffer(self._data(), case.dtype.storage).reshape(case.output.shape)


@dataclass(frozen=True)
class Checked:
    result: Result
    evidence: Evidence | None = None


@dataclass(frozen=True)
class Check:
    case: Case
    precision: Precision = field(default_factory=Precision)
    tolerance: Tolerance | None = None
    # Another backend's output, which takes the reference's place.
    against: StoredOutput | None = None
    with_evidence: bool = True

    def run(self, worker: Worker) -> Checked:
        try:
            checked = self._check(worker)
        except CALL_ERRORS as error:
            checked = Checked(refusal(error))
        if (log := worker.take_log()) and checked.result.is_failure:
            checked.result.log = printable_lines(log)
        return checked

    def _check(self, worker: Worker) -> Checked:
        case = self.case
        inputs = case.make_inputs()
        seen = worker.trials(case, inputs).observe()
        stand_in = self.against.read(case) if self.against else case.output.literal()
        judge = Judge(case, self.tolerance, stand_in)
        for output in reversed(seen.outputs):
            comparison = judge.compare(case.expect(inputs, self.precision), output)
            if not comparison.passed:
                break
        result = self._measured(comparison, seen.outputs[0])
        result.via = seen.via and printable(seen.via)
        result.guarded = seen.guarded and worker.program.guarded
        if fault := seen.fault:
            result.status, result.failure, result.reason = Status.FAIL, fault.failure, fault.reason
        if not (result.is_failure and self.with_evidence):
            return Checked(result)
        kind = (case.op, case.mode, case.dtype, result.kind)
        worker.failures[kind] += 1
        if worker.failures.total() > _EVIDENCE_PER_BATCH and worker.failures[kind] > 1:
            return Checked(result)
        centre = comparison.worst.index if comparison.worst else (0, 0, 0, 0)
        tiles = case.expect(inputs, self.precision)
        return Checked(result, gather_evidence(case, judge, tiles, inputs, output, centre))

    def _measured(self, comparison: Comparison, output: Array) -> Result:
        limits: dict[str, object] = dict(comparison.limits)
        if self.tolerance is None and self.precision.extra_roundings:
            limits["extra_roundings"] = self.precision.extra_roundings
        if self.tolerance is None and self.precision.float32_arithmetic:
            limits["arithmetic"] = "float32"
        return Result(
            status=Status.PASS if comparison.passed else Status.FAIL,
            failure=None if comparison.passed else Failure.VALUES,
            reason="; ".join(comparison.breaches) or None,
            max_error=comparison.max_error,
            avg_error=comparison.avg_error,
            biased_error=comparison.biased_error,
            limits=limits,
            unjudged=comparison.unjudged,
            worst=dict(vars(comparison.worst)) if comparison.worst else None,
            output_digest=hashlib.sha256(output.data).hexdigest()[:16],
        )


@dataclass(frozen=True)
class Produced:
    # The stored elements, in C order.
    data: bytes
    # The library call, as its adapter shows it.
    call: str | None

    def array(self, case: Case) -> Array:
        return np.frombuffer(self.data, case.dtype.storage).reshape(case.output.shape)


@dataclass(frozen=True)
class Produce:
    """Gives a case's output unjudged, or the result that says why there is none."""

    case: Case

    def run(self, worker: Worker) -> Produced | Result:
        try:
            seen = worker.trials(self.case).once(FIRST)
        except CALL_ERRORS as error:
            return refusal(error)
        return Produced(seen.outputs[0].tobytes(), seen.call)


def refusal(error: Exception) -> Result:
    """The result of a call that raised one of CALL_ERRORS."""
    reason = printable(str(error))
    if isinstance(error, Unsupported):
        return Result(status=Status.UNSUPPORTED, reason=reason or "the kernel declined")
    if isinstance(error, WrongShape | StrayWrite):
        failure = Failure.SHAPE if isinstance(error, WrongShape) else Failure.STRAY_WRITE
        return Result(status=Status.FAIL, failure=failure, reason=f"the kernel {reason}")
    if isinstance(error, DeviceFault):
        return Result(status=Status.CRASH, reason=f"a fault on the device: {reason}")
    return Result(status=Status.ERROR, reason=reason)
