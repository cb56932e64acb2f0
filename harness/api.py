"""The Python API for use inside your own tests."""

import io
import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, TypeAlias

from .backends.closures import home_of, operator_of, script_for
from .backends.likes import like_named
from .base import InputError
from .casefile import loader
from .casefile.writer import yaml_text
from .config.project import Project
from .diagnosis.stage import Diagnose
from .explore.choosing import suite_and_plan
from .explore.exploring import ExploringSession
from .operators import OPERATORS
from .processes.fleet import DEFAULT_TIMEOUT, Fleet
from .processes.inline import InlinePool
from .processes.pool import Pool
from .reports.folder import save_run
from .reports.terminal import make_console, print_headline, print_summary
from .reports.withdrawal import withdraw_verdict
from .results.machine import available_cores
from .results.result import Result
from .results.run import EXPLORE, Run
from .session.caller import held_to_caller
from .session.sensitivity import measure_sensitivity
from .session.session import Session

Source: TypeAlias = str | os.PathLike[str]
# Files, folders and `builtin:NAME`, or cases written as mappings.
Cases: TypeAlias = Source | Mapping[str, Any] | Iterable[Source | Mapping[str, Any]]


@dataclass(frozen=True)
class Report:
    """A finished run. Each result has the attributes that results.json has as keys."""

    passed: bool
    results: Sequence[Result]
    # What `kernelgate run` would have printed.
    summary: str


def run_cases(
    cases: Cases = "builtin:core",
    backends: Source | Iterable[Source] = (),
    *,
    select: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    timeout: float = 30.0,
    config: Source | None = None,
    out: Source | None = None,
) -> Report:
    """Run cases as `kernelgate run` does, without a baseline. `select` is -k.

    Files are written only if `out` is given. Raises InputError where no verdict is possible.
    """

    if out:
        withdraw_verdict(Path(out), "the run did not finish", only_if_present=True)
    arguments = _texts(_as_list(backends), "backends")
    project = Project(Path(config) if config else None, upward=not arguments)
    session = _session(cases, select, seed, project, timeout)
    _execute(session, arguments, project, jobs, timeout, Path(out) if out else None)
    if out:
        save_run(session.run, Path(out))
    return _report(session.run)


def assert_conforms(
    kernel: Callable[..., Any] | ModuleType | Source,
    cases: Cases | None = None,
    *,
    op: str | None = None,
    like: str | None = None,
    budget: int | None = None,
    supports: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
    select: str | None = None,
    seed: int = 0,
    timeout: float = 30.0,
) -> None:
    """Raise AssertionError, with the diagnosis, unless the kernel passes every case it supports.

    `kernel` is a function such as resize(src, dst, params), or a module or a file of them. A
    function is taken for the operator `op`. Without that, its name and its parameters decide:
    failing all else, one with four is warp_perspective, one with "backward" in its name is
    resize_backward, and any other is resize.

    With `like`, such as "aten.upsample_bilinear2d", the function has that signature instead. The
    cases are then builtin:explore unless they are given, and otherwise builtin:core. `budget` is
    the most that builtin:explore makes.

    The cases run in workers first. A function or a module is then called in this process too, so
    that whatever the calling test has patched or set up counts.
    """
    __tracebackhide__ = True

    with tempfile.TemporaryDirectory(prefix="kernelgate-") as folder:
        config = Path(folder, "assert_conforms")
        config.write_text("{}")
        cases = (EXPLORE if like else loader.DEFAULT_SUITE) if cases is None else cases
        session = _session(cases, select, seed, Project(config), timeout, budget)
        is_open = isinstance(session, ExploringSession)
        tested = OPERATORS.keys() if is_open else {case.op for case in session.suite.values()}
        function = like_named(like).usual_function if like else None
        function = function or (operator_of(kernel, op, tested) if callable(kernel) else "")
        use: str | Path
        live: object
        if home := like and home_of(kernel):
            name = home.rpartition(":")[2]
            use, live = home, SimpleNamespace(**{name: kernel})
        else:
            name, use, live = _as_file(kernel, function, Path(folder))
        environment = {"PYTHONPATH": os.pathsep.join(sys.path)}
        entry = {"use": str(use), "like": like, "supports": supports, "env": environment}
        config.write_text(yaml_text({"backends": {name: entry}}))
        project = Project(config)
        run = session.run
        run.command, run.config = [], None  # they would name a config that is gone
        pool, *_ = _execute(session, [], project, None, timeout, None)
        if live and not run.interrupted:
            run = held_to_caller(session, InlinePool(pool.backend, live), _diagnose(None, []))
    report = _report(run)
    if not report.passed:
        raise AssertionError(f"{name} does not conform\n{report.summary}")
    for warning in run.warnings:
        warnings.warn(warning, stacklevel=2)


