"""Finds out what a black box really computes, whatever it was asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import TypedDict

import numpy as np

from ..casefile.revise import probe_case
from ..model import (
    EXACT,
    SAMPLE_DTYPES,
    DType,
    Fields,
    Given,
    Mode,
    Model,
    Rounding,
    from_nchw,
    to_nchw,
)
from ..session.examiner import Examiner
from .arithmetic import Measured, arithmetic_probes, measure
from .fitting import LOOSEST, Fit, best_model
from .prober import CONVENTIONS, IDENTIFIABLE, SIZES, Prober

_SINGLE_ROW = ((5, 7), (1, 4))
_TIES = (((16, 24), (8, 12)), ((8, 12), (16, 24)), ((9, 13), (17, 25)))
_IMPULSE_WIDTHS = (9, 14)


class Taps(TypedDict):
    """The input pixels that feed one output of a row."""

    output: int
    taps: list[int]
    weights: list[float]


@dataclass(frozen=True)
class Identity:
    """What a backend does when it is asked for one operator and mode."""

    request: Fields
    # As `identify --json` prints it.
    answer: Fields
    model: Model | None = None
    arithmetic: dict[DType, Measured] = field(default_factory=dict)


class Identifier:
    def __init__(self, examiner: Examiner) -> None:
        self.prober = Prober(examiner)

    def identify(self, ops: Sequence[str] = ()) -> list[Identity]:
        """One for each mode that the backend accepts, of these operators or else of all."""
        found: list[Identity] = []
        modes = sorted(Mode, key=lambda mode: mode is not Mode.LINEAR)
        for op, mode in product(ops or IDENTIFIABLE, modes):
            if any(each.request["op"] == IDENTIFIABLE[op].forward for each in found):
                continue  # a gradient has the conventions of its forward operator
            if requests := self.prober.accepted({"op": op, "mode": mode}, SAMPLE_DTYPES):
                found.append(self._identity(requests[0]))
        return found

    def _identity(self, request: Fields) -> Identity:
        asked = {"op": request["op"], "asked": request["mode"], "dtype": request["dtype"]}
        model = best_model(self.prober.probes(request, (*SIZES, _SINGLE_ROW)))
        if model is None:
            taps = self._taps(request)
            return Identity(request, asked | {"known": False, "mode": None, "taps": taps})
        arithmetic = dict(self._arithmetic(request, model))
        own = arithmetic.get(request["dtype"], Measured(LOOSEST))
        # Every answer has the same keys, which are None where they do not apply.
        answer = asked | {"known": True} | dict.fromkeys(("mode", *CONVENTIONS))
        answer |= {**model.settings, **IDENTIFIABLE[request["op"]].implied_by(model.settings)}
        stored = own.precision.between_passes
        answer["extra_roundings"] = own.precision.extra_roundings + bool(stored)
        if model.quirks:
            answer["quirks"] = [rival.deed for rival in model.quirks]
        answer["rounding"] = self._rounding(request, model, arithmetic)
        answer["arithmetic"] = {
            dtype: str(each) for dtype, each in arithmetic.items() if each != Measured(EXACT)
        }
        answer["bit_exact"] = own.is_bit_exact
        return Identity(request, answer, model, arithmetic)

    def _as_asked(self, request: Fields, dtype: DType) -> list[Fields]:
        asked = {key: request[key] for key in ("op", "mode", *CONVENTIONS) if key in request}
        return self.prober.accepted(asked, [dtype])

    def _arithmetic(self, request: Fields, model: Model) -> Iterator[tuple[DType, Measured]]:
        # A kernel that ignores the mode is measured in full under the one that it computes.
        is_own_mode = model.settings["mode"] == request["mode"]
        for dtype in SAMPLE_DTYPES if is_own_mode else [request["dtype"]]:
            if requests := self._as_asked(request, dtype):
                measured = measure(arithmetic_probes(self.prober, requests), model)
                yield from [(dtype, measured)] if measured else ()

    def _rounding(
        self, request: Fields, model: Model, arithmetic: dict[DType, Measured]
    ) -> str | None:
        """None where integers are unsupported, or are never rounded."""
        integers = [dtype for dtype in arithmetic if dtype.is_integer]
        if model.settings["mode"] is Mode.NEAREST or not integers:
            return None
        dtype = min(integers, key=lambda dtype: dtype.range[0] == 0)  # a signed one tells more
        precision = arithmetic[dtype].precision
        if precision.rounding:
            return precision.rounding
        if precision.extra_roundings or precision.between_passes:
            return "unknown"
        seen = self.prober.probes(self._as_asked(request, dtype)[0], _TIES)
        rules = (Rounding.HALF_UP, Rounding.HALF_EVEN, Rounding.HALF_AWAY)
        fits = [Fit.of(each, model) for each in seen]
        fitting = [r for r in rules if all(f.holds(replace(precision, rounding=r)) for f in fits)]
        # Without negative halves, half_up is half_away too. Without any halves, every rule fits.
        return fitting[0] if len(fitting) in (1, 2) else Rounding.NEAREST

    def _taps(self, request: Fields) -> list[Taps]:
        """The weights with which a row of pixels feeds each output, from one impulse per pixel."""
        dtype, layout, (length, resized) = request["dtype"], request["layout"], _IMPULSE_WIDTHS
        # Integers get a pedestal, so that negative weights do not saturate.
        low, high = dtype.range
        steps = high - low + 1
        base, height = (low + steps / 4, steps / 2) if dtype.is_integer else (0, 1)
        if len(layout.space) != 2:
            return []
        fields = {**request, **IDENTIFIABLE[request["op"]].stretching((4, length), (4, resized))}
        cases = []
        for pixel in range(length):
            image = np.full(
                (request["input.shape.n"], request["input.shape.c"], 4, length), float(base)
            )
            image[..., pixel] += height
            data = {"input.values": Given(from_nchw(image, layout))}
            cases.append(probe_case(fields | data, (4, length), (4, resized)))
        if len(seen := self.prober.observe(cases)) < length:
            return []
        rows = [to_nchw(dtype.unpack(each.outputs["output"]), layout)[0, 0, 2] for each in seen]
        weights = np.nan_to_num((np.array(rows).T - base) / height).round(4)
        return [
            Taps(output=x, taps=np.flatnonzero(row).tolist(), weights=row[row != 0].tolist())
            for x, row in enumerate(weights)
        ]
