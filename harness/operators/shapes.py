"""An operand's shape and literal data, from the ways in which a case may write them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import FieldError
from ..model.dtypes import Array, DType
from ..model.layouts import LANES, Extent, Layout, Shape, from_nchw
from ..model.tensor import Given


def written_shape(
    name: str, fields: Mapping[str, Any], layout: Layout, like: Extent | None = None
) -> Shape | None:
    key = f"{name}.shape"
    if shape := fields.get(key):
        return _checked(key, shape, layout)
    named = {axis: fields[f"{key}.{axis}"] for axis in "nchw" if f"{key}.{axis}" in fields}
    if not named:
        return None
    if not {"h", "w"} <= named.keys():
        raise FieldError(key, f"{key} names its axes, so it needs h and w")
    return _packed(key, (like or Extent(1, 1, 1, 1))._replace(**named), layout)


def _checked(key: str, shape: Shape, layout: Layout) -> Shape:
    if len(shape) != len(layout.axes):
        problem = f"{key} {list(shape)} has {len(shape)} axes, but {layout} has {len(layout.axes)}"
        raise FieldError(key, problem)
    if layout.is_packed and shape[-1] != LANES:
        raise FieldError(key, f"{key} {list(shape)} must end in {LANES}, the lanes of {layout}")
    return shape


def _packed(key: str, extent: Extent, layout: Layout) -> Shape:
    if layout.is_packed and extent.c % LANES:
        raise FieldError(key, f"{layout} needs a multiple of {LANES} channels, not {extent.c}")
    return layout.shape(extent)


def _source_of(name: str, fields: Mapping[str, Any]) -> tuple[str, Given | None]:
    key = f"{name}.file" if f"{name}.file" in fields else f"{name}.values"
    return key, fields.get(key)


def shape_of_data(name: str, fields: Mapping[str, Any], layout: Layout) -> Shape | None:
    key, given = _source_of(name, fields)
    if given is None or given.array.ndim < 2:
        return None
    if given.is_image or given.array.ndim == 2:
        h, w, c = np.atleast_3d(given.array).shape
        return _packed(key, Extent(1, c, h, w), layout)
    return _checked(key, given.array.shape, layout)


def given_data(
    name: str, fields: Mapping[str, Any], shape: Shape, dtype: DType, layout: Layout | None = None
) -> Array | None:
    """An operand's `values` or `file`, stored as `dtype` in `shape`."""
    key, given = _source_of(name, fields)
    if given is None:
        return None
    stored = given.stored(dtype, key)
    if given.is_image and layout is not None:
        stored = np.atleast_3d(stored).transpose(2, 0, 1)[None]
        _packed(key, Extent(*stored.shape), layout)
        stored = from_nchw(stored, layout)
    wanted = tuple(length for length in shape if length != 1)
    if stored.ndim <= 1 and stored.size != np.prod(shape, dtype=object):
        problem = f"{key} has {stored.size} numbers, but shape {list(shape)} needs "
        raise FieldError(key, problem + str(np.prod(shape, dtype=object)))
    if stored.ndim > 1 and stored.squeeze().shape != wanted:
        raise FieldError(key, f"{key} has shape {list(stored.shape)}, not {list(shape)}")
    return stored.reshape(shape)
