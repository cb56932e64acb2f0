"""A second copy of a kernel, which tells what each case executes. It never gives a verdict."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from ..backends.compiler import Build
from ..base import InputError
from ..model import Case
from ..processes.batching import batches
from ..processes.messages import Ending
from ..processes.pool import Pool
from .lines import LineMap, compiled_lines, python_lines
from .trace_task import TAKE_TRACE, Faulted, Trace, TraceTask

_RUNTIME = Path(__file__).with_name("tracer.c")
_PLAIN = ("-gdwarf-4", "-w", "-fno-lto", "-U_FORTIFY_SOURCE", "-fno-sanitize=all")
_STRIPPING = ("-s", "-Wl,-s", "-Wl,--strip-all")
_COVERAGE = "-fsanitize-coverage=trace-pc,trace-cmp"
_MOST_HANGS = 2
_SECONDS_PER_CALL = 10.0


@dataclass
class Tracer:
    pool: Pool
    read_lines: Callable[[], LineMap]
    scripts: tuple[str, ...] = ()
    hangs: int = 0

    @cached_property
    def lines(self) -> LineMap:
        return self.read_lines()

    def trace(
        self, cases: Mapping[str, Case], is_needless: Callable[[], bool] = bool
    ) -> dict[str, Trace]:
        """A call that aborts has no trace. A kernel that keeps hanging is traced no more."""
        if self.hangs >= _MOST_HANGS or is_needless():
            return {}
        traces = {}
        tasks = {key: TraceTask(case, self.scripts) for key, case in cases.items()}
        for key, done in self.pool.map(tasks, partial(batches, least=160)):
            if is_needless():
                break
            if not isinstance(done.answer, Ending):
                traces[key] = done.answer
            elif isinstance(done.answer.last_words, Faulted):
                traces[key] = done.answer.last_words.trace
            elif done.answer.timed_out_after:
                self.hangs += 1
                if self.hangs == _MOST_HANGS:
                    return {}
        return traces

    def close(self) -> None:
        self.pool.close()


def tracer_for(checking: Pool) -> Tracer | None:
    """None without source. Raises InputError if the source cannot be instrumented."""
    backend, jobs = checking.backend, checking.local_jobs
    program, timeout = backend.program, min(checking.timeout, _SECONDS_PER_CALL)
    if not program.has_guard_pages:
        return None
    if program.script:
        scripts = [file.absolute() for file in backend.own_files()]
        pool = Pool(backend, jobs, timeout)
        pool.warm_up(jobs, beside=checking)
        return Tracer(pool, partial(python_lines, scripts), tuple(map(str, scripts)))
    if not backend.build or sys.platform != "linux":
        return None
    library = _instrumented(backend.build)
    traced = replace(backend, program=replace(program, library=str(library)))
    pool = Pool(traced, jobs, timeout)
    try:
        pool.warm_up(jobs)
        pool.load()
    except InputError:
        pool.close()
        raise
    return Tracer(pool, partial(compiled_lines, library, backend.build.own_files()))


def with_flags(build: Build, cflags: Sequence[str], ldflags: Sequence[str] = ()) -> Build:
    """The build with line tables, and with these flags in place of any that would undo them."""
    kept = [flag for flag in build.ldflags if flag not in _STRIPPING]
    return replace(build, cflags=[*build.cflags, *_PLAIN, *cflags], ldflags=[*kept, *ldflags])


def _instrumented(build: Build) -> Path:
    # clang leaves out the blocks that others imply, unless it is told not to.
    coverage = _COVERAGE + (",no-prune" if build.is_clang() else "")
    ldflags = [str(build.runtime(_RUNTIME)), "-Wl,--emit-relocs"]
    if build.served:  # a linker for RISC-V would shorten some calls and not others
        build = replace(build, served=[*build.served, TAKE_TRACE])
        ldflags.append("-Wl,--no-relax")
    # Unoptimised, so that every comparison and every line is still there.
    return with_flags(build, ["-O0", coverage], ldflags).library()
