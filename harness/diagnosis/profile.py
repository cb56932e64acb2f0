"""What can be said of a case in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import prod

from ..base import counted
from ..model import LENGTH_NAMES, STEP_NAMES, Case, Shape, id_text, space_of
from ..model.strides import dense_strides

# A ratio of numbers up to this may have a kernel of its own.
_SIMPLEST_TERMS = 8


@dataclass(frozen=True, eq=False)
class Profile:
    """A case as a set of plain statements, and its sizes."""

    facts: frozenset[str]
    # Those of the facts that give a field's value.
    named: frozenset[str]
    # By a format for the threshold.
    sizes: dict[str, int]

    @classmethod
    def of(cls, case: Case) -> "Profile":
        named = dict(_named_facts(case))
        facts = {*named.values(), *_setting_facts(case), *size_facts(case), *_stride_facts(case)}
        # Most cases do not write such a setting, so its value may only stand for their mode.
        unwritten = {key for key, each in case.settings().items() if each.follows_backend}
        written = frozenset(named[key] for key in named.keys() - unwritten)
        return cls(frozenset(facts), written, _sizes(case))


def _sizes(case: Case) -> dict[str, int]:
    source, result = case.input.extent, case.output.extent
    sizes = {"a batch of {} or more": result.n, "{} or more channels": result.c}
    for name, extent in (("output", result), ("input", source)):
        for axis, length in reversed(extent.by_axis.items()):
            if axis in LENGTH_NAMES:
                sizes[f"an {name} {LENGTH_NAMES[axis]} of {{}} or more"] = length
    for name, tensor in (("output", case.output), ("input", case.input)):
        sizes[f"{{}} or more {name} elements"] = tensor.size
        sizes[f"{name} rows of {{}} or more elements"] = tensor.extent.w * tensor.extent.c
    for axis, old, new in zip(space_of(case.input.axes), source.size, result.size, strict=True):
        sizes[f"a {LENGTH_NAMES[axis]} that shrinks {{}} times or more"] = old // new
        sizes[f"a {LENGTH_NAMES[axis]} that grows {{}} times or more"] = new // old
    sizes["{} or more input pixels to an output pixel"] = prod(source.size) // prod(result.size)
    return sizes


def _named_facts(case: Case) -> Iterator[tuple[str, str]]:
    """A count or a factor has too many values for one of them to be remarkable."""
    yield "op", f"op {case.op}"
    for key, value in case.effective_settings().items():
        if value is not False and type(value) not in (int, tuple):
            yield key, f"{key} {id_text(value)}"


def _setting_facts(case: Case) -> Iterator[str]:
    yield from filter(None, (case.settings()[key].fact for key in case.changed_settings()))
    dtype = case.dtype
    yield "an integer dtype" if dtype.is_integer else "a float dtype"
    yield f"{8 * dtype.storage.itemsize}-bit elements"
    if dtype.is_integer:
        yield "signed integers" if dtype.range[0] else "unsigned integers"
    if dtype.is_quantized:
        yield "a quantized dtype"
    if case.layout.is_packed:
        yield "a packed layout"


def size_facts(case: Case) -> Iterator[str]:
    source, result = case.input.extent, case.output.extent
    lengths = list(zip(source.size, result.size, strict=True))
    holding = {
        counted(result.c, "channel"): True,
        "an image axis of length 1": 1 in source.size + result.size,
        "an input axis of length 1": 1 in source.size,
        "an output axis of length 1": 1 in result.size,
        "an odd number of output elements": case.output.size % 2,
        "a channel count that 4 does not divide": result.c % 4,
        "an output width that 4 does not divide": result.w % 4,
        "an output height that the threads do not divide": result.h % case.threads,
        "more threads than output rows": case.threads > result.h,
        "an unchanged size": source == result,
        "an exact doubling": all(new == 2 * old for old, new in lengths),
        "an exact halving": all(2 * new == old for old, new in lengths),
        "an axis that grows from n to 2n - 1": any(new == 2 * old - 1 > 1 for old, new in lengths),
        "an axis that grows": any(new > old for old, new in lengths),
        "an axis that shrinks": any(new < old for old, new in lengths),
        "a ratio that is no whole number": any(old % new and new % old for old, new in lengths),
    }
    for axis, (old, new) in zip(space_of(case.input.axes), lengths, strict=True):
        name, ratio = LENGTH_NAMES[axis], Fraction(new, old)
        holding |= {f"an unchanged {name}": old == new, f"an input {name} of 1": old == 1}
        holding |= {f"a {name} that grows": new > old, f"a {name} that shrinks": new < old}
        holding[f"a {name} ratio of {ratio}"] = 1 < max(ratio.as_integer_ratio()) <= _SIMPLEST_TERMS
    return (fact for fact, holds in holding.items() if holds)


def _stride_facts(case: Case) -> Iterator[str]:
    for name, tensor in case.tensors().items():
        yield from _facts_of_strides(name, tensor.shape, tensor.strides, tensor.axes)


@lru_cache(maxsize=4096)
def _facts_of_strides(name: str, shape: Shape, strides: Shape, axes: str) -> tuple[str, ...]:
    if strides == dense_strides(shape):
        return (f"a dense {name}",)
    facts = [f"a strided {name}"]
    inner_spans = [abs(step) * length for length, step in zip(shape, strides, strict=True)][1:]
    for axis, stride, inner in zip(axes, strides, [*inner_spans, 1], strict=True):
        if not 0 < stride <= inner:
            kind = "padded" if stride > 0 else "negative" if stride else "zero"
            fact = f"a {kind} {STEP_NAMES[axis]} stride"
            facts += [fact, f"{fact} on the {name}", f"a {kind} stride"]
    return tuple(facts)
