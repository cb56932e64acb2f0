"""Pillow: Image.resize and Image.transform, on RGB images or one plane at a time."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import PIL
from PIL import Image

from kernelgate import Params, Prepared, from_nchw, to_nchw

from .translation import (
    Array,
    call_text,
    conversions,
    image_size,
    output_copy,
    plain_coordinates,
    refuse_options,
    require,
    require_dtype,
    telling_scale,
)

version = PIL.__version__

_FILTERS = {
    "nearest": "NEAREST",
    "linear": "BILINEAR",
    "cubic": "BICUBIC",
    "lanczos3": "LANCZOS",
    "area": "BOX",
}
# Pillow puts pixel centres at halves.
_TO_CENTRES = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])


def setup(options: Mapping[str, Any]) -> None:
    refuse_options(options)


def resize(src: Array, dst: Array, params: Params) -> Prepared:
    require_dtype(params, ("float32", "uint8", "quint8", "uint16"), "resize")
    require(params.mode in _FILTERS, f"there is no {params.mode}")
    before, after = image_size(src, params), params.size
    require(
        plain_coordinates(params, before, after) == "half_pixel",
        "it always uses half-pixel centres",
    )
    arguments: dict[str, Any] = {"size": after[::-1]}
    covered: tuple[float, ...] = before
    if scale := telling_scale(params, before, after):
        covered = tuple(length / factor for length, factor in zip(after, scale, strict=True))
        require(np.less_equal(covered, before).all(), "a scale needs a box inside the image")
        arguments["box"] = (0, 0, *covered[::-1])
    if params.mode == "nearest":
        require(params.nearest_rounding == "round_prefer_ceil", "nearest always rounds halves up")
    elif params.mode == "area":
        whole = all(old % new == 0 for old, new in zip(before, after, strict=True))
        require(whole and not scale, "BOX weighs by overlap only when shrinking by whole ratios")
    else:
        require(
            params.antialias or np.less_equal(covered, after).all(),
            "it always antialiases when shrinking",
        )
        # Dropping linear's one outside tap is the same as repeating the edge.
        same_edge = params.mode == "linear" and np.less_equal(covered, after).all()
        require(params.exclude_outside or same_edge, "it always drops taps outside the image")
        require(params.mode != "cubic" or params.cubic_a == -0.5, "cubic has only cubic_a -0.5")
    name = _FILTERS[params.mode]
    text = call_text("image.resize", f"resample=Image.Resampling.{name}", **arguments)
    return _per_image(
        src,
        dst,
        params,
        lambda n, image: image.resize(resample=Image.Resampling[name], **arguments),
        text,
    )


def warp_perspective(src: Array, matrix: Array, dst: Array, params: Params) -> Prepared:
    require_dtype(params, ("float32", "uint8", "quint8"), "transform")
    require(
        params.mode != "cubic" or params.cubic_a == -1, "the cubic transform has only cubic_a -1"
    )
    (height, width), (rows, columns) = image_size(src, params), params.size
    with np.errstate(all="ignore"):
        shifted = _TO_CENTRES @ matrix.astype(np.float64) @ np.linalg.inv(_TO_CENTRES)
        coefficients = (shifted / shifted[:, 2:, 2:]).reshape(-1, 9)[:, :8]
        corners = np.array([(x, y, 1) for x in (0.5, columns - 0.5) for y in (0.5, rows - 0.5)])
        x, y, w = (shifted @ corners.T).transpose(1, 0, 2)
        inside = (w * w[:, :1] > 0) & (x / w > 0) & (x / w < width) & (y / w > 0) & (y / w < height)
    require(np.isfinite(coefficients).all(), "the matrix must be finite once its last entry is 1")
    # It repeats the edge for taps, but fills wherever the position itself is outside.
    filled = params.mode == "nearest" and params.border == "constant" and params.border_value == 0
    require(
        filled or (params.border == "replicate" and inside.all()),
        "its border is neither constant nor replicate",
    )
    name = _FILTERS[params.mode]

    def transform(n: int, image: Image.Image) -> Image.Image:
        return image.transform(
            (columns, rows),
            Image.Transform.PERSPECTIVE,
            coefficients[n].tolist(),
            Image.Resampling[name],
        )

    text = f"image.transform({(columns, rows)}, Image.Transform.PERSPECTIVE, coefficients, {name})"
    return _per_image(src, dst, params, transform, text)


def _per_image(
    src: Array,
    dst: Array,
    params: Params,
    call: Callable[[int, Image.Image], Image.Image],
    text: str,
) -> Prepared:
    """Four channels go as planes, because Pillow would take them for RGBA and premultiply."""
    is_rgb = params.layout == "NHWC" and src.shape[3] == 3 and src.dtype == np.uint8
    items = src[:, None] if is_rgb else to_nchw(src, params.layout)
    images = [
        (n, Image.fromarray(np.ascontiguousarray(part)))
        for n, item in enumerate(items)
        for part in item
    ]

    def finish(results: list[Image.Image]) -> Array:
        stacked = np.stack([np.asarray(result) for result in results])
        return (
            stacked
            if is_rgb
            else from_nchw(stacked.reshape(len(src), -1, *params.size), params.layout)
        )

    split = not is_rgb and params.layout != "NCHW" and items.shape[1] > 1
    via = conversions(
        split and f"{params.layout} split into planes",
        not src.flags.c_contiguous and "input copied to dense strides",
        output_copy(dst),
    )
    return Prepared(lambda: [call(*each) for each in images], finish, via, text)
