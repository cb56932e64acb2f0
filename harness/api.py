"""The Python API for use inside your own tests."""

import io
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

from rich.console import Console

from .backends.closures import script_for
from .backends.config import Project
from .casefile import loader
from .casefile.writer import yaml_text
from .diagnosis.stage import Diagnose
from .errors import InputError
from .model.words import Op
from .reports.folder import save_run
from .reports.terminal import print_headline, print_summary
from .results.machine import available_cores
from .results.result import Result
from .results.run import Run
from .runner.fleet import Fleet
from .runner.session import Session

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

    if seed < 0 or not timeout > 0 or (jobs is not None and jobs < 1):
        raise InputError("seed must not be negative, and timeout and jobs must be positive")
    listed = _as_list(cases)
    paths = [os.fspath(each) for each in listed if not isinstance(each, Mapping)]
    written = [each for each in listed if isinstance(each, Mapping)]
    suite = loader.load_suite(paths) | (loader.suite_of_mappings(written) if written else {})
    run = Run(
        command=[] if written else ["kernelgate", "run", *paths, "--seed", str(seed)], seed=seed
    )
    project = Project(Path(config) if config else None)
    arguments = [os.fspath(each) for each in _as_list(backends)]
    with Fleet(arguments, project, jobs or available_cores(), timeout) as fleet:
        session = Session(loader.select(suite, [select] if select else []), run)
        session.execute(fleet, [Diagnose(Path(out or "."), [], shrink_seconds=5)])
    if out:
        save_run(run, Path(out))
    else:
        for reduction in run.reductions:
            reduction.command, reduction.script_file = "", None
    if run.interrupted:
        raise KeyboardInterrupt
    if reason := run.why_no_verdict():
        raise InputError(reason)
    console = Console(
        file=io.StringIO(), markup=False, emoji=False, soft_wrap=True, color_system=None
    )
    with console.capture() as printed:
        print_summary(run, console)
        print_headline(run, console)
    return Report(run.exit_status == 0, run.results, printed.get())


def assert_conforms(
    kernel: Callable[..., Any] | ModuleType | Source,
    cases: Cases = "builtin:core",
    *,
    op: str | None = None,
    supports: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
    select: str | None = None,
    seed: int = 0,
    timeout: float = 30.0,
) -> None:
    """Raise AssertionError, with the diagnosis, unless the kernel passes every case it supports.

    `kernel` is a function such as resize(src, dst, params), or a module or a file of them. A
    function is taken for the operator `op`, or else the one it is named after, or else resize.
    """
    __tracebackhide__ = True

    with tempfile.TemporaryDirectory(prefix="kernelgate-") as folder:
        name = str(getattr(kernel, "__name__", "kernel"))
        if isinstance(kernel, ModuleType) or not callable(kernel):
            path = Path(
                str(kernel.__file__) if isinstance(kernel, ModuleType) else kernel
            ).absolute()
            name = path.stem
        else:
            path = Path(folder, "kernel.py")
            path.write_text(
                script_for(kernel, _operator(op or (name if name in list(Op) else "resize")))
            )
        entry = {
            "use": str(path),
            "supports": supports,
            "env": {"PYTHONPATH": os.pathsep.join(sys.path)},
        }
        config = Path(folder, "assert_conforms")
        config.write_text(yaml_text({"backends": {name: entry}}))
        report = run_cases(cases, select=select, seed=seed, timeout=timeout, config=config)
    if not report.passed:
        # The command would name a config that is gone.
        lines = (line for line in report.summary.splitlines() if not line.startswith("  reproduce"))
        raise AssertionError("\n".join([f"{name} does not conform", *lines]))


def _operator(written: str) -> Op:
    try:
        return Op.read(written)
    except ValueError as error:
        raise InputError(f"op: {error}") from None


def _as_list(items: Any) -> list[Any]:
    return [items] if isinstance(items, str | os.PathLike | Mapping) else list(items)
