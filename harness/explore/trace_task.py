"""Records what one call executes. This runs in a worker."""

import ctypes
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from types import FrameType
from typing import Any, Self

import numpy as np

from ..base import Unsupported
from ..kernels.program import KernelError
from ..kernels.remote import RemoteKernels
from ..kernels.trials import FIRST
from ..model import Array, Case
from ..processes.worker import Worker

# As in tracer.c. A feature is site * KINDS + kind, and kind 0 says that a block or a line ran.
KINDS = 4
TAKE_TRACE, _MOST_SITES, _RECORD = "kernelgate_take_trace", 1 << 16, np.dtype((np.int64, 4))
# A Python site is file * LINES + line.
LINES = 1 << 20
_SMALLEST_CONSTANT, _LARGEST_CONSTANT = 3, 1 << 24


@dataclass(frozen=True)
class Trace:
    features: Sequence[int]
    # Each site that compares with a constant, the largest value that it saw, and the constant.
    comparisons: Sequence[tuple[int, int, int]]
    is_declined: bool

    @property
    def sites(self) -> set[int]:
        return {feature // KINDS for feature in self.features if feature % KINDS == 0}


@dataclass(frozen=True)
class TraceTask:
    case: Case
    # The files of a Python kernel. With none, the program is an instrumented library.
    scripts: Sequence[str] = ()

    def run(self, worker: Worker) -> Trace:
        buffers, _ = worker.trials(self.case).buffers(FIRST)

        def declines() -> bool:
            with suppress(KernelError):
                try:
                    worker.call(self.case, buffers)
                except Unsupported:
                    return True
            return False

        if self.scripts:
            return _python_trace(declines, self.scripts)
        worker.own_last_words = lambda: Faulted.after(_compiled_trace(worker, is_declined=False))
        return _compiled_trace(worker, is_declined=declines())


class Faulted(KernelError):
    """The last words of a traced call that ended in a segmentation fault."""

    trace: Trace

    @classmethod
    def after(cls, trace: Trace) -> Self:
        error = cls("SIGSEGV")
        error.trace = trace
        return error


@cache
def _tracer(library: str) -> tuple[Any, Array]:
    return ctypes.CDLL(library)[TAKE_TRACE], np.empty(_MOST_SITES, _RECORD)


def _taken_records(worker: Worker) -> Array:
    if isinstance(worker.kernels, RemoteKernels):
        data = worker.kernels.records(TAKE_TRACE, _MOST_SITES, _RECORD.itemsize)
        return np.frombuffer(data, _RECORD)
    take, records = _tracer(worker.program.library)
    return records[: take(ctypes.c_void_p(records.ctypes.data))]


def _compiled_trace(worker: Worker, *, is_declined: bool) -> Trace:
    taken = _taken_records(worker)
    sites, kinds, seen, constants = taken.T
    features = [sites[kinds >> kind & 1 == 1] * KINDS + kind for kind in range(KINDS)]
    telling = (seen > 0) & (constants >= _SMALLEST_CONSTANT) & (constants <= _LARGEST_CONSTANT)
    comparisons = map(tuple, taken[telling][:, [0, 2, 3]].tolist())
    return Trace(np.sort(np.concatenate(features)).tolist(), sorted(comparisons), is_declined)


def _python_trace(declines: Callable[[], bool], scripts: Sequence[str]) -> Trace:
    """A line is a feature, and so is the step from one line to the next."""
    starts = {script: number * LINES for number, script in enumerate(scripts)}
    steps: set[tuple[int, int]] = set()

    def enter(frame: FrameType, event: str, argument: Any) -> Any:
        start, last = starts.get(frame.f_code.co_filename), 0

        def follow(frame: FrameType, event: str, argument: Any) -> Any:
            nonlocal last
            if event == "line":
                steps.add((last, last := frame.f_lineno + (start or 0)))
            return follow

        return None if start is None else follow

    threading.settrace(enter)
    sys.settrace(enter)
    try:
        is_declined = declines()
    finally:
        sys.settrace(None)
        threading.settrace(None)
    lines = {line * KINDS for _, line in steps}
    arcs = {(last * LINES * len(scripts) + line) * KINDS + 1 for last, line in steps}
    return Trace(sorted(lines | arcs), (), is_declined)
