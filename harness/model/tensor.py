"""The description of one operand: its shape, its strides and where its data comes from."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import Any, Self

import numpy as np

from ..errors import FieldError
from .dtypes import Array, DType
from .layouts import Shape
from .strides import StridePattern, dense_strides, overlaps_itself, pattern_strides, span
from .words import Fill, MatrixFill


@dataclass(frozen=True)
class Literal:
    """Stored elements in C order, as bytes: hashable, and the same in any NumPy version."""

    data: bytes = field(repr=False)
    file: str | None = field(default=None, compare=False)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()[:8]


@dataclass(frozen=True)
class Given:
    """Numbers from `values` or `file`, before a case gives them a dtype and a shape."""

    array: Array
    file: str | None = None
    is_image: bool = False

    def stored(self, dtype: DType, blame: str) -> Array:
        values = self.array.astype(np.float64)
        stored = dtype.pack(values)
        kept = dtype.unpack(stored)
        lost = kept != values if dtype.is_integer else np.isfinite(values) & ~np.isfinite(kept)
        if lost.any():
            raise FieldError(blame, f"{blame} has {values[lost][0]:g}, which {dtype} cannot hold")
        return stored


@dataclass(frozen=True)
class Tensor:
    shape: Shape
    strides: Shape
    dtype: DType
    fill: Fill | MatrixFill | None = None
    low: float | None = None
    high: float | None = None
    values: Literal | None = None

    @classmethod
    def from_fields(
        cls,
        name: str,
        fields: Mapping[str, Any],
        *,
        shape: Shape,
        axes: str,
        dtype: DType,
        given: Array | None,
        default_fill: Fill | MatrixFill | None,
    ) -> Self:
        """Build operand `name` from its written fields. `given` already has the right shape."""
        strides = fields.get(f"{name}.strides", StridePattern.DENSE)
        if isinstance(strides, StridePattern):
            strides = pattern_strides(strides, shape, axes)
        elif len(strides) != len(shape):
            problem = f"{name}.strides has {len(strides)} entries for a shape of {len(shape)} axes"
            raise FieldError(f"{name}.strides", problem)
        if given is not None:
            source = fields.get(f"{name}.file")
            return cls(
                shape, strides, dtype, values=Literal(given.tobytes(), source and source.file)
            )
        fill = fields.get(f"{name}.fill", default_fill)
        return cls(
            shape, strides, dtype, fill, fields.get(f"{name}.low"), fields.get(f"{name}.high")
        )

    @classmethod
    def dense(cls, shape: Shape, dtype: DType, fill: Fill | MatrixFill | None = None) -> Self:
        return cls(shape, dense_strides(shape), dtype, fill)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def is_dense(self) -> bool:
        return self.strides == dense_strides(self.shape)

    @cached_property
    def footprint(self) -> int:
        """Bytes of its buffer, or of a dense copy where that is larger."""
        return max(span(self.shape, self.strides)[1], self.size) * self.dtype.storage.itemsize

    @property
    def fill_range(self) -> tuple[float, float]:
        low, high = self.dtype.range if self.dtype.is_integer else (-1.0, 1.0)
        return low if self.low is None else self.low, high if self.high is None else self.high

    def literal(self) -> Array | None:
        if self.values is None:
            return None
        return np.frombuffer(self.values.data, self.dtype.storage).reshape(self.shape)

    def aliased(self, data: Array) -> Array:
        """What `data` reads back as, once stored under strides that share elements."""
        if not overlaps_itself(self.shape, self.strides):
            return data
        origin, length = span(self.shape, self.strides)
        offsets = sum(
            np.ix_(*(np.arange(n) * s for n, s in zip(self.shape, self.strides, strict=True)))
        )
        memory = np.empty(length, data.dtype)
        memory[origin + offsets] = data
        shared: Array = memory[origin + offsets]
        return shared

    def check_as_input(self, name: str) -> None:
        data = self.literal()
        if data is not None and self.aliased(data).tobytes() != data.tobytes():
            problem = f"{name}.strides make elements share memory, but their values differ"
            raise FieldError(f"{name}.strides", problem)
        smallest, largest = self.dtype.range
        for key, bound in (("low", self.low), ("high", self.high)):
            if bound is not None and not smallest <= bound <= largest + self.dtype.is_integer:
                raise FieldError(f"{name}.{key}", f"{name}.{key} {bound:g} is outside {self.dtype}")
        low, high = self.fill_range
        if low > high and self.fill is not Fill.CONSTANT:
            raise FieldError(f"{name}.low", f"{name}.low {low:g} is above {name}.high {high:g}")

    def check_as_output(self) -> None:
        if overlaps_itself(self.shape, self.strides):
            problem = f"output.strides {list(self.strides)} make the output overlap itself"
            raise FieldError("output.strides", problem)

    def settings(self, default_fill: Fill | MatrixFill | None) -> dict[str, Any]:
        """All that is not at its default, apart from the shape and the dtype."""
        chosen = {
            "strides": None if self.is_dense else self.strides,
            "fill": None if self.fill is default_fill else self.fill,
            "low": self.low,
            "high": self.high,
            "values": self.values,
        }
        return {key: value for key, value in chosen.items() if value is not None}
