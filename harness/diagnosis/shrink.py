"""Shrinks a failing case, greedily, to a small one that fails the same way."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from math import isfinite
from typing import TypeAlias

import numpy as np

from ..casefile.revise import editable_fields, revised
from ..model import (
    EXACT,
    LANES,
    Array,
    Case,
    Fields,
    Fill,
    Given,
    Layout,
    Precision,
    Role,
)
from ..model.strides import StridePattern
from ..results.result import Failure, Result, Verdict
from ..session.calls import CheckTask
from ..session.examiner import Examiner, Record
from .cause import COARSE, Cause
from .factors import flattened, simplifications
from .hypotheses import FitTask, Hypothesis
from .profile import Profile

MOST_LITERAL_VALUES = 20_000
# A hypothesis, and how much more than the declared precision it is given.
Account: TypeAlias = tuple[Hypothesis, Precision]


@dataclass(frozen=True)
class Shrinker:
    examiner: Examiner
    example: Record
    cause: Cause
    # All of the backend's. The smaller case must not turn into one of the others.
    causes: Sequence[Cause]
    deadline: float

    def shrink(self) -> Case | None:
        """None if the case does not fail on its own, against the reference."""
        start = self._start
        if self._first_failing(iter([start]), overtime=True) is None:
            return None
        inputs = start.operands(Role.INPUT)
        # Generated positions depend on the sizes, so they are pinned before those change.
        case = self._pinned(start, [name for name, each in inputs.items() if each.holds_positions])
        for _ in range(2):
            case = self._greedily(case, _plainer_and_smaller)
            case = self._pinned(case, list(inputs))
        return self._greedily(case, _rounder_data)

    @cached_property
    def _start(self) -> Case:
        case = self.example.case
        if self.cause.shows_on_flat_data:
            case = flattened(case) or case
        return revised(case, {"name": "smallest"}) or case

    def _pinned(self, case: Case, names: list[str]) -> Case:
        changes: dict[str, Given | None] = {}
        for name, tensor in case.tensors().items():
            is_writable = "values" in case.operands()[name].keys
            if name in names and is_writable and tensor.size <= MOST_LITERAL_VALUES:
                values = Given(tensor.dtype.unpack(case.data(name)))
                changes |= {f"{name}.values": values, f"{name}.fill": None}
        if not changes:
            return case
        candidates = (revised(case, changes | extra) for extra in ({"seed": None}, {}))
        return self._first_failing(filter(None, candidates), overtime=True) or case

    def _greedily(self, case: Case, propose: Callable[[Case], Iterator[Fields]]) -> Case:
        seen = {case.make_id()}

        def unseen(changes: Iterator[Fields], origin: Case) -> Iterator[Case]:
            for candidate in filter(None, (revised(origin, each) for each in changes)):
                if (key := candidate.make_id()) not in seen:
                    seen.add(key)
                    yield candidate

        while better := self._first_failing(unseen(propose(case), case)):
            case = better
        return case

    def _first_failing(self, candidates: Iterator[Case], *, overtime: bool = False) -> Case | None:
        examiner = self.examiner
        allowed = filter(self._is_comparable, candidates)
        # In pairs whatever -j is, so that the outcome does not depend on it.
        while (overtime or time.monotonic() < self.deadline) and (some := list(islice(allowed, 2))):
            tasks = [examiner.task(case) for case in some]
            for task, result in zip(tasks, examiner.try_alone(tasks), strict=True):
                if self._fails_alike(result) and self._has_the_cause(task):
                    return task.case
        return None

    def _is_comparable(self, case: Case) -> bool:
        # A stated limit is in the units of its dtype, and means something else for another.
        keeps_limits = not self.example.task.tolerance or case.dtype == self.example.case.dtype
        meets_conditions = self.cause.conditions.allow(Profile.of(case))
        stays_flat = case.input.fill is Fill.CONSTANT or not self.cause.shows_on_flat_data
        is_alike = keeps_limits and meets_conditions and stays_flat
        return is_alike and not self.examiner.why_not_run(case)

    def _fails_alike(self, result: Result) -> bool:
        """A new fault must not shrink into a known one. A known one that broke its baseline may."""
        is_new = result.verdict != Verdict.KNOWN or self.examiner.is_known_by_rule(self.example)
        return is_new and _manner(result) == _manner(self.example.result)

    def _has_the_cause(self, task: CheckTask) -> bool:
        is_wrong = self.example.result.failure == Failure.VALUES
        return not is_wrong or self._account_of(task) == self._examples_account

    @cached_property
    def _examples_account(self) -> Account | None:
        return self._account_of(self.examiner.task(self._start))

    def _account_of(self, task: CheckTask) -> Account | None:
        """The first that fits, of those that the backend's causes give. A slight error is one."""
        accounts = [(c.hypothesis, c.leeway) for c in self.causes if c.hypothesis is not None]
        accounts.append(((), COARSE))
        accounts.sort(key=lambda account: (account[1] != EXACT, len(account[0])))
        return next((each for each in accounts if self._fits(task, *each)), None)

    def _fits(self, task: CheckTask, hypothesis: Hypothesis, leeway: Precision) -> bool:
        answer = self.examiner.pool.run(FitTask(task.case, task.precision | leeway, [hypothesis]))
        return isinstance(answer, dict) and answer.get(hypothesis, False)


