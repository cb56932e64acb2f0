"""PyTorch: interpolate and grid_sample with their autograd, and torchvision's roi_align."""

import importlib.util
import warnings
from collections.abc import Callable, Mapping
from math import floor
from typing import Any

import numpy as np
import torch

# autograd imports this at first use, which would take up a call's time limit in every worker.
import torch.fx.experimental.symbolic_shapes
from torch.nn import functional

from kernelgate import Params, Prepared, Unsupported

from .translation import (
    DEVICE_COPY,
    Array,
    Size,
    array_text,
    call_text,
    channels_first,
    conversions,
    grid_conventions,
    image_size,
    in_layout,
    is_channels_last,
    output_copy,
    plain_coordinates,
    positions_copy,
    refuse_options,
    repacking,
    require,
    require_dtype,
    sampling_grid,
    telling_scale,
    widened,
)

version = torch.__version__
features: list[str] = []
_device = "cpu"

_FLOATS = ("float64", "float32", "float16", "bfloat16")
_QUANTIZED = ("quint8", "qint8")
_FILTERS = {"linear": "bilinear", "cubic": "bicubic", "lanczos3": "lanczos"}
_NEAREST = {
    ("asymmetric", "floor"): "nearest",
    ("half_pixel", "round_prefer_ceil"): "nearest-exact",
}


def setup(options: Mapping[str, Any]) -> None:
    global _device
    refuse_options(options, "device")
    _device = options.get("device", "cpu")
    if _device == "cuda" and not torch.cuda.is_available():
        why = "no GPU or driver was found" if torch.version.cuda else "this is a CPU build of torch"
        raise Unsupported(f"CUDA is not available: {why}")
    features[:] = [_device, *filter(importlib.util.find_spec, ["torchvision"])]
    warnings.filterwarnings("ignore", message=".*quantize.*deprecated")


def resize(src: Array, dst: Array, params: Params) -> Prepared:
    arguments, dtypes = _interpolation(params, image_size(src, params), params.size)
    require_dtype(params, dtypes, _label(arguments))
    require(
        _device == "cpu" or params.dtype != "uint8" or params.mode == "nearest",
        "CUDA has uint8 only for nearest",
    )
    image, via = _tensor(src, params)
    call = call_text("F.interpolate", "x", **arguments)
    return _prepared(lambda: functional.interpolate(image, **arguments), dst, params, via, call)


def resize_backward(grad_dst: Array, grad_src: Array, params: Params) -> Prepared:
    arguments, dtypes = _interpolation(params, params.size, image_size(grad_dst, params))
    require_dtype(params, set(dtypes) & set(_FLOATS), f"the backward of {_label(arguments)}")
    gradient, via = _tensor(grad_dst, params)
    source, _ = _tensor(np.zeros(grad_src.shape, grad_src.dtype), params)
    resized = functional.interpolate(source.requires_grad_(), **arguments)
    form = ".movedim(-1, 1)" * is_channels_last(params)
    return _prepared(
        lambda: torch.autograd.grad(resized, source, gradient, retain_graph=True)[0],
        grad_src,
        params,
        via,
        f"torch.autograd.grad({call_text('F.interpolate', 'source', **arguments)}, source, x)[0]",
        lambda: (
            f"source = torch.zeros({list(grad_src.shape)}, dtype=x.dtype){form}.requires_grad_()\n"
        ),
    )


def grid_sample(src: Array, grid: Array, dst: Array, params: Params) -> Prepared:
    arguments = _sampling(params, *grid_conventions(params))
    (image, via), (positions, copy) = _tensor(src, params), _positions(grid, src, "grid")
    return _prepared(
        lambda: functional.grid_sample(image, positions, **arguments),
        dst,
        params,
        conversions(via, copy),
        call_text("F.grid_sample", "x", "torch.from_numpy(grid).to(x)", **arguments),
    )


def grid_sample_backward(
    grad_dst: Array, src: Array, grid: Array, grad_src: Array, grad_grid: Array, params: Params
) -> Prepared:
    arguments = _sampling(params, *grid_conventions(params))
    (gradient, via), (image, _) = _tensor(grad_dst, params), _tensor(src, params)
    positions, copy = _positions(grid, src, "grid")
    leaves = image.requires_grad_(), positions.requires_grad_()
    sampled = functional.grid_sample(*leaves, **arguments)

    def finish(gradients: tuple[torch.Tensor, ...]) -> tuple[Array, Array]:
        with np.errstate(over="ignore"):
            narrowed = _array(gradients[1], src).astype(grid.dtype)
        return in_layout(_array(gradients[0], src), params), narrowed

    copies = min(src.strides) < 0 and "src copied to dense strides", copy
    via = conversions(via, *copies, output_copy(grad_src) or output_copy(grad_grid), _device_copy())
    run = _timed(lambda: torch.autograd.grad(sampled, leaves, gradient, retain_graph=True), params)
    forward = call_text("F.grid_sample", "x", "grid", **arguments)
    call = f"torch.autograd.grad({forward}, (x, grid), grad_dst)"
    return Prepared(run, finish, via, call, deterministic=_device == "cpu")


