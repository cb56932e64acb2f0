"""A worker loads the kernels, runs one batch of tasks and exits."""

import os
import pickle
import sys
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Protocol, TypeVar

from ..base import Unsupported
from ..kernels.faults import Access, changed_float_state, segmentation_fault
from ..kernels.guarded import Buffers
from ..kernels.library import LibraryKernels
from ..kernels.process_state import growth_per_call, reset_float_state
from ..kernels.program import Called, Description, KernelError, Kernels, Program
from ..kernels.python import PythonKernels
from ..kernels.remote import RemoteKernels
from ..kernels.trials import Trials
from ..model import Array, Case
from ..results.result import Status
from .imports import ImportWatch
from .messages import Batch, Heartbeat, framed, take_log
from .segfaults import die_with_parent, on_segfault

# The limit outside a kernel's call, where only a corrupted process should ever get stuck.
HARNESS_SECONDS = 1800.0
# The worker could not load or go on, and its last words say why.
GAVE_UP = 97

_LOAD_SECONDS = 60.0
_SMALL_CASE_BYTES = 1 << 20
_SMALLEST_LEAK = 4096
# A call may also just hold on to its result, so a worker follows up only a few suspicions.
_LEAK_PROBES, _LEAK_REPEATS = 4, 40
_NO_ADDRESS = "a general protection fault, as from a misaligned vector access or a wild pointer"

T = TypeVar("T")
Answer = TypeVar("Answer", covariant=True)


class Retired(KernelError):
    """The last words of a worker that answered its task, but is no longer fit for the next."""


class Task(Protocol[Answer]):
    def run(self, worker: "Worker") -> Answer: ...


class DescribeTask:
    def run(self, worker: "Worker") -> Description:
        return replace(worker.kernels.describe(), float_state=worker.float_state_at_load)


class Worker:
    def __init__(
        self, program: Program, kernels: Kernels, batch: Batch, heartbeat: Heartbeat
    ) -> None:
        self.program, self.kernels = program, kernels
        self.slowest_call = self.last_call = 0.0
        self.is_spoilt = False
        self.failures: Counter[tuple[str, ...]] = Counter()
        self._batch, self._heartbeat = batch, heartbeat
        self._buffers: Buffers = {}
        self.float_state_at_load = reset_float_state()
        self._leak_probes = _LEAK_PROBES
        # What a task wants to leave at a segmentation fault, in place of where that happened.
        self.own_last_words: Callable[[], KernelError] | None = None

    def trials(self, case: Case, inputs: Mapping[str, Array] | None = None) -> Trials:
        return Trials(self, case, inputs or case.make_inputs())

    def call(self, case: Case, buffers: Buffers) -> Called:
        self._buffers = buffers
        try:
            called = self.within_limit(case, partial(self.kernels.call, case, buffers))
            called.deterministic = called.deterministic and self.program.deterministic
            return called
        except KernelError as error:
            # An error sticks to a GPU's context, and may leave a library's threads running.
            can_linger = self.program.device != "cpu" or case.threads > 1
            self.is_spoilt |= can_linger and error.result.status != Status.FAIL
            raise
        finally:
            self._buffers = {}
            if state := reset_float_state():
                raise changed_float_state(state)

    def leak(self, case: Case, called: Called, kept_bytes: int) -> int | None:
        """The bytes that each repeat of a call keeps, if the call itself seemed to keep any."""
        if kept_bytes < _SMALLEST_LEAK or not self._leak_probes:
            return None
        self._leak_probes -= 1
        grown = growth_per_call(partial(self.within_limit, case, called.repeat), _LEAK_REPEATS)
        return grown if grown >= _SMALLEST_LEAK else None

    def within_limit(self, case: Case, call: Callable[[], T]) -> T:
        small = case.footprint <= _SMALL_CASE_BYTES
        start = time.monotonic()
        limit = self._batch.small_timeout if small else self._batch.timeout
        self._heartbeat.set_limit(start, limit)
        try:
            return call()
        finally:
            end = time.monotonic()
            self._heartbeat.set_limit(end, HARNESS_SECONDS)
            self.last_call = end - start
            self.slowest_call = max(self.slowest_call, self.last_call if small else 0)

    def take_log(self) -> str | None:
        return take_log(sys.stderr.fileno()) or None

    def note_fault(self, address: int | None, access: Access) -> None:
        if self._buffers:
            own = self.own_last_words
            self._heartbeat.leave(own() if own else self._described_fault(address, access))

    def _described_fault(self, address: int | None, access: Access) -> KernelError:
        if address is None:
            return KernelError(f"SIGSEGV: {_NO_ADDRESS}", f"it has {_NO_ADDRESS}", Status.CRASH)
        return segmentation_fault((each.locate(address) for each in self._buffers.values()), access)


def _loaded(program: Program) -> Kernels:
    if program.runner:
        return RemoteKernels(program)
    return LibraryKernels(program) if program.library else PythonKernels(program)


def work(program: Program, batch: Batch, heartbeat: Heartbeat, answers: int) -> int:
    """Returns the exit code."""
    die_with_parent()
    watch = ImportWatch()
    tasks: list[Task[object]] = pickle.loads(batch.tasks)
    try:
        heartbeat.set_limit(time.monotonic(), max(batch.timeout, _LOAD_SECONDS))
        kernels = _loaded(program)
        heartbeat.note_imports(watch.imported())
        heartbeat.set_limit(time.monotonic(), HARNESS_SECONDS)
        worker = Worker(program, kernels, batch, heartbeat)
        on_segfault(worker.note_fault)
        with os.fdopen(answers, "wb") as file:
            for task in tasks:
                file.write(framed((task.run(worker), worker.slowest_call)))
                file.flush()
                if worker.is_spoilt:
                    heartbeat.leave(Retired("retired"))
                    return GAVE_UP
        heartbeat.note_imports(watch.imported())  # a kernel may import when it is called
        heartbeat.set_limit(time.monotonic(), batch.timeout)
        kernels.close()
    except (KernelError, Unsupported) as error:
        heartbeat.leave(error if isinstance(error, KernelError) else KernelError(str(error)))
        return GAVE_UP
    return 0
