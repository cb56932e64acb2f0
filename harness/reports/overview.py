"""The tables that sum a run up: support by feature, distance between backends, and timings."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, islice
from math import inf, isfinite
from statistics import median_low

from ..base import counted
from ..model import Fields, Layout
from ..model.strides import StrideClass, classify, most_general
from ..operators import OPERATORS
from ..results.result import Failure, Result
from ..results.run import Run, column

FACETS = ("op", "mode", "dtype", "layout", "strides")
NEGATIVE, _REORDERED, _ZERO = "negative", "negative outside the image", "zero"
_MOST_PAIRS = 200
# A later release may save a layout that is not among these.
_LAYOUTS = {str(layout): layout for layout in Layout}
# By operator and operand. None follows the case's layout.
OPERAND_AXES = {
    op: {name: operand.axes for name, operand in each.operands().items()}
    for op, each in OPERATORS.items()
}


def facets_of(fields: Fields) -> tuple[str, ...]:
    """A case that is gone from the run has no fields, and so no facets."""
    named = (str(fields.get(key, "")) for key in FACETS[:-1])
    return (*named, _stride_class(fields) if fields else "")


def _stride_class(fields: Fields) -> str:
    """The class `any` is told apart. Many libraries take a zero but no negative stride, and a
    loop over the images takes those in any order."""
    layout, classes, signs = _LAYOUTS.get(fields.get("layout", "")), [], set()
    for name, own_axes in OPERAND_AXES.get(fields.get("op", ""), {}).items():
        if "strides" not in (tensor := fields.get(name, {})):
            continue
        shape, strides = tuple(tensor["shape"]), tuple(tensor["strides"])
        axes = layout.axes if layout and not own_axes else None
        classes.append(classify(shape, strides, axes))
        first_inner = len(axes) - len(axes.lstrip("nc")) if axes else len(shape)
        for axis, (length, stride) in enumerate(zip(shape, strides, strict=True)):
            if length > 1 and stride <= 0:
                signs.add(_ZERO if not stride else NEGATIVE if axis >= first_inner else _REORDERED)
    general = most_general(classes)
    plain = str(StrideClass.POSITIVE if general is StrideClass.ANY else general)
    return next((sign for sign in (NEGATIVE, _REORDERED, _ZERO) if sign in signs), plain)


def support_matrix(
    run: Run, facets: dict[str, tuple[str, ...]]
) -> dict[str, dict[str, dict[str, Counter[str]]]]:
    """By facet, then value, then backend: how many results fall in each column."""
    kinds = Counter((facets[result.case], result.backend, column(result)) for result in run.results)
    matrix: dict[str, dict[str, dict[str, Counter[str]]]] = {facet: {} for facet in FACETS}
    for (values, backend, outcome), count in kinds.items():
        for facet, value in zip(FACETS, values, strict=True):
            if value:
                matrix[facet].setdefault(value, {}).setdefault(backend, Counter())[outcome] += count
    return matrix


def negative_stride_lines(by_backend: dict[str, Counter[str]]) -> Iterator[tuple[str, str]]:
    """For each backend, what it does with the cases that have a negative stride."""
    for backend, counts in by_backend.items():
        own, copied = counts["pass"], counts["converted"]
        if own and not copied:
            yield backend, f"takes them as they are, in {counted(own, 'case')}"
        elif own:
            both = f"in {own:,} cases, and needs a copy in {copied:,}"
            yield backend, f"takes them as they are {both}"
        elif copied:
            yield backend, "takes them only after a copy"
        elif counts["failing"] or counts["known"]:
            yield backend, "passes no case that has them"
        else:
            yield backend, "does not take them"


@dataclass
class Distance:
    """Between two backends, over the cases for which both gave an output."""

    first: str
    second: str
    common: int = 0
    identical: int = 0
    # Exactly one of the two is right.
    disputed: int = 0
    # By "float" and "integer", with its case: how far apart two different outputs are at least.
    gaps: dict[str, list[tuple[float, str]]] = field(default_factory=dict)

    def add(self, a: Result, b: Result, kind: str) -> None:
        self.common += 1
        self.identical += a.output_digest == b.output_digest
        self.disputed += is_wrong(a) != is_wrong(b)
        gap = inf if a.max_error is None or b.max_error is None else abs(a.max_error - b.max_error)
        if isfinite(gap) and a.output_digest != b.output_digest:
            self.gaps.setdefault(kind, []).append((gap, a.case))

    def typical(self, kind: str) -> float:
        return median_low(gap for gap, _ in self.gaps[kind])

    def largest(self, kind: str) -> tuple[float, str]:
        return max(self.gaps[kind])


def is_wrong(result: Result) -> bool:
    return result.is_failure and result.failure != Failure.SLOW


def distances(run: Run) -> list[Distance]:
    outputs: dict[str, dict[str, Result]] = {}
    for result in run.results:
        if result.output_digest:
            outputs.setdefault(result.backend, {})[result.case] = result
    found = []
    for first, second in islice(combinations(outputs, 2), _MOST_PAIRS):
        distance = Distance(first, second)
        for case in outputs[first].keys() & outputs[second].keys():
            kind = "integer" if "int" in str(run.cases.get(case, {}).get("dtype")) else "float"
            distance.add(outputs[first][case], outputs[second][case], kind)
        if distance.common:
            found.append(distance)
    return found


def timings(run: Run) -> dict[str, list[Result]]:
    """The results of each case that a benchmark has looked at."""
    by_case: dict[str, list[Result]] = {}
    for result in run.results:
        if result.timing:
            by_case.setdefault(result.case, []).append(result)
    return by_case
