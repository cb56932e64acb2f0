"""What resize and its backward share: the conventions, the two axes and the linear filter."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil
from random import Random
from typing import Any, ClassVar, Self

import numpy as np

from ..checker.expected import Region, Tile
from ..checker.slack import DataRange, unit_roundoff
from ..errors import FieldError
from ..model.case import setting
from ..model.dtypes import Array
from ..model.layouts import Extent
from ..model.rival import Rival
from ..model.rules import Precision
from ..model.words import Coordinates, Mode, NearestRounding
from .axis import Axis, default_coordinates, default_nearest_rounding, shared_axis
from .filters import CUBIC_A, RADIUS
from .image import IMAGE_FIELDS, ImageCase
from .resampling_rivals import resampling_rivals
from .rivals import addressing_rivals, arithmetic_rivals
from .weights import Weights, filtered, regions

# Below this share of its weight inside the image, a renormalised filter is mostly noise.
_SMALLEST_KEPT_SHARE = 1e-6
# A NaN under a weight this large must reach the output.
_TELLING_WEIGHT = 1e-2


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
        yield from resampling_rivals(self)
        yield from arithmetic_rivals(self)
        yield from addressing_rivals(self)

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
        after, before = bottom | right, top | left
        return {
            "at the right edge, where taps reach the last column": right,
            "at the bottom edge, where taps reach the last row": bottom,
            "at the left edge, where taps reach the first column": left,
            "at the top edge, where taps reach the first row": top,
            "at the bottom and right edges, where taps reach the last row or column": after,
            "at the top and left edges, where taps reach the first row or column": before,
            "at the edges of the image": before | after,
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
