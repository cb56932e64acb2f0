"""kernelgate.h, in ctypes."""

import ctypes
from ctypes import POINTER, c_char_p, c_double, c_int32, c_int64, c_uint32, c_void_p
from pathlib import Path

from ..model.dtypes import DType
from ..model.layouts import Layout
from ..model.tensor import Tensor
from ..model.words import Border, Coordinates, Mode, NearestRounding, Rounding
from .params import Params

INCLUDE_DIR = Path(__file__).parent.parent / "include"

KG_OK = 0
KG_UNSUPPORTED = 0x4B47
KG_CPU, KG_CUDA = 0, 1
KG_MAX_DIMS = 5
KG_MESSAGE_SIZE = 256

# Keyed by type too, because `nearest` is both a mode and a rounding.
_CODES = {
    (kind, member): code
    for kind in (DType, Layout, Mode, Coordinates, NearestRounding, Rounding, Border)
    for code, member in enumerate(kind)
}


def code(member: str) -> int:
    return _CODES[type(member), member]  # type: ignore[index]


class CTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("shape", c_int64 * KG_MAX_DIMS),
        ("strides", c_int64 * KG_MAX_DIMS),
        ("ndim", c_int32),
        ("dtype", c_int32),
        ("device", c_int32),
        ("zero_point", c_int32),
        ("scale", c_double),
    )


class CParams(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("layout", c_int32),
        ("mode", c_int32),
        ("coordinates", c_int32),
        ("nearest_rounding", c_int32),
        ("antialias", c_int32),
        ("exclude_outside", c_int32),
        ("border", c_int32),
        ("threads", c_int32),
        ("rounding", c_int32),
        ("cubic_a", c_double),
        ("scale_h", c_double),
        ("scale_w", c_double),
        ("border_value", c_double),
        ("stream", c_void_p),
        ("elapsed_us", POINTER(c_double)),
        ("message", c_char_p),
    )


def c_tensor(tensor: Tensor, address: int, params: Params, device: int) -> CTensor:
    quantized = tensor.dtype.is_quantized
    return CTensor(
        data=address,
        shape=tensor.shape,
        strides=tensor.strides,
        ndim=len(tensor.shape),
        dtype=code(tensor.dtype),
        device=device,
        zero_point=params.quant.zero_point if quantized else 0,
        scale=params.quant.scale if quantized else 1.0,
    )


def c_params(
    params: Params, elapsed_us: c_double, message: "ctypes.Array[ctypes.c_char]"
) -> CParams:
    scale_h, scale_w = params.scale or (0.0, 0.0)
    return CParams(
        size=ctypes.sizeof(CParams),
        layout=code(params.layout),
        mode=code(params.mode),
        coordinates=code(params.coordinates),
        nearest_rounding=code(params.nearest_rounding),
        antialias=params.antialias,
        exclude_outside=params.exclude_outside,
        border=code(params.border),
        threads=params.threads,
        rounding=code(params.rounding),
        cubic_a=params.cubic_a,
        scale_h=scale_h,
        scale_w=scale_w,
        border_value=params.border_value,
        elapsed_us=ctypes.pointer(elapsed_us),
        message=ctypes.addressof(message),
    )
