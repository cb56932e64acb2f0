"""Collects the outputs of the backend that --against names."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from ..model.case import Case
from ..results.result import Result, Status
from .checking import Checking
from .endings import ending_result
from .messages import Ending
from .pool import Pool
from .tasks import Produce, StoredOutput


def produce_outputs(
    pool: Pool, suite: Mapping[str, Case], folder: Path
) -> Iterator[tuple[str, StoredOutput | Result]]:
    checking, name = Checking(pool), pool.backend.name
    tasks = {}
    for case_id, case in suite.items():
        if reason := checking.why_not_run(case):
            yield case_id, _no_output(name, Result(status=Status.UNSUPPORTED, reason=reason))
        else:
            tasks[case_id] = Produce(case)
    for number, (case_id, done) in enumerate(pool.map(tasks)):
        answer = ending_result(done.answer) if isinstance(done.answer, Ending) else done.answer
        if isinstance(answer, Result):
            yield case_id, _no_output(name, answer)
        else:
            (folder / str(number)).write_bytes(answer.data)
            yield case_id, StoredOutput(folder / str(number))


def _no_output(name: str, result: Result) -> Result:
    status = Status.ERROR if result.ran else Status.UNSUPPORTED
    return Result(
        status=status, reason=f"{name} gave no output to compare against: {result.reason}"
    )
