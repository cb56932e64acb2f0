"""The data patterns that `fill` names."""

from functools import lru_cache
from math import ceil, floor

import numpy as np

from .dtypes import Array, DType
from .layouts import Extent, arranged
from .random import Stream
from .strides import dense_strides
from .tensor import Tensor
from .tiling import TILE_ELEMENTS, spans
from .words import Fill, Word


def filled(tensor: Tensor, stream: Stream) -> Array:
    """An operand's stored data. It is made in the order of its extent, so no layout changes it."""
    if tensor.size <= TILE_ELEMENTS and tensor.low is None and tensor.high is None:
        data = _shared(tensor.extent, tensor.dtype, tensor.fill, stream.key).copy()
    else:
        data = _generated(tensor, stream)
    return tensor.aliased(arranged(data, tensor.axes))


@lru_cache(maxsize=128)
def _shared(extent: Extent, dtype: DType, fill: Word | None, key: tuple[object, ...]) -> Array:
    """The neighbouring cases of a sweep mostly have the same data."""
    plain = Tensor(extent, dense_strides(extent), "".join(extent.by_axis), dtype, fill)
    return _generated(plain, Stream(*key))


def _generated(tensor: Tensor, stream: Stream) -> Array:
    data = np.empty(tensor.extent, tensor.dtype.storage)
    if tensor.fill in (Fill.CONSTANT, Fill.CHECKER, Fill.IMPULSE):
        _paint(data, tensor)
    else:
        flat = data.reshape(-1)
        for part in spans(flat.size, TILE_ELEMENTS):
            flat[part] = _run(tensor, part, stream)
    return data


def _paint(data: Array, tensor: Tensor) -> None:
    """The fills that are only `low` and `high`, in fixed places."""
    low, high = _scaled(np.array([0.0, 1.0]), tensor)
    has_only_low = tensor.high is None and tensor.low is not None
    data[...] = high if tensor.fill is Fill.CONSTANT and not has_only_low else low
    if tensor.fill is Fill.CHECKER:
        for corner in np.ndindex(*(min(length, 2) for length in data.shape)):
            if sum(corner) % 2:
                data[tuple(slice(start, None, 2) for start in corner)] = high
    elif tensor.fill is Fill.IMPULSE:
        # An impulse starts at the centre and moves with each plane, so that planes differ.
        planes = data.reshape(-1, *tensor.extent.size)
        each = np.arange(len(planes))
        planes[each, *((length // 2 + each) % length for length in planes.shape[1:])] = high


def _run(tensor: Tensor, part: slice, stream: Stream) -> Array:
    """The stored values at some flat indices."""
    count, dtype = part.stop - part.start, tensor.dtype
    match tensor.fill:
        case Fill.UNIFORM if dtype.is_integer and tensor.low is tensor.high is None:
            leading = stream.bits(count) >> np.uint64(64 - 8 * dtype.storage.itemsize)
            return leading.view(np.int64) + int(dtype.range[0])  # as below, only quicker
        case Fill.UNIFORM:
            return _scaled(stream.uniform(count), tensor)
        case Fill.EXTREMES:
            return _scaled(np.array([0.0, 1.0]), tensor).take(stream.uniform(count) >= 0.5)
        case Fill.NORMAL:
            # Three deviations span an integer range. On floats the default range gives N(0, 1).
            return _scaled(0.5 + stream.normal(count) / (6 if dtype.is_integer else 2), tensor)
    return _scaled(np.arange(part.start, part.stop) / max(tensor.size - 1, 1), tensor)


def _scaled(pattern: Array, tensor: Tensor) -> Array:
    """In a pattern, 0 stands for `low` and 1 for `high`."""
    dtype = tensor.dtype
    low, high = tensor.fill_range
    if tensor.fill is Fill.IMPULSE and tensor.low is None and high > 0:
        low = 0.0
    if tensor.fill is Fill.EXTREMES and not dtype.is_integer and tensor.low is tensor.high is None:
        # A correct kernel must not overflow, and a cubic in Horner's form grows values 17-fold.
        high = min(dtype.range[1] / 4, DType.FLOAT32.range[1] / 64)
        low = -high
    if dtype.is_integer and tensor.fill is Fill.UNIFORM:
        low, high = ceil(low), min(floor(high), dtype.range[1])
        return dtype.pack(np.floor(low + pattern * (high - low + 1)))
    values = low * (1 - pattern) + high * pattern
    stored = dtype.pack(values)
    if tensor.fill is Fill.UNIFORM:
        # Rounding to a short type can reach `high`, which the range leaves out.
        stored[dtype.unpack(stored) >= high] = dtype.pack(np.array([low]))[0]
    return stored