def roi_align(src: Array, rois: Array, dst: Array, params: Params) -> Prepared:
    require("torchvision" in features, "roi_align needs torchvision")
    from torchvision import ops

    require_dtype(params, ("float64", "float32", "float16"), "roi_align")
    require(params.pooling == "avg", "roi_align only averages")
    (image, via), (boxes, copy) = _tensor(src, params), _positions(rois, src, "rois")
    arguments = {
        "output_size": params.size,
        "spatial_scale": params.spatial_scale,
        "sampling_ratio": params.sampling_ratio,
        "aligned": params.coordinates == "half_pixel",
    }
    return _prepared(
        lambda: ops.roi_align(image, boxes, **arguments),
        dst,
        params,
        conversions(via, copy),
        call_text("ops.roi_align", "x", "torch.from_numpy(rois)", **arguments),
        lambda: "from torchvision import ops\n\n",
    )


def warp_perspective(src: Array, matrix: Array, dst: Array, params: Params) -> Prepared:
    positions, padding, align_corners = sampling_grid(src, matrix, params)
    arguments = _sampling(params, padding, align_corners)
    image, via = _tensor(src, params)
    grid = torch.from_numpy(positions).to(image)
    return _prepared(
        lambda: functional.grid_sample(image, grid, **arguments),
        dst,
        params,
        via,
        call_text("F.grid_sample", "x", "grid", **arguments),
        lambda: f"grid = torch.from_numpy({array_text(positions)}).to(x)\n",
    )


warp_affine = warp_perspective


def _sampling(params: Params, padding: str, align_corners: bool) -> dict[str, Any]:
    require_dtype(params, _FLOATS, "grid_sample")
    mode = _FILTERS.get(params.mode, "nearest")
    return {"mode": mode, "padding_mode": padding, "align_corners": align_corners}


def _interpolation(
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
        return arguments | {"mode": _NEAREST[convention]}, (*_FLOATS, *quantized, "uint8")
    if params.mode == "area":
        whole = all(max(pair) % min(pair) == 0 for pair in zip(before, after, strict=True))
        require(
            whole and not scale,
            "its area is average pooling, which weighs by overlap only at whole ratios",
        )
        return arguments | {"mode": "area"}, (*_FLOATS, *quantized)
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
        return arguments | {"mode": "linear" if len(after) == 1 else "trilinear"}, _FLOATS
    if params.mode == "lanczos3":
        require(torch.__version__ >= "2.13", "lanczos is not known to be in this version")
        require(
            params.antialias and coordinates == "half_pixel",
            "lanczos needs antialias and half_pixel",
        )
    if params.antialias:
        return arguments | {"antialias": True}, ("float64", "float32", "uint8")
    return arguments, (*_FLOATS, "uint8", *(_QUANTIZED if params.mode == "linear" else ()))


def _label(arguments: Mapping[str, Any]) -> str:
    return f"{arguments['mode']}{' with antialias' * ('antialias' in arguments)}"


def _tensor(array: Array, params: Params) -> tuple[torch.Tensor, str | None]:
    """The array as NCHW, on its own memory where torch allows. NHWC becomes channels_last."""
    torch.set_num_threads(params.threads)
    quantized = params.dtype in _QUANTIZED
    flipped = min(array.strides) < 0
    copied = flipped or (quantized and not array.flags.c_contiguous)
    require(_device == "cpu" or not quantized, "quantized tensors resize only on the CPU")
    tensor = _on_device(channels_first(array.copy() if copied else array, params))
    if quantized:
        tensor = torch._make_per_tensor_quantized_tensor(
            tensor, params.quant.scale, params.quant.zero_point
        )
    return tensor, conversions(repacking(params), copied and "input copied to dense strides")


def _positions(array: Array, src: Array, name: str) -> tuple[torch.Tensor, str | None]:
    """torch wants them in the image's dtype, and takes any strides but negative ones."""
    if array.dtype == src.dtype and min(array.strides) >= 0:
        return _on_device(array), None
    return _on_device(widened(array, src.dtype, name).copy()), positions_copy(
        array, src.dtype, name
    )


def _on_device(array: Array) -> torch.Tensor:
    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16).to(_device)
    return torch.from_numpy(array).to(_device)


def _array(tensor: torch.Tensor, like: Array) -> Array:
    tensor = tensor.cpu()
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(like.dtype)
    return (tensor.int_repr() if tensor.is_quantized else tensor).numpy()


def _device_copy() -> str | None:
    return None if _device == "cpu" else DEVICE_COPY


def _timed(run: Callable[[], Any], params: Params) -> Callable[[], Any]:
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


def _prepared(
    run: Callable[[], torch.Tensor],
    dst: Array,
    params: Params,
    via: str | None,
    call: str,
    preamble: Callable[[], str] = str,
) -> Prepared:
    def finish(result: torch.Tensor) -> Array:
        return in_layout(_array(result, dst), params)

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

    via = conversions(via, output_copy(dst), _device_copy())
    adds_atomically = params.op == "resize_backward" and _device != "cpu"
    return Prepared(
        _timed(run, params), finish, via, call, None if via else script, not adds_atomically
    )
