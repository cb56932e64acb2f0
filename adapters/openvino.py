"""OpenVINO: one-node ONNX graphs, through its ONNX front end, on the CPU in float32."""

import sys
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from onnx import TensorProto, helper, numpy_helper

from kernelgate import Params, Prepared

from .onnx_graphs import Graph, grid_sample_graph, resize_graph, roi_align_graph, warp_graph
from .translation import Array, is_channels_last, refuse_options, require, require_dtype

# Importing openvino imports its model converter if it can, and that sends telemetry.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino  # noqa: E402

version = openvino.__version__.partition("-")[0]

_FLOATS = ("float64", "float32", "float16", "bfloat16")
_BYTES = ("uint8", "int8", "quint8", "qint8")
# An exported model has these as constants.
_CONSTANTS = ("roi", "scales", "sizes")


def setup(options: Mapping[str, Any]) -> None:
    refuse_options(options)


def resize(src: Array, dst: Array, params: Params) -> Prepared:
    require_dtype(params, (*_FLOATS, *_BYTES), "Resize")
    require(params.coordinates != "half_pixel_symmetric", f"it refuses {params.coordinates}")
    # It refuses to resize the first axis after the batch of a volume.
    channels_last = is_channels_last(params) and params.layout != "NDHWC"
    return _prepared(resize_graph(src, params, channels_last), src, dst, params)


def warp_perspective(src: Array, matrix: Array, dst: Array, params: Params) -> Prepared:
    require_dtype(params, (*_FLOATS, *_BYTES, "uint16", "int16"), "GridSample")
    return _prepared(warp_graph(src, matrix, params), src, dst, params)


warp_affine = warp_perspective


def grid_sample(src: Array, grid: Array, dst: Array, params: Params) -> Prepared:
    require_dtype(params, (*_FLOATS, *_BYTES, "uint16", "int16"), "GridSample")
    require(len(params.size) == 2, "its GridSample takes only images")
    return _prepared(grid_sample_graph(src, grid, params), src, dst, params)


def roi_align(src: Array, rois: Array, dst: Array, params: Params) -> Prepared:
    require_dtype(params, _FLOATS, "RoiAlign")
    return _prepared(roi_align_graph(src, rois, params), src, dst, params)


def _prepared(graph: Graph, src: Array, dst: Array, params: Params) -> Prepared:
    feeds = {name: array for name, array in graph.feeds.items() if name not in _CONSTANTS}
    inputs = [
        helper.make_tensor_value_info(name, _element_type(array), array.shape)
        for name, array in feeds.items()
    ]
    constants = [
        numpy_helper.from_array(array, name)
        for name, array in graph.feeds.items()
        if name in _CONSTANTS
    ]
    request = _compiled(graph.node.model(inputs, constants), params.threads).create_infer_request()
    tensors = {name: _tensor(array) for name, array in feeds.items()}
    return Prepared(
        lambda: request.infer(tensors, share_outputs=True)[0],
        lambda result: graph.laid_out(result.view(src.dtype), params),
        graph.via(src, dst, params),
        str(graph.node),
    )


def _element_type(array: Array) -> int:
    """An older onnx does not know the NumPy type of bfloat16."""
    if array.dtype.name == "bfloat16":
        return TensorProto.BFLOAT16
    return helper.np_dtype_to_tensor_dtype(array.dtype)


def _tensor(array: Array) -> Any:
    """Its binding knows bfloat16 only as bits."""
    if array.dtype.name != "bfloat16":
        return array
    return openvino.Tensor(array.view("uint16"), array.shape, openvino.Type.bf16)


@cache
def _core() -> Any:
    return openvino.Core()


# Each case is called twice.
@lru_cache(maxsize=1)
def _compiled(model: bytes, threads: int) -> Any:
    # By default it computes in bfloat16 or float16 on processors that have them.
    config = {
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": threads,
        "ENABLE_CPU_PINNING": False,
    }
    return _core().compile_model(_core().read_model(model), "CPU", config)
