"""OpenCV: cv2.resize and cv2.warpPerspective, one image or plane at a time."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import cv2
import numpy as np

from kernelgate import Params, Prepared, Unsupported

from .translation import (
    PACKED_LAYOUTS,
    Array,
    call_text,
    conversions,
    image_size,
    plain_coordinates,
    refuse_options,
    require,
    require_dtype,
    telling_scale,
)

version = cv2.__version__
features: list[str] = []

_INTERPOLATED = ("float64", "float32", "uint8", "quint8", "int16", "uint16")
_SIGNED_BYTES = ("int8", "qint8")
_NEAREST = {
    ("asymmetric", "floor"): "INTER_NEAREST",
    ("half_pixel", "round_prefer_ceil"): "INTER_NEAREST_EXACT",
}
_MOST_CHANNELS = 512 if version.startswith("4.") else 128


def setup(options: Mapping[str, Any]) -> None:
    refuse_options(options, "ipp")
    if "ipp" in options:
        cv2.ipp.setUseIPP(bool(options["ipp"]))
    features[:] = ["ipp"] if cv2.ipp.useIPP() else []


def resize(src: Array, dst: Array, params: Params) -> Prepared:
    before, after = image_size(src, params), params.size
    flag = _resize_flag(params, before)
    sizing: dict[str, Any] = {"dsize": after[::-1]}
    if scale := telling_scale(params, before, after):
        rounded = tuple(
            round(length * factor) for length, factor in zip(before, scale, strict=True)
        )
        require(rounded == after, "with a scale, the size is always rounded to nearest")
        sizing = {"dsize": None, "fx": scale[1], "fy": scale[0]}
    interpolation = getattr(cv2, flag)
    ratios = scale or (after[0] / before[0], after[1] / before[1])
    shrinks_unevenly = max(ratios) <= 1 and any(1 / ratio % 1 for ratio in ratios)
    return _per_image(
        src,
        dst,
        params,
        lambda n, image, out: cv2.resize(image, dst=out, interpolation=interpolation, **sizing),
        call_text("cv2.resize", "image", f"interpolation=cv2.{flag}", **sizing),
        most_channels=4 if params.mode == "area" and shrinks_unevenly else _MOST_CHANNELS,
    )


def _resize_flag(params: Params, before: tuple[int, int]) -> str:
    coordinates = plain_coordinates(params, before, params.size)
    if params.mode == "nearest":
        require_dtype(params, (*_INTERPOLATED, *_SIGNED_BYTES, "float16"), "nearest")
        convention = (coordinates, params.nearest_rounding)
        require(
            convention in _NEAREST, f"nearest has no {coordinates} with {params.nearest_rounding}"
        )
        return _NEAREST[convention]
    require(params.mode != "lanczos3", "there is no lanczos3")
    require(coordinates == "half_pixel", f"{params.mode} always uses half-pixel centres")
    require(
        not params.antialias and not params.exclude_outside,
        "there is no antialias or exclude_outside",
    )
    require(params.cubic_a == -0.75, "cubic has only cubic_a -0.75")
    if params.mode == "linear" and params.dtype in _SIGNED_BYTES:
        require_dtype(params, _SIGNED_BYTES, "linear")
        ratios = params.scale or (params.size[0] / before[0], params.size[1] / before[1])
        require(ratios != (0.5, 0.5), "halving goes through INTER_AREA, which has no int8")
        return "INTER_LINEAR_EXACT"
    require_dtype(params, _INTERPOLATED, params.mode)
    return f"INTER_{params.mode.upper()}"


def warp_perspective(src: Array, matrix: Array, dst: Array, params: Params) -> Prepared:
    signed = _SIGNED_BYTES if params.mode == "nearest" else ()
    require_dtype(params, (*_INTERPOLATED, *signed), f"{params.mode} warp")
    require(params.cubic_a == -0.75, "cubic has only cubic_a -0.75")
    if src.dtype.kind in "iu" and params.mode != "nearest":
        limits, value = np.iinfo(src.dtype), params.border_value
        require(
            value % 1 == 0 and limits.min <= value <= limits.max,
            "the border value must fit the dtype",
        )
    names = f"INTER_{params.mode.upper()}", f"BORDER_{params.border.upper()}"
    flags, border = getattr(cv2, names[0]) | cv2.WARP_INVERSE_MAP, getattr(cv2, names[1])
    # A scalar border value would fill only the first channel.
    settings: dict[str, Any] = {
        "dsize": params.size[::-1],
        "borderValue": (params.border_value,) * 4,
    }
    matrices = np.ascontiguousarray(matrix, np.float64)

    def warp(n: int, image: Array, out: Array) -> Array:
        try:
            return cv2.warpPerspective(
                image, matrices[n], dst=out, flags=flags, borderMode=border, **settings
            )
        except cv2.error as error:
            if "SHRT_MAX" in str(error):
                raise Unsupported("this warp takes no side of 32767 or more") from None
            raise

    written = f"flags=cv2.{names[0]} | cv2.WARP_INVERSE_MAP", f"borderMode=cv2.{names[1]}"
    text = call_text(
        "cv2.warpPerspective", "image", "matrix[n].astype(float)", *written, **settings
    )
    return _per_image(
        src, dst, params, warp, text, most_channels=4 if params.mode == "cubic" else _MOST_CHANNELS
    )


def _per_image(
    src: Array,
    dst: Array,
    params: Params,
    call: Callable[[int, Array, Array], Array],
    text: str,
    *,
    most_channels: int,
) -> Prepared:
    cv2.setNumThreads(params.threads)
    sources, targets = (_images(array, params.layout, most_channels) for array in (src, dst))
    copies_input, copies_output = (not all(map(_is_mat, stacks)) for stacks in (sources, targets))
    jobs = [
        job
        for source, target in zip(sources, targets, strict=True)
        for job in _jobs(
            source.copy() if copies_input else source, target.copy() if copies_output else target
        )
    ]

    def finish(results: list[Array]) -> None:
        outs = (out for stack in targets for item in stack for out in item)
        for result, out, (_, _, offered) in zip(results, outs, jobs, strict=True):
            if copies_output or result is not offered:
                out[...] = result.reshape(out.shape)

    split = params.layout == "NHWC" and src.shape[3] > most_channels
    via = conversions(
        params.layout in PACKED_LAYOUTS and f"{params.layout} split into 4-channel images",
        split and f"split into groups of {most_channels} channels",
        copies_input and "input copied to dense rows",
        copies_output and "result copied into the strided output",
    )
    script = None if via else lambda: _script(params, text)
    return Prepared(lambda: [call(*job) for job in jobs], finish, via, text, script)


def _script(params: Params, call: str) -> str:
    images = "item" if params.layout == "NCHW" else "[item]"
    return f"""import cv2

