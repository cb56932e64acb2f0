"""Cropping while resizing, as ONNX's tf_crop_and_resize."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from random import Random
from typing import Any

import numpy as np

from ...base import FieldError
from ...model import Fields, Mode, Rival, Tile, field_rival, redeclared, setting
from ...model.tiling import along
from ..resampling.geometry import Geometry
from ..sampling.axis import Coordinates
from ..sampling.borders import PIXEL_VALUES
from ..sampling.leeway import Leeway

CROP_QUIRKS = _UNCROPPED, _COPIED = "crops_only_resized_axes", "copies_unchanged_axes"
_CROP = Coordinates.TF_CROP_AND_RESIZE
_SPANS = ((0, 1), (0.25, 0.75), (0, 0.5), (0.4, 0.6), (-0.25, 1.25), (0.6, 1.7), (1, 0), (0.5, 0.5))


def _crops(fields: Fields) -> bool:
    return fields.get("coordinates") is _CROP and fields.get("mode") is not Mode.AREA


@dataclass(frozen=True, kw_only=True)
class Cropping(Geometry):
    coordinates: Coordinates = redeclared(
        Geometry.settings()["coordinates"], among=(), opt_in_values=(_CROP,)
    )
    roi: tuple[float, ...] | None = setting(
        None,
        "The crop as [y0, x0, y1, x1], in shares of the image.",
        kind=float,
        bounds={"ge": -1024, "le": 1024},
        is_list=True,
        applies=_crops,
        comes_with="coordinates",
        draws=(),
    )
    extrapolation_value: float = setting(
        0.0,
        "What a crop gives outside the image, in stored units.",
        bounds={"ge": -3e38, "le": 3e38},
        applies=_crops,
        comes_with="coordinates",
        draws=PIXEL_VALUES,
        is_pixel=True,
        plainly="with extrapolation_value 0",
    )

    @property
    def is_cropped(self) -> bool:
        return self.coordinates is _CROP

    @property
    def crops(self) -> list[tuple[float, float] | None]:
        if not (self.is_cropped and self.roi):
            return super().crops
        rank = len(self.roi) // 2
        return [*super().crops[rank:], *zip(self.roi[:rank], self.roi[rank:], strict=True)]

    def overshoot(self) -> float:
        """How many pixels outside the image the ends of a crop lie."""
        spans = zip(self.crops, self.input.extent.size, strict=True)
        beyond = (max(-min(ends), max(ends) - 1) * (length - 1) for ends, length in spans if ends)
        return max([0.0, *beyond])

    def check(self, max_bytes: int) -> None:
        letters = ["zyx"["dhw".index(axis)] for axis in self.layout.space]
        if self.is_cropped and len(self.roi or ()) != 2 * len(letters):
            form = ", ".join(letter + end for end in "01" for letter in letters)
            field = "roi" if self.roi else "coordinates"
            raise FieldError(field, f"{_CROP} in {self.layout} needs roi: [{form}]")
        super().check(max_bytes)

    def extrapolated(self, tile: Tile, leeways: Sequence[Leeway]) -> Tile:
        def on_any_axis(which: int) -> Any:
            parts = enumerate(zip(leeways, tile.region[3:], strict=True))
            masks = (along(e.outside[which][part], axis, len(leeways)) for axis, (e, part) in parts)
            return reduce(or_, masks)

        tile.alternatives += (np.where(on_any_axis(1), self.extrapolation_value, tile.value),)
        tile.settle(on_any_axis(0), self.extrapolation_value)
        return tile

    def crop_rivals(self, extrapolate: Callable[[Tile], Tile]) -> Iterator[Rival]:
        if not self.roi:
            return
        rank = len(self.roi) // 2
        starts, ends = self.roi[:rank], self.roi[rank:]
        yield Rival("roi", "swapped", "takes x first in roi", {"roi": starts[::-1] + ends[::-1]})
        is_kept = [ratio == 1 for ratio in self.ratios[-rank:]] * 2
        roi = np.where(is_kept, np.repeat([0, 1], rank), self.roi)
        deed = "does not crop an axis whose length does not change"
        uncropped = {"roi": tuple(roi.tolist())}
        yield Rival("roi", _UNCROPPED, deed, uncropped)
        if self.overshoot():
            deed += ", but extrapolates as if it did"
            yield Rival("roi", _COPIED, deed, uncropped, adjusts=extrapolate)
        if self.extrapolation_value:
            yield field_rival("ignores extrapolation_value, and uses 0", extrapolation_value=0.0)


def random_crop(random: Random, chosen: Fields) -> dict[str, Any]:
    if not _crops(chosen):
        return {}

    def span() -> tuple[float, float]:
        anywhere = round(random.uniform(-0.2, 0.6), 3), round(random.uniform(0.4, 1.2), 3)
        return random.choice(_SPANS) if random.random() < 0.6 else anywhere

    starts, ends = zip(*(span() for _ in chosen["layout"].space), strict=True)
    return {"roi": tuple(map(float, starts + ends))}
