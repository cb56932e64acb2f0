"""The figures that a benchmark reports. docs/how-to/bench.md states each formula."""

import time
from collections.abc import Sequence
from math import ceil

import numpy as np

from ..model import Case, Mode
from ..results.result import Timing
from .timing import Samples

_COPIED_BYTES = 128 << 20


def memory_bandwidth() -> float:
    """GB/s, read plus written, of one thread's best copy of an array far larger than the caches."""
    source, target = np.ones((2, _COPIED_BYTES), np.uint8)
    best = np.inf
    for _ in range(5):
        start = time.perf_counter()
        np.copyto(target, source)
        best = min(best, time.perf_counter() - start)
    return 2 * _COPIED_BYTES / best / 1e9


def figures(case: Case, turns: Sequence[Samples], bandwidth: float | None) -> Timing:
    """`bandwidth` is None for a kernel that does not work in this machine's memory."""
    wall = np.concatenate([turn.wall for turn in turns])
    own = np.concatenate([turn.own for turn in turns])
    samples = np.sort(own if own.all() else wall)
    lower, median, upper = map(float, np.percentile(samples, (25, 50, 75)))
    taps = case.taps_applied
    moved = (min(case.input.size, taps) + case.output.size) * case.dtype.storage.itemsize
    operations = 0 if case.mode is Mode.NEAREST else 2 * taps
    return {
        "median_us": median,
        "p99_us": float(samples[ceil(0.99 * samples.size) - 1]),
        "samples": samples.size,
        "spread": (upper - lower) / median,
        "gbps": moved / median / 1e3,
        "gflops": operations / median / 1e3,
        "bandwidth_share": bandwidth and moved / median / 1e3 / bandwidth,
        "threads": case.threads,
        "speedup": None,
        "efficiency": None,
        "clock": "kernel" if own.all() else "harness",
        "wall_us": float(np.median(wall)),
    }


def unmeasured(why: str) -> Timing:
    note = f"not measured: {why}"
    return Timing(median_us=None, p99_us=None, gbps=None, gflops=None, speedup=None, note=note)
