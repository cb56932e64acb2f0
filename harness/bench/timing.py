"""Timing, as it happens in a worker."""

import gc
import time
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..base import Unsupported
from ..kernels.program import KernelError, refusal
from ..kernels.trials import Setup
from ..model import Case, Role
from ..processes.worker import Worker
from ..results.result import Failure, Result, failed

# Buffers start on a page, as large allocations do.
_ALIGNED = Setup(flush_with_end=False, input_poison=0, output_poison=0)
_SECONDS_PER_TURN = 0.12
_FEWEST_CALLS, _MOST_CALLS = 3, 2000


@dataclass(frozen=True)
class Samples:
    """Microseconds for each call."""

    wall: list[float]
    # By the kernel's own clock. 0 where it gave no time.
    own: list[float]


@dataclass(frozen=True)
class TimeTask:
    """One backend's turn at one case. Without `calls`, the turn lasts a fixed time."""

    case: Case
    # A .npy file for each input, since making large ones takes longer than the turn.
    inputs: Mapping[str, Path]
    warmup: int
    calls: int | None

    def run(self, worker: Worker) -> Samples | Result:
        data = {name: np.load(path, mmap_mode="r") for name, path in self.inputs.items()}
        buffers, _ = worker.trials(self.case, data).buffers(_ALIGNED)
        outputs = [buffers[name].memory for name in self.case.operands(Role.OUTPUT)]
        gc.disable()
        try:
            called = worker.call(self.case, buffers)  # also the first warm-up call
            first = [zlib.crc32(memory.data) for memory in outputs]
            for memory in outputs:
                memory.fill(_ALIGNED.output_poison)  # so that a repeat which skips its work shows
            samples = self._samples(worker, called.repeat)
            worker.within_limit(self.case, called.fetch)
        except (Unsupported, KernelError) as error:
            return refusal(error)
        if called.deterministic and [zlib.crc32(memory.data) for memory in outputs] != first:
            reason = "the last call gave another output than the first"
            return failed(Failure.NONDETERMINISTIC, reason)
        return samples

    def _samples(self, worker: Worker, repeat: Callable[[], float | None]) -> Samples:
        samples = Samples([], [])

        def sample() -> None:
            start = time.perf_counter_ns()
            reported = repeat()
            elapsed = time.perf_counter_ns() - start
            samples.wall.append(elapsed / 1000)
            samples.own.append(_as_duration(reported))

        for _ in range(self.warmup - 1):
            worker.within_limit(self.case, repeat)
        end = time.monotonic() + _SECONDS_PER_TURN
        for done in range(self.calls or _MOST_CALLS):
            if self.calls is None and done >= _FEWEST_CALLS and time.monotonic() > end:
                break
            worker.within_limit(self.case, sample)
        return samples


def _as_duration(reported: object) -> float:
    """0 for anything that cannot be a time."""
    is_number = isinstance(reported, int | float | np.floating | np.integer)
    return float(reported) if is_number and 0 < reported < np.inf else 0.0  # type: ignore[arg-type, operator]
