"""The perspective warp operator."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any, ClassVar, Self

import numpy as np

from ..checker.expected import Region, Tile
from ..checker.slack import FLOAT32_UNIT
from ..errors import FieldError
from ..model.case import setting
from ..model.dtypes import Array, DType
from ..model.layouts import Extent
from ..model.rival import Rival, case_rival, data_rival, field_rival
from ..model.rules import Precision
from ..model.strides import StrideClass, most_general
from ..model.tensor import Tensor
from ..model.words import Border, Fill, MatrixFill, Mode, Op
from .filters import CUBIC_A, RADIUS
from .image import IMAGE_FIELDS, ImageCase
from .matrices import MISREADINGS, matrix_data
from .projection import Projection
from .rivals import addressing_rivals, arithmetic_rivals, cubic_rivals
from .shapes import given_data
from .warp_reference import WarpReference

MODES = (Mode.NEAREST, Mode.LINEAR, Mode.CUBIC)


@dataclass(frozen=True, kw_only=True)
class WarpPerspective(ImageCase):
    op = Op.WARP_PERSPECTIVE
    operand_fields = IMAGE_FIELDS | {
        f"matrix.{part}" for part in ("shape", "strides", "dtype", "fill", "values", "file")
    }
    default_fills: ClassVar[Mapping[str, Fill | MatrixFill]] = {
        "input": Fill.UNIFORM,
        "matrix": MatrixFill.PERSPECTIVE,
    }

    matrix: Tensor
    border: Border = setting(Border.CONSTANT, "What a tap outside the image reads.")
    border_value: float = setting(0.0, "The constant border, in stored units.", ge=-3e38, le=3e38)
    cubic_a: float = setting(-0.75, CUBIC_A, ge=-3, le=0)

    @classmethod
    def applies(cls, key: str, fields: Mapping[str, Any]) -> bool:
        match key:
            case "border_value":
                return fields.get("border", Border.CONSTANT) is Border.CONSTANT
            case "cubic_a":
                return fields.get("mode") is Mode.CUBIC
        return super().applies(key, fields)

    @classmethod
    def implied_size(cls, source: Extent, fields: Mapping[str, Any]) -> tuple[int, int]:
        return source.h, source.w

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Self:
        if (mode := fields.get("mode", Mode.LINEAR)) not in MODES:
            raise FieldError("mode", f"{cls.op} has no mode {mode}; it has {', '.join(MODES)}")
        arguments = cls.shared_arguments(fields)
        return cls(**arguments, matrix=_matrix(fields, batch=arguments["input"].shape[0]))

    def settings(self) -> dict[str, Any]:
        stated = {} if self.matrix.dtype is DType.FLOAT32 else {"matrix.dtype": self.matrix.dtype}
        return {**super().settings(), **stated}

    def stride_class(self) -> StrideClass:
        if self.matrix.is_dense:
            return super().stride_class()
        own = StrideClass.ANY if min(self.matrix.strides) <= 0 else StrideClass.POSITIVE
        return most_general((own, super().stride_class()))

    def traits(self) -> dict[str, Any]:
        return {**super().traits(), "matrix_dtype": self.matrix.dtype}

    def data_traits(self) -> dict[str, Any]:
        """Positions are extreme at the output's corners, unless a pole lies between them."""
        source, result = self.input_extent, self.output_extent
        corners = np.array([(x, y, 1) for x in (0, result.w - 1) for y in (0, result.h - 1)]).T
        with np.errstate(all="ignore"):
            x, y, w = (self.matrix.dtype.unpack(self._matrices()) @ corners).transpose(1, 0, 2)
            pole = not ((w > 0).all(axis=1) | (w < 0).all(axis=1)).all()
            beyond = [-x / w, x / w - (source.w - 1), -y / w, y / w - (source.h - 1)]
        return {
            "magnitude": max(super().data_traits()["magnitude"], abs(self.border_value)),
            "pole": pole,
            "overshoot": np.inf if pole else float(np.max(beyond, initial=0)),
        }

    def make_inputs(self) -> dict[str, Array]:
        return {**super().make_inputs(), "matrix": self._matrices()}

    def _matrices(self) -> Array:
        return matrix_data(
            self.matrix, self.input_extent, self.output_extent, self.stream("matrix")
        )

    def expect(self, inputs: Mapping[str, Array], precision: Precision) -> Iterator[Tile]:
        reference = WarpReference(
            self.mode, self.dtype, self.cubic_a, self.border, self.border_value
        )
        planes, matrices = self.layout.planes(inputs["input"]), self._decoded(inputs["matrix"])
        return reference.tiles(planes, matrices, self.input_extent, self.output_extent, precision)

    def _decoded(self, matrices: Array) -> Array:
        """A rival's matrices are float64 already."""
        return matrices if matrices.dtype == np.float64 else self.matrix.dtype.unpack(matrices)

    def rivals(self) -> Iterator[Rival]:
        for border in Border:
            if border is not self.border:
                yield field_rival(f"uses the {border} border", border=border)
        value = self.border_value
        if self.border is Border.CONSTANT and value:
            yield field_rival("ignores the border value, and uses 0", border_value=0.0)
        if self.border is Border.CONSTANT and self.dtype.is_quantized:
            zero, step = self.quant.zero_point, self.quant.scale
            deed = "adds the zero point to a border value that is already in stored units"
            yield case_rival("border_value", deed, border_value=value + zero)
            deed = "quantizes a border value that is already in stored units"
            yield case_rival("border_value", deed, border_value=round(value / step) + zero)
        if self.border is Border.CONSTANT and self.dtype.is_integer:
            for deed, whole in (("rounds", round(value)), ("truncates", int(value))):
                held = min(max(whole, self.dtype.range[0]), self.dtype.range[1])
                yield case_rival(
                    "border_value",
                    f"{deed} the border value to the dtype before blending",
                    border_value=held,
                )
        yield from cubic_rivals(self.mode, self.cubic_a)
        for mode in MODES:
            if mode is not self.mode:
                yield field_rival(f"computes {mode}", mode=mode)
        for deed, change in MISREADINGS.items():
            yield data_rival("matrix", deed, "matrix", partial(self._misread, change))
        yield from arithmetic_rivals(self)
        yield from addressing_rivals(self)

    def _misread(self, change: Callable[[Array], Array], stored: Array) -> Array:
        with np.errstate(all="ignore"):
            return change(self._decoded(stored))

    @classmethod
    def random_fields(cls, random: Random, chosen: Mapping[str, Any]) -> dict[str, Any]:
        fills = (*MatrixFill, MatrixFill.PERSPECTIVE, MatrixFill.AFFINE, MatrixFill.WILD)
        fields = super().random_fields(random, chosen) | {"matrix.fill": random.choice(fills)}
        return fields | {"matrix.dtype": chosen.get("matrix_dtype", DType.FLOAT32)}

    @property
    def taps_applied(self) -> int:
        return self.output.size * (4 * RADIUS[self.mode] ** 2 if self.mode in RADIUS else 1)

    def zones(self, inputs: Mapping[str, Array], region: Region) -> dict[str, Array]:
        source, radius = self.input_extent, RADIUS.get(self.mode, 1)
        matrices = self._decoded(inputs["matrix"][region[0]])
        where = Projection.of(matrices, *region[3:], source, radius=radius, unit=FLOAT32_UNIT)
        x, y = where.x.position, where.y.position
        before = (x < radius - 1) | (y < radius - 1)
        beyond = (x > source.w - radius) | (y > source.h - radius)
        zones = {
            "where the denominator is zero": where.at_pole,
            "where the position is beyond 16-bit integers": np.maximum(abs(x), abs(y)) > 2**15 - 2,
            "where the denominator is negative": where.is_behind,
            "where a tap has a negative row or column": before,
            "where a tap lies past the last row or column": beyond,
            "where some taps are inside the image and some outside": (before | beyond)
            & ~(where.x.far | where.y.far),
            "where a tap lies outside the image": before | beyond,
        }
        return {label: mask[:, None, None] for label, mask in zones.items()}


def _matrix(fields: Mapping[str, Any], batch: int) -> Tensor:
    dtype = fields.get("matrix.dtype", DType.FLOAT32)
    if dtype.is_integer:
        raise FieldError("matrix.dtype", f"matrix.dtype must be a float type, not {dtype}")
    shape = (batch, 3, 3)
    if (written := fields.get("matrix.shape", shape)) not in (shape, (1, 3, 3), (3, 3)):
        raise FieldError("matrix.shape", f"matrix.shape must be {list(shape)}, not {list(written)}")
    source = fields.get("matrix.file") or fields.get("matrix.values")
    shared = source is not None and source.array.size == 9
    given = given_data("matrix", fields, (1, 3, 3) if shared else shape, dtype)
    if given is not None and batch > 1 << 24:
        raise FieldError("input.shape", f"a batch of {batch:,} is too large for written matrices")
    return Tensor.from_fields(
        "matrix",
        fields,
        shape=shape,
        axes="nhw",
        dtype=dtype,
        given=None if given is None else np.broadcast_to(given, shape),
        default_fill=MatrixFill.PERSPECTIVE,
    )
