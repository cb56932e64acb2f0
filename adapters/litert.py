"""LiteRT: one-op models of RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR."""

from collections.abc import Mapping
from importlib import metadata
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from kernelgate import Params, Prepared, from_nchw, to_nchw

from .translation import (
    Array,
    call_text,
    conversions,
    image_size,
    input_copy,
    output_copy,
    plain_coordinates,
    refuse_options,
    repacking,
    require,
    require_dtype,
    shrinks,
    telling_scale,
    transposition,
)

version = metadata.version("ai-edge-litert")
features: list[str] = []

_DTYPES = ("float32", "uint8", "int8", "quint8", "qint8", "int16")
_ONLY_NEAREST = ("float16", "bfloat16", "uint16")
# The operator and its table of options.
_OPERATORS = {
    "linear": ("RESIZE_BILINEAR", "ResizeBilinearOptions"),
    "nearest": ("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighborOptions"),
}
# How nearest rounds under each of the coordinates that there are.
_ROUNDINGS = {
    "asymmetric": "floor",
    "half_pixel": "round_prefer_ceil",
    "align_corners": "round_prefer_ceil",
}
_SCHEMA_VERSION = 3


def setup(options: Mapping[str, Any]) -> None:
    refuse_options(options, "delegate")
    features[:] = ["xnnpack" if options.get("delegate", True) else "builtin"]


def resize(src: Array, dst: Array, params: Params) -> Prepared:
    require(params.mode in _OPERATORS, f"there is no {params.mode}")
    operator = _OPERATORS[params.mode][0]
    dtypes = (*_DTYPES, *_ONLY_NEAREST) if params.mode == "nearest" else _DTYPES
    require_dtype(params, dtypes, operator)
    before = image_size(src, params)
    coordinates = plain_coordinates(params, before, params.size)
    require(coordinates in _ROUNDINGS, f"there is no {coordinates}")
    require(
        params.mode != "nearest" or params.nearest_rounding == _ROUNDINGS[coordinates],
        f"nearest has no {coordinates} with {params.nearest_rounding}",
    )
    require(not (params.antialias and shrinks(params, before)), "there is no antialias")
    require(
        coordinates == "align_corners" or not telling_scale(params, before, params.size),
        "it always steps by the ratio of the sizes",
    )
    flags = {
        "alignCorners": coordinates == "align_corners",
        "halfPixelCenters": coordinates == "half_pixel",
    }
    image = np.ascontiguousarray(to_nchw(src, params.layout).transpose(0, 2, 3, 1))
    interpreter = _interpreter(_model(image, flags, params), params.threads)
    [source], [result] = interpreter.get_input_details(), interpreter.get_output_details()

    def run() -> Any:
        interpreter.set_tensor(source["index"], image)
        interpreter.invoke()
        return interpreter.get_tensor(result["index"])

    via = conversions(
        repacking(params),
        params.layout != "NHWC" and transposition(params, "NHWC"),
        input_copy(src),
        output_copy(dst),
    )
    return Prepared(
        run,
        lambda resized: from_nchw(resized.transpose(0, 3, 1, 2), params.layout),
        via,
        call_text(operator, "x", str(list(params.size)), **flags),
    )


def _interpreter(model: bytes, threads: int) -> Any:
    resolver = OpResolverType.AUTO
    if "xnnpack" not in features:
        resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(
        model_content=model, num_threads=threads, experimental_op_resolver_type=resolver
    )
    interpreter.allocate_tensors()
    return interpreter


def _model(image: Array, flags: Mapping[str, bool], params: Params) -> bytes:
    name, options = _OPERATORS[params.mode]
    code = getattr(schema.BuiltinOperator, name)
    operator = schema.OperatorT(
        inputs=[0, 1],
        outputs=[2],
        builtinOptionsType=getattr(schema.BuiltinOptions, options),
        builtinOptions=getattr(schema, f"{options}T")(**flags),
    )
    batch, _, _, channels = image.shape
    # Buffer 0 stands for no data. The size is a constant, as the delegate needs.
    size = schema.BufferT(data=np.array(params.size, "<i4").view(np.uint8))
    tensors = [
        _tensor(image.shape, params),
        schema.TensorT(shape=[2], type=schema.TensorType.INT32, buffer=1),
        _tensor((batch, *params.size, channels), params),
    ]
    model = schema.ModelT(
        version=_SCHEMA_VERSION,
        operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code)],
        subgraphs=[
            schema.SubGraphT(tensors=tensors, inputs=[0], outputs=[2], operators=[operator])
        ],
        buffers=[schema.BufferT(), size],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _tensor(shape: tuple[int, ...], params: Params) -> Any:
    kind = getattr(schema.TensorType, params.dtype.removeprefix("q").upper())
    tensor = schema.TensorT(shape=list(shape), type=kind)
    if params.dtype.startswith("q"):
        tensor.quantization = schema.QuantizationParametersT(
            scale=[params.quant.scale], zeroPoint=[params.quant.zero_point]
        )
    return tensor
