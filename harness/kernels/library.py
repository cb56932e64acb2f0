"""Calls kernels in a shared library: those of kernelgate.h, and microkernels."""

import ctypes
import re
from collections.abc import Container, Mapping
from functools import partial

from ..base import Unsupported
from ..model import Case
from .abi import CONSTANTS, HEADER_SYMBOLS, c_params, c_tensor, raise_unless_ok
from .cuda import Device, Launch
from .guarded import Buffers
from .microkernels import MICROKERNEL_OP, call_microkernel, microkernel_for
from .program import LACKS_LIBRARY, Called, Description, KernelError, Lacking, Program

_Message = ctypes.c_char * CONSTANTS["KG_MESSAGE_SIZE"]


def kernels_among(symbols: Container[str], program: Program) -> tuple[str, ...]:
    """The operators that a program with these symbols has."""
    for symbol in program.microkernels.values():
        if symbol not in symbols:
            raise KernelError(f"it does not export {symbol}; is the symbol static or hidden?")
    named = (op for op, name in HEADER_SYMBOLS.items() if program.uses_header and name in symbols)
    if not (operators := (*named, *[MICROKERNEL_OP] * bool(program.microkernels))):
        raise KernelError(
            f"it exports none of {', '.join(HEADER_SYMBOLS.values())}; include kernelgate.h, "
            "or let `kernelgate init` write a shim for a kernel with its own signature"
        )
    return operators


class LibraryKernels:
    def __init__(self, program: Program) -> None:
        try:
            library = ctypes.CDLL(program.library)
        except OSError as error:
            hint = "; add its file to `sources`, or its library to `ldflags`"
            if LACKS_LIBRARY in str(error):
                raise Lacking(str(error)) from None
            missing = re.search("undefined symbol: .*", str(error))
            raise KernelError(missing[0] + hint if missing else str(error)) from None
        self._device = Device() if program.device == "cuda" else None
        wanted = (*HEADER_SYMBOLS.values(), *program.microkernels.values())
        self._functions = {name: library[name] for name in wanted if hasattr(library, name)}
        self._operators, self._microkernels = (
            kernels_among(self._functions, program),
            program.microkernels,
        )

    def describe(self) -> Description:
        return Description(operators=self._operators)

    def call(self, case: Case, buffers: Buffers) -> Called:
        if not case.is_function:
            microkernel = self._functions[microkernel_for(case, self._microkernels)]
            return call_microkernel(microkernel, case, buffers)
        if case.op not in self._operators:
            raise Unsupported(f"it has no kg_{case.op}")
        if self._device:
            return self._device.call(case, buffers, partial(self._bound, case, buffers))
        repeat = self._bound(case, buffers, {name: each.address for name, each in buffers.items()})
        repeat()
        return Called(repeat)

    def _bound(self, case: Case, buffers: Buffers, addresses: Mapping[str, int]) -> Launch:
        function, device = self._functions[HEADER_SYMBOLS[case.op]], self._device
        elapsed_us = ctypes.c_double()
        message = _Message()
        tensors = [
            c_tensor(each.tensor, addresses[name], case.quant, "cuda" if device else "cpu")
            for name, each in buffers.items()
        ]
        settings = c_params(
            case,
            stream=device.stream.value if device else None,
            elapsed_us=ctypes.addressof(elapsed_us),
            message=ctypes.addressof(message),
        )
        arguments = [*map(ctypes.byref, (*tensors, settings))]

        def launch() -> float | None:
            elapsed_us.value = 0
            if status := function(*arguments):
                raise_unless_ok(status, case.op, message.value)
            return elapsed_us.value or None

        return launch

    def script(self, case: Case, buffers: Buffers) -> str | None:
        return None

    def close(self) -> None:
        pass
