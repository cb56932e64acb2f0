"""A third copy of a kernel, under sanitizers. It points the search at what passed only by luck."""

import platform
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..backends.backend import Backend
from ..backends.compiler import Build
from ..base import InputError, Unsupported
from ..kernels.program import KernelError
from ..kernels.trials import FIRST
from ..model import Case
from ..processes.batching import together
from ..processes.messages import Ending
from ..processes.pool import Pool
from ..processes.worker import Worker
from .coverage import shown_path
from .tracing import with_flags

# Correct kernels often break the other rules, as with a misaligned load, and come to no harm.
_FLAGS = (
    "-O1",
    "-g1",
    "-fsanitize=address,signed-integer-overflow,bounds",
    "-fno-sanitize-recover=all",
)
# A report is kept short, since only the end of a log comes back.
_OPTIONS = {
    "ASAN_OPTIONS": "detect_leaks=0:print_legend=0:malloc_context_size=0:allow_addr2line=1:"
    "fast_unwind_on_fatal=1:stack_trace_format=%S:quarantine_size_mb=8",
    "UBSAN_OPTIONS": "print_summary=1:report_error_type=1",
}
_SUMMARY = re.compile(r"SUMMARY: \w+: ([\w-]+)")
# Each costs a new worker, and a fault that shows at all shows again and again.
_MOST_ENDINGS = 8


@dataclass(frozen=True)
class CallTask:
    case: Case

    def run(self, worker: Worker) -> None:
        with suppress(Unsupported, KernelError):
            worker.call(self.case, worker.trials(self.case).buffers(FIRST)[0])


@dataclass
class Sanitizer:
    backend: Backend
    build: Build
    timeout: float
    # For each report, as "heap-buffer-overflow at kernel.c:12", the first case that gave it.
    reports: dict[str, str] = field(default_factory=dict)
    # Why it could not be used.
    trouble: str | None = None
    _endings: int = 0
    _pool: Pool | None = None

    def flagged(self, cases: Mapping[str, Case]) -> list[str]:
        """The ids of those that gave a report which no earlier case gave."""
        if not cases or self._endings >= _MOST_ENDINGS or not self._pool:
            return []
        known = len(self.reports)
        tasks = {key: CallTask(case) for key, case in cases.items()}
        for key, done in self._pool.map(tasks, together):
            if isinstance(done.answer, Ending):
                if report := self._report(done.answer.log):
                    self.reports.setdefault(report, key)
                self._endings += 1
                if self._endings == _MOST_ENDINGS:
                    break
        return list(self.reports.values())[known:]

    def start(self) -> None:
        try:
            self._pool = Pool(self._sanitized(), 1, self.timeout)
            self._pool.load()
        except InputError as error:
            self.trouble = str(error)
            self.close()

    def close(self) -> None:
        if self._pool:
            self._pool.close()
        self._pool = None

    def _sanitized(self) -> Backend:
        backend, is_clang = self.backend, self.build.is_clang()
        runtime = f"libclang_rt.asan-{platform.machine()}.so" if is_clang else "libasan.so"
        names = (runtime, "libclang_rt.asan.so")
        # Python is not built with the runtime, so that has to be loaded first.
        preloaded = next(filter(Path.is_file, map(self.build.compilers_file, names)), None)
        if not preloaded:
            raise InputError(f"the compiler has no {runtime}")
        library = with_flags(self.build, [*_FLAGS, *["-shared-libasan"] * is_clang]).library()
        env = {**backend.entry.env, **_OPTIONS, "LD_PRELOAD": str(preloaded)}
        entry = backend.entry.model_copy(update={"env": env})
        return replace(backend, entry=entry, program=replace(backend.program, library=str(library)))

    def _report(self, log: str) -> str | None:
        if not (summary := _SUMMARY.search(log)):
            return None
        own = {file.name: file for file in self.build.own_files()}
        places = re.findall(r"([^/\n]+?):(\d+)", log)
        lines = (f" at {shown_path(own[name])}:{line}" for name, line in places if name in own)
        return summary[1] + next(lines, "")


def sanitizer_for(backend: Backend, timeout: float) -> Sanitizer | None:
    """None without source, and where the user's own build has a runtime of its own to preload."""
    has_source = backend.program.is_local and sys.platform == "linux"
    if not (backend.build and has_source) or "LD_PRELOAD" in backend.entry.env:
        return None
    return Sanitizer(backend, backend.build, timeout)
