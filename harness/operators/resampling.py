"""What resize and its backward share: the conventions, the two axes and the linear filter."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil
from random import Random
from typing import Any, ClassVar, Self

import numpy as np

from ..checker.expected import DataRange, Region, Tile, unit_roundoff
from ..errors import FieldError
from ..model.case import setting
from ..model.dtypes import Array
from ..model.layouts import Extent
from ..model.rival import Rival, case_rival, field_rival
from ..model.rules import Precision
from ..model.words import Coordinates, Mode, NearestRounding
from .axis import Axis, shared_axis
from .filters import RADIUS
from .image import IMAGE_FIELDS, ImageCase
from .rivals import addressing_rivals, arithmetic_rivals, cubic_rivals
from .weights import Weights, filtered, regions

CUBIC_A = "The cubic kernel's coefficient."

# Below this share of its weight inside the image, a renormalised filter is mostly noise.
_SMALLEST_KEPT_SHARE = 1e-6
# A NaN under a weight this large must reach the output.
_TELLING_WEIGHT = 1e-2


def default_coordinates(mode: Mode) -> Coordinates:
    return Coordinates.ASYMMETRIC if mode is Mode.NEAREST else Coordinates.HALF_PIXEL


def default_nearest_rounding(coordinates: Coordinates) -> NearestRounding:
    asymmetric = coordinates is Coordinates.ASYMMETRIC
    return NearestRounding.FLOOR if asymmetric else NearestRounding.ROUND_PREFER_CEIL


@dataclass(frozen=True, kw_only=True)
class Resampling(ImageCase):
    operand_fields = IMAGE_FIELDS | {"scale"}
    # The operands that have the image's size before and after the forward resize.
    forward_operands: ClassVar[tuple[str, str]]

    coordinates: Coordinates = setting(
        Coordinates.HALF_PIXEL,
        "How an output index becomes a position. For nearest the default is asymmetric.",
    )
    nearest_rounding: NearestRounding = setting(
        NearestRounding.ROUND_PREFER_CEIL,
        "How nearest rounds a position. Under asymmetric the default is floor.",
    )
    cubic_a: float = setting(-0.75, CUBIC_A, ge=-3, le=0)
    antialias: bool = setting(False, "Widen the filter when shrinking.")
    exclude_outside: bool = setting(False, "Drop taps outside the image and renormalise.")
    scale: tuple[float, float] | None = None

    @property
    def forward_extents(self) -> tuple[Extent, Extent]:
        before, after = (
            self.layout.extent(getattr(self, name).shape) for name in self.forward_operands
        )
        return before, after

    @classmethod
    def applies(cls, key: str, fields: Mapping[str, Any]) -> bool:
        mode = fields.get("mode", Mode.LINEAR)
        match key:
            case "coordinates":
                return mode is not Mode.AREA or fields[key] is Coordinates.HALF_PIXEL
            case "nearest_rounding":
                return mode is Mode.NEAREST
            case "cubic_a":
                return mode is Mode.CUBIC
            case "antialias" | "exclude_outside":
                return mode in RADIUS or not fields[key]
        return super().applies(key, fields)

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Self:
        arguments = cls.shared_arguments(fields)
        arguments.setdefault("coordinates", default_coordinates(fields.get("mode", Mode.LINEAR)))
        arguments.setdefault("nearest_rounding", default_nearest_rounding(arguments["coordinates"]))
        return cls(**arguments, scale=fields.get("scale"))

    def defaults(self) -> dict[str, Any]:
        return {
            **super().defaults(),
            "coordinates": default_coordinates(self.mode),
            "nearest_rounding": default_nearest_rounding(self.coordinates),
        }

    def settings(self) -> dict[str, Any]:
        return {**super().settings(), **({"scale": self.scale} if self.scale else {})}

    def check(self, max_bytes: int) -> None:
        super().check(max_bytes)
        if self.scale is None:
            return
        for axis in self.axes:
            if axis.ratio > 4 * axis.source and (self.antialias or self.mode is Mode.AREA):
                raise FieldError(
                    "scale", f"scale {axis.scale:g} makes a filter far wider than the image"
                )
            renormalises = self.exclude_outside or self.mode is Mode.AREA
            if renormalises and axis.kept_share < _SMALLEST_KEPT_SHARE:
                problem = f"at scale {axis.scale:g} the last of {axis.length} outputs has no pixel"
                raise FieldError("scale", f"{problem} inside the image")

    @property
    def axes(self) -> tuple[Axis, Axis]:
        before, after = self.forward_extents
        scale_h, scale_w = self.scale or (None, None)
        convention = (
            self.mode,
            self.coordinates,
            self.nearest_rounding,
            self.cubic_a,
            self.antialias,
            self.exclude_outside,
        )
        return (
            shared_axis(before.h, after.h, scale_h, *convention),
            shared_axis(before.w, after.w, scale_w, *convention),
        )

    def traits(self) -> dict[str, Any]:
        before, after = self.forward_extents
        scale_h, scale_w = self.scale or (None, None)
        return {
            **super().traits(),
            "scale": self.scale is not None,
            "height_ratio": after.h / before.h,
            "width_ratio": after.w / before.w,
            "height_scale_differs": scale_h is not None and scale_h != after.h / before.h,
            "width_scale_differs": scale_w is not None and scale_w != after.w / before.w,
        }

    def rivals(self) -> Iterator[Rival]:
        if self.mode is Mode.NEAREST:
            for rounding in NearestRounding:
                if rounding is not self.nearest_rounding:
                    yield field_rival(
                        f"picks the nearest pixel by {rounding}", nearest_rounding=rounding
                    )
        for coordinates in Coordinates:
            if coordinates is not self.coordinates and self.mode is not Mode.AREA:
                yield field_rival(f"uses {coordinates} coordinates", coordinates=coordinates)
        yield from cubic_rivals(self.mode, self.cubic_a)
        if self.mode in RADIUS:
            yield field_rival(
                "does not antialias" if self.antialias else "antialiases",
                antialias=not self.antialias,
            )
            deed = (
                "repeats the edge pixel" if self.exclude_outside else "drops taps outside the image"
            )
            yield field_rival(deed, exclude_outside=not self.exclude_outside)
        if (
            self.mode is Mode.CUBIC
            and not (self.antialias or self.exclude_outside)
            and self.cubic_a != -0.5
        ):
            yield field_rival(
                "filters as Pillow does", antialias=True, exclude_outside=True, cubic_a=-0.5
            )
        yield from self._scale_rivals()
        yield from self._mode_rivals()
        yield from arithmetic_rivals(self)
        yield from addressing_rivals(self)

    def _scale_rivals(self) -> Iterator[Rival]:
        before, after = self.forward_extents
        by_height, by_width = after.h / before.h, after.w / before.w
        down, across = self.scale or (by_height, by_width)
        if self.scale:
            yield field_rival("ignores the scale, and steps by the ratio of the sizes", scale=None)
            yield case_rival(
                "scale",
                "ignores scale_h, and steps down by the ratio of the heights",
                scale=(by_height, across),
            )
            yield case_rival(
                "scale",
                "ignores scale_w, and steps across by the ratio of the widths",
                scale=(down, by_width),
            )
        yield case_rival(
            "scale", "swaps the axes, stepping each by the other's ratio", scale=(across, down)
        )
        yield case_rival("scale", "steps both axes by the height's ratio", scale=(down, down))
        yield case_rival("scale", "steps both axes by the width's ratio", scale=(across, across))
        yield case_rival("scale", "inverts the ratio of the sizes", scale=(1 / down, 1 / across))

    def _mode_rivals(self) -> Iterator[Rival]:
        unwritten = self.coordinates is default_coordinates(self.mode)
        for mode in Mode:
            if mode is self.mode:
                continue
            usual = (
                default_coordinates(mode) if unwritten or mode is Mode.AREA else self.coordinates
            )
            for coordinates in dict.fromkeys(
                (usual, usual if mode is Mode.AREA else self.coordinates)
            ):
                implied = {
                    "coordinates": coordinates,
                    "nearest_rounding": default_nearest_rounding(coordinates),
                }
                if coordinates is usual:
                    yield field_rival(f"computes {mode}", implied, mode=mode)
                else:
                    yield field_rival(
                        f"computes {coordinates} {mode}",
                        implied,
                        mode=mode,
                        coordinates=coordinates,
                    )

    @classmethod
    def random_fields(cls, random: Random, chosen: Mapping[str, Any]) -> dict[str, Any]:
        fields = super().random_fields(random, chosen)
        before, after = cls.forward_operands
        if chosen.get("scale"):
            # Any factor from this span gives the same length.
            factors = (
                (fields[f"{after}.shape.{axis}"] + random.choice((0, 0.3, 0.9 * random.random())))
                / fields[f"{before}.shape.{axis}"]
                for axis in "hw"
            )
            fields["scale"] = tuple(ceil(factor * 1e4) / 1e4 for factor in factors)
        return fields

    @property
    def taps_applied(self) -> int:
        down, across = (int(np.count_nonzero(axis.weights.values)) for axis in self.axes)
        return self.input_extent.n * self.input_extent.c * down * across

    def zones(self, inputs: Mapping[str, Array], region: Region) -> dict[str, Array]:
        top, left, bottom, right = (
            self.reached(
                axis.weights, axis.weights.rows[axis.weights.columns == end * (axis.source - 1)]
            )[part]
            for end in (0, 1)
            for axis, part in zip(self.axes, region[3:], strict=True)
        )
        top, bottom = top[:, None], bottom[:, None]
        return {
            "at the right edge, where taps reach the last column": right,
            "at the bottom edge, where taps reach the last row": bottom,
            "at the left edge, where taps reach the first column": left,
            "at the top edge, where taps reach the first row": top,
            "at the bottom and right edges, where taps reach the last row or column": bottom
            | right,
            "at the top and left edges, where taps reach the first row or column": top | left,
            "at the edges of the image": top | bottom | left | right,
        }

    def drift(self, precision: Precision) -> float:
        """How far correct arithmetic can move a position, over both axes."""
        lengths = (
            max(axis.source, axis.length if self.mode is Mode.AREA else 0) for axis in self.axes
        )
        return 4 * unit_roundoff(self.dtype, precision) * sum(lengths)

    @abstractmethod
    def oriented(self, down: Weights, across: Weights) -> tuple[Weights, Weights]:
        """Turn forward weights into those that map this operator's input to its output."""

    @abstractmethod
    def reached(self, forward: Weights, resized: Array) -> Array:
        """A mask of this operator's output indices, for some indices of the resized image."""

    def filtered_tiles(self, planes: Array, data: DataRange, slack: float) -> Iterator[Tile]:
        down, across = self.oriented(*(axis.weights for axis in self.axes))
        read = self.dtype.unpack if data.all_finite else self._finite_part
        for region in regions(planes, down, across):
            tile = Tile(region, filtered(planes, region, down, across, read), slack)
            tile.unjudged = slack >= data.magnitude > 0
            yield tile if data.all_finite else self._with_non_finite(tile, planes, region)

    def _finite_part(self, stored: Array) -> Array:
        return np.nan_to_num(self.dtype.unpack(stored), nan=0, posinf=0, neginf=0)

    def _with_non_finite(self, tile: Tile, planes: Array, region: Region) -> Tile:
        """A NaN must spread. Kernels disagree on 0 * NaN and inf - inf, so the rest is free."""
        unpack = self.dtype.unpack
        down, across = self.oriented(*(axis.weights.magnitudes for axis in self.axes))
        nan_weight = filtered(planes, region, down, across, lambda x: np.isnan(unpack(x)) * 1.0)
        down, across = self.oriented(*(axis.reach for axis in self.axes))
        near = filtered(planes, region, down, across, lambda x: ~np.isfinite(unpack(x)) * 1.0) > 0
        tile.value[nan_weight > _TELLING_WEIGHT] = np.nan
        free = near & (nan_weight <= _TELLING_WEIGHT)
        tile.bounds = np.where(free, -np.inf, tile.value), np.where(free, np.inf, tile.value)
        tile.unjudged = free | tile.unjudged
        return tile
