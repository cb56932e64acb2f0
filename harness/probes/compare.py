"""Resizes one picture with every backend and setting, and groups the results that agree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..model.case import Case, id_text
from ..model.dtypes import Array, DType
from ..model.layouts import Layout
from ..model.tensor import Given
from ..model.words import Coordinates, Mode, NearestRounding
from ..operators.filters import PILLOW_STYLE
from ..runner.checking import Checking
from .outputs import as_array, probe_case, produce


@dataclass(frozen=True)
class Member:
    backend: str
    setting: str
    call: str | None
    # Its largest difference from the group's first member.
    off: float


@dataclass
class Group:
    output: Array
    members: list[Member] = field(default_factory=list)


def _settings() -> Iterator[dict[str, Any]]:
    placements = (Coordinates.HALF_PIXEL, Coordinates.ALIGN_CORNERS, Coordinates.ASYMMETRIC)
    for mode in (Mode.LINEAR, Mode.CUBIC):
        yield from ({"mode": mode, "coordinates": coordinates} for coordinates in placements)
        yield from (
            {"mode": mode, **filtering} for filtering in (PILLOW_STYLE, {"antialias": True})
        )
    yield {"mode": Mode.CUBIC, "cubic_a": -0.5}
    yield from ({"mode": mode} for mode in (Mode.AREA, Mode.LANCZOS4))
    yield {"mode": Mode.LANCZOS3, **PILLOW_STYLE}
    yield from ({"mode": Mode.NEAREST, "coordinates": coordinates} for coordinates in placements)
    yield {
        "mode": Mode.NEAREST,
        "coordinates": placements[0],
        "nearest_rounding": NearestRounding.ROUND_PREFER_FLOOR,
    }


def picture_cases(image: Array, size: Sequence[int]) -> list[Case]:
    pixels = np.atleast_3d(image)
    dtype = DType(pixels.dtype.name) if pixels.dtype.name in list(DType) else DType.FLOAT32
    shared = {
        "dtype": dtype,
        "layout": Layout.NHWC,
        "input.values": Given(pixels[None]),
        "input.shape.c": pixels.shape[2],
    }
    first = probe_case(shared, pixels.shape[:2], size)
    # The data is converted once, and shared.
    return [
        probe_case({**shared, **each, "input.values": None}, pixels.shape[:2], size).but(
            input=first.input
        )
        for each in _settings()
    ]


def agreeing_groups(checkings: Sequence[Checking], cases: Sequence[Case]) -> list[Group]:
    """Results agree if no value differs by more than rounding can explain."""
    dtype, data = cases[0].dtype, cases[0].input.literal()
    assert data is not None
    allowed = 1.0 if dtype.is_integer else 1e-3 * float(np.nanmax(data) - np.nanmin(data))
    outputs = {each.pool.backend.name: produce(each, cases) for each in checkings}
    groups: list[Group] = []
    for place, case in enumerate(cases):
        chosen = (
            f"{key} {id_text(value)}"
            for key, value in case.settings().items()
            if key != "input.values"
        )
        setting = ", ".join([case.mode, *chosen])
        for backend, produced in outputs.items():
            if (one := produced[place]) is None:
                continue
            output = as_array(one, case)
            gaps = [distance(group.output, output)[0] for group in groups]
            if min(gaps, default=np.inf) > allowed:
                groups.append(Group(output))
                gaps.append(0.0)
            groups[int(np.argmin(gaps))].members.append(
                Member(backend, setting, one.call, min(gaps))
            )
    return groups


def distance(a: Array, b: Array) -> tuple[float, float]:
    """The largest and the mean absolute difference."""
    difference = np.abs(a.astype(np.float32) - b)
    return float(np.nan_to_num(difference.max(), nan=np.inf)), float(difference.mean())
