"""Positions that run from -1 to 1 over the image, as grid_sample and its backward take them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...model import (
    IMAGE_LAYOUTS,
    VOLUME_LAYOUTS,
    Array,
    Fields,
    Mode,
    Rival,
    convention,
    field_rival,
)
from ..sampling.axis import Coordinates
from ..sampling.borders import Border
from ..warping.case import REFLECTIONS
from .case import Mapped

_COORDINATES = (Coordinates.HALF_PIXEL, Coordinates.ALIGN_CORNERS)


@dataclass(frozen=True, kw_only=True)
class Gridded(Mapped):
    listing = "grid"
    modes = (Mode.NEAREST, Mode.LINEAR, Mode.CUBIC)
    layouts = (*IMAGE_LAYOUTS, *VOLUME_LAYOUTS)

    coordinates: Coordinates = convention(
        Coordinates.HALF_PIXEL,
        "Whether -1 and 1 are the outer edges of the outer pixels, or their centres.",
        among=_COORDINATES,
        draw_rate=0.9,
    )

    @property
    def _aligns_corners(self) -> bool:
        return self.coordinates is Coordinates.ALIGN_CORNERS

    @property
    def reflection(self) -> Border:
        return Border.REFLECT_101 if self._aligns_corners else Border.REFLECT

    def units(self) -> tuple[Array, Array]:
        lengths = np.array(self.source.extent.size[::-1])
        return (lengths - 1) / 2, (lengths - self._aligns_corners) / 2

    def conventions(self) -> list[Fields]:
        return [{"coordinates": each} for each in _COORDINATES]

    def position_rivals(self) -> Iterator[Rival]:
        other = _COORDINATES[not self._aligns_corners]
        # A kernel that has torch's one word for both reflections takes the other one with it.
        implied = (
            {"border": REFLECTIONS[not self._aligns_corners]}
            if self.border is self.reflection
            else {}
        )
        deed = f"uses {other} coordinates, as align_corners={not self._aligns_corners} does"
        yield field_rival(deed, implied, is_choice=True, coordinates=other)
        yield from super().position_rivals()
        yield self.misreading("unit", "takes the grid to run from 0 to 1", lambda v: 2 * v - 1)
        deed = "clamps the grid to the range from -1 to 1"
        yield self.misreading("clamped", deed, lambda values: values.clip(-1, 1))
