"""Finds out what a black box really computes, whatever it was asked for."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from ..backends.selector import CONVENTIONS
from ..casefile.revise import probe_case
from ..errors import FieldError
from ..model.case import Case
from ..model.dtypes import Array, DType
from ..model.layouts import IMAGE_LAYOUTS, Extent, from_nchw, to_nchw
from ..model.rival import Rival, Scene, field_rival
from ..model.tensor import Given
from ..model.words import Coordinates, MatrixFill, Mode, Op, Rounding
from ..operators.filters import PILLOW_STYLE
from ..results.result import Result
from ..runner.batching import Cut, batches, singly
from ..runner.checking import Checking
from ..runner.tasks import Produced
from .models import Fields, Observed, all_fit, described, known_models

# Enlarging, shrinking, exact ties, and an output of length 1.
_SIZES = (
    ((7, 11), (16, 19)),
    ((23, 29), (7, 11)),
    ((8, 6), (4, 12)),
    ((5, 9), (9, 5)),
    ((5, 7), (1, 4)),
)
_TIES = (((16, 24), (8, 12)), ((8, 12), (16, 24)), ((9, 13), (17, 25)))
_IMPULSE_WIDTHS = (9, 14)
_MOST_EXTRA_ROUNDINGS = 2


class Identifier:
    def __init__(self, checking: Checking) -> None:
        self._checking = checking
        # Why probes gave no output. A crash or an error says more than a refusal.
        self.obstacle: Result | None = None

    def identify(self) -> list[Fields]:
        """One answer for each mode that the backend accepts. `asked` holds the request."""
        answers: list[Fields] = []
        modes = (Mode.LINEAR, *(mode for mode in Mode if mode is not Mode.LINEAR))
        for op, mode in product((Op.RESIZE, Op.WARP_PERSPECTIVE, Op.RESIZE_BACKWARD), modes):
            is_spare = op is Op.RESIZE_BACKWARD and any(
                answer["op"] is Op.RESIZE for answer in answers
            )
            if not is_spare and (request := self._accepted({"op": op, "mode": mode}, list(DType))):
                answers.append(
                    {"op": op, "asked": mode, "dtype": request["dtype"], **self._answer(request)}
                )
        return answers

    def _accepted(self, asked: Fields, dtypes: Sequence[DType]) -> Fields | None:
        """The first request, with conventions as plain as possible, that gives an output."""
        for conventions in self._conventions(asked):
            requests, cases = [], []
            for dtype, layout, channels in product(dtypes, IMAGE_LAYOUTS, (1, 3, 4, 2)):
                request = {
                    **asked,
                    **conventions,
                    "dtype": dtype,
                    "layout": layout,
                    "input.shape.c": channels,
                }
                try:
                    cases.append(probe_case(request, *_SIZES[0]))
                except FieldError:
                    continue
                requests.append(request)
            for start, stop in ((0, 8), (8, len(cases))):
                if outputs := self._outputs(cases[start:stop], batches):
                    return requests[start + min(outputs)]
        return None

    def _conventions(self, asked: Fields) -> Iterator[Fields]:
        yield {}
        for selector in self._checking.pool.backend.entry.supports or ():
            keys = (*CONVENTIONS, "rounding")
            yield {key: values[0] for key in keys if (values := selector.accepted.get(key))}
        if asked["mode"] is Mode.NEAREST:
            yield {"coordinates": Coordinates.HALF_PIXEL}
        elif asked["op"] is Op.RESIZE:
            yield PILLOW_STYLE

    def _outputs(self, cases: Sequence[Case], cut: Cut) -> dict[int, Array]:
        outputs = {}
        for place, output in self._checking.produce(dict(enumerate(cases)), cut):
            if isinstance(output, Produced):
                outputs[place] = output.array(cases[place])
            elif output.is_failure or not self.obstacle:
                self.obstacle = output
        return outputs

    def _observe(self, cases: Sequence[Case]) -> list[Observed]:
        outputs = self._outputs(cases, singly)
        scenes = {place: Scene(cases[place], cases[place].make_inputs()) for place in outputs}
        return [Observed(scenes[place], outputs[place]) for place in sorted(outputs)]

    def _probes(self, request: Fields, sizes: Sequence[Any] = _SIZES) -> list[Observed]:
        if request["op"] is Op.WARP_PERSPECTIVE:
            fills = (MatrixFill.AFFINE, MatrixFill.WILD, MatrixFill.PERSPECTIVE)
            return self._observe(
                [probe_case({**request, "matrix.fill": fill}, *_SIZES[0]) for fill in fills]
            )
        return self._observe([probe_case(request, *pair) for pair in sizes])

    def _answer(self, request: Fields) -> Fields:
        seen = self._probes(request)
        roundings = (
            (Rounding.NEAREST, Rounding.TRUNCATE)
            if request["dtype"].is_integer
            else (Rounding.NEAREST,)
        )
        for extra, rounding in product(range(_MOST_EXTRA_ROUNDINGS + 1), roundings):
            for model, rivals in known_models(seen):
                guess = [field_rival("", **model, rounding=rounding), *rivals]
                if all_fit(seen, guess, extra):
                    found = {"known": True, **described(model), "extra_roundings": extra}
                    quirks = {"quirks": [rival.deed for rival in rivals]} if rivals else {}
                    return found | quirks | {"rounding": self._rounding(request, model, rivals)}
        return {"known": False, "mode": None, "taps": self._taps(request)}

    def _rounding(self, request: Fields, model: Fields, rivals: list[Rival]) -> str | None:
        """None where integers are unsupported, or are never rounded."""
        signed_first = sorted(
            (dtype for dtype in DType if dtype.is_integer), key=lambda dtype: dtype.range[0] == 0
        )
        asked = {
            key: value
            for key, value in request.items()
            if key not in ("dtype", "layout", "input.shape.c")
        }
        if model["mode"] is Mode.NEAREST or not (integers := self._accepted(asked, signed_first)):
            return None
        seen = self._probes(integers, (*_SIZES[:2], *_TIES))
        fitting = [
            each
            for each in Rounding
            if all_fit(seen, [field_rival("", **model, rounding=each), *rivals], 0)
        ]
        if Rounding.NEAREST not in fitting:
            return fitting[0] if fitting else "unknown"
        # Without exact halves every rule fits. Without negative ones, half_up is half_away too.
        return fitting[1] if len(fitting) in (2, 3) else Rounding.NEAREST

    def _taps(self, request: Fields) -> list[Fields]:
        """The weights with which a row of pixels feeds each output, from one impulse per pixel."""
        dtype, layout, (length, resized) = request["dtype"], request["layout"], _IMPULSE_WIDTHS
        # Integers get a pedestal, so that negative weights do not saturate.
        low, high = dtype.range
        base, height = (
            (low + (high - low + 1) / 4, (high - low + 1) / 2) if dtype.is_integer else (0, 1)
        )
        shift = Given(np.array([length / resized, 0, 0, 0, 1, 0, 0, 0, 1]))
        cases = []
        for pixel in range(length):
            image = np.full(Extent(1, request["input.shape.c"], 4, length), base, np.float64)
            image[..., pixel] += height
            data = {"input.values": Given(from_nchw(image, layout)), "matrix.values": shift}
            cases.append(probe_case(request | data, (4, length), (4, resized)))
        rows = [
            to_nchw(dtype.unpack(each.output), layout)[0, 0, 2] for each in self._observe(cases)
        ]
        weights = (
            np.nan_to_num((np.array(rows).T - base) / height).round(4)
            if len(rows) == length
            else []
        )
        return [
            {"output": x, "taps": np.flatnonzero(row).tolist(), "weights": row[row != 0].tolist()}
            for x, row in enumerate(weights)
        ]