def _as_file(kernel: Any, function: str, folder: Path) -> tuple[str, Path, object]:
    """Its name, a file that a worker can load, and what holds its functions in this process."""
    if isinstance(kernel, ModuleType):
        return Path(str(kernel.__file__)).stem, Path(str(kernel.__file__)).absolute(), kernel
    if not callable(kernel):
        return Path(kernel).stem, Path(kernel).absolute(), None
    path = folder / "kernel.py"
    path.write_text(script_for(kernel, function))
    return str(getattr(kernel, "__name__", "kernel")), path, SimpleNamespace(**{function: kernel})


def _session(
    cases: Cases,
    select: str | None,
    seed: int,
    project: Project,
    timeout: float,
    budget: int | None = None,
) -> Session:
    if seed < 0 or not timeout > 0:
        raise InputError("seed must not be negative, and timeout must be positive")
    listed = _as_list(cases)
    paths = _texts((each for each in listed if not isinstance(each, Mapping)), "cases")
    run, keywords = Run(seed=seed), [select] if select else []
    written = [each for each in listed if isinstance(each, Mapping)]
    own = loader.suite_of_mappings(written) if written else {}
    suite, plan = suite_and_plan(
        paths, keywords, run, budget, written=own, dims=project.config.dims
    )
    run.config = str(project.path) if project.path else None
    if written:
        run.sources.append(f"{len(written)} written in Python")
    else:
        run.command = ["kernelgate", "run", *paths, *_flags(project, timeout), "--seed", str(seed)]
    return ExploringSession(suite, run, plan=plan) if plan else Session(suite, run)


def _execute(
    session: Session,
    backends: list[str],
    project: Project,
    jobs: int | None,
    timeout: float,
    out: Path | None,
) -> list[Pool]:
    if jobs is not None and jobs < 1:
        raise InputError("jobs must be positive")
    with Fleet(backends, project, jobs or available_cores(), timeout) as fleet:
        session.execute(fleet, [_diagnose(out, _flags(project, timeout)), measure_sensitivity])
    return fleet.pools


def _flags(project: Project, timeout: float) -> list[str]:
    return project.flags + ([] if timeout == DEFAULT_TIMEOUT else ["--timeout", f"{timeout:g}"])


def _diagnose(out: Path | None, flags: list[str]) -> Diagnose:
    return Diagnose(out, flags, shrink_seconds=5)


def _report(run: Run) -> Report:
    if run.interrupted:
        raise KeyboardInterrupt
    if reason := run.why_no_verdict():
        raise InputError(reason)
    console = make_console(file=io.StringIO(), color_system=None)
    with console.capture() as printed:
        print_summary(run, console)
        print_headline(run, console)
    return Report(run.exit_status == 0, run.results, printed.get())


def _texts(items: Iterable[Any], what: str) -> list[str]:
    for each in (listed := list(items)):
        if not isinstance(each, str | os.PathLike):
            hint = "; assert_conforms takes a function" if callable(each) else ""
            raise InputError(f"{what} are names or paths, not {type(each).__name__}{hint}")
    return [os.fspath(each) for each in listed]


def _as_list(items: Any) -> list[Any]:
    is_several = isinstance(items, Iterable) and not isinstance(items, str | Mapping)
    return list(items) if is_several else [items]
