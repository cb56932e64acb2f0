"""Sampling at positions that an operand lists, one for each output pixel."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from ...base import FieldError
from ...model import (
    INPUT_KEYS,
    Array,
    DType,
    Extent,
    Fields,
    Mode,
    Precision,
    Region,
    Rival,
    Shape,
    Tensor,
    input_operand,
)
from ...model.shapes import source_of
from ..sampling.slack import FLOAT32_UNIT
from ..warping.case import POSITION_DTYPES, Warping, decoded
from ..warping.positions import Arithmetic, Positions, listed_positions
from .fills import PositionFill, position_data

_DRAWS = (*PositionFill, PositionFill.UNIFORM, PositionFill.EDGES, PositionFill.SMOOTH)


def positions_operand(name: str, result: str = "output") -> Any:
    """Declare a position for each pixel of the operand `result`."""

    def shape(fields: Fields, built: Mapping[str, Tensor]) -> Shape:
        written_size(name, fields)
        extent = built[result].extent
        return extent.n, *extent.size, len(extent.size)

    return input_operand(
        shape,
        keys=(*INPUT_KEYS, "dtype"),
        axes="n*c",
        dtypes=POSITION_DTYPES,
        fill=PositionFill.UNIFORM,
        draws=_DRAWS,
        holds_positions=True,
    )


def written_size(name: str, fields: Fields) -> Shape | None:
    """The size that an operand of positions implies, if its shape or its nested data has one."""
    space, (key, given) = fields["layout"].space, source_of(name, fields)
    shape: Shape | None = fields.get(f"{name}.shape")
    if shape:
        key = f"{name}.shape"
    elif given and given.array.ndim > 1:
        shape = given.array.shape
    else:
        return None
    rank, may_lack_batch = len(space), key != f"{name}.shape"
    if len(shape) - rank not in (2, 2 - may_lack_batch) or shape[-1] != rank:
        form = f"[N, {', '.join(space.upper())}, {rank}]"
        problem = f"{name} has shape {list(shape)}, but in {fields['layout']} it must be {form}"
        raise FieldError(key, problem)
    return shape[-rank - 1 : -1]


def size_from(name: str, source: Extent, fields: Fields) -> Shape:
    return written_size(name, fields) or source.size


@dataclass(frozen=True, kw_only=True)
class Mapped(Warping):
    # The operand that lists the positions.
    listing: ClassVar[str]

    @abstractmethod
    def units(self) -> tuple[Array, Array]:
        """For x, y and any z: a listed value v is the position origin + v * step."""

    @property
    def _listed(self) -> Tensor:
        tensor: Tensor = getattr(self, self.listing)
        return tensor

    def position_unit(self, precision: Precision) -> float:
        """Positions need be no finer than they are given, and always as fine as float32."""
        is_wide = self._listed.dtype is DType.FLOAT64
        return super().position_unit(precision) if is_wide else FLOAT32_UNIT

    def _in_pixels(self, stored: Array) -> Array:
        origin, step = self.units()
        with np.errstate(all="ignore"):
            return np.asarray(origin + decoded(stored, self._listed.dtype) * step)

    def _in_units(self, pixels: Array) -> Array:
        origin, step = self.units()
        return np.asarray((pixels - origin) / np.maximum(step, 0.5))

    def generate(self, operand: str) -> Array:
        if operand != self.listing:
            return super().generate(operand)
        tensor, stream = self._listed, self.stream(operand)
        if tensor.low is tensor.high is None:
            fill = PositionFill(str(tensor.fill))
            values = self._in_units(
                position_data(fill, self.source.extent, self.result.extent, stream)
            )
        else:
            low, high = tensor.fill_range
            values = low + (high - low) * stream.uniform(tensor.size).reshape(tensor.shape)
        return tensor.aliased(np.ascontiguousarray(tensor.dtype.pack(values)))

    def check(self, max_bytes: int) -> None:
        super().check(max_bytes)
        tensor, name = self._listed, self.listing
        if not (tensor.fill is PositionFill.UNIFORM or tensor.low is tensor.high is None):
            problem = f"{name}.low and {name}.high need the uniform fill, not {tensor.fill}"
            raise FieldError(f"{name}.fill", problem)

    def positions(
        self, inputs: Mapping[str, Array], items: slice, area: Region, arithmetic: Arithmetic
    ) -> Positions:
        pixels = self._in_pixels(inputs[self.listing][items, *area])
        return listed_positions(pixels, self.source.extent.size, self.radius, arithmetic)

    def _every_position(self) -> Array:
        pixels = self._in_pixels(self.data(self.listing))
        return np.where(np.isnan(pixels), np.inf, pixels)

    def overshoot(self) -> float:
        pixels, last = self._every_position(), np.subtract(self.source.extent.size[::-1], 1)
        return float(np.maximum(-pixels, pixels - last).max(initial=0))

    def largest_position(self) -> float:
        return float(np.abs(self._every_position()).max())

    def misreading(self, name: str, deed: str, change: Callable[[Array], Array]) -> Rival:
        """A rival that changes the listed values."""

        def misread(stored: Array) -> Array:
            with np.errstate(all="ignore"):
                return change(decoded(stored, self._listed.dtype))

        return Rival(self.listing, name, deed, misreads={self.listing: misread})

    def _moving(self, name: str, deed: str, pixels: Array | float) -> Rival:
        step = np.maximum(self.units()[1], 0.5)
        return self.misreading(name, deed, partial(np.add, pixels / step))

    def position_rivals(self) -> Iterator[Rival]:
        name, rank = self.listing, len(self.layout.space)
        order = "y before x" if rank == 2 else "z before y and x"
        yield self.misreading("swapped", f"swaps the axes, taking {order}", lambda v: v[..., ::-1])
        deed = f"uses the first {name} for the whole batch"
        yield self.misreading("first", deed, lambda values: values[[0] * len(values)])
        floors = "rounds positions down" if self.mode is Mode.NEAREST else ""
        yield self._moving("before", floors or "samples half a pixel too early on each axis", -0.5)
        deed = (
            "samples half a pixel too late on each axis, as if the half-pixel offset were missing"
        )
        yield self._moving("after", deed, 0.5)
        for dtype in (
            (DType.FLOAT16, DType.BFLOAT16) if self._listed.dtype.storage.itemsize > 2 else ()
        ):
            deed = f"rounds the {name} to {dtype}"
            yield self.misreading(dtype, deed, partial(_rounded_to, dtype))

    def shifted(self, pixels: float) -> Rival:
        along_rows = np.eye(len(self.layout.space))[0]
        return self._moving("shifted", "shifts its positions", pixels * along_rows)


def _rounded_to(dtype: DType, values: Array) -> Array:
    return dtype.unpack(dtype.pack(values))
