"""An operand's shape and literal data, from the ways in which a case may write them."""

from math import prod

import numpy as np

from ..base import FieldError, listed
from .dtypes import Array, DType
from .layouts import LANES, Extent, Layout, Shape, arranged, shape_of
from .settings import Fields
from .tensor import Given

_PICTURE_CHANNELS = 4
_MANY_CHANNELS = 16


def written_shape(name: str, fields: Fields, like: Extent | None = None) -> Shape | None:
    """Of an operand in the case's layout. `like` has the batch and channels that go unwritten."""
    key, layout = f"{name}.shape", fields["layout"]
    if shape := fields.get(key):
        return _checked(key, shape, layout)
    space = layout.space
    named = {axis: fields[f"{key}.{axis}"] for axis in "nc" + space if f"{key}.{axis}" in fields}
    if not named:
        return None
    if not named.keys() >= set(space):
        raise FieldError(key, f"{key} names its axes, so it needs {listed([*space])}")
    lengths = dict(zip("nc", like or (1, 1), strict=False)) | named
    return _packed(key, tuple(lengths.values()), layout)


def _checked(key: str, shape: Shape, layout: Layout) -> Shape:
    if len(shape) != len(layout.axes):
        problem = f"{key} {list(shape)} has {len(shape)} axes, but {layout} has {len(layout.axes)}"
        raise FieldError(key, problem)
    if layout.is_packed and shape[-1] != LANES:
        raise FieldError(key, f"{key} {list(shape)} must end in {LANES}, the lanes of {layout}")
    return shape


def _packed(key: str, extent: Shape, layout: Layout) -> Shape:
    if layout.is_packed and extent[1] % LANES:
        raise FieldError(key, f"{layout} needs a multiple of {LANES} channels, not {extent[1]}")
    return shape_of(extent, layout.axes)


def source_of(name: str, fields: Fields) -> tuple[str, Given | None]:
    key = f"{name}.file" if f"{name}.file" in fields else f"{name}.values"
    return key, fields.get(key)


def shape_of_data(name: str, fields: Fields) -> Shape | None:
    key, given = source_of(name, fields)
    if given is None:
        return None
    if len(fields["layout"].space) != 2:
        return _line_or_volume(key, given.array.shape, fields["layout"])
    if given.array.ndim < 2:
        return None
    if given.is_image or given.array.ndim == 2:
        h, w, c = np.atleast_3d(given.array).shape
        return _packed(key, (1, c, h, w), fields["layout"])
    if given.array.ndim == 3 and fields["layout"] in (Layout.NCHW, Layout.NHWC):
        return _one_image(name, key, given.array.shape, fields["layout"])
    return _checked(key, given.array.shape, fields["layout"])


def _line_or_volume(key: str, shape: Shape, layout: Layout) -> Shape | None:
    """The data may leave out the batch, or both the batch and the channels."""
    rank = len(layout.space)
    if len(shape) == rank:
        return shape_of((1, 1, *shape), layout.axes) if rank > 1 else None
    if len(shape) == 1:
        return None
    return _checked(key, (1, *shape) if len(shape) == rank + 1 else shape, layout)


def _one_image(name: str, key: str, shape: Shape, layout: Layout) -> Shape:
    """Three axes are the layout's without the batch, unless they look like the other layout's."""
    if layout is Layout.NCHW:
        other, channels, other_channels = Layout.NHWC, shape[0], shape[2]
    else:
        other, channels, other_channels = Layout.NCHW, shape[2], shape[0]
    if channels > _MANY_CHANNELS and other_channels <= _PICTURE_CHANNELS:
        problem = f"{key} {list(shape)} would have {channels} channels in {layout}"
        advice = f"write layout: {other}, or {name}.shape {[1, *shape]} if that is meant"
        raise FieldError(key, f"{problem}; {advice}")
    return (1, *shape)


def given_data(name: str, fields: Fields, shape: Shape, axes: str, dtype: DType) -> Array:
    """An operand's `values` or `file`, stored as `dtype` in `shape`."""
    key = source_of(name, fields)[0]
    stored: Array = fields[key].stored(dtype, key)
    if fields[key].is_image and "h" in axes and axes == fields["layout"].axes:
        stored = np.atleast_3d(stored).transpose(2, 0, 1)[None]
        _packed(key, stored.shape, fields["layout"])
        stored = arranged(stored, axes)
    if stored.ndim <= 1 and stored.size != prod(shape):
        problem = f"{key} has {stored.size} numbers, but shape {list(shape)} needs {prod(shape)}"
        raise FieldError(key, problem)
    if stored.ndim > 1 and stored.squeeze().shape != tuple(n for n in shape if n != 1):
        raise FieldError(key, f"{key} has shape {list(stored.shape)}, not {list(shape)}")
    return stored.reshape(shape)
