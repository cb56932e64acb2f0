"""Case files, cases and results as pytest collects and reports them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import pytest

from ..base import InputError
from ..casefile.loader import load_suite
from ..casefile.models.sources import Dims
from ..model import Case
from ..reports.wording import measurements
from ..results.findings import cause
from ..results.result import Result, Verdict

# Travel on each report, because under xdist only reports reach the process that sets the status.
BACKEND_PROPERTY, RAN_PROPERTY = "kernelgate_backend", "kernelgate_ran"


class ResultItem(pytest.Item):
    """A test that only reports its result, as a lost one does."""

    def __init__(self, *, case_id: str, backend: str, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.case_id, self.backend = case_id, backend
        self.result: Result | None = None

    @classmethod
    def of(cls, parent: Any, case_id: str, backend: str, **more: Any) -> Self:
        name = f"{case_id}[{backend}]"
        return cls.from_parent(parent, name=name, case_id=case_id, backend=backend, **more)

    def runtest(self) -> None:
        result = self.result
        assert result is not None
        self.user_properties += [(BACKEND_PROPERTY, self.backend), (RAN_PROPERTY, result.ran)]
        if result.fails_gate:
            heading = "likely cause" if result.is_failure else "meaning"
            lines = [*measurements(result), (heading, cause(result))]
            body = "\n".join(f"  {label:<15}{text}" for label, text in lines)
            message = f"{result.verdict}: {cause(result)}\n{body}\n{result.log or ''}"
            pytest.fail(message, pytrace=False)
        if result.verdict == Verdict.KNOWN:
            pytest.xfail(f"known deviation: {result.verdict_reason}")
        if not result.ran:
            raise pytest.skip.Exception(
                f"{result.status}: {result.reason}", _use_item_location=True
            )

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.case_id} on {self.backend}"


class CaseItem(ResultItem):
    def __init__(self, *, case: Case, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.case = case
        # The items that share its worker.
        self.batch: list[CaseItem] = [self]
        self.extra_keyword_matches.update(case.tags)

    def runtest(self) -> None:
        if self.result is None:
            gatekeeper = self.config.pluginmanager.get_plugin("kernelgate-gatekeeper")
            assert gatekeeper is not None
            gatekeeper.run_batch(self.batch)
        super().runtest()


class CaseFile(pytest.File):
    def __init__(self, *, backends: list[str], dims: Dims | None = None, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._backends, self._dims = backends, dims

    def collect(self) -> Iterator[CaseItem]:
        try:
            suite = load_suite([self.path], dims=self._dims)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        for backend in self._backends:
            for case_id, case in suite.items():
                yield CaseItem.of(self, case_id, backend, case=case)
