"""ONNX Runtime: one-node graphs of Resize, GridSample and RoiAlign."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper

from kernelgate import Params, Prepared, Unsupported

from .translation import (
    DEVICE_COPY,
    Array,
    array_text,
    call_text,
    conversions,
    dense_nchw,
    grid_conventions,
    image_size,
    in_layout,
    is_channels_last,
    output_copy,
    positions_copy,
    refuse_options,
    repacking,
    require,
    require_dtype,
    sampling_grid,
    size_ratios,
    telling_scale,
    widened,
)

version = onnxruntime.__version__
features: list[str] = []

# Pinned, because onnx's newest opset is usually ahead of what the runtime loads.
_OPSETS = {"Resize": 19, "GridSample": 22, "RoiAlign": 16}
_IR_VERSION = 10
_FATAL_ONLY = 4
_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_provider, _transposes = _CPU, True
_FLOATS = ("float64", "float32", "float16")
_BYTES = ("uint8", "int8", "quint8", "qint8")


@dataclass(frozen=True)
class _Node:
    op: str
    # An empty name skips an optional input.
    inputs: tuple[str, ...]
    attributes: tuple[tuple[str, Any], ...]


def setup(options: Mapping[str, Any]) -> None:
    global _provider, _transposes
    refuse_options(options, "device", "transpose")
    _transposes = bool(options.get("transpose", True))
    _provider = _CUDA if options.get("device") == "cuda" else _CPU
    features[:] = [options.get("device", "cpu")]
    if _provider not in onnxruntime.get_available_providers():
        raise Unsupported(f"this build has no {_provider}; install onnxruntime-gpu")
    if _provider == _CUDA:
        # Whether there is a GPU and a driver shows only when a session is made.
        _session(
            _Node("Resize", ("x", "", "scales"), ()),
            (("x", TensorProto.FLOAT), ("scales", TensorProto.FLOAT)),
            1,
        )


def resize(src: Array, dst: Array, params: Params) -> Prepared:
    require(params.mode in ("nearest", "linear", "cubic"), f"Resize has no {params.mode}")
    require_dtype(params, ("float32", "float16", *_BYTES), "Resize")
    before, after = image_size(src, params), params.size
    # Without antialias, cubic has one kernel for NCHW floats and another that enlarges NHWC.
    plain_cubic = params.mode == "cubic" and not params.antialias
    ratios = params.scale or size_ratios(before, after)
    has_kernel = params.layout == "NHWC" and not (
        plain_cubic and (min(ratios) < 1 or ratios[0] == 1)
    )
    channels_last = is_channels_last(params) and (has_kernel or not _transposes)
    require(params.mode != "cubic" or len(after) == 2, "cubic takes only images")
    if plain_cubic and params.dtype in _BYTES:
        require(channels_last, "8-bit cubic needs antialias, or to enlarge NHWC")
    image = np.ascontiguousarray(src) if channels_last else dense_nchw(src, params)
    spatial = np.arange(len(after)) + (1 if channels_last else 2)
    feeds: dict[str, Array] = {"x": image}
    if params.roi:
        roi = np.repeat([[0], [1]], image.ndim, axis=1).astype(np.float32)
        roi[:, spatial] = np.reshape(params.roi, (2, -1))
        feeds["roi"] = roi.ravel()
    if scale := telling_scale(params, before, after):
        factors = np.ones(image.ndim, np.float32)
        factors[spatial] = scale
        floored = (np.array(before, np.float32) * factors[spatial]).astype(int)
        require(tuple(floored) == after, "with a scale, the size is always rounded down in float32")
        feeds["scales"] = factors
    else:
        feeds["sizes"] = np.array(image.shape, np.int64)
        feeds["sizes"][spatial] = after
    slots = ("x", "roi", "scales") if scale else ("x", "roi", "scales", "sizes")
    inputs = tuple(name if name in feeds else "" for name in slots)
    attributes: dict[str, Any] = {
        "mode": str(params.mode),
        "coordinate_transformation_mode": str(params.coordinates),
    }
    if params.roi:
        attributes["extrapolation_value"] = params.extrapolation_value
    if params.mode == "nearest":
        attributes["nearest_mode"] = str(params.nearest_rounding)
    if params.mode == "cubic":
        attributes["cubic_coeff_a"] = params.cubic_a
    attributes |= {flag: 1 for flag in ("antialias", "exclude_outside") if getattr(params, flag)}
    require(
        params.mode == "cubic" or params.antialias or not params.exclude_outside,
        "linear takes exclude_outside only with antialias",
    )
    return _prepared(
        _Node("Resize", inputs, tuple(attributes.items())), feeds, src, dst, params, channels_last
    )


def warp_perspective(src: Array, matrix: Array, dst: Array, params: Params) -> Prepared:
    require_dtype(params, _FLOATS, "GridSample")
    positions, *conventions = sampling_grid(src, matrix, params)
    with np.errstate(over="ignore"):
        grid = positions.astype(np.promote_types(src.dtype, np.float32))
    feeds = {"x": dense_nchw(src, params), "grid": grid}
    return _prepared(_grid_node(params, *conventions), feeds, src, dst, params)


warp_affine = warp_perspective


def grid_sample(src: Array, grid: Array, dst: Array, params: Params) -> Prepared:
    require_dtype(params, _FLOATS, "GridSample")
    node, wide = (
        _grid_node(params, *grid_conventions(params)),
        np.promote_types(src.dtype, np.float32),
    )
    feeds = {"x": dense_nchw(src, params), "grid": widened(grid, wide, "grid")}
    return _prepared(node, feeds, src, dst, params, copy=positions_copy(grid, wide, "grid"))


def _grid_node(params: Params, padding: Any, align_corners: Any) -> _Node:
    attributes = {
        "mode": str(params.mode),
        "padding_mode": padding,
        "align_corners": int(align_corners),
    }
    return _Node("GridSample", ("x", "grid"), tuple(attributes.items()))


def roi_align(src: Array, rois: Array, dst: Array, params: Params) -> Prepared:
    require_dtype(params, ("float64", "float32"), "RoiAlign")
    boxes, is_offset = widened(rois, src.dtype, "rois"), params.coordinates == "half_pixel"
    feeds = {
        "x": dense_nchw(src, params),
        "boxes": np.ascontiguousarray(boxes[:, 1:]),
        "images": boxes[:, 0].astype(np.int64),
    }
    attributes = {
        "coordinate_transformation_mode": "half_pixel" if is_offset else "output_half_pixel",
        "mode": str(params.pooling),
        "output_height": params.size[0],
        "output_width": params.size[1],
        "sampling_ratio": params.sampling_ratio,
        "spatial_scale": params.spatial_scale,
    }
    node = _Node("RoiAlign", tuple(feeds), tuple(attributes.items()))
    return _prepared(node, feeds, src, dst, params, copy=positions_copy(rois, src.dtype, "rois"))


def _prepared(
    node: _Node,
    feeds: dict[str, Array],
    src: Array,
    dst: Array,
    params: Params,
    channels_last: bool = False,
    copy: str | None = None,
) -> Prepared:
    types = tuple(
        (name, helper.np_dtype_to_tensor_dtype(array.dtype)) for name, array in feeds.items()
    )
    session = _session(node, types, params.threads)
    planar = f"NC{params.layout.space.upper()}"
    via = conversions(
        repacking(params),
        is_channels_last(params)
        and not channels_last
        and f"{params.layout} transposed to {planar}",
        copy,
        not src.flags.c_contiguous and "input copied to dense strides",
        output_copy(dst),
        _provider == _CUDA and DEVICE_COPY,
    )
    call = call_text(
        "helper.make_node", repr(node.op), repr(list(node.inputs)), "['y']", **dict(node.attributes)
    )

    def laid_out(result: Array) -> Array:
        return result if channels_last else in_layout(result, params)

    if _provider == _CUDA:
        run, fetch = _on_device(session, feeds, "cuda")
        return Prepared(run, lambda _: laid_out(fetch()), via, call)
    return Prepared(
        lambda: session.run(None, feeds)[0],
        laid_out,
        via,
        call,
        None if via else lambda: _script(node, call, feeds),
    )


def _on_device(
    session: Any, feeds: dict[str, Array], device: str
) -> tuple[Callable[[], None], Callable[[], Array]]:
    """A call on data that stays on the device, so that no copy is timed, and its result."""
    # Sizes and scales are read by the host.
    values = {
        name: onnxruntime.OrtValue.ortvalue_from_numpy(array, device if array.ndim > 1 else "cpu")
        for name, array in feeds.items()
    }
    binding = session.io_binding()
    binding.bind_output("y", device)

    def run() -> None:
        for name, value in values.items():
            binding.bind_ortvalue_input(name, value)
        session.run_with_iobinding(binding)
        binding.synchronize_outputs()

    return run, lambda: binding.copy_outputs_to_cpu()[0]


@cache
def _session(node: _Node, types: tuple[tuple[str, int], ...], threads: int) -> Any:
    graph = helper.make_graph(
        [helper.make_node(node.op, node.inputs, ["y"], **dict(node.attributes))],
        node.op,
        [helper.make_tensor_value_info(name, kind, None) for name, kind in types],
        [helper.make_tensor_value_info("y", types[0][1], None)],
    )
    opsets = [helper.make_opsetid("", _OPSETS[node.op])]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _FATAL_ONLY
    # An idle session's spinning threads would take cores from whatever runs next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if _provider == _CUDA:
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    try:
        session = onnxruntime.InferenceSession(
            model.SerializeToString(), options, [_provider], enable_fallback=False
        )
    except Exception as error:
        require(
            "fallback to CPU EP has been explicitly disabled" not in str(error),
            f"{_provider} would leave this {node.op} to the CPU",
        )
        raise
    if session.get_providers()[0] != _provider:
        raise RuntimeError(f"{_provider} did not start, and the session fell back to the CPU")
    return session


def _script(node: _Node, call: str, feeds: dict[str, Array]) -> str:
    others = (
        f'"{name}": {array_text(array)}.astype("{array.dtype}")'
        for name, array in feeds.items()
        if name != "x"
    )
    return f"""import onnxruntime
from onnx import helper

feeds = {{"x": src, {", ".join(others)}}}
types = {{name: helper.np_dtype_to_tensor_dtype(array.dtype) for name, array in feeds.items()}}
graph = helper.make_graph(
    [{call}],
    "repro",
    [helper.make_tensor_value_info(name, kind, None) for name, kind in types.items()],
    [helper.make_tensor_value_info("y", types["x"], None)],
)
opsets = [helper.make_opsetid("", {_OPSETS[node.op]})]
model = helper.make_model(graph, opset_imports=opsets, ir_version={_IR_VERSION})
got = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)[0]"""
