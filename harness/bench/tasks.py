"""Timing, as it happens in a worker."""

import gc
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..checker.memory import Setup
from ..model.case import Case
from ..results.result import Result
from ..runner.tasks import CALL_ERRORS, refusal
from ..runner.worker import Worker

# Buffers start on a page, as large allocations do.
_ALIGNED = Setup(flush_with_end=False, input_poison=0, output_poison=0)
_SECONDS_PER_TURN = 0.12
_FEWEST_CALLS, _MOST_CALLS = 3, 2000


@dataclass(frozen=True)
class Samples:
    microseconds: list[float]
    # The kernel timed itself.
    own_clock: bool


@dataclass(frozen=True)
class Time:
    """One backend's turn at one case. Without `calls`, the turn lasts a fixed time."""

    case: Case
    # A .npy file for each input, since making large ones takes longer than the turn.
    inputs: Mapping[str, Path]
    warmup: int
    calls: int | None

    def run(self, worker: Worker) -> Samples | Result:
        data = {name: np.load(path, mmap_mode="r") for name, path in self.inputs.items()}
        inputs, output, _ = worker.trials(self.case, data).buffers(_ALIGNED)
        gc.disable()
        wall: list[float] = []
        own: list[float] = []
        try:
            repeat = worker.call(self.case, inputs, output).repeat  # also the first warm-up call
            for _ in range(self.warmup - 1):
                with worker.time_limit(self.case):
                    repeat()
            end = time.monotonic() + _SECONDS_PER_TURN
            while len(wall) < (self.calls or _FEWEST_CALLS) or (
                self.calls is None and len(wall) < _MOST_CALLS and time.monotonic() < end
            ):
                with worker.time_limit(self.case):
                    start = time.perf_counter_ns()
                    reported = repeat()
                    elapsed = time.perf_counter_ns() - start
                wall.append(elapsed / 1000)
                own.append(_as_duration(reported))
        except CALL_ERRORS as error:
            return refusal(error)
        return Samples(own, True) if all(own) else Samples(wall, False)


def _as_duration(reported: object) -> float:
    """0 for anything that cannot be a time."""
    is_number = isinstance(reported, int | float | np.floating | np.integer)
    return float(reported) if is_number and 0 < reported < np.inf else 0.0  # type: ignore[arg-type, operator]
