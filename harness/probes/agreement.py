"""Resizes pictures with every backend and setting, and measures which results agree."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Self

import numpy as np

from ..base import InputError
from ..casefile.images import is_stored_turned
from ..model import Array, Case, DType, Mode
from ..results.result import Result, Status
from ..session.calls import Produced
from ..session.examiner import Examiner
from .calls import Call, call_named
from .pictures import picture_cases, read_pixels

_TIES = "right, but where float32 cannot decide which pixel is nearest, either one is"
_WRONG = "wrong: "
_MOST_MATCHES_EACH = 3


@dataclass(frozen=True)
class Picture:
    path: Path
    dtype: str
    shape: tuple[int, ...]
    is_turned: bool


@dataclass(frozen=True)
class Gap:
    """The absolute difference between two calls' outputs."""

    largest: float
    mean: float
    # No value differs by more than rounding can explain.
    agrees: bool
    # Where it is largest.
    picture: Path

    @classmethod
    def over(cls, gaps: Sequence[Self]) -> Self:
        worst = max(gaps, key=lambda gap: gap.largest)
        mean = sum(gap.mean for gap in gaps) / len(gaps)
        return cls(worst.largest, mean, all(gap.agrees for gap in gaps), worst.picture)

    def __str__(self) -> str:
        sizes = f"up to {self.largest:.3g} off, {self.mean:.3g} on average"
        return sizes if self.largest else "identical"


def difference(a: Array, b: Array) -> Array:
    """Equal infinities, and two NaNs, do not differ. Any other such pair differs without bound."""
    if a.dtype.kind != "f":
        return np.abs(a.astype(np.float32) - b)
    with np.errstate(invalid="ignore"):
        apart = np.abs(a.astype(np.float64) - b)
    is_same = (a == b) | (np.isnan(a) & np.isnan(b))
    return np.where(is_same, 0, np.where(np.isnan(apart), np.inf, apart))


def _allowed_difference(pixels: Array, dtype: DType) -> float:
    if dtype.is_integer:
        return 1.0
    finite = pixels[np.isfinite(pixels)].astype(np.float64)
    span, peak = (np.ptp(finite), np.abs(finite).max()) if finite.size else (0.0, 0.0)
    return float(max(1e-3 * span, 1e-5 * peak, 4 * dtype.rounding_error(peak)))