def _manner(result: Result) -> tuple[str, str | None, bool]:
    """A wrong number and a NaN are different failures, and so are a read and a write."""
    return result.kind, result.symptom, isfinite(result.max_error or 0)


def _plainer_and_smaller(case: Case) -> Iterator[Fields]:
    """Whole features go first, because each that goes makes the rest easier to read."""
    fields = editable_fields(case)
    yield from (changes for _, changes in simplifications(case))
    if case.layout.is_packed:
        yield {"layout": Layout.NHWC}
    for key in (f"{name}.strides" for name in case.operands()):
        if key in fields:
            patterns = list(StridePattern)
            last = patterns.index(fields[key]) if fields[key] in patterns else len(patterns)
            for pattern in patterns[1:last]:
                yield {key: pattern}
    counts = [key for key, each in case.settings().items() if each.type is int and key != "seed"]
    sizes = [key for key in fields if ".shape." in key or key in counts]
    is_scaled = any(each.sizes_output and key in fields for key, each in case.settings().items())
    space = case.layout.space
    for divisor in (None, 2, 4, 16, 1 << 40):
        for axis in space:
            keys = [key for key in (f"input.shape.{axis}", f"output.shape.{axis}") if key in fields]
            shorter = {key: _reduced(fields[key], divisor) for key in keys}
            yield shorter
            if is_scaled:  # the output's size follows from the scale
                yield shorter | {f"output.shape.{each}": None for each in space}
        for key in sizes:
            unit = LANES if key == "input.shape.c" and case.layout.is_packed else 1
            yield {key: _reduced(fields[key] // unit, divisor) * unit}
        yield from _later_positions(case, fields, divisor)


def _later_positions(case: Case, fields: Fields, divisor: int | None) -> Iterator[Fields]:
    """A smaller size keeps the first of the written positions. These keep the last."""
    for name, tensor in case.tensors(Role.INPUT).items():
        if not case.operands()[name].holds_positions or (stored := tensor.literal()) is None:
            continue
        for place, (axis, length) in enumerate(zip(tensor.axes[:-1], tensor.shape, strict=False)):
            kept = _reduced(length, divisor)
            last = tensor.dtype.unpack(stored).take(range(length - kept, length), place)
            for key in (f"output.shape.{axis}", f"input.shape.{axis}"):
                if fields.get(key) == length > kept:
                    yield {key: kept, f"{name}.values": Given(last)}


def _reduced(length: int, divisor: int | None) -> int:
    """Down to 1, or by a share of the length and at least one."""
    return 1 if divisor is None else max(1, length - max(1, length // divisor))


def _rounder_data(case: Case) -> Iterator[Fields]:
    """Each candidate is plainer than the data it replaces, so this ends."""
    for name, tensor in case.tensors(Role.INPUT).items():
        if (stored := tensor.literal()) is None:
            continue
        values = tensor.dtype.unpack(stored)
        counting = np.arange(values.size, dtype=np.float64).reshape(values.shape)
        candidates = [counting % 2, counting % 100, counting % 10 * 10]
        candidates += [values.round(digits) for digits in (-1, 0, 1, 2)]
        for candidate in candidates:
            if _digits(candidate) < _digits(values.round(6)):
                yield {f"{name}.values": Given(candidate + 0.0)}
        for place in np.flatnonzero(values)[:16] if values.size <= 16 else ():
            yield {f"{name}.values": Given(np.where(counting == place, 0.0, values))}


def _digits(values: Array) -> int:
    return sum(len(f"{value:g}") for value in values.ravel()[:256])
