"""OpenCV: cv2.resize, the warps and cv2.remap, one image or plane at a time."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import cv2
import numpy as np

from kernelgate import Params, Prepared, Unsupported

from .translation import (
    PACKED_LAYOUTS,
    Array,
    Size,
    call_text,
    conversions,
    image_size,
    plain_coordinates,
    positions_copy,
    refuse_options,
    require,
    require_dtype,
    size_ratios,
    telling_scale,
    widened,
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
_splits_channels = True
# An item of the batch, an image of it, where the result may go, and the image's first channel.
_Call = Callable[[int, Array, Array, int], Array]


def setup(options: Mapping[str, Any]) -> None:
    global _splits_channels
    refuse_options(options, "ipp", "exact", "split_channels")
    _splits_channels = bool(options.get("split_channels", True))
    if "ipp" in options:
        cv2.ipp.setUseIPP(bool(options["ipp"]))
    features[:] = ["ipp"] if cv2.ipp.useIPP() else []
    features.extend(["exact"] if options.get("exact") else [])


def resize(
    src: Array, dst: Array, params: Params, through: Callable[..., Any] = cv2.resize
) -> Prepared:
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
    ratios = scale or size_ratios(before, after)
    shrinks_unevenly = max(ratios) <= 1 and any(1 / ratio % 1 for ratio in ratios)
    return _per_image(
        src,
        dst,
        params,
        lambda n, image, out, _: through(image, dst=out, interpolation=interpolation, **sizing),
        call_text("cv2.resize", "image", f"interpolation=cv2.{flag}", **sizing),
        most_channels=4 if params.mode == "area" and shrinks_unevenly else _MOST_CHANNELS,
    )


def _resize_flag(params: Params, before: Size) -> str:
    coordinates = plain_coordinates(params, before, params.size)
    if params.mode == "nearest":
        require_dtype(params, (*_INTERPOLATED, *_SIGNED_BYTES, "float16"), "nearest")
        convention = (coordinates, params.nearest_rounding)
        require(
            convention in _NEAREST, f"nearest has no {coordinates} with {params.nearest_rounding}"
        )
        is_wanted = "exact" not in features or _NEAREST[convention].endswith("EXACT")
        require(is_wanted, "INTER_NEAREST_EXACT has only half_pixel with round_prefer_ceil")
        return _NEAREST[convention]
    require(params.mode != "lanczos3", "there is no lanczos3")
    require(coordinates == "half_pixel", f"{params.mode} always uses half-pixel centres")
    require(
        not params.antialias and not params.exclude_outside,
        "there is no antialias or exclude_outside",
    )
    require(params.cubic_a == -0.75, "cubic has only cubic_a -0.75")
    if params.mode == "linear" and (params.dtype in _SIGNED_BYTES or "exact" in features):
        require_dtype(params, (*_INTERPOLATED, *_SIGNED_BYTES), "linear")
        halves = (params.scale or size_ratios(before, params.size)) == (0.5, 0.5)
        is_signed = params.dtype in _SIGNED_BYTES
        require(not (halves and is_signed), "halving goes through INTER_AREA, which has no int8")
        return "INTER_LINEAR_EXACT"
    require_dtype(params, _INTERPOLATED, params.mode)
    return f"INTER_{params.mode.upper()}"


def warp_perspective(src: Array, matrix: Array, dst: Array, params: Params) -> Prepared:
    return _warp("warpPerspective", src, matrix, dst, params)


def warp_affine(src: Array, matrix: Array, dst: Array, params: Params) -> Prepared:
    return _warp("warpAffine", src, matrix, dst, params)


def _warp(name: str, src: Array, matrix: Array, dst: Array, params: Params) -> Prepared:
    function, matrices = getattr(cv2, name), np.ascontiguousarray(matrix, np.float64)
    flag, size = _sampling_flag(src, params), params.size[::-1]
    flags = getattr(cv2, flag) | cv2.WARP_INVERSE_MAP
    written = "matrix[n].astype(float)", str(size), f"flags=cv2.{flag} | cv2.WARP_INVERSE_MAP"

    def warp(n: int, image: Array, **others: Any) -> Any:
        return function(image, matrices[n], size, flags=flags, **others)

    return _sampled(src, dst, params, warp, (f"cv2.{name}", "image", *written))


def remap(src: Array, positions: Array, dst: Array, params: Params) -> Prepared:
    flag, single = _sampling_flag(src, params), np.dtype(np.float32)
    maps, interpolation = widened(positions, single, "map"), getattr(cv2, flag)

    def sample(n: int, image: Array, **others: Any) -> Any:
        return cv2.remap(image, maps[n], None, interpolation, **others)

    written = "cv2.remap", "image", "map[n]", "None", f"cv2.{flag}"
    return _sampled(src, dst, params, sample, written, positions_copy(positions, single, "map"))


def _sampling_flag(src: Array, params: Params) -> str:
    signed = _SIGNED_BYTES if params.mode == "nearest" else ()
    require_dtype(params, (*_INTERPOLATED, *signed), f"{params.mode} warp")
    require(params.cubic_a == -0.75, "cubic has only cubic_a -0.75")
    if src.dtype.kind in "iu" and params.mode != "nearest":
        limits, values = np.iinfo(src.dtype), params.border_values or [params.border_value]
        require(
            all(value % 1 == 0 and limits.min <= value <= limits.max for value in values),
            "the border value must fit the dtype",
        )
    return f"INTER_{params.mode.upper()}"


def _sampled(
    src: Array,
    dst: Array,
    params: Params,
    sample: Callable[..., Array],
    written: tuple[str, ...],
    copy: str | None = None,
) -> Prepared:
    """`written` is the function and its first arguments, as source."""
    border = f"BORDER_{params.border.upper()}"
    # One number would fill only the first channel, and OpenCV takes no more than four.
    mode, values, shared = getattr(cv2, border), params.border_values, (params.border_value,) * 4

    def call(n: int, image: Array, out: Array, channel: int) -> Array:
        value = values[channel : channel + 4] if values else shared
        try:
            return sample(n, image, dst=out, borderMode=mode, borderValue=value)
        except cv2.error as error:
            if "SHRT_MAX" in str(error):
                raise Unsupported("this warp takes no side of 32767 or more") from None
            raise

    value = f"{values}[c : c + 4]" if values else str(shared)
    text = call_text(*written, f"borderMode=cv2.{border}", f"borderValue={value}")
    takes_four = values or params.mode in ("cubic", "lanczos4")
    most_channels = 4 if takes_four else _MOST_CHANNELS
    return _per_image(src, dst, params, call, text, most_channels=most_channels, copy=copy)


def _per_image(
    src: Array,
    dst: Array,
    params: Params,
    call: _Call,
    text: str,
    *,
    most_channels: int,
    copy: str | None = None,
) -> Prepared:
    most_channels = most_channels if _splits_channels else src.shape[-1]
    cv2.setNumThreads(params.threads)
    sources, targets = (_images(array, params.layout, most_channels) for array in (src, dst))
    copies_input, copies_output = (not all(map(_is_mat, stacks)) for stacks in (sources, targets))
    jobs = [
        job
        for group, (source, target) in enumerate(zip(sources, targets, strict=True))
        for job in _jobs(
            source.copy() if copies_input else source,
            target.copy() if copies_output else target,
            group * most_channels,
        )
    ]

    def finish(results: list[Array]) -> None:
        outs = (out for stack in targets for item in stack for out in item)
        for result, out, (_, _, offered, _) in zip(results, outs, jobs, strict=True):
            if copies_output or result is not offered:
                out[...] = result.reshape(out.shape)

    split = params.layout == "NHWC" and src.shape[3] > most_channels
    via = conversions(
        params.layout in PACKED_LAYOUTS and f"{params.layout} split into 4-channel images",
        split and f"split into groups of {most_channels} channels",
        copies_input and "input copied to dense rows",
        copy,
        copies_output and "result copied into the strided output",
    )
    script = None if via else lambda: _script(params, text)
    return Prepared(lambda: [call(*job) for job in jobs], finish, via, text, script)


def _script(params: Params, call: str) -> str:
    images = "item" if params.layout == "NCHW" else "[item]"
    return f"""import cv2

cv2.ipp.setUseIPP({"ipp" in features})
cv2.setNumThreads({params.threads})
got = [{call} for n, item in enumerate(src) for c, image in enumerate({images})]"""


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


def _jobs(source: Array, target: Array, channel: int) -> Iterator[tuple[int, Array, Array, int]]:
    for n, images in enumerate(zip(_tidied(source), _tidied(target), strict=True)):
        for block, (image, out) in enumerate(zip(*images, strict=True)):
            yield n, image, out, channel + block * source.shape[-1]


def _tidied(stack: Array) -> Array:
    """OpenCV also looks at the strides of axes of length 1, which mean nothing."""
    row = stack[0, 0, 0]
    strides = (*stack.strides[:2], max(stack.strides[2], row.nbytes), row[0].nbytes, row.itemsize)
    return np.lib.stride_tricks.as_strided(stack, strides=strides)
