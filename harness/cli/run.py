"""kernelgate run."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from ..backends.config import Project
from ..casefile.loader import DEFAULT_MAX_BYTES, DEFAULT_SUITE, load_suite, select
from ..diagnosis.stage import Diagnose
from ..errors import InputError
from ..files import ensure_writable
from ..gate.baseline import Baseline
from ..gate.ledger import Ledger, Scope
from ..results.run import Run
from ..runner.checking import Checking, Record
from ..runner.fleet import DEFAULT_TIMEOUT, Fleet
from ..runner.session import Session, Stage
from . import options
from .conclude import conclude
from .progress import show_progress


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the command line asked for."""

    sources: Sequence[str]
    backends: Sequence[str]
    keywords: Sequence[str]
    config: Path | None
    out: Path
    jobs: int
    seed: int
    timeout: float
    max_bytes: int
    baseline: Path | None = None
    update_baseline: bool = False
    against: str | None = None
    exitfirst: bool = False
    shrink_seconds: float = 0

    def shared_flags(self) -> list[str]:
        """The flags that a rerun needs too, whichever cases it takes."""
        flags = {
            "--config": self.config,
            "--timeout": self.timeout != DEFAULT_TIMEOUT and f"{self.timeout:g}",
            "--max-bytes": self.max_bytes != DEFAULT_MAX_BYTES and self.max_bytes,
        }
        return [word for flag, value in flags.items() if value for word in (flag, str(value))]

    def new_run(self, verb: str) -> Run:
        own = ["--seed", str(self.seed)] if self.seed else []
        own += ["--against", self.against] if self.against else []
        return Run(
            command=["kernelgate", verb, *self.sources, *self.shared_flags(), *own],
            seed=self.seed,
        )

    def ledger(self, project: Project, sources: Sequence[str]) -> Ledger | None:
        path = self.baseline or project.baseline
        if path is None:
            if self.update_baseline:
                raise InputError(
                    "--update-baseline needs --baseline FILE, or `baseline` in the config"
                )
            return None
        all_cases: bool | None = not self.keywords
        if self.sources and all_cases:
            listed = {Path(source).resolve() for source in sources}
            all_cases = (
                {Path(c).resolve() for c in project.cases} <= listed if project.cases else None
            )
        return Ledger(
            path, Scope(sources, all_cases, not self.backends), may_be_new=self.update_baseline
        )


@click.command()
@options.cases
@options.backends
@options.keywords
@options.out
@options.jobs
@click.option("-x", "--exitfirst", is_flag=True, help="Stop at the first failure.")
@options.seed
@options.timeout
@options.baseline
@options.update_baseline
@click.option(
    "--against", metavar="BACKEND", help="Put this backend's output in the reference's place."
)
@options.shrink_seconds
@options.config
@options.max_bytes
def run_command(**arguments: Any) -> int:
    """CASES are files, folders or builtin:NAME. The default is the config's, or builtin:core."""
    request = Request(**arguments)
    project = Project(request.config)
    sources = request.sources or project.cases or [DEFAULT_SUITE]
    ledger = request.ledger(project, sources)
    ensure_writable(request.out)
    ruled: set[tuple[str, str]] = set()

    def note_ruled(session: Session, checking: Checking, records: list[Record]) -> None:
        ruled.update(
            (r.result.backend, r.result.case) for r in records if checking.rules_for(r.case)
        )

    stages: list[Stage] = [Diagnose(request.out, request.shared_flags(), request.shrink_seconds)]
    if request.update_baseline and project.config.portable_baseline:
        stages.append(note_ruled)
    with ExitStack() as stack:
        fleet = stack.enter_context(Fleet(request.backends, project, request.jobs, request.timeout))
        other = None
        if request.against:
            other = stack.enter_context(
                Fleet([request.against], project, request.jobs, request.timeout)
            )
        session = Session(
            select(load_suite(sources, request.max_bytes), request.keywords),
            request.new_run("run"),
            ledger.baseline if ledger else Baseline(),
            stop_at_first=request.exitfirst,
            patient=request.update_baseline,
            progress=show_progress,
        )
        session.execute(fleet.load(), stages, other and other.only())
        session.run.missing = fleet.missing
    return conclude(session.run, request.out, ledger, update=request.update_baseline, ruled=ruled)
