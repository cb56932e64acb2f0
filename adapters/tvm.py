"""TVM: topi's upsampling and resize2d, compiled for each case. The option `target` is TVM's."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import tvm
from tvm import te, topi

from kernelgate import Params, Prepared, Unsupported, from_nchw

from .translation import (
    DEVICE_COPY,
    Array,
    call_text,
    conversions,
    dense_nchw,
    image_size,
    output_copy,
    refuse_options,
    repacking,
    require,
    require_dtype,
    telling_scale,
)

version = tvm.__version__

_METHODS = {"nearest": "nearest_neighbor", "linear": "linear", "cubic": "cubic"}

_target: Any = None
_device: Any = None


def setup(options: Mapping[str, Any]) -> None:
    """A target that cannot run here is an error. TVM's own tests skip it, and pass."""
    global _target, _device
    refuse_options(options, "target", "device")
    name = options.get("target", "cuda" if options.get("device") == "cuda" else "llvm")
    try:
        _target = tvm.target.Target(name)
        _device = tvm.device(_target.get_target_device_type(), 0)
    except Exception as error:
        raise RuntimeError(f"TVM cannot use the target {name}: {error}") from None
    if not tvm.runtime.enabled(_target.kind.name) or not _device.exist:
        raise Unsupported(
            f"the target {name} is missing: this TVM or this machine lacks its device"
        )
    if "gpu" in _target.keys:  # a missing device compiler shows only when it is used
        source = te.placeholder((1,), "float32")
        _compiled(source, topi.negative(source))


def resize(src: Array, dst: Array, params: Params) -> Prepared:
    require(params.mode in _METHODS, f"there is no {params.mode}")
    require_dtype(
        params,
        ("float32", "float16", "uint8", "int8", "uint16", "int16", "quint8", "qint8"),
        "resize2d",
    )
    require(not params.antialias, "there is no antialias")
    require(params.mode == "cubic" or not params.exclude_outside, "only cubic has exclude_outside")
    require(params.coordinates != "half_pixel_symmetric", "there is no half_pixel_symmetric")
    before = image_size(src, params)
    require(telling_scale(params, before, params.size) is None, "it takes a size, not a scale")
    layout = "NHWC" if params.layout == "NHWC" else "NCHW"
    image = np.ascontiguousarray(src) if layout == "NHWC" else dense_nchw(src, params)
    name, arguments = _operator(params, before, layout)
    source = te.placeholder(image.shape, str(image.dtype))
    resized = (topi.nn.upsampling if name == "nn.upsampling" else topi.image.resize2d)(
        source, **arguments
    )
    function = _compiled(source, resized)
    x = tvm.runtime.tensor(image, _device)
    y = tvm.runtime.empty([int(length) for length in resized.shape], str(image.dtype), _device)

    def run() -> None:
        function(x, y)
        _device.sync()

    via = conversions(
        repacking(params),
        not src.flags.c_contiguous and "input copied to dense strides",
        output_copy(dst),
        "gpu" in _target.keys and DEVICE_COPY,
    )
    return Prepared(
        run,
        lambda _: y.numpy() if layout == "NHWC" else from_nchw(y.numpy(), params.layout),
        via,
        call_text(f"topi.{name}", "x", **arguments),
    )


def _operator(params: Params, before: tuple[int, ...], layout: str) -> tuple[str, dict[str, Any]]:
    """upsampling takes whole factors and asymmetric coordinates. resize2d takes the rest."""
    (down, left_over), (across, also_over) = map(divmod, params.size, before)
    plain = params.mode == "linear" or (
        params.mode == "nearest" and params.nearest_rounding == "floor"
    )
    if plain and params.coordinates == "asymmetric" and not left_over and not also_over:
        method = "bilinear" if params.mode == "linear" else _METHODS["nearest"]
        return "nn.upsampling", {
            "scale_h": down,
            "scale_w": across,
            "layout": layout,
            "method": method,
        }
    arguments: dict[str, Any] = {
        "roi": [0.0] * 4,
        "size": params.size,
        "layout": layout,
        "method": _METHODS[params.mode],
        "coordinate_transformation_mode": str(params.coordinates),
    }
    if params.mode == "nearest":
        arguments["rounding_method"] = str(params.nearest_rounding)
    if params.mode == "cubic":
        arguments |= {
            "bicubic_alpha": params.cubic_a,
            "bicubic_exclude": int(params.exclude_outside),
        }
    return "image.resize2d", arguments


def _compiled(source: Any, result: Any) -> Any:
    function = te.create_prim_func([source, result])
    if "gpu" in _target.keys:  # its loops must be bound to threads
        with _target:
            function = tvm.s_tir.transform.DefaultGPUSchedule()(tvm.IRModule({"main": function}))
    return tvm.compile(function, target=_target)
