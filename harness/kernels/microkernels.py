"""Calls microkernels, which have XNNPACK's signature and one dtype and layout each."""

import ctypes
from collections.abc import Mapping
from ctypes import c_size_t, c_void_p
from functools import partial
from typing import Any

import numpy as np

from ..base import Unsupported
from ..model import Array, Case
from ..operators.ibilinear import Form, Ibilinear
from .guarded import Buffers
from .program import Called

MICROKERNEL_OP = Ibilinear.op
_ARGUMENTS = (c_size_t, c_size_t, c_void_p, c_size_t, c_void_p, c_void_p, c_size_t)
_SIGNATURE = ctypes.CFUNCTYPE(None, *_ARGUMENTS)


def microkernel_for(case: Case, symbols: Mapping[Form, str]) -> str:
    if (symbol := symbols.get((case.dtype, case.layout))) is None:
        raise Unsupported(f"it has no {case.dtype} {case.layout} microkernel")
    return symbol


def arguments_of(case: Case, addresses: Mapping[str, int]) -> tuple[int, ...]:
    assert isinstance(case, Ibilinear)
    return case.arguments(addresses)


def call_microkernel(function: Any, case: Case, buffers: Buffers) -> Called:
    addresses = {name: buffer.address for name, buffer in buffers.items()}
    repeat = partial(ctypes.cast(function, _SIGNATURE), *arguments_of(case, addresses))
    repeat()
    return Called(repeat)


def moved_pointers(
    case: Case, buffers: Buffers, addresses: Mapping[str, int], pointer_bytes: int
) -> dict[str, Array]:
    """The bytes of each operand that holds pointers, for copies of the buffers at `addresses`."""
    if not isinstance(case, Ibilinear):
        return {}
    pointers = buffers["indirection"].array + (addresses["input"] - buffers["input"].address)
    return {"indirection": pointers.astype(f"<u{pointer_bytes}").ravel().view(np.uint8)}
