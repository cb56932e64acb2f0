"""Changes one thing about a failing case at a time, to see which makes it pass."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..casefile.revise import editable_fields, revised
from ..model.case import Case
from ..model.dtypes import DType
from ..model.layouts import LANES, Layout
from ..model.rules import Precision
from ..results.result import Status
from ..runner.batching import spread_of
from ..runner.checking import Checking, Record

_EXAMPLES = 4
_ROUNDINGS = (1, 2, 4)
_LARGEST_EXAMPLE = 1 << 20

# Removing one of these fields gives its plain default.
_REMOVALS = {
    "input.strides": "with dense input strides",
    "output.strides": "with dense output strides",
    "matrix.strides": "with dense matrix strides",
    "threads": "on one thread",
    "refilled": "unless the same buffers held other data in the call before",
    "scale": "without the explicit scale",
    "quant.zero_point": "with zero point 0",
    "quant.scale": "with quant.scale 1",
    "border_value": "with border_value 0",
    "border": "with a constant border",
    "input_offset": "without an input_offset",
    "output_stride": "with dense output strides",
    "input_stride": "with dense input strides",
    "input.fill": "on uniform data",
    **{
        key: f"with the default {key}"
        for key in (
            "coordinates",
            "nearest_rounding",
            "cubic_a",
            "rounding",
            "taps",
            "matrix.dtype",
            "weights.fill",
        )
    },
    **{key: f"without {key}" for key in ("antialias", "exclude_outside")},
}


def simplifications(case: Case) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each way to make a case plainer, and how to say so after "passes"."""
    fields = editable_fields(case)
    for key, label in _REMOVALS.items():
        if key in fields:
            yield label, {key: None}
    yield "with a batch of 1", {"input.shape.n": 1}
    if case.layout.is_packed:
        yield "with one channel block", {"input.shape.c": LANES}
    else:
        yield "with one channel", {"input.shape.c": 1, "channels": 1}
    yield "in float32", {"dtype": DType.FLOAT32}
    yield "in NCHW", {"layout": Layout.NCHW}


def cures(checking: Checking, records: Sequence[Record]) -> list[str]:
    """The simplifications that made every example tried pass."""
    small = [record.case for record in records if record.case.footprint <= _LARGEST_EXAMPLE]
    examples = spread_of(small, _EXAMPLES)
    trials = [
        (label, checking.task(plainer))
        for case in examples
        for label, changes in simplifications(case)
        if (plainer := revised(case, changes)) and not checking.why_not_run(plainer)
    ]
    results = checking.try_alone([task for _, task in trials])
    passes: dict[str, list[bool]] = {}
    for (label, _), result in zip(trials, results, strict=True):
        passes.setdefault(label, []).append(result.status == Status.PASS)
    return [
        label for label, passed in passes.items() if len(passed) == len(examples) and all(passed)
    ]


def extra_roundings(checking: Checking, records: Sequence[Record]) -> int | None:
    """The fewest further roundings to the dtype under which the examples would pass, if any do."""
    small = [record for record in records if record.case.footprint <= _LARGEST_EXAMPLE]
    examples = spread_of(sorted(small, key=lambda r: -(r.result.max_error or 0)), 3 * _EXAMPLES)

    def suffice(count: int) -> bool:
        tasks = [replace(r.task, precision=Precision(count), tolerance=None) for r in examples]
        return all(result.status == Status.PASS for result in checking.try_alone(tasks))

    if not examples or not suffice(_ROUNDINGS[-1]):
        return None
    return next(count for count in _ROUNDINGS if count == _ROUNDINGS[-1] or suffice(count))
