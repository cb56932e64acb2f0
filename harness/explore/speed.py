"""Fits the size of cases to the speed of a kernel."""

from math import inf
from statistics import median

from .recipe import longest
from .search import Candidate

# A call may be expected to take this share of its time limit.
_SHARE = 0.1
# The speed is that of the largest cases so far, in which a call's overhead counts least.
_SAMPLE = 5
# A kernel is sluggish if even a tiny case takes this long, as under an interpreter.
_SLUGGISH_SECONDS = 0.004
# It then gets cases that take about twice as long as that, unless those are of an ordinary size.
_TINY_WORK, _ORDINARY_WORK = 3000, 50_000


def affordable_work(timed: list[tuple[int, float]]) -> int | None:
    """From the work and the seconds of some small calls. None where size is no obstacle."""
    if not timed or (overhead := min(seconds for _, seconds in timed)) < _SLUGGISH_SECONDS:
        return None
    per_work = median((seconds - overhead) / work for work, seconds in sorted(timed)[-3:])
    if per_work * _ORDINARY_WORK < overhead:
        return None
    return int(max(overhead / per_work, _TINY_WORK))


class Speed:
    def __init__(self, timeout: float) -> None:
        self._most_seconds = _SHARE * timeout
        self._timed: list[tuple[int, float]] = []
        self._seconds_per_work = 0.0
        self._longest_allowed = inf
        self.spared = 0

    def note(self, work: int, seconds: float) -> None:
        if seconds:
            self._timed.append((work, seconds))

    def update(self) -> None:
        self._timed = sorted(self._timed)[-_SAMPLE:]
        self._seconds_per_work = median([seconds / work for work, seconds in self._timed] or [0.0])

    def explains_timeout(self, length: int, shorter: int, seconds: float) -> bool:
        """Whether a time that grows with the square of a length would, from a shorter case's."""
        if seconds * (length / shorter) ** 2 < 2 * self._most_seconds:
            return False
        self._longest_allowed = shorter * (self._most_seconds / seconds) ** 0.5
        self.spared += 1
        return True

    def allows(self, candidate: Candidate) -> bool:
        is_larger = all(candidate.work > other for other, _ in self._timed)
        is_spared = is_larger and candidate.work * self._seconds_per_work > self._most_seconds
        is_spared |= longest(candidate.case) > self._longest_allowed
        self.spared += is_spared
        return not is_spared
