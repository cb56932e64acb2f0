"""A worker loads the kernels, runs one batch of tasks and exits."""

import os
import pickle
import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol, TypeVar

from ..backends.library import LibraryKernels
from ..backends.program import Called, KernelError, Kernels, Program
from ..backends.python import PythonKernels
from ..buffers.guarded import GuardedBuffer
from ..checker.memory import Trials
from ..errors import Unsupported
from ..model.case import Case
from ..model.dtypes import Array
from .faults import die_with_parent, on_segfault
from .messages import Batch, Heartbeat, framed, take_log

# The limit outside a kernel's call, where only a corrupted process should ever get stuck.
HARNESS_SECONDS = 1800.0
# The worker could not load or go on, and its note says why.
GAVE_UP = 97
# The worker answered its last task, but is no longer fit for the next.
RETIRED = 98

_LOAD_SECONDS = 60.0
_SMALL_CASE_BYTES = 1 << 20

Answer = TypeVar("Answer", covariant=True)


class Task(Protocol[Answer]):
    def run(self, worker: "Worker") -> Answer: ...


class Worker:
    def __init__(
        self, program: Program, kernels: Kernels, batch: Batch, heartbeat: Heartbeat
    ) -> None:
        self.program, self.kernels = program, kernels
        self.slowest_call = 0.0
        self.is_spoilt = False
        self.failures: Counter[tuple[str, ...]] = Counter()
        self._batch, self._heartbeat = batch, heartbeat
        self._buffers: Sequence[GuardedBuffer] = ()
        on_segfault(self._note_fault)

    def trials(self, case: Case, inputs: Mapping[str, Array] | None = None) -> Trials:
        return Trials(self.call, self.program, case, inputs or case.make_inputs())

    def call(self, case: Case, inputs: Sequence[GuardedBuffer], output: GuardedBuffer) -> Called:
        self._buffers = (*inputs, output)
        try:
            with self.time_limit(case):
                called = self.kernels.call(case, inputs, output)
            return called if self.program.deterministic else replace(called, deterministic=False)
        except KernelError:
            self.is_spoilt = self.program.device != "cpu"  # an error sticks to a GPU's context
            raise
        finally:
            self._buffers = ()

    @contextmanager
    def time_limit(self, case: Case) -> Iterator[None]:
        small = case.footprint <= _SMALL_CASE_BYTES
        start = time.monotonic()
        self._heartbeat.set_limit(
            start, self._batch.small_timeout if small else self._batch.timeout
        )
        try:
            yield
        finally:
            end = time.monotonic()
            self._heartbeat.set_limit(end, HARNESS_SECONDS)
            self.slowest_call = max(self.slowest_call, end - start if small else 0)

    def take_log(self) -> str | None:
        return take_log(sys.stderr.fileno()) or None

    def _note_fault(self, address: int, verb: str) -> None:
        for buffer in self._buffers:
            if place := buffer.locate(address):
                read_only = ", which it must not change" if place.startswith("at") else ""
                self._heartbeat.note = f"the kernel {verb} {place}{read_only}"
                return
        if self._buffers:
            self._heartbeat.note = f"the kernel {verb} outside all of its buffers"


def work(program: Program, batch: Batch, heartbeat: Heartbeat, answers: int) -> int:
    """Returns the exit code."""
    die_with_parent()
    tasks: list[Task[object]] = pickle.loads(batch.tasks)
    try:
        heartbeat.set_limit(time.monotonic(), max(batch.timeout, _LOAD_SECONDS))
        kernels = LibraryKernels(program) if program.library else PythonKernels(program)
        heartbeat.set_limit(time.monotonic(), HARNESS_SECONDS)
        worker = Worker(program, kernels, batch, heartbeat)
        with os.fdopen(answers, "wb") as file:
            for task in tasks:
                file.write(framed((task.run(worker), worker.slowest_call)))
                file.flush()
                if worker.is_spoilt:
                    heartbeat.note = "retired"
                    return RETIRED
        heartbeat.set_limit(time.monotonic(), batch.timeout)
        kernels.close()
    except (KernelError, Unsupported) as error:
        heartbeat.note = str(error)
        return GAVE_UP
    return 0
