"""Element types, and conversion between their stored form and float64."""

from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .words import Word

Array: TypeAlias = NDArray[Any]
# One number for all elements, or one for each.
Amount: TypeAlias = Array | float


class DType(Word):
    """bfloat16 is stored as its bits, because importing ml_dtypes takes about a second."""

    FLOAT32 = F32 = FP32 = FLOAT = SINGLE = "float32"
    FLOAT64 = F64 = FP64 = DOUBLE = "float64"
    FLOAT16 = F16 = FP16 = HALF = "float16"
    BFLOAT16 = BF16 = "bfloat16"
    UINT8 = U8 = "uint8"
    INT8 = I8 = S8 = "int8"
    UINT16 = U16 = "uint16"
    INT16 = I16 = S16 = "int16"
    QUINT8 = QU8 = "quint8"
    QINT8 = QI8 = QS8 = "qint8"
    INT32 = I32 = "int32"
    INT64 = I64 = "int64"

    @cached_property
    def storage(self) -> np.dtype[Any]:
        return np.dtype("uint16" if self is DType.BFLOAT16 else self.removeprefix("q"))

    @cached_property
    def is_integer(self) -> bool:
        return "int" in self

    @cached_property
    def is_quantized(self) -> bool:
        return self.startswith("q")

    @cached_property
    def range(self) -> tuple[float, float]:
        """The smallest and the largest finite value."""
        if self is DType.BFLOAT16:
            return -(2 - 2**-7) * 2.0**127, (2 - 2**-7) * 2.0**127
        info = np.iinfo(self.storage) if self.is_integer else np.finfo(self.storage)
        return float(info.min), float(info.max)

    def rounding_error(self, magnitude: Amount) -> Amount:
        """The most that one rounding to this type changes a value of up to `magnitude`."""
        if self.is_integer:
            return 0.5
        bits, smallest_exponent = _FLOAT_FORMATS[self]
        error: Amount = np.maximum(magnitude, 2.0**smallest_exponent) * 2.0**-bits
        return error

    def numbers(self, stored: Array) -> Array:
        """The values, in the narrowest type that NumPy compares quickly."""
        if self is DType.BFLOAT16:
            return (stored.astype(np.uint32) << 16).view(np.float32)
        return stored.astype(np.float32) if self is DType.FLOAT16 else stored

    def unpack(self, stored: Array) -> Array:
        if self.is_integer:
            return stored.astype(np.float64, order="C")
        with np.errstate(invalid="ignore"):  # a kernel may write signalling NaNs
            numbers = self.numbers(stored) if self is DType.BFLOAT16 else stored
            return numbers.astype(np.float64, order="C")

    def pack(self, values: Array) -> Array:
        """Round to the nearest storable value. Integers saturate and floats overflow."""
        with np.errstate(over="ignore", invalid="ignore"):
            if self.is_integer:
                values = np.minimum(np.maximum(np.rint(values), self.range[0]), self.range[1])
            elif self is DType.BFLOAT16:
                # Rounding through float32 first would round twice.
                quantum = np.ldexp(1.0, np.maximum(np.frexp(values)[1], -125) - 8)
                wide = np.asarray(np.rint(values / quantum) * quantum, np.float32)
                return (wide.view(np.uint32) >> 16).astype(np.uint16)
            return np.asarray(values, self.storage)

    def typed(self, stored: Array) -> Array:
        """The same memory under the NumPy dtype that users expect."""
        if self is not DType.BFLOAT16:
            return stored
        import ml_dtypes

        typed: Array = stored.view(ml_dtypes.bfloat16)
        return typed


# Indices are operands of their own. No image is made of them.
INDEX_DTYPES = (DType.INT32, DType.INT64)
SAMPLE_DTYPES = tuple(dtype for dtype in DType if dtype not in INDEX_DTYPES)

# Significant bits, and the exponent of the smallest normal number.
_FLOAT_FORMATS = {
    DType.FLOAT64: (53, -1022),
    DType.FLOAT32: (24, -126),
    DType.FLOAT16: (11, -14),
    DType.BFLOAT16: (8, -126),
}
_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


def bits_of(array: Array) -> Array:
    """View elements as unsigned integers, under which a NaN equals itself."""
    return array.view(_UNSIGNED[array.itemsize])
