"""A case in torch's terms, for torch and the libraries that are built on it."""

import warnings
from collections.abc import Callable, Mapping
from math import floor
from typing import Any

import numpy as np
import torch

from kernelgate import Params, Prepared, Unsupported

from .translation import (
    DEVICE_COPY,
    Array,
    Size,
    channels_first,
    conversions,
    in_layout,
    is_channels_last,
    output_copy,
    plain_coordinates,
    positions_copy,
    refuse_options,
    repacking,
    require,
    require_dtype,
    telling_scale,
    widened,
)

_device = "cpu"

FLOATS = ("float64", "float32", "float16", "bfloat16")
_QUANTIZED = ("quint8", "qint8")
_FILTERS = {"linear": "bilinear", "cubic": "bicubic", "lanczos3": "lanczos"}
_NEAREST = {
    ("asymmetric", "floor"): "nearest",
    ("half_pixel", "round_prefer_ceil"): "nearest-exact",
}


def choose_device(options: Mapping[str, Any]) -> str:
    """The whole of an adapter's `setup`. Every tensor is then made on this device."""
    global _device
    refuse_options(options, "device")
    _device = str(options.get("device", "cpu"))
    if _device == "cuda" and not torch.cuda.is_available():
        why = "no GPU or driver was found" if torch.version.cuda else "this is a CPU build of torch"
        raise Unsupported(f"CUDA is not available: {why}")
    warnings.filterwarnings("ignore", message=".*quantize.*deprecated")
    return _device


def sampling(params: Params, padding: str, align_corners: bool) -> dict[str, Any]:
    """The arguments of grid_sample."""
    require_dtype(params, FLOATS, "grid_sample")
    mode = _FILTERS.get(params.mode, "nearest")
    return {"mode": mode, "padding_mode": padding, "align_corners": align_corners}


def interpolation(
    params: Params, before: Size, after: Size
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The arguments of interpolate, and the dtypes that run with them."""
    arguments: dict[str, Any] = {"size": after}
    if scale := telling_scale(params, before, after):
        floored = tuple(
            floor(length * factor) for length, factor in zip(before, scale, strict=True)
        )
        require(floored == after, "with a scale, the size is always rounded down")
        arguments = {"scale_factor": scale}
    coordinates = plain_coordinates(params, before, after)
    quantized = _QUANTIZED if len(after) == 2 else ()
    if params.mode == "nearest":
        convention = (coordinates, params.nearest_rounding)
        require(
            convention in _NEAREST, f"nearest has no {coordinates} with {params.nearest_rounding}"
        )
        return arguments | {"mode": _NEAREST[convention]}, (*FLOATS, *quantized, "uint8")
    if params.mode == "area":
        whole = all(max(pair) % min(pair) == 0 for pair in zip(before, after, strict=True))
        require(
            whole and not scale,
            "its area is average pooling, which weighs by overlap only at whole ratios",
        )
        return arguments | {"mode": "area"}, (*FLOATS, *quantized)
    require(params.mode in _FILTERS, f"there is no {params.mode}")
    require(_device == "cpu" or params.mode != "lanczos3", "lanczos runs only on the CPU")
    require(coordinates in ("half_pixel", "align_corners"), f"{params.mode} has no {coordinates}")
    require(
        params.antialias == params.exclude_outside, "antialias and exclude_outside go only together"
    )
    cubic_a = -0.5 if params.antialias else -0.75
    require(
        params.mode != "cubic" or params.cubic_a == cubic_a,
        f"this cubic has only cubic_a {cubic_a}",
    )
    arguments |= {"mode": _FILTERS[params.mode], "align_corners": coordinates == "align_corners"}
    if len(after) != 2:
        require(params.mode == "linear", f"{params.mode} takes only images")
        require(not params.antialias, "antialias takes only images")
        return arguments | {"mode": "linear" if len(after) == 1 else "trilinear"}, FLOATS
    if params.mode == "lanczos3":
        require(torch.__version__ >= "2.13", "lanczos is not known to be in this version")
        require(
            params.antialias and coordinates == "half_pixel",
            "lanczos needs antialias and half_pixel",
        )
    if params.antialias:
        return arguments | {"antialias": True}, ("float64", "float32", "uint8")
    return arguments, (*FLOATS, "uint8", *(_QUANTIZED if params.mode == "linear" else ()))


def image_tensor(array: Array, params: Params) -> tuple[torch.Tensor, str | None]:
    """The array as NCHW, on its own memory where torch allows. NHWC becomes channels_last."""
    torch.set_num_threads(params.threads)
    quantized = params.dtype in _QUANTIZED
    flipped = min(array.strides) < 0
    copied = flipped or (quantized and not array.flags.c_contiguous)
    require(_device == "cpu" or not quantized, "quantized tensors resize only on the CPU")
    tensor = to_tensor(channels_first(array.copy() if copied else array, params))
    if quantized:
        tensor = torch._make_per_tensor_quantized_tensor(
            tensor, params.quant.scale, params.quant.zero_point
        )
    return tensor, conversions(repacking(params), copied and "input copied to dense strides")


def positions_tensor(array: Array, src: Array, name: str) -> tuple[torch.Tensor, str | None]:
    """torch wants them in the image's dtype, and takes any strides but negative ones."""
    if array.dtype == src.dtype and min(array.strides) >= 0:
        return to_tensor(array), None
    return to_tensor(widened(array, src.dtype, name).copy()), positions_copy(array, src.dtype, name)


def to_tensor(array: Array) -> torch.Tensor:
    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16).to(_device)
    return torch.from_numpy(array).to(_device)


def to_array(tensor: torch.Tensor, like: Array) -> Array:
    tensor = tensor.cpu()
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(like.dtype)
    return (tensor.int_repr() if tensor.is_quantized else tensor).numpy()


def device_copy() -> str | None:
    return None if _device == "cpu" else DEVICE_COPY


def timed(run: Callable[[], Any], params: Params) -> Callable[[], Any]:
    """On a device, the call's own events give its time."""

    def run_on_device() -> Any:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))  # type: ignore[no-untyped-call]
        start.record()
        result = run()
        end.record()
        end.synchronize()
        params.elapsed_us = 1000 * start.elapsed_time(end)
        return result

    return run if _device == "cpu" else run_on_device


def prepared(
    run: Callable[[], torch.Tensor],
    dst: Array,
    params: Params,
    via: str | None,
    call: str,
    preamble: Callable[[], str] = str,
) -> Prepared:
    def finish(result: torch.Tensor) -> Array:
        return in_layout(to_array(result, dst), params)

    def script() -> str:
        last = is_channels_last(params)
        tensor, plain = "torch.from_numpy(src)" + ".movedim(-1, 1)" * last, ".double()"
        if params.dtype == "bfloat16":
            tensor += ".bfloat16()"
        if params.dtype in _QUANTIZED:
            quant, plain = f"{params.quant.scale}, {params.quant.zero_point}", ".int_repr()"
            tensor = f"torch._make_per_tensor_quantized_tensor({tensor}, {quant})"
        return f"""import torch
import torch.nn.functional as F

torch.set_num_threads({params.threads})
x = {tensor}
{preamble()}got = {call}{plain}{".movedim(1, -1)" * last}.numpy()"""

    via = conversions(via, output_copy(dst), device_copy())
    adds_atomically = params.op == "resize_backward" and _device != "cpu"
    return Prepared(
        timed(run, params), finish, via, call, None if via else script, not adds_atomically
    )