cv2.ipp.setUseIPP({"ipp" in features})
cv2.setNumThreads({params.threads})
got = [{call} for n, item in enumerate(src) for image in {images}]"""


def _images(array: Array, layout: str, most_channels: int) -> list[Array]:
    """Views of the form [item, image, H, W, C]."""
    if layout == "NHWC":
        starts = range(0, array.shape[3], most_channels)
        return [array[:, None, ..., start : start + most_channels] for start in starts]
    return [{"NCHW": array[..., None], "NHWCD4": array.swapaxes(1, 2)}.get(layout, array)]


def _is_mat(stack: Array) -> bool:
    """Whether OpenCV can use the memory as it is, which needs dense rows from top to bottom."""
    image = stack[0, 0]
    return bool(
        image[0].flags.c_contiguous and (len(image) == 1 or image.strides[0] >= image[0].nbytes)
    )


def _jobs(source: Array, target: Array) -> Iterator[tuple[int, Array, Array]]:
    for n, images in enumerate(zip(_tidied(source), _tidied(target), strict=True)):
        yield from ((n, image, out) for image, out in zip(*images, strict=True))


def _tidied(stack: Array) -> Array:
    """OpenCV also looks at the strides of axes of length 1, which mean nothing."""
    row = stack[0, 0, 0]
    strides = (*stack.strides[:2], max(stack.strides[2], row.nbytes), row[0].nbytes, row.itemsize)
    return np.lib.stride_tricks.as_strided(stack, strides=strides)
