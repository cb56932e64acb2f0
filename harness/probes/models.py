"""The models that identify tries on what it has observed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from ..backends.selector import CONVENTIONS
from ..diagnosis.tasks import fits
from ..model.dtypes import Array
from ..model.rival import Rival, Scene
from ..model.rules import Precision
from ..model.words import Border, Coordinates, Mode, NearestRounding, Op
from ..operators.filters import RADIUS
from ..operators.rivals import USUAL_CUBIC_A
from ..operators.warp import MODES as WARP_MODES

Fields = dict[str, Any]


@dataclass(frozen=True)
class Observed:
    scene: Scene
    output: Array


def all_fit(seen: list[Observed], rivals: list[Rival], extra_roundings: int) -> bool:
    precision = Precision(extra_roundings, float32_arithmetic=True)
    return bool(seen) and all(fits(each.scene, rivals, each.output, precision) for each in seen)


def known_models(seen: list[Observed]) -> Iterator[tuple[Fields, list[Rival]]]:
    """Every known convention, the usual ones first."""
    if not seen:
        return
    case = seen[0].scene.case
    if case.op is Op.WARP_PERSPECTIVE:
        misreadings = [[], *([rival] for rival in case.rivals() if rival.topic == "matrix")]
        for rivals, mode, border in product(misreadings, WARP_MODES, Border):
            for model in _with_cubic_a(seen[0], {"mode": mode, "border": border}):
                yield model, rivals
        return
    for mode, coordinates in product(Mode, list(Coordinates)[:-1]):
        model = {
            "mode": mode,
            "coordinates": coordinates,
            "antialias": False,
            "exclude_outside": False,
        }
        if mode is Mode.NEAREST:
            yield from ((model | {"nearest_rounding": each}, []) for each in NearestRounding)
        elif mode not in RADIUS:
            if coordinates is Coordinates.HALF_PIXEL:
                yield model, []
        else:
            for antialias, exclude_outside in product((False, True), repeat=2):
                flags = {"antialias": antialias, "exclude_outside": exclude_outside}
                yield from ((each, []) for each in _with_cubic_a(seen[0], model | flags))


def _with_cubic_a(observed: Observed, model: Fields) -> Iterator[Fields]:
    if model["mode"] is not Mode.CUBIC:
        yield model
        return
    yield from (model | {"cubic_a": a} for a in USUAL_CUBIC_A)
    # The output is nearly linear in the coefficient, so a few secant steps find any other one.
    case, inputs = observed.scene.case, observed.scene.inputs
    got = case.dtype.unpack(case.layout.planes(observed.output))

    def predicted(a: float) -> Array:
        [tile] = case.but(**model, cubic_a=a).expect(inputs, Precision())
        return tile.value

    unsaturated = (got > case.dtype.range[0]) & (got < case.dtype.range[1])
    a = -0.75
    for _ in range(4):
        here = predicted(a)
        slope = unsaturated * (predicted(a + 0.01) - here) / 0.01
        with np.errstate(all="ignore"):
            step = np.sum(slope * (got - here)) / np.sum(slope**2)
        a = float(np.clip(np.nan_to_num(a + step), -3, 0))
    yield from (model | {"cubic_a": round(a, digits)} for digits in (2, 5))


def described(model: Fields) -> Fields:
    """Every answer has the same keys, which are None where they do not apply."""
    keys = dict.fromkeys(("mode", *CONVENTIONS)) | model
    if keys["border"] is None and not keys["exclude_outside"]:
        keys["border"] = Border.REPLICATE  # a resize repeats the edge pixel unless it excludes it
    return keys
