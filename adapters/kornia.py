"""Kornia: resize, warp_affine, warp_perspective and remap of geometry.transform."""

from collections.abc import Mapping
from typing import Any

import kornia
import numpy as np
from kornia.geometry import transform

from kernelgate import Params, Prepared, Unsupported

from .torch_calls import (
    choose_device,
    image_tensor,
    interpolation,
    positions_tensor,
    prepared,
    sampling,
    to_tensor,
)
from .translation import (
    GRID_BORDERS,
    Array,
    call_text,
    conversions,
    grid_padding,
    has_border_value,
    image_size,
    refuse_options,
    require,
    require_dtype,
    without_idle_flags,
)

version = kornia.__version__


def setup(options: Mapping[str, Any]) -> None:
    refuse_options(options)
    choose_device(options)


def resize(src: Array, dst: Array, params: Params) -> Prepared:
    before = image_size(src, params)
    plain = without_idle_flags(params, before)
    require(not plain.antialias, "its antialias is a Gaussian blur, not a wider filter")
    require(not plain.exclude_outside, "resize has no exclude_outside")
    torch_arguments, dtypes = interpolation(plain, before, params.size)
    require("size" in torch_arguments, "resize always steps by the ratio of the sizes")
    require_dtype(params, dtypes, torch_arguments["mode"])
    arguments = {
        "size": params.size,
        "interpolation": torch_arguments["mode"],
        "align_corners": torch_arguments.get("align_corners"),
    }
    image, via = image_tensor(src, params)
    return prepared(
        lambda: transform.resize(image, **arguments),
        dst,
        params,
        via,
        call_text("transform.resize", "x", **arguments),
        _imports,
    )


def warp_perspective(src: Array, matrix: Array, dst: Array, params: Params) -> Prepared:
    # align_corners moves no pixel here, but decides how a reflection treats the edge.
    arguments = sampling(params, grid_padding(params, can_fill=True), params.border != "reflect")
    image, via = image_tensor(src, params)
    forward = to_tensor(_inverse(matrix, src.dtype))
    if has_border_value(params):
        values = params.border_values or [params.border_value]
        arguments |= {"padding_mode": "fill", "fill_value": image.new_tensor(values)}
    warp = getattr(transform, params.op)
    return prepared(
        lambda: warp(image, forward, params.size, **arguments),
        dst,
        params,
        conversions(via, "matrix inverted"),
        call_text(f"transform.{params.op}", "x", "inverse", str(params.size), **arguments),
    )


warp_affine = warp_perspective


def remap(src: Array, map: Array, dst: Array, params: Params) -> Prepared:
    arguments = sampling(params, grid_padding(params), GRID_BORDERS[params.border][1])
    (image, via), (positions, copy) = image_tensor(src, params), positions_tensor(map, src, "map")
    map_x, map_y = positions.unbind(-1)
    return prepared(
        lambda: transform.remap(image, map_x, map_y, **arguments),
        dst,
        params,
        conversions(via, copy),
        call_text("transform.remap", "x", "*torch.from_numpy(map).to(x).unbind(-1)", **arguments),
        _imports,
    )


def _inverse(matrix: Array, dtype: np.dtype[Any]) -> Array:
    """Kornia wants the matrix from the input to the output, in the image's type."""
    rows = matrix.shape[1]
    square = np.tile(np.eye(3), (len(matrix), 1, 1))
    square[:, :rows] = matrix
    try:
        exact = np.linalg.inv(square)
        with np.errstate(over="ignore"):
            inverse = exact.astype(dtype)
        lost = np.abs(np.linalg.inv(inverse.astype(np.float64)) - square).max(axis=-1)
    except np.linalg.LinAlgError:
        raise Unsupported(f"it takes the inverse of the matrix, and {dtype} has none") from None
    # Rounded to 16 bits, or from a matrix that is all but singular, it would be another warp.
    fits = lost < np.abs(square).max(axis=-1) / 16 if dtype.itemsize > 2 else inverse == exact
    require(fits.all(), f"the inverse of the matrix must fit in {dtype}")
    return inverse[:, :rows]


def _imports() -> str:
    return "from kornia.geometry import transform\n\n"
