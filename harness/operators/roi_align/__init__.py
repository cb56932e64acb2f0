"""The roi_align operator, which pools each of some boxes into a small image."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from random import Random
from typing import Any, ClassVar

import numpy as np

from ...base import FieldError
from ...model import (
    SPACE,
    Array,
    DType,
    Fields,
    Given,
    Identifiable,
    Mode,
    Model,
    Precision,
    Rival,
    Shape,
    Tensor,
    Tile,
    Trait,
    choice_rivals,
    convention,
    field_rival,
    input_operand,
    output_operand,
)
from ...model.tiling import TILE_ELEMENTS, areas, plane_groups
from ..sampling.axis import Coordinates
from ..sampling.image import ImageCase, summable_extremes
from ..sampling.rivals import addressing_rivals, arithmetic_rivals
from ..sampling.slack import FLOAT32_UNIT, DataRange, unit_roundoff
from ..warping.case import POSITION_DTYPES, decoded
from .bins import Side, is_short
from .boxes import BoxFill, box_data
from .misreadings import box_rivals, shifted_boxes
from .pooling import Pooling
from .reference import BoxReference
from .shapes import pooled_shape

_COORDINATES = (Coordinates.HALF_PIXEL, Coordinates.ASYMMETRIC)
_FINITE_FILLS = tuple(fill for fill in BoxFill if fill is not BoxFill.NON_FINITE)
_DRAWN_BOXES = (1, 1, 2, 2, 3, 3, 4, 5, 5, 8, 9, 17, 33, 70, 300)
# A drawn case has fewer boxes where they would take more samples than this.
_DRAWN_SAMPLES = 40_000
_MOST_SAMPLES = 1 << 26


@dataclass(frozen=True, kw_only=True)
class RoiAlign(ImageCase, Identifiable):
    op = "roi_align"
    share = 2
    modes = (Mode.LINEAR,)
    traits: ClassVar[Mapping[str, Trait]] = {
        "boxes": Trait(int, lambda case: case.output.extent.n),
        "shortest_side": Trait(float, lambda case: case.shortest_side(), is_costly=True),
        **ImageCase.traits,
    }
    quirks = ("wraps", "max_from_zero")

    output: Tensor = output_operand(pooled_shape, free_axes="n" + SPACE)
    rois: Tensor = input_operand(
        lambda fields, built: (built["output"].extent.n, 5),
        keys=("shape", "strides", "dtype", "fill", "values", "file"),
        axes="nw",
        dtypes=POSITION_DTYPES,
        fill=BoxFill.UNIFORM,
        draws=(*_FINITE_FILLS, BoxFill.UNIFORM, BoxFill.EDGES),
        holds_positions=True,
    )
    coordinates: Coordinates = convention(
        Coordinates.HALF_PIXEL,
        "Whether half a pixel is taken from a box. If not, its sides are at least 1.",
        among=_COORDINATES,
        draw_rate=0.9,
    )
    spatial_scale: float = convention(
        1.0,
        "Turns the numbers of a box into pixels.",
        bounds={"ge": 2**-20, "le": 2**20},
        is_argument=True,
        draws=(0.5, 0.25, 0.0625, 0.03125, 2.0, 0.3, 1.7),
        draw_rate=0.5,
        plainly="with spatial_scale 1",
        fact="a spatial_scale other than 1",
    )
    sampling_ratio: int = convention(
        0,
        "The samples of a bin on each axis. With 0, as many as it spans pixels.",
        bounds={"ge": 0, "le": 1024},
        is_argument=True,
        draws=(1, 1, 2, 2, 2, 3, 4, 5, 9),
        draw_rate=0.6,
        plainly="with adaptive sampling",
        fact="a fixed sampling_ratio",
    )
    pooling: Pooling = convention(
        Pooling.AVG,
        "What a bin makes of its samples. max is ONNX's, the largest weighted tap.",
        opt_in_values=(Pooling.MAX_OF_SAMPLES,),
        draw_rate=0.6,
    )
    # Only rivals set these.
    least_side: float | None = None
    phase: float = 0.5

    @property
    def _is_offset(self) -> bool:
        return self.coordinates is Coordinates.HALF_PIXEL

    def generate(self, operand: str) -> Array:
        if operand != "rois":
            return super().generate(operand)
        extents, dtype = (self.input.extent, self.output.extent), self.rois.dtype
        fill = BoxFill(str(self.rois.fill))
        boxes = box_data(fill, *extents, self.spatial_scale, self.stream(operand))
        if fill is not BoxFill.NON_FINITE:
            boxes = boxes.clip(*dtype.range)
        boxes[:, 0] %= 1 / dtype.rounding_error(1.0)  # a short float cannot count further
        return self.rois.aliased(dtype.pack(boxes))

    def boxes(self) -> Array:
        return self.rois.dtype.unpack(self.data("rois"))

    def shortest_side(self) -> float:
        """In pixels. It is negative for an inverted box, and infinitely so for one with no size."""
        corners = self.boxes()[:, 1:] * self.spatial_scale
        is_finite = np.isfinite(corners).all()
        return float((corners[:, 2:] - corners[:, :2]).min()) if is_finite else -np.inf

    def check(self, max_bytes: int) -> None:
        super().check(max_bytes)
        boxes, batch = self.boxes(), self.input.extent.n
        key = "rois.values" if self.rois.values else "rois.strides"
        for box in np.flatnonzero(~np.isin(boxes[:, 0], np.arange(batch)))[:1]:
            problem = f"box {box} is on image {boxes[box, 0]:g}, which a batch of {batch} lacks"
            raise FieldError(key, f"{problem}; a row of rois is image, x1, y1, x2, y2")
        with np.errstate(all="ignore"):
            sides = np.nan_to_num((boxes[:, 3:] - boxes[:, 1:3]) * self.spatial_scale, posinf=0)
        bins = self.output.extent.size[::-1]
        counts = self.sampling_ratio or np.maximum(np.ceil(sides / bins), 1)
        if (samples := np.prod(np.multiply(counts, bins), axis=-1).max()) > _MOST_SAMPLES:
            problem = f"a box takes {samples:.3g} samples, over the limit of {_MOST_SAMPLES:,}"
            raise FieldError("rois", f"{problem}; make it smaller, or set a small sampling_ratio")

    def expect(self, inputs: Mapping[str, Array], precision: Precision) -> Iterator[Tile]:
        planes, zero = self.input.planes(inputs["input"]), self.quant.zero_point
        data = DataRange.of(planes, self.dtype).including(zero)
        reference = BoxReference(self.dtype, zero, self.pooling, data, precision)
        for box, (image, *corners) in enumerate(decoded(inputs["rois"], self.rois.dtype)):
            is_finite = np.isfinite(corners).all()
            sides = self._sides(np.array(corners) if is_finite else np.zeros(4), precision)
            own = planes[int(image), None]
            taps = 4 * prod(max(*side.counts, 1) for side in sides)
            for area in areas(self.output.extent.size, TILE_ELEMENTS):
                bins = prod(part.stop - part.start for part in area)
                for group in plane_groups(own, max(bins * taps // 8, 1)):
                    region = slice(box, box + 1), *group[1:], *area
                    tile = reference.tile(region, own[group], *sides)
                    if not is_finite:
                        tile.widen(np.array(True), -np.inf, np.inf)
                        tile.unjudged = True
                    yield tile

    def _sides(self, corners: Array, precision: Precision) -> list[Side]:
        """Down, and across."""
        is_offset, scale = self._is_offset, self.spatial_scale
        least = self.least_side or (-np.inf if is_offset else 1)
        starts, ends = (corners * scale - is_offset / 2).reshape(2, 2)[:, ::-1]
        # The scale is a float32 in most kernels, so only one that float32 holds counts in full.
        is_wide = self.rois.dtype is DType.FLOAT64 and float(np.float32(scale)) == scale
        unit = unit_roundoff(self.dtype, precision) if is_wide else FLOAT32_UNIT
        shared = self.sampling_ratio, is_short(corners, scale), unit, precision, self.phase
        sizes = np.maximum(ends - starts, least)
        axes = zip(starts, sizes, self.input.extent.size, self.output.extent.size, strict=True)
        return [Side(start, size, length, bins, *shared) for start, size, length, bins in axes]

    @property
    def taps_applied(self) -> int:
        adaptive = max(prod(self.input.extent.size) // prod(self.output.extent.size) // 4, 1)
        return 4 * self.output.size * (self.sampling_ratio**2 or adaptive)

    def shifted(self, pixels: float) -> Rival:
        return shifted_boxes(self.rois.dtype, pixels / self.spatial_scale)

    def rivals(self) -> Iterator[Rival]:
        if self._is_offset:
            deed = "leaves out the half-pixel offset"
            least = "makes every box at least a pixel long", {"least_side": 1.0}
        else:
            deed = "takes half a pixel from each box"
            least = "lets a box be shorter than a pixel", {"least_side": -np.inf}
        yield field_rival(deed, is_choice=True, coordinates=_COORDINATES[self._is_offset])
        yield from choice_rivals("pooling", self.pooling, Pooling, "pools by {}")
        if self.pooling is not Pooling.AVG:
            deed = "starts each maximum from 0, so none is negative"
            yield Rival("maximum", "max_from_zero", deed, adjusts=self._at_least_zero)
        deed = "uses sampling_ratio {}"
        yield from choice_rivals("sampling_ratio", self.sampling_ratio, (0, 1, 2), deed)
        if self.spatial_scale != 1:
            yield field_rival("ignores spatial_scale", spatial_scale=1.0)
        yield Rival("sides", "least", *least)
        deed = "samples at the start of each cell, not its middle"
        yield Rival("samples", "phase", deed, {"phase": 0})
        yield from self._box_rivals()
        yield from arithmetic_rivals(self)
        yield from addressing_rivals(self)

    def _at_least_zero(self, tile: Tile) -> Tile:
        zero = self.quant.zero_point
        bounds = tile.bounds and (tile.bounds[0].clip(zero), tile.bounds[1].clip(zero))
        return replace(tile, value=tile.value.clip(zero), bounds=bounds)

    def _box_rivals(self) -> Iterator[Rival]:
        return box_rivals(self.rois.dtype, self.spatial_scale, self._is_offset)

    def models(self, inputs: Mapping[str, Array], output: Array) -> Iterator[Model]:
        misreadings = [[], *([rival] for rival in self._box_rivals())]
        for quirks, pooling, coordinates in product(misreadings, Pooling, _COORDINATES):
            yield Model({"mode": self.mode, "coordinates": coordinates, "pooling": pooling}, quirks)

    @classmethod
    def stretching(cls, source: Shape, size: Shape) -> Fields:
        return {"rois.values": Given(np.array([[0, 0, 0, *source[::-1]]]))}

    @classmethod
    def random_details(cls, random: Random, chosen: Fields) -> dict[str, Any]:
        source, result = (
            chosen[f"{name}.shape.h"] * chosen[f"{name}.shape.w"] for name in ("input", "output")
        )
        samples = result * chosen.get("sampling_ratio", 0) ** 2 or source + result
        room = max(_DRAWN_SAMPLES // (samples * chosen["input.shape.c"]), 2)
        boxes = min(random.choice(_DRAWN_BOXES), room)
        return {"output.shape.n": boxes} | summable_extremes(chosen)


OPERATOR = RoiAlign
