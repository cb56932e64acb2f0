"""Holds one case's timings to its budgets."""

from collections.abc import Iterator, Mapping
from math import inf
from typing import TypeAlias

from ..model import Bench
from ..results.result import Failure, Result, Timing, failed

# By backend.
Timings: TypeAlias = dict[str, Timing]

_SHORT_CALL_US = 10
_MEMORY_BOUND_SHARE = 0.5
_JITTER = (
    "only its slowest calls are over the p99 budget, and its median is within it; look for "
    "allocation, threads that start late, or a busy machine"
)


def over_budget(budgets: Bench, timings: Timings) -> dict[str, Result]:
    """The failure of each backend that is too slow. Its symptom says what the timing points to."""
    over = {}
    for name, timing in timings.items():
        median, p99 = timing["median_us"] or 0, timing["p99_us"] or 0
        most = budgets.p99_us.get(name) if isinstance(budgets.p99_us, Mapping) else budgets.p99_us
        if most is not None and p99 > most:
            reason = f"its p99 of {p99:.4g} us is over the budget of {most:g} us"
            symptom = f"even its median call is over the p99 budget{_bottleneck(timing)}"
            over[name] = failed(Failure.SLOW, reason, symptom if median > most else _JITTER)
        for other in sorted((budgets.max_ratio.keys() & timings.keys()) - {name}):
            ratio = median / (timings[other]["median_us"] or inf)
            if ratio > (most := budgets.max_ratio[other]):
                times = f"{ratio:.3g} times that of {other}"
                reason = f"its median is {times}, over the budget of {most:g}"
                symptom = f"it takes over {most:g} times as long as {other}{_bottleneck(timing)}"
                over[name] = failed(Failure.SLOW, reason, symptom)
    return over


def _bottleneck(timing: Timing) -> str:
    share = timing.get("bandwidth_share")
    if share is None:
        return ""
    if (timing["median_us"] or 0) < _SHORT_CALL_US:
        return "; the call is so short that its fixed costs count most"
    if share > _MEMORY_BOUND_SHARE:
        return "; it already uses over half of the memory's bandwidth, so there is little to gain"
    return "; it uses under half of the memory's bandwidth, so look at its arithmetic and its taps"


def unchecked(budgets: Bench, timings: Timings) -> Iterator[str]:
    """The budgets that nothing was held to, so that a slip in a name is not a silent pass."""
    if isinstance(budgets.p99_us, Mapping):
        yield from (f"p99_us for {name}" for name in budgets.p99_us if name not in timings)
    elif budgets.p99_us and not timings:
        yield "p99_us"
    for other in budgets.max_ratio:
        if other not in timings or len(timings) == 1:
            yield f"max_ratio against {other}"
