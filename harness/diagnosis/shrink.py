"""Shrinks a failing case, greedily, to a small one that fails the same way."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ..casefile.revise import editable_fields, given, revised
from ..model.case import Case
from ..model.dtypes import Array
from ..model.layouts import LANES, Layout
from ..model.strides import StridePattern
from ..model.tensor import Given
from ..results.result import Verdict
from ..runner.checking import Checking
from .factors import simplifications
from .tasks import Fit, Hypothesis

MOST_LITERAL_VALUES = 20_000
_COUNTS = ("pixels", "channels", "threads", "input_offset", "output_stride", "input_stride")


@dataclass(frozen=True)
class Shrinker:
    checking: Checking
    kind: str
    # Where a rival explains the failure, it must explain the smaller case too.
    hypothesis: Hypothesis | None
    deadline: float
    # A new fault must not shrink into a known one, but a known one that broke its baseline may.
    may_be_known: bool

    def shrink(self, case: Case) -> Case | None:
        """None if the case does not fail on its own, against the reference."""
        start = revised(case, {"name": "smallest"}) or case
        if self._first_failing(iter([start]), overtime=True) is None:
            return None
        # A generated matrix depends on the sizes, so it is pinned before they change.
        case = self._pinned(start, [name for name in start.operands if name == "matrix"])
        for _ in range(2):
            case = self._greedily(case, _plainer_and_smaller)
            case = self._pinned(case, list(case.operands))
        return self._greedily(case, _rounder_data)

    def _pinned(self, case: Case, names: list[str]) -> Case:
        inputs = case.make_inputs()
        changes: dict[str, Any] = {}
        for name in names:
            if inputs[name].size <= MOST_LITERAL_VALUES:
                changes |= {
                    f"{name}.values": given(case.operands[name], inputs[name]),
                    f"{name}.fill": None,
                }
        if not changes:
            return case
        candidates = (revised(case, changes | extra) for extra in ({"seed": None}, {}))
        return self._first_failing(filter(None, candidates), overtime=True) or case

    def _greedily(self, case: Case, propose: Callable[[Case], Iterator[dict[str, Any]]]) -> Case:
        seen = {case.make_id()}

        def unseen(changes: Iterator[dict[str, Any]], origin: Case) -> Iterator[Case]:
            for candidate in filter(None, (revised(origin, each) for each in changes)):
                if (key := candidate.make_id()) not in seen:
                    seen.add(key)
                    yield candidate

        while better := self._first_failing(unseen(propose(case), case)):
            case = better
        return case

    def _first_failing(self, candidates: Iterator[Case], *, overtime: bool = False) -> Case | None:
        checking = self.checking
        allowed = (case for case in candidates if not checking.why_not_run(case))
        # In pairs whatever -j is, so that the outcome does not depend on it.
        while (overtime or time.monotonic() < self.deadline) and (some := list(islice(allowed, 2))):
            tasks = [checking.task(case) for case in some]
            for task, result in zip(tasks, checking.try_alone(tasks), strict=True):
                if (
                    result.kind == self.kind
                    and (self.may_be_known or result.verdict != Verdict.KNOWN)
                    and self._fits(task.case)
                ):
                    return task.case
        return None

    def _fits(self, case: Case) -> bool:
        if not self.hypothesis:
            return True
        answer = self.checking.pool.run(
            Fit(case, self.checking.task(case).precision, [self.hypothesis])
        )
        return isinstance(answer, dict) and answer.get(self.hypothesis, False)


def _plainer_and_smaller(case: Case) -> Iterator[dict[str, Any]]:
    """Whole features go first, because each that goes makes the rest easier to read."""
    fields = editable_fields(case)
    yield from (changes for _, changes in simplifications(case))
    if case.layout.is_packed:
        yield {"layout": Layout.NHWC}
    for key in ("input.strides", "output.strides"):
        if key in fields:
            patterns = list(StridePattern)
            last = patterns.index(fields[key]) if fields[key] in patterns else len(patterns)
            for pattern in patterns[1:last]:
                yield {key: pattern}
    sizes = [key for key in fields if ".shape." in key or key in _COUNTS]
    for divisor in (None, 2, 4, 16, 1 << 40):
        for axis in "hw":
            keys = [f"input.shape.{axis}", f"output.shape.{axis}"]
            if keys[0] in fields:
                yield {key: _reduced(fields[key], divisor) for key in keys}
                if "scale" in fields:  # the output follows from the scale
                    yield {
                        keys[0]: _reduced(fields[keys[0]], divisor),
                        "output.shape.h": None,
                        "output.shape.w": None,
                    }
        for key in sizes:
            unit = LANES if key == "input.shape.c" and case.layout.is_packed else 1
            yield {key: _reduced(fields[key] // unit, divisor) * unit}


def _reduced(length: int, divisor: int | None) -> int:
    """Down to 1, or by a share of the length and at least one."""
    return 1 if divisor is None else max(1, length - max(1, length // divisor))


def _rounder_data(case: Case) -> Iterator[dict[str, Any]]:
    """Each candidate is plainer than the data it replaces, so this ends."""
    for name, tensor in case.operands.items():
        if (stored := tensor.literal()) is None:
            continue
        values = tensor.dtype.unpack(stored)
        counting = np.arange(values.size, dtype=np.float64).reshape(values.shape)
        candidates = [
            counting % 2,
            counting % 100,
            counting % 10 * 10,
            values.round(-1),
            values.round(),
            values.round(1),
            values.round(2),
        ]
        for candidate in candidates:
            if _digits(candidate) < _digits(values.round(6)):
                yield {f"{name}.values": Given(candidate + 0.0)}
        for place in np.flatnonzero(values)[:16] if values.size <= 16 else ():
            yield {f"{name}.values": Given(np.where(counting == place, 0.0, values))}


def _digits(values: Array) -> int:
    return sum(len(f"{value:g}") for value in values.ravel()[:256])
