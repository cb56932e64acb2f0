"""The settings, traits and rivals of sampling at positions."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import product
from math import prod
from operator import or_
from random import Random
from typing import Any, ClassVar

import numpy as np

from ...base import FieldError, counted
from ...model import (
    Array,
    DType,
    Fields,
    Mode,
    Model,
    Precision,
    Region,
    Rival,
    Shape,
    Tensor,
    Tile,
    Trait,
    choice_rivals,
    convention,
    setting,
)
from ...model.tiling import TILE_ELEMENTS, areas, plane_groups
from ..sampling.borders import BORDERS, PIXEL_VALUES, Border, border_rivals
from ..sampling.cubic import cubic_a_setting, cubic_rivals, with_each_cubic_a
from ..sampling.filters import RADIUS
from ..sampling.image import ImageCase
from ..sampling.rivals import addressing_rivals, arithmetic_rivals
from ..sampling.slack import FLOAT32_UNIT, DataRange, unit_roundoff
from .positions import Arithmetic, Positions
from .sampler import Sampler
from .taps import Surroundings

POSITION_DTYPES = (DType.FLOAT32, DType.FLOAT64, DType.FLOAT16, DType.BFLOAT16)
REFLECTIONS = (Border.REFLECT, Border.REFLECT_101)
# The positions of a tile take about twenty arrays of this many pixels.
_TILE_PIXELS = TILE_ELEMENTS // 4
_MOST_DRAWN_VALUES = 20


def decoded(stored: Array, dtype: DType) -> Array:
    """The positions that a rival has misread are float64 already."""
    return stored if stored.dtype == np.float64 else dtype.unpack(stored)


def _is_constant(fields: Fields) -> bool:
    return fields.get("border", Border.CONSTANT) is Border.CONSTANT


@dataclass(frozen=True, kw_only=True)
class Warping(ImageCase):
    modes: ClassVar[tuple[Mode, ...]] = (Mode.NEAREST, Mode.LINEAR, Mode.CUBIC, Mode.LANCZOS4)
    # The operand that is sampled, and the one with a pixel for each position.
    image_operands: ClassVar[tuple[str, str]] = ("input", "output")
    traits: ClassVar[Mapping[str, Trait]] = {
        "overshoot": Trait(float, lambda case: case.overshoot(), is_costly=True),
        "position": Trait(float, lambda case: case.largest_position(), is_costly=True),
        **ImageCase.traits,
    }
    quirks = ("wraps", "only_border", "mirrors_once")
    pixel_trait_types: ClassVar[Mapping[str, type]] = {
        **ImageCase.pixel_trait_types,
        **dict.fromkeys(("position", "overshoot"), float),
    }

    border: Border = convention(
        Border.CONSTANT,
        "What a tap outside the image reads.",
        draws=BORDERS,
        draw_rate=0.9,
        plainly="with a constant border",
    )
    border_value: float = convention(
        0.0,
        "The constant border, in stored units.",
        bounds={"ge": -3e38, "le": 3e38},
        applies=lambda fields: _is_constant(fields) and not fields["border_values"],
        comes_with="border",
        draws=PIXEL_VALUES,
        draw_rate=0.6,
        is_pixel=True,
        plainly="with border_value 0",
        fact="a border value other than 0",
    )
    border_values: tuple[float, ...] | None = setting(
        None,
        "A constant border for each channel, in place of border_value.",
        kind=float,
        bounds={"ge": -3e38, "le": 3e38},
        is_list=True,
        per_channel=True,
        applies=_is_constant,
        plainly="with one border value for all channels",
        fact="a border value for each channel",
    )
    cubic_a: float = cubic_a_setting()
    # Only a rival sets this.
    mirrors_once: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.border is Border.REFLECTION:
            object.__setattr__(self, "border", self.reflection)

    # ---- What an operator supplies ----

    @abstractmethod
    def positions(
        self, inputs: Mapping[str, Array], items: slice, area: Region, arithmetic: Arithmetic
    ) -> Positions:
        """Of some items' pixels, in a part of each axis of space."""

    @abstractmethod
    def position_rivals(self) -> Iterator[Rival]:
        """The ways to misread the operand that holds the positions."""

    @abstractmethod
    def overshoot(self) -> float:
        """How far any position lies outside the image."""

    @abstractmethod
    def largest_position(self) -> float: ...

    @property
    def reflection(self) -> Border:
        """The border that torch's word means."""
        return Border.REFLECT

    def position_unit(self, precision: Precision) -> float:
        # Nearest may decide in float32 whatever the dtype, as it does in resize.
        return FLOAT32_UNIT if self.mode is Mode.NEAREST else unit_roundoff(self.dtype, precision)

    # ---- The reference ----

    @property
    def source(self) -> Tensor:
        tensor: Tensor = getattr(self, self.image_operands[0])
        return tensor

    @property
    def result(self) -> Tensor:
        tensor: Tensor = getattr(self, self.image_operands[1])
        return tensor

    @property
    def radius(self) -> int:
        return RADIUS.get(self.mode, 1)

    def check(self, max_bytes: int) -> None:
        super().check(max_bytes)
        if self.border_values and len(self.border_values) != self.input.extent.c:
            given = f"border_values has {counted(len(self.border_values), 'value')}"
            channels = counted(self.input.extent.c, "channel")
            raise FieldError("border_values", f"{given}, but the input has {channels}")

    def expect(self, inputs: Mapping[str, Array], precision: Precision) -> Iterator[Tile]:
        sampler = Sampler(self.mode, self.cubic_a, precision)
        return (sampler.tile(*each) for each in self.surroundings(inputs, precision))

    def surroundings(
        self, inputs: Mapping[str, Array], precision: Precision
    ) -> Iterator[tuple[Region, Surroundings]]:
        """For each region of the result. Those that differ only in their channels are adjacent."""
        planes = self.source.planes(inputs[self.image_operands[0]])
        data, fill = DataRange.of(planes, self.dtype), self._fill(planes.shape)
        if self.border is Border.CONSTANT:
            data = data.including(float(fill.min())).including(float(fill.max()))
        arithmetic = Arithmetic(self.position_unit(precision), precision)
        for area in areas(self.result.extent.size, _TILE_PIXELS):
            items = None
            for group in plane_groups(planes, prod(part.stop - part.start for part in area)):
                if items != group[0]:
                    items = group[0]
                    where = self.positions(inputs, items, area, arithmetic)
                border = self.border, fill[group[1:]]
                around = Surroundings(
                    planes[group], self.dtype, data, *border, where, self.mirrors_once
                )
                yield (*group, *area), around

    def _fill(self, planes: Shape) -> Array:
        """By block and lane. It is blended unrounded, except that float32 cannot hold more."""
        held = np.float32 if self.dtype is DType.FLOAT32 else np.float64
        values = np.array(self.border_values or [self.border_value], held).astype(np.float64)
        return np.resize(values, (*planes[1:3], *[1] * len(planes[3:])))

    # ---- What the rest of the harness asks ----

    def synonyms(self, key: str) -> tuple[Any, ...]:
        return (Border.REFLECTION,) if key == "border" and self.border is self.reflection else ()

    def magnitude(self) -> float:
        return max(super().magnitude(), *map(abs, self.border_values or [self.border_value]))

    @property
    def taps_applied(self) -> int:
        taps = 2 * RADIUS[self.mode] if self.mode in RADIUS else 1
        return int(self.result.size * taps ** len(self.layout.space))

    @classmethod
    def random_details(cls, random: Random, chosen: Fields) -> dict[str, Any]:
        channels = chosen["input.shape.c"]
        if not chosen.get("border_values") or channels > _MOST_DRAWN_VALUES:
            return {}
        return {"border_values": tuple(float(random.randrange(128)) for _ in range(channels))}

    def rivals(self) -> Iterator[Rival]:
        yield from border_rivals(self, self.border, self.border_value)
        yield from self._channel_border_rivals()
        yield from cubic_rivals(self.mode, self.cubic_a)
        yield from choice_rivals("mode", self.mode, self.modes, "computes {}")
        yield from self.position_rivals()
        if self.border in REFLECTIONS:
            deed = "reflects a position only once, and clamps what is still outside"
            yield Rival("border", "mirrors_once", deed, {"mirrors_once": True})
        yield from arithmetic_rivals(self)
        yield from addressing_rivals(self)

    def _channel_border_rivals(self) -> Iterator[Rival]:
        if not (values := self.border_values):
            return
        for name, deed, others in (
            ("ignored", "ignores border_values", [0.0]),
            ("first", "uses the first of border_values for every channel", values[:1]),
            ("reversed", "takes border_values in reverse order", values[::-1]),
            ("four", "repeats the first four of border_values", values[:4]),
        ):
            taken = tuple(np.resize(others, len(values)).tolist())
            yield Rival("border_values", name, deed, {"border_values": taken})

    def models(self, inputs: Mapping[str, Array], output: Array) -> Iterator[Model]:
        misreadings = [[], *([r] for r in self.position_rivals() if r.misreads)]
        choices = product(misreadings, self.modes, BORDERS, self.conventions())
        for quirks, mode, border, others in choices:
            settings = {"mode": mode, "border": border, **others}
            for model in with_each_cubic_a(settings, self, inputs, output):
                yield Model(model, quirks)

    def conventions(self) -> list[Fields]:
        """Each choice of the settings that the operator adds."""
        return [{}]

    def where(self, inputs: Mapping[str, Array], region: Region) -> Positions:
        return self.positions(inputs, region[0], region[3:], Arithmetic())

    def pixel_traits(self, inputs: Mapping[str, Array], region: Region) -> dict[str, Array]:
        where = self.where(inputs, region)
        own = {"position": where.largest, "overshoot": where.overshoot(self.source.extent.size)}
        return super().pixel_traits(inputs, region) | own

    def zones(self, inputs: Mapping[str, Array], region: Region) -> dict[str, Array]:
        where, radius = self.where(inputs, region), self.radius
        axes = list(zip(where.axes, self.source.extent.size, strict=True))
        before = reduce(or_, (axis.position < radius - 1 for axis, _ in axes))
        beyond = reduce(or_, (axis.position > length - radius for axis, length in axes))
        is_outside = before | beyond
        return self.lost_zones(where) | {
            "where a tap has a negative row or column": before,
            "where a tap lies past the last row or column": beyond,
            "where some taps are inside the image and some outside": is_outside & ~where.far,
            "where a tap lies outside the image": is_outside,
        }

    def lost_zones(self, where: Positions) -> dict[str, Array]:
        return {
            "where the position is not finite": where.is_lost,
            "where the position is beyond 16-bit integers": where.largest > 2**15 - 2,
        }
