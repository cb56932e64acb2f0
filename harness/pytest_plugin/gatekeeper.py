"""Runs pytest's case items in the same workers and batches as the command, to the same verdicts."""

from collections import Counter
from collections.abc import Generator
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pytest

from ..base import InputError
from ..casefile.loader import BUILTIN, case_files, is_case_file
from ..casefile.models.sources import is_model
from ..config.project import Project
from ..diagnosis.stage import diagnose
from ..gate.baseline import Baseline
from ..gate.ledger import Ledger, Scope
from ..processes.batching import batches, together
from ..processes.fleet import DEFAULT_TIMEOUT, Fleet
from ..results.result import Result
from ..results.run import BackendInfo, Run
from ..session.examiner import Examiner
from .items import BACKEND_PROPERTY, RAN_PROPERTY, CaseFile, CaseItem, ResultItem
from .sharing import SharedResults

# Options under which pytest may not read every case file, or is asked for only some cases.
_NARROWING = ("keyword", "markexpr", "lf", "ignore", "ignore_glob")


class Gatekeeper:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._options = config, config.option
        self._stack = ExitStack()
        self._ran: Counter[str] = Counter()
        self._collected: set[tuple[str, str]] = set()
        self._shared = SharedResults(config, self._stack)
        config.add_cleanup(self._stack.close)
        try:
            is_bare = not self._options.kernelgate_backend
            self._project = Project(self._options.kernelgate_config, upward=is_bare)
            path = self._options.kernelgate_baseline or self._project.baseline
            # Only the baseline's own record of its case files can show that this is a full run.
            files = [argument for argument in config.args if "::" not in argument]
            narrowed = (
                any(config.getoption(each, None) for each in _NARROWING) or files != config.args
            )
            scope = Scope(files, False if narrowed else None, is_bare)
            self._ledger = Ledger.open(path, scope, updating=False)
            # pytest would take these for paths.
            bundled = [argument for argument in config.args if argument.startswith(BUILTIN)]
            self._bundled = [(name, path) for name in bundled for path in case_files(name)]
            config.args = [argument for argument in config.args if argument not in bundled]
            if not self._examiners:
                raise InputError("kernelgate: no backend is available")
        except InputError as error:
            self._stack.close()
            raise pytest.UsageError(str(error)) from None

    @cached_property
    def _examiners(self) -> dict[str, Examiner]:
        timeout = self._options.kernelgate_timeout or DEFAULT_TIMEOUT
        fleet = Fleet(self._options.kernelgate_backend, self._project, 1, timeout)
        self._fleet = self._stack.enter_context(fleet)
        baseline = self._ledger.baseline if self._ledger else Baseline()
        return {pool.backend.name: Examiner(pool, baseline) for pool in self._fleet.load()}

    def pytest_report_header(self) -> list[str]:
        absent = self._fleet.missing.items()
        missing = [f"kernelgate: {name} is missing: {why}" for name, why in absent]
        baseline = self._ledger.path if self._ledger else "none"
        files = f"config {self._project.path or 'none'}, baseline {baseline}"
        return [f"kernelgate: {', '.join(self._examiners)} ({files})", *missing]

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        by_backend = (each for examiner in self._examiners.values() for each in examiner.warnings())
        for warning in (*self._fleet.warnings(), *by_backend):
            terminalreporter.write_line(f"kernelgate: WARNING: {warning}", yellow=True)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self._shared.tell(node.workerinput)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        """A case that is deselected later is not gone."""
        if isinstance(item, CaseItem):
            self._collected.add((item.backend, item.case_id))

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> CaseFile | None:
        is_config = self._project.path is not None and file_path.samefile(self._project.path)
        is_named_model = is_model(file_path) and parent.session.isinitpath(file_path)
        if is_config or not (is_case_file(Path(file_path.name)) or is_named_model):
            return None
        backends, dims = list(self._examiners), self._project.config.dims
        return CaseFile.from_parent(parent, path=file_path, backends=backends, dims=dims)

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.Session):
            report.result += [
                CaseFile.from_parent(collector, path=path, nodeid=name, backends=[*self._examiners])
                for name, path in self._bundled
            ]
        return report

    @pytest.hookimpl(trylast=True)  # after -k has chosen
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> None:
        ours = [item for item in items if isinstance(item, CaseItem)]
        for name, examiner in self._examiners.items():
            own = (item for item in ours if item.backend == name)
            for batch in batches([item for item in own if not examiner.why_not_run(item.case)]):
                for item in batch:
                    item.batch = batch
        if self._ledger and ours and not self._ledger.unvisited_sources():
            backends = dict.fromkeys(self._examiners, BackendInfo())
            run = Run(backends=backends, missing=self._fleet.missing)
            for lost in self._ledger.gone(run, self._collected)[0]:
                gone = ResultItem.of(ours[0].parent or session, lost.case, lost.backend)
                gone.result = lost
                items.append(gone)

    def run_batch(self, batch: list[CaseItem]) -> None:
        check = partial(self._check, batch)
        # A case that does not run is a batch of its own, and not worth a file.
        is_shared = not self._examiners[batch[0].backend].why_not_run(batch[0].case)
        results = (
            self._shared.once([item.nodeid for item in batch], check) if is_shared else check()
        )
        for item, result in zip(batch, results, strict=True):
            item.result = result

    def _check(self, batch: list[CaseItem]) -> list[Result]:
        examiner, seed = self._examiners[batch[0].backend], self._options.kernelgate_seed
        results = []
        for some in _without_repeats(batch):
            suite = {item.case_id: item.case.but(seed=item.case.seed + seed) for item in some}
            records = list(examiner.check(suite, together))
            examiner.confirm(records)
            diagnose(examiner, records)
            by_case = {record.result.case: record.result for record in records}
            results += [by_case[case_id] for case_id in suite]
        return results

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        properties = dict(report.user_properties)
        if report.when == "call" and BACKEND_PROPERTY in properties:
            self._ran[str(properties[BACKEND_PROPERTY])] += bool(properties[RAN_PROPERTY])

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        idle = [name for name, count in self._ran.items() if not count]
        is_xdist_worker = hasattr(self._config, "workerinput")
        if idle and session.exitstatus == pytest.ExitCode.OK and not is_xdist_worker:
            session.exitstatus = pytest.ExitCode.INTERRUPTED
            if reporter := self._config.pluginmanager.get_plugin("terminalreporter"):
                reason = f"nothing ran on {', '.join(idle)}"
                reporter.write_line(f"\nkernelgate: no verdict, because {reason}", red=True)


def _without_repeats(batch: list[CaseItem]) -> list[list[CaseItem]]:
    """Two files may use one id, and a suite holds each id once."""
    parts: list[dict[str, CaseItem]] = [{}]
    for item in batch:
        if item.case_id in parts[-1]:
            parts.append({})
        parts[-1][item.case_id] = item
    return [list(part.values()) for part in parts]
