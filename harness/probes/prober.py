"""Asks a backend for the outputs of probes, in forms and at sizes that it accepts."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import product
from random import Random

from ..base import FieldError
from ..casefile.revise import probe_case
from ..checker.observation import Observation
from ..explore.admitted import snapped
from ..explore.lengths import Lengths, Ratio
from ..explore.recipe import Recipe
from ..explore.sizes import with_axis, with_lengths
from ..model import HEADLINE, Case, DType, Fields, Identifiable, Reach, Shape
from ..operators import OPERATORS, SETTINGS
from ..processes.batching import batches
from ..results.result import Result
from ..session.calls import Produced
from ..session.examiner import Examiner

Sizes = tuple[Shape, Shape]
# Enlarging, shrinking and exact ties.
SIZES = (
    ((7, 11), (16, 19)),
    ((23, 29), (7, 11)),
    ((8, 6), (4, 12)),
    ((5, 9), (9, 5)),
    ((13, 37), (29, 61)),
    ((47, 59), (13, 23)),
    ((16, 24), (8, 12)),
)
IDENTIFIABLE = {op: each for op, each in OPERATORS.items() if issubclass(each, Identifiable)}
# What a model settles. A kernel is taken to handle any factor or value that it is given.
CONVENTIONS = [
    key
    for key, setting in SETTINGS.items()
    if setting.reach is not Reach.ALL
    and not (setting.is_optional or setting.comes_with or setting.is_argument)
]
_CHANNELS = (1, 3, 4, 2)


class Prober:
    """A request is the fields of a probe, apart from its height and width."""

    def __init__(self, examiner: Examiner) -> None:
        self._examiner, self._supports = examiner, examiner.backend.entry.supports or ()
        # Why probes gave no output. A crash or an error says more than a refusal.
        self.obstacle: Result | None = None

    def accepted(self, asked: Fields, dtypes: Sequence[DType]) -> list[Fields]:
        """Requests that give an output: for the first dtype that has any, one for each layout."""
        for conventions in self._conventions(asked):
            for dtype in dtypes:
                forms = (
                    {**asked, "dtype": dtype, **form, **conventions} for form in self._forms(asked)
                )
                cases = {case: form for form in forms if (case := self._case(form, SIZES[0]))}
                by_layout: dict[str, Fields] = {}
                for seen in self.observe(list(cases)):
                    by_layout.setdefault(seen.case.layout, cases[seen.case])
                if by_layout:
                    return list(by_layout.values())
        return []

    def _forms(self, asked: Fields) -> Iterator[Fields]:
        counts = [(1, channels) for channels in _CHANNELS]
        counts += [
            (snapped(each, "batch", 1), snapped(each, "channels", channels))
            for each, channels in product(self._supports, _CHANNELS)
        ]
        for layout, (n, c) in product(OPERATORS[asked["op"]].layouts, dict.fromkeys(counts)):
            yield {"layout": layout, "input.shape.n": n, "input.shape.c": c}

    def _conventions(self, asked: Fields) -> Iterator[Fields]:
        yield {}
        for selector in self._supports:
            named = {key: selector.accepted.get(key) for key in CONVENTIONS}
            if first := {key: values[0] for key, values in named.items() if values}:
                yield first
        if second := IDENTIFIABLE[asked["op"]].second_request(asked["mode"]):
            yield second

    def probes(self, request: Fields, sizes: Sequence[Sizes]) -> list[Observation]:
        """One for each pair of sizes. An operator's own variations take turns."""
        variations = IDENTIFIABLE[request["op"]].probe_variations or [{}]
        varied = (variations[place % len(variations)] for place in range(len(sizes)))
        cases = map(self._case, ({**request, **each} for each in varied), sizes)
        return self.observe(list(dict.fromkeys(filter(None, cases))))

    def observe(self, cases: Sequence[Case]) -> list[Observation]:
        answers = dict(self._examiner.produce(dict(enumerate(cases)), batches))
        seen = []
        for place, case in enumerate(cases):
            if isinstance(answer := answers[place], Produced):
                seen.append(Observation(case, case.make_inputs(), answer.outputs(case)))
            else:
                self._note(answer)
        return seen

    def _note(self, refusal: Result) -> None:
        if refusal.is_failure or not self.obstacle:
            self.obstacle = refusal

    def _case(self, request: Fields, sizes: Sizes) -> Case | None:
        """At these sizes, or else at the nearest that `supports` admits."""
        for source, size in self._admitted(request, sizes):
            with suppress(FieldError):
                case = probe_case(request, source, size)
                if not (refusal := self._examiner.why_not_run(case)):
                    return case
                self._note(refusal)
        return None

    def _admitted(self, request: Fields, sizes: Sizes) -> Iterator[Sizes]:
        yield sizes
        for selector in self._supports:
            if not all(selector.accepts(key, request[key]) for key in ("op", *HEADLINE)):
                continue
            recipe = Recipe(selector, {"op": request["op"], "layout": request["layout"]}, {}, {}, 0)
            lengths = Lengths(Random(str(sizes)))
            for axis, before, after in zip("hw", *sizes, strict=True):
                recipe = with_lengths(recipe, axis, before, after)
                if any(key.endswith("_ratio") for key in selector.accepted):
                    ratio, longer = Ratio(Fraction(after, before)), max(before, after)
                    recipe = with_axis(lengths, recipe, axis, longer.__int__, ratio)
            source, size = zip(*map(recipe.lengths, "hw"), strict=True)
            yield source, size
