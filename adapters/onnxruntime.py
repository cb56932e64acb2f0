"""ONNX Runtime: one-node graphs of Resize, GridSample and RoiAlign."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import onnxruntime
from onnx import TensorProto, helper

from kernelgate import Params, Prepared, Unsupported

from .onnx_graphs import (
    IR_VERSION,
    OPSETS,
    Graph,
    Node,
    grid_sample_graph,
    resize_graph,
    roi_align_graph,
    warp_graph,
)
from .translation import (
    DEVICE_COPY,
    Array,
    array_text,
    conversions,
    image_size,
    is_channels_last,
    refuse_options,
    require,
    require_dtype,
    size_ratios,
)

version = onnxruntime.__version__
features: list[str] = []

_FATAL_ONLY = 4
_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_provider, _transposes = _CPU, True
_FLOATS = ("float64", "float32", "float16")
_BYTES = ("uint8", "int8", "quint8", "qint8")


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
            Node("Resize", ("x", "", "scales"), ()),
            (("x", TensorProto.FLOAT), ("scales", TensorProto.FLOAT)),
            1,
        )


def resize(src: Array, dst: Array, params: Params) -> Prepared:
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
    graph = resize_graph(src, params, channels_last)
    require(
        params.mode == "cubic" or params.antialias or not params.exclude_outside,
        "linear takes exclude_outside only with antialias",
    )
    return _prepared(graph, src, dst, params)


def warp_perspective(src: Array, matrix: Array, dst: Array, params: Params) -> Prepared:
    require_dtype(params, _FLOATS, "GridSample")
    return _prepared(warp_graph(src, matrix, params), src, dst, params)


warp_affine = warp_perspective


def grid_sample(src: Array, grid: Array, dst: Array, params: Params) -> Prepared:
    require_dtype(params, _FLOATS, "GridSample")
    return _prepared(grid_sample_graph(src, grid, params), src, dst, params)


def roi_align(src: Array, rois: Array, dst: Array, params: Params) -> Prepared:
    require_dtype(params, ("float64", "float32"), "RoiAlign")
    return _prepared(roi_align_graph(src, rois, params), src, dst, params)


def _prepared(graph: Graph, src: Array, dst: Array, params: Params) -> Prepared:
    node, feeds = graph.node, graph.feeds
    types = tuple(
        (name, helper.np_dtype_to_tensor_dtype(array.dtype)) for name, array in feeds.items()
    )
    session = _session(node, types, params.threads)
    via = conversions(graph.via(src, dst, params), _provider == _CUDA and DEVICE_COPY)
    if _provider == _CUDA:
        run, fetch = _on_device(session, feeds, "cuda")
        return Prepared(run, lambda _: graph.laid_out(fetch(), params), via, str(node))
    if not via:
        run = _in_place(session, feeds, dst)
        return Prepared(run, call=str(node), script=lambda: _script(node, feeds))
    return Prepared(
        lambda: session.run(None, feeds)[0],
        lambda result: graph.laid_out(result, params),
        via,
        str(node),
    )


def _in_place(session: Any, feeds: dict[str, Array], dst: Array) -> Callable[[], None]:
    """A call that writes into `dst`, so that it need not allocate."""
    binding = session.io_binding()
    for name, array in feeds.items():
        binding.bind_cpu_input(name, array)
    binding.bind_output("y", "cpu", 0, dst.dtype.type, dst.shape, dst.ctypes.data)
    return partial(session.run_with_iobinding, binding)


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
def _session(node: Node, types: tuple[tuple[str, int], ...], threads: int) -> Any:
    model = node.model([helper.make_tensor_value_info(name, kind, None) for name, kind in types])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _FATAL_ONLY
    # An idle session's spinning threads would take cores from whatever runs next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if _provider == _CUDA:
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    try:
        session = onnxruntime.InferenceSession(model, options, [_provider], enable_fallback=False)
    except Exception as error:
        require(
            "fallback to CPU EP has been explicitly disabled" not in str(error),
            f"{_provider} would leave this {node.op} to the CPU",
        )
        raise
    if session.get_providers()[0] != _provider:
        raise RuntimeError(f"{_provider} did not start, and the session fell back to the CPU")
    return session


def _script(node: Node, feeds: dict[str, Array]) -> str:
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
    [{node}],
    "repro",
    [helper.make_tensor_value_info(name, kind, None) for name, kind in types.items()],
    [helper.make_tensor_value_info("y", types["x"], None)],
)
opsets = [helper.make_opsetid("", {OPSETS[node.op]})]
model = helper.make_model(graph, opset_imports=opsets, ir_version={IR_VERSION})
got = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)[0]"""
