"""PyTorch: interpolate and grid_sample with their autograd."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch

# autograd imports this at first use, which would take up a call's time limit in every worker.
import torch.fx.experimental.symbolic_shapes
from torch.nn import functional

from kernelgate import Params, Prepared

from .torch_calls import (
    FLOATS,
    choose_device,
    device_copy,
    image_tensor,
    interpolation,
    positions_tensor,
    prepared,
    sampling,
    timed,
    to_array,
    to_tensor,
)
from .translation import (
    Array,
    array_text,
    call_text,
    channels_first,
    conversions,
    grid_conventions,
    image_size,
    in_layout,
    is_channels_last,
    output_copy,
    require,
    require_dtype,
    sampling_grid,
)

version = torch.__version__
features: list[str] = []

_OPERATORS = {
    "nearest": "upsample_nearest2d",
    "nearest-exact": "_upsample_nearest_exact2d",
    "bilinear": "upsample_bilinear2d",
    "bicubic": "upsample_bicubic2d",
    "bilinear with antialias": "_upsample_bilinear2d_aa",
    "bicubic with antialias": "_upsample_bicubic2d_aa",
    "area": "adaptive_avg_pool2d",
}


def setup(options: Mapping[str, Any]) -> None:
    features[:] = [choose_device(options)]


def resize(src: Array, dst: Array, params: Params) -> Prepared:
    arguments, dtypes = interpolation(params, image_size(src, params), params.size)
    require_dtype(params, dtypes, _label(arguments))
    require(
        "cpu" in features or params.dtype != "uint8" or params.mode == "nearest",
        "CUDA has uint8 only for nearest",
    )
    image, via = image_tensor(src, params)
    call = call_text("F.interpolate", "x", **arguments)
    is_dense = src.flags.c_contiguous and dst.flags.c_contiguous and min(dst.strides) >= 0
    takes_output = is_dense and not via and "cpu" in features
    in_place = _in_place(image, dst, params, arguments) if takes_output else None
    run = in_place or partial(functional.interpolate, image, **arguments)
    return prepared(run, dst, params, via, call)


def _in_place(
    image: torch.Tensor, dst: Array, params: Params, arguments: Mapping[str, Any]
) -> Callable[[], torch.Tensor] | None:
    """The operator behind interpolate, writing into `dst`, so that it need not allocate."""
    name = _OPERATORS.get(_label(arguments))
    if not name or image.ndim != 4 or image.is_quantized or "size" not in arguments:
        return None
    corners = [arguments["align_corners"]] if "align_corners" in arguments else []
    operator, out = getattr(torch.ops.aten, name).out, to_tensor(channels_first(dst, params))
    return partial(operator, image, arguments["size"], *corners, out=out)


def resize_backward(grad_dst: Array, grad_src: Array, params: Params) -> Prepared:
    arguments, dtypes = interpolation(params, params.size, image_size(grad_dst, params))
    require_dtype(params, set(dtypes) & set(FLOATS), f"the backward of {_label(arguments)}")
    gradient, via = image_tensor(grad_dst, params)
    source, _ = image_tensor(np.zeros(grad_src.shape, grad_src.dtype), params)
    resized = functional.interpolate(source.requires_grad_(), **arguments)
    form = ".movedim(-1, 1)" * is_channels_last(params)
    return prepared(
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
    arguments = sampling(params, *grid_conventions(params))
    (image, via), (positions, copy) = image_tensor(src, params), positions_tensor(grid, src, "grid")
    return prepared(
        lambda: functional.grid_sample(image, positions, **arguments),
        dst,
        params,
        conversions(via, copy),
        call_text("F.grid_sample", "x", "torch.from_numpy(grid).to(x)", **arguments),
    )


def grid_sample_backward(
    grad_dst: Array, src: Array, grid: Array, grad_src: Array, grad_grid: Array, params: Params
) -> Prepared:
    arguments = sampling(params, *grid_conventions(params))
    (gradient, via), (image, _) = image_tensor(grad_dst, params), image_tensor(src, params)
    positions, copy = positions_tensor(grid, src, "grid")
    leaves = image.requires_grad_(), positions.requires_grad_()
    sampled = functional.grid_sample(*leaves, **arguments)

    def finish(gradients: tuple[torch.Tensor, ...]) -> tuple[Array, Array]:
        with np.errstate(over="ignore"):
            narrowed = to_array(gradients[1], src).astype(grid.dtype)
        return in_layout(to_array(gradients[0], src), params), narrowed

    copies = min(src.strides) < 0 and "src copied to dense strides", copy
    via = conversions(via, *copies, output_copy(grad_src) or output_copy(grad_grid), device_copy())
    run = timed(lambda: torch.autograd.grad(sampled, leaves, gradient, retain_graph=True), params)
    forward = call_text("F.grid_sample", "x", "grid", **arguments)
    call = f"torch.autograd.grad({forward}, (x, grid), grad_dst)"
    return Prepared(run, finish, via, call, deterministic="cpu" in features)


def warp_perspective(src: Array, matrix: Array, dst: Array, params: Params) -> Prepared:
    positions, padding, align_corners = sampling_grid(src, matrix, params)
    arguments = sampling(params, padding, align_corners)
    image, via = image_tensor(src, params)
    grid = torch.from_numpy(positions).to(image)
    return prepared(
        lambda: functional.grid_sample(image, grid, **arguments),
        dst,
        params,
        via,
        call_text("F.grid_sample", "x", "grid", **arguments),
        lambda: f"grid = torch.from_numpy({array_text(positions)}).to(x)\n",
    )


warp_affine = warp_perspective


def _label(arguments: Mapping[str, Any]) -> str:
    return f"{arguments['mode']}{' with antialias' * ('antialias' in arguments)}"
