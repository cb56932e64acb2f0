"""SciPy: ndimage's zoom, affine_transform and map_coordinates, on one plane at a time."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import scipy
from scipy import ndimage

from kernelgate import Params, Prepared

from .translation import (
    Array,
    call_text,
    channels_first,
    conversions,
    image_size,
    in_layout,
    plain_coordinates,
    refuse_options,
    repacking,
    require,
    require_dtype,
    shrinks,
    size_ratios,
    telling_scale,
    warp_positions,
    widened,
)

version = scipy.__version__

_DTYPES = ("float64", "float32", "uint8", "int8", "quint8", "qint8", "uint16", "int16")
_ORDERS = {"nearest": 0, "linear": 1}
# By a warp's border or a resize's edge.
_MODES = {
    "constant": "grid-constant",
    "zero": "grid-constant",
    "replicate": "nearest",
    "reflect": "reflect",
    "reflect_101": "mirror",
    "wrap": "grid-wrap",
}


def setup(options: Mapping[str, Any]) -> None:
    refuse_options(options)


def resize(src: Array, dst: Array, params: Params) -> Prepared:
    before, after = image_size(src, params), params.size
    coordinates = plain_coordinates(params, before, after)
    arguments: dict[str, Any] = {"zoom": size_ratios(before, after), "order": _order(params)}
    require(coordinates in ("half_pixel", "align_corners"), f"zoom has no {coordinates}")
    require(not (params.antialias and shrinks(params, before)), "zoom has no antialias")
    require(
        coordinates == "align_corners" or not telling_scale(params, before, after),
        "zoom always steps by the ratio of the sizes",
    )
    require(
        params.mode != "nearest" or params.nearest_rounding == "round_prefer_ceil",
        "nearest always rounds halves up",
    )
    # Aligned corners need nothing outside the image, so a caller keeps the default mode.
    if coordinates == "half_pixel":
        arguments |= {"mode": _MODES[params.edge], "grid_mode": True}
    return _per_plane(
        src,
        dst,
        params,
        lambda n, c, plane, output: ndimage.zoom(plane, output=output, **arguments),
        call_text("ndimage.zoom", "plane", **arguments),
    )


def warp_affine(src: Array, matrix: Array, dst: Array, params: Params) -> Prepared:
    # ndimage has y before x.
    swapped = matrix[:, ::-1][..., [1, 0, 2]].astype(np.float64)
    return _sampled("affine_transform", swapped, src, dst, params)


def warp_perspective(src: Array, matrix: Array, dst: Array, params: Params) -> Prepared:
    return remap(src, warp_positions(matrix, params), dst, params)


def remap(src: Array, map: Array, dst: Array, params: Params) -> Prepared:
    copy = None
    if map.itemsize < 4:
        map, copy = widened(map, np.dtype("float32"), "map"), "map widened to float32"
    coordinates = np.moveaxis(map[..., ::-1], -1, 1)
    return _sampled("map_coordinates", coordinates, src, dst, params, copy)


def _order(params: Params) -> int:
    require_dtype(params, _DTYPES, "ndimage")
    require(params.mode in _ORDERS, f"ndimage has B-splines, and no {params.mode}")
    return _ORDERS[params.mode]


def _sampled(
    name: str, where: Array, src: Array, dst: Array, params: Params, copy: str | None = None
) -> Prepared:
    """`where` has each image's matrix or coordinates."""
    function = getattr(ndimage, name)
    arguments = {"order": _order(params), "mode": _MODES[params.border]}

    def sample(n: int, c: int, plane: Array, output: Array) -> None:
        value = params.border_values[c] if params.border_values else params.border_value
        function(plane, where[n], output=output, cval=value, **arguments)

    text = call_text(f"ndimage.{name}", "plane", "where", cval=params.border_value, **arguments)
    return _per_plane(src, dst, params, sample, text, copy)


def _per_plane(
    src: Array,
    dst: Array,
    params: Params,
    call: Callable[[int, int, Array, Array], object],
    text: str,
    copy: str | None = None,
) -> Prepared:
    """ndimage takes any strides, so it works on the case's own memory unless that is packed."""
    planes, outputs = channels_first(src, params), channels_first(dst, params)
    unpacking = repacking(params)
    if unpacking:
        outputs = np.empty_like(outputs)

    def run() -> None:
        for n, c in np.ndindex(planes.shape[:2]):
            call(n, c, planes[n, c], outputs[n, c])

    def finish(_: None) -> Array | None:
        return in_layout(outputs, params) if unpacking else None

    return Prepared(run, finish, conversions(unpacking, copy), text)