class Study:
    """Takes one picture at a time, so that a large folder needs no more memory than one."""

    def __init__(
        self, examiners: Sequence[Examiner], size: Sequence[int], to: tuple[str, str] | None
    ) -> None:
        """`to` is the anchor's backend and the words for its setting."""
        self.size, self._to = size, to
        self._examiners = {each.backend.name: each for each in examiners}
        self.pictures: list[Picture] = []
        # Those that ran on every picture.
        self.calls: list[Call] = []
        self.anchor: Call | None = None
        # Why a call differs from another backend's with the same setting.
        self.remarks: dict[Call, str] = {}
        # Why a backend has no call left.
        self.refusals: dict[str, str] = {}
        # The first call of each backend that crashed, hung or raised an error, and how.
        self.broken: dict[str, str] = {}
        self._gaps: dict[frozenset[Call], list[Gap]] = {}

    def add(self, path: Path) -> None:
        pixels = read_pixels(path)
        cases = picture_cases(pixels, self.size)
        first = next(iter(cases.values()))
        everything = [Call(name, setting) for setting in cases for name in self._examiners]
        outputs, refused = self._produce(cases, self.calls or everything)
        self.pictures.append(Picture(path, first.dtype, pixels.shape, is_stored_turned(path)))
        self._keep_calls(list(outputs), refused, path)
        allowed = _allowed_difference(pixels, first.dtype)
        disputed: set[Call] = set()
        for a, b in self._pairs():
            apart = difference(outputs[a], outputs[b])
            largest = float(apart.max())
            gap = Gap(largest, float(apart.mean()), largest <= allowed, path)
            self._gaps.setdefault(frozenset((a, b)), []).append(gap)
            if a.setting == b.setting and not gap.agrees:
                disputed |= {a, b}
        for call in disputed:
            if not self.remarks.get(call, "").startswith(_WRONG):
                self.remarks[call] = _remark(self._examiners[call.backend], cases[call.setting])

    def _produce(
        self, cases: Mapping[str, Case], calls: Collection[Call]
    ) -> tuple[dict[Call, Array], dict[Call, Result]]:
        answers: dict[Call, Produced | Result] = {}
        for name, examiner in self._examiners.items():
            answers |= examiner.produce({c: cases[c.setting] for c in calls if c.backend == name})
        outputs, refused = {}, {}
        for call in calls:
            if isinstance(answer := answers[call], Result):
                refused[call] = answer
            else:
                shown = Call(call.backend, call.setting, call.text or answer.call)
                outputs[shown] = answer.outputs(cases[call.setting])["output"][0]
        return outputs, refused

    def _keep_calls(self, calls: list[Call], refused: Mapping[Call, Result], path: Path) -> None:
        self.calls, active = calls, {call.backend for call in calls}
        for call, result in refused.items():
            if call.backend not in active or call == self.anchor:
                self.refusals.setdefault(call.backend, f"{result.reason}, for {path}")
            elif result.is_failure:
                self.broken.setdefault(call.backend, f"{call.setting}: {result.reason}")
        if self._to and self._to[0] in self.refusals:
            raise InputError(f"--to has no output from {self._to[0]}: {self.refusals[self._to[0]]}")
        if not active - {self._to[0] if self._to else None}:
            which = "No other backend" if self._to else "No backend"
            advice = f"{which} resized {path}. -b names more, such as opencv or pillow."
            raise InputError("\n".join([*map(": ".join, self.refusals.items()), advice]))
        if self._to and not self.anchor:
            backend, wanted = self._to
            self.anchor = call_named(wanted, [call for call in calls if call.backend == backend])

    def _pairs(self) -> Iterator[tuple[Call, Call]]:
        if anchor := self.anchor:
            return ((anchor, call) for call in self.calls if call.backend != anchor.backend)
        return combinations(self.calls, 2)

    def gap(self, a: Call, b: Call) -> Gap:
        return Gap.over(self._gaps[frozenset((a, b))])

    def outputs(self, path: Path, calls: Collection[Call]) -> dict[Call, Array]:
        return self._produce(picture_cases(read_pixels(path), self.size), calls)[0]

    def ranking(self) -> list[tuple[Call, Gap]]:
        """The calls that match the anchor, then the nearest call of each backend that has none."""
        found = [(call, self.gap(anchor, call)) for anchor, call in self._pairs()]
        ranked: list[tuple[Call, Gap]] = []
        for call, gap in sorted(found, key=lambda pair: (not pair[1].agrees, pair[1].mean)):
            listed = sum(other.backend == call.backend for other, _ in ranked)
            if listed < (_MOST_MATCHES_EACH if gap.agrees else 1):
                ranked.append((call, gap))
        return ranked

    def groups(self) -> list[list[Call]]:
        """Each call joins the nearest group whose first member it agrees with."""
        groups: list[list[Call]] = []
        for call in self.calls:
            near = [(self.gap(group[0], call), group) for group in groups]
            if agreeing := [(gap.largest, group) for gap, group in near if gap.agrees]:
                min(agreeing, key=lambda pair: pair[0])[1].append(call)
            else:
                groups.append([call])
        return groups

    def nearest(self, call: Call, others: Sequence[Call]) -> Call | None:
        means = {other: self.gap(call, other).mean for other in others if other != call}
        return min(means, key=means.__getitem__, default=None)


def _remark(examiner: Examiner, case: Case) -> str:
    [result] = examiner.try_alone([examiner.task(case)])
    if result.status == Status.PASS:
        return _TIES if case.mode is Mode.NEAREST else "right, by the reference"
    if not result.ran:
        return f"not judged: {result.reason}"
    return f"{_WRONG}{result.reason if result.fails_gate else result.verdict_reason}"
