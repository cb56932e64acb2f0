"""The tasks that diagnosis runs in a worker."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import TypeAlias

import numpy as np

from ..checker.compare import Judge
from ..checker.memory import FIRST
from ..errors import FieldError
from ..model.case import Case
from ..model.dtypes import Array
from ..model.rival import Rival, Scene
from ..model.rules import Precision
from ..runner.tasks import CALL_ERRORS
from ..runner.worker import Worker

# The deeds of one rival or two. With none, it is the case as written.
Hypothesis: TypeAlias = tuple[str, ...]

_MOST_UNJUDGED = 0.5


def fits(scene: Scene, rivals: Sequence[Rival], output: Array, precision: Precision) -> bool:
    """Whether the output is right, under derived limits, once the rivals are applied."""
    stored_as = scene.case.dtype
    for rival in rivals:
        scene = rival.apply(scene)
    try:
        scene.case.check(sys.maxsize)
    except FieldError:  # the rivals make an impossible case
        return False
    judge = Judge(scene.case.but(dtype=stored_as), None)
    with np.errstate(all="ignore"):
        tiles = scene.adjust(scene.case.expect(scene.inputs, precision))
        comparison = judge.compare(tiles, output, stop_early=True)
    return comparison.passed and (not rivals or comparison.unjudged <= _MOST_UNJUDGED)


def rival_pairs(rivals: Sequence[Rival]) -> Iterator[tuple[Rival, ...]]:
    """A change of mode goes first, because it resets the conventions."""
    ordered = sorted(rivals, key=lambda rival: rival.topic != "mode")
    for first, second in combinations(ordered, 2):
        if first.topic != second.topic and not first.explains.keys() & second.explains.keys():
            yield first, second


@dataclass(frozen=True)
class Fit:
    """Finds the hypotheses under which a case's output is right: of those given, or else of all."""

    case: Case
    precision: Precision = field(default_factory=Precision)
    hypotheses: Sequence[Hypothesis] | None = None
    try_pairs: bool = False

    def run(self, worker: Worker) -> dict[Hypothesis, bool]:
        """Hypotheses that do not apply to this case are left out."""
        scene = Scene(self.case, self.case.make_inputs())
        try:
            output = worker.trials(self.case, scene.inputs).once(FIRST).outputs[0]
        except CALL_ERRORS:
            return {}
        rivals = {rival.deed: rival for rival in self.case.rivals()}

        def tried(hypotheses: Iterator[Hypothesis]) -> dict[Hypothesis, bool]:
            applicable = (each for each in hypotheses if rivals.keys() >= set(each))
            return {
                each: fits(scene, [rivals[deed] for deed in each], output, self.precision)
                for each in applicable
            }

        if self.hypotheses is not None:
            return tried(iter(self.hypotheses))
        if fits(scene, (), output, self.precision):
            return {(): True}
        found = tried((deed,) for deed in rivals)
        if self.try_pairs and not any(found.values()):
            found = tried(
                tuple(rival.deed for rival in pair) for pair in rival_pairs(list(rivals.values()))
            )
        return found


@dataclass(frozen=True)
class Script:
    """The adapter's source for making this case's call with its library alone."""

    case: Case

    def run(self, worker: Worker) -> str | None:
        if not self.case.input.is_dense:
            return None
        inputs, output, _ = worker.trials(self.case).buffers(FIRST)
        return worker.kernels.script(self.case, inputs, output)
