"""Finds what a backend's failures have in common that its passes do not."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from ..casefile.fields import FIELDS
from ..model.case import Case, id_text
from ..model.layouts import Shape
from ..model.strides import dense_strides

_AXIS_NAMES = {"n": "batch", "c": "channel", "l": "lane", "h": "row", "w": "column"}
_UNREMARKABLE = (
    "seed",
    "threads",
    "pixels",
    "channels",
    "input_offset",
    "output_stride",
    "input_stride",
)
_MOST_CONDITIONS = 4
_FEWEST_FAILURES = 3


@dataclass(frozen=True, eq=False)
class Profile:
    """A case as a set of plain statements, and its sizes."""

    facts: frozenset[str]
    sizes: dict[str, int]

    @classmethod
    def of(cls, case: Case) -> "Profile":
        source, result = case.input_extent, case.output_extent
        sizes = {
            "a batch of {} or more": result.n,
            "{} or more channels": result.c,
            "an output width of {} or more": result.w,
            "an output height of {} or more": result.h,
            "an input width of {} or more": source.w,
            "an input height of {} or more": source.h,
            "{} or more output elements": case.output.size,
            "{} or more input elements": case.input.size,
        }
        return cls(
            frozenset((*_field_facts(case), *_size_facts(case), *_stride_facts(case))), sizes
        )


def _field_facts(case: Case) -> Iterator[str]:
    held = vars(case)
    yield f"op {case.op}"
    for key, value in case.effective_settings().items():
        if key not in _UNREMARKABLE and value is not False:
            yield f"{key} {id_text(value)}"
    dtype = case.dtype
    yield "an integer dtype" if dtype.is_integer else "a float dtype"
    yield f"{8 * dtype.storage.itemsize}-bit elements"
    if dtype.is_integer:
        yield "signed integers" if dtype.range[0] else "unsigned integers"
    for fact, holds in (
        ("a quantized dtype", dtype.is_quantized),
        ("a packed layout", case.layout.is_packed),
        ("several threads", case.threads > 1),
        ("an explicit scale", held.get("scale")),
        ("a border value other than 0", held.get("border_value")),
        ("an input_offset", held.get("input_offset")),
    ):
        if holds:
            yield fact


def _size_facts(case: Case) -> Iterator[str]:
    source, result = case.input_extent, case.output_extent
    yield f"{result.c} channel{'s' * (result.c != 1)}"
    for fact, holds in (
        ("an image axis of length 1", 1 in source[2:] + result[2:]),
        ("an input axis of length 1", 1 in source[2:]),
        ("an output axis of length 1", 1 in result[2:]),
        ("an odd number of output elements", case.output.size % 2),
        ("a channel count that 4 does not divide", result.c % 4),
        ("an output width that 4 does not divide", result.w % 4),
        ("an output height that the threads do not divide", result.h % case.threads),
        ("more threads than output rows", case.threads > result.h),
        ("an unchanged size", source == result),
        ("an exact doubling", (2 * source.h, 2 * source.w) == result[2:]),
        ("an exact halving", (2 * result.h, 2 * result.w) == source[2:]),
        ("an unchanged width", source.w == result.w),
        ("an unchanged height", source.h == result.h),
        ("an axis that grows", result.h > source.h or result.w > source.w),
        ("an axis that shrinks", result.h < source.h or result.w < source.w),
    ):
        if holds:
            yield fact


def _stride_facts(case: Case) -> Iterator[str]:
    for name, tensor in (*case.operands.items(), ("output", case.output)):
        axes = case.layout.axes if name in ("input", "output") else "nhw"[-len(tensor.shape) :]
        yield from _facts_of_strides(name, tensor.shape, tensor.strides, axes)


@lru_cache(maxsize=4096)
def _facts_of_strides(name: str, shape: Shape, strides: Shape, axes: str) -> tuple[str, ...]:
    if strides == dense_strides(shape):
        return (f"a dense {name}",)
    facts = [f"a strided {name}"]
    inner_spans = [
        abs(stride) * length for length, stride in zip(shape[1:], strides[1:], strict=True)
    ]
    for axis, stride, inner in zip(axes, strides, [*inner_spans, 1], strict=True):
        if not 0 < stride <= inner:
            kind = "padded" if stride > 0 else "negative" if stride else "zero"
            fact = f"a {kind} {_AXIS_NAMES[axis]} stride"
            facts += [fact, f"{fact} on the {name}", f"a {kind} stride"]
    return tuple(facts)


@dataclass(frozen=True)
class Conditions:
    # Each holds for every failure. The one that rules out the most passes is first.
    clauses: list[str]
    # Among the cases that meet them all, the share that fail.
    failing_share: float


def shared_conditions(failing: Sequence[Profile], passing: Sequence[Profile]) -> Conditions:
    clauses: list[str] = []
    # Of two facts that rule out the same passes, one that names a field says more.
    facts = sorted(
        frozenset.intersection(*(p.facts for p in failing)),
        key=lambda fact: (fact.partition(" ")[0] not in FIELDS, fact),
    )
    floors = {label: min(profile.sizes[label] for profile in failing) for label in failing[0].sizes}
    while passing and len(clauses) < _MOST_CONDITIONS and len(failing) >= _FEWEST_FAILURES:
        # A size threshold always fits the failures, so it must do clearly better than a fact.
        options = [(fact, [p for p in passing if fact in p.facts], 1.0) for fact in facts]
        options += [
            (label.format(floor), [p for p in passing if p.sizes[label] >= floor], 2.0)
            for label, floor in floors.items()
        ]
        clause, left, handicap = min(options, key=lambda option: (len(option[1]) + 1) * option[2])
        if len(left) * handicap > 0.75 * len(passing) or len(passing) - len(left) < 3:
            break
        clauses.append(clause)
        passing = left
    return Conditions(clauses, len(failing) / (len(failing) + len(passing)))


def surest_fact(failing: Sequence[Profile], passing: Sequence[Profile]) -> str | None:
    """A fact under which nearly every case fails, and which covers a good part of the failures."""
    failed = Counter(fact for profile in failing for fact in profile.facts)
    passed = Counter(fact for profile in passing for fact in profile.facts)
    for fact, count in sorted(failed.items(), key=lambda item: (-item[1], item[0])):
        if max(5, len(failing) / 10) <= count < len(failing) and passed[fact] <= count / 4:
            return fact
    return None
