"""Tries rivals, alone and in pairs, on what a kernel computes. This runs in a worker."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import TypeAlias

from ..model import Case, Precision, Rival
from ..processes.worker import Worker
from ..session.calls import observed

# The keys of one rival or two. With none, it is the case as written.
Hypothesis: TypeAlias = tuple[str, ...]


def rival_pairs(rivals: Iterable[Rival]) -> Iterator[Hypothesis]:
    """A change of mode goes first, because it resets the conventions."""
    ordered = sorted(rivals, key=lambda rival: rival.topic != "mode")
    for first, second in combinations(ordered, 2):
        if first.topic != second.topic and not first.explains.keys() & second.explains.keys():
            yield first.key, second.key


@dataclass(frozen=True)
class FitTask:
    """Finds the hypotheses under which a case's output is right: of those given, or else of all."""

    case: Case
    precision: Precision = field(default_factory=Precision)
    hypotheses: Sequence[Hypothesis] | None = None
    try_pairs: bool = False
    are_proven: bool = False

    def run(self, worker: Worker) -> dict[Hypothesis, bool]:
        """Hypotheses that do not apply to this case are left out."""
        seen = observed(worker, self.case)
        if seen is None:
            return {}
        rivals = {rival.key: rival for rival in self.case.rivals()}

        def tried(hypotheses: Iterable[Hypothesis]) -> dict[Hypothesis, bool]:
            return {
                keys: seen.fits([rivals[key] for key in keys], self.precision, self.are_proven)
                for keys in hypotheses
                if rivals.keys() >= set(keys)
            }

        if self.hypotheses is not None:
            return tried(self.hypotheses)
        if seen.fits((), self.precision):
            return {(): True}
        if all(output.min() == output.max() for output in seen.outputs.values()):
            return {}  # too many rivals give one flat value
        found = tried((key,) for key in rivals)
        if self.try_pairs and not any(found.values()):
            return tried(rival_pairs(rivals.values()))
        return found
