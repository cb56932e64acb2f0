"""kernelgate.h in ctypes. Its constants and structs are read from the header, their only home."""

import ctypes
import re
from ctypes import c_double, c_int32, c_int64, c_uint32, c_void_p
from functools import cache, lru_cache
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

from ..base import Unsupported
from ..model import Case, DType, Quant, Shape, Tensor, Word
from ..operators import FUNCTIONS, SETTINGS
from .program import KernelError

INCLUDE_DIR = Path(__file__).parent.parent / "include"

_HEADER = re.sub(r"/\*.*?\*/", "", (INCLUDE_DIR / "kernelgate.h").read_text(), flags=re.DOTALL)
_TYPES = {"int32_t": c_int32, "uint32_t": c_uint32, "int64_t": c_int64, "double": c_double}
CONSTANTS = {name: int(text, 0) for name, text in re.findall(r"(KG_\w+)[ =]+(\d\w*)", _HEADER)}
HEADER_SYMBOLS = {op: f"kg_{op}" for op in FUNCTIONS}
_OWN_POINTER = ctypes.sizeof(c_void_p)


def _struct(name: str, pointer_type: Any) -> type[ctypes.Structure]:
    [body] = re.findall(rf"typedef struct {{([^}}]*)}} {name};", _HEADER)
    members = []
    for kind, declarators in re.findall(r"(?:const )?(\w+) ([^;]+);", body):
        for pointer, member, length in re.findall(r"(\*?)(\w+)(?:\[(\w+)\])?", declarators):
            element: Any = pointer_type if pointer else _TYPES[kind]
            count = length and (CONSTANTS.get(length) or int(length))
            members.append((member, element * count if count else element))
    return type(name, (ctypes.Structure,), {"_fields_": members})


class Structs(NamedTuple):
    tensor: type[ctypes.Structure]
    params: type[ctypes.Structure]

    @property
    def sizes(self) -> list[int]:
        return [*map(ctypes.sizeof, self)]


@cache
def structs(pointer_bytes: int) -> Structs:
    """For this machine, or for a target of 32 bits."""
    pointer_type = c_void_p if pointer_bytes == _OWN_POINTER else c_uint32
    return Structs(_struct("kg_tensor", pointer_type), _struct("kg_params", pointer_type))


CTensor, CParams = structs(_OWN_POINTER)
# The members of kg_params that get each setting.
_NAMED = {key: setting.c_members or (key,) for key, setting in SETTINGS.items()}
_MEMBERS = {key: members for key, members in _NAMED.items() if hasattr(CParams, members[-1])}
_DEFAULTS = [SETTINGS[key].default for key in _MEMBERS]
_UNQUANTIZED = Quant().zero_point, Quant().scale


def _code(word: Word) -> int:
    if word.c_name not in CONSTANTS:
        raise Unsupported(f"kernelgate.h has no {word.c_name}")
    return CONSTANTS[word.c_name]


def c_tensor(
    tensor: Tensor, address: int, quant: Quant, device: str, pointer_bytes: int = _OWN_POINTER
) -> ctypes.Structure:
    scaling = (quant.zero_point, quant.scale) if tensor.dtype.is_quantized else _UNQUANTIZED
    shared = _shared_tensor(
        pointer_bytes, tensor.shape, tensor.strides, tensor.dtype, device, *scaling
    )
    filled = type(shared).from_buffer_copy(shared)
    filled.data = address
    return filled


@lru_cache(maxsize=256)
def _shared_tensor(
    pointer_bytes: int,
    shape: Shape,
    strides: Shape,
    dtype: DType,
    device: str,
    zero_point: int,
    scale: float,
) -> ctypes.Structure:
    return structs(pointer_bytes).tensor(
        shape=shape,
        strides=strides,
        ndim=len(shape),
        dtype=_code(dtype),
        device=CONSTANTS[f"KG_{device.upper()}"],
        zero_point=zero_point,
        scale=scale,
    )


def c_params(
    case: Case, pointer_bytes: int = _OWN_POINTER, /, **pointers: int | None
) -> ctypes.Structure:
    shared = _shared_params(pointer_bytes, *map(getattr, repeat(case), _MEMBERS, _DEFAULTS))
    filled = type(shared).from_buffer_copy(shared)
    filled.pointed_to = shared.pointed_to
    for member, address in pointers.items():
        setattr(filled, member, address)
    return filled


@lru_cache(maxsize=256)
def _shared_params(pointer_bytes: int, *settings: Any) -> ctypes.Structure:
    """The members of a setting that is left out stay 0."""
    struct = structs(pointer_bytes).params
    values: dict[str, Any] = {"size": ctypes.sizeof(struct)}
    pointed_to = {}
    for (key, members), value in zip(_MEMBERS.items(), settings, strict=True):
        if isinstance(value, tuple) and len(members) > 1:
            values |= zip(members[-len(value) :], value, strict=True)
        elif isinstance(value, tuple):
            is_pointer = dict(CParams._fields_)[key] is c_void_p  # type: ignore[arg-type]
            numbers = pointed_to[key] = (c_double * len(value))(*value)
            values[key] = ctypes.addressof(numbers) if is_pointer else value
        elif value is not None:
            values[members[0]] = _code(value) if isinstance(value, Word) else value
    filled = struct(**values)
    filled.pointed_to = pointed_to  # it must live as long as the struct
    return filled


def raise_unless_ok(status: int, op: str, message: bytes) -> None:
    if not status:
        return
    said = message.partition(b"\0")[0].decode(errors="replace")
    if status == CONSTANTS["KG_UNSUPPORTED"]:
        raise Unsupported(said or "the kernel returned KG_UNSUPPORTED")
    returned = f"kg_{op} returned {status}"
    raise KernelError(
        f"{returned}: {said}" if said else returned, f"it raises an error ({returned})"
    )
