"""Collects the outputs of the backend that --against names."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from ..model.case import Case
from ..results.result import Result, Status
from .checking import Checking
from .tasks import StoredOutput


def stored_outputs(
    checking: Checking, suite: Mapping[str, Case], folder: Path
) -> Iterator[tuple[str, StoredOutput | Result]]:
    for number, (case_id, output) in enumerate(checking.produce(suite)):
        if isinstance(output, Result):
            yield case_id, _no_output(checking.pool.backend.name, output)
        else:
            (folder / str(number)).write_bytes(output.data)
            yield case_id, StoredOutput(folder / str(number))


def _no_output(name: str, result: Result) -> Result:
    status = Status.ERROR if result.ran else Status.UNSUPPORTED
    return Result(
        status=status, reason=f"{name} gave no output to compare against: {result.reason}"
    )
