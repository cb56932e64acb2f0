"""Calls kernels in a shared library: those of kernelgate.h, and ibilinear microkernels."""

import ctypes
import re
from collections.abc import Sequence
from ctypes import c_size_t, c_void_p
from functools import partial

from ..buffers.guarded import GuardedBuffer
from ..errors import Unsupported
from ..model.case import Case
from ..model.layouts import Layout
from ..model.words import Op
from ..operators.ibilinear import Ibilinear
from .abi import KG_CPU, KG_CUDA, KG_MESSAGE_SIZE, KG_OK, KG_UNSUPPORTED, c_params, c_tensor
from .cuda import Device
from .params import params_of
from .program import Called, Description, KernelError, Program

_HEADER_SYMBOLS = {op: f"kg_{op}" for op in (Op.RESIZE, Op.RESIZE_BACKWARD, Op.WARP_PERSPECTIVE)}
_MICROKERNEL = ctypes.CFUNCTYPE(
    None, c_size_t, c_size_t, c_void_p, c_size_t, c_void_p, c_void_p, c_size_t
)


class LibraryKernels:
    def __init__(self, program: Program) -> None:
        try:
            library = ctypes.CDLL(program.library)
        except OSError as error:
            hint = "; add its file to `sources`, or its library to `ldflags`"
            missing = re.search("undefined symbol: .*", str(error))
            raise KernelError(missing[0] + hint if missing else str(error)) from None
        self._device = Device() if program.device == "cuda" else None
        self._functions = {
            op: library[symbol]
            for op, symbol in _HEADER_SYMBOLS.items()
            if program.uses_header and hasattr(library, symbol)
        }
        self._microkernels = {}
        for form, symbol in program.microkernels.items():
            if not hasattr(library, symbol):
                raise KernelError(f"it does not export {symbol}; is the symbol static or hidden?")
            self._microkernels[form] = _MICROKERNEL((symbol, library))
        if not self._functions and not self._microkernels:
            raise KernelError(
                f"it exports none of {', '.join(_HEADER_SYMBOLS.values())}; include kernelgate.h, "
                "or let `kernelgate init` write a shim for a kernel with its own signature"
            )

    def describe(self) -> Description:
        return Description()

    def call(self, case: Case, inputs: Sequence[GuardedBuffer], output: GuardedBuffer) -> Called:
        if isinstance(case, Ibilinear):
            return self._call_microkernel(case, inputs, output)
        if case.op not in self._functions:
            raise Unsupported(f"it has no kg_{case.op}")
        function, params = self._functions[case.op], params_of(case)
        elapsed_us, message = ctypes.c_double(), ctypes.create_string_buffer(KG_MESSAGE_SIZE)
        buffers, device = (*inputs, output), self._device
        addresses = device.upload(buffers) if device else [each.address for each in buffers]
        tensors = [
            c_tensor(each.tensor, address, params, KG_CUDA if device else KG_CPU)
            for each, address in zip(buffers, addresses, strict=True)
        ]
        settings = c_params(params, elapsed_us, message)
        settings.stream = device.stream if device else None
        arguments = [ctypes.byref(each) for each in (*tensors, settings)]

        def repeat() -> float | None:
            elapsed_us.value = 0
            if (status := function(*arguments)) != KG_OK:
                said = message.value.decode(errors="replace")
                if status == KG_UNSUPPORTED:
                    raise Unsupported(said or "the kernel returned KG_UNSUPPORTED")
                raise KernelError(f"kg_{case.op} returned {status}{': ' * bool(said)}{said}")
            return elapsed_us.value or None

        if device is None:
            repeat()
            return Called(repeat)
        device.timed(repeat)
        device.download(buffers)
        return Called(
            lambda: device.timed(repeat), guarded=False, fetch=partial(device.download, buffers)
        )

    def _call_microkernel(
        self, case: Ibilinear, inputs: Sequence[GuardedBuffer], output: GuardedBuffer
    ) -> Called:
        function = self._microkernels.get((case.dtype, case.layout))
        if function is None:
            raise Unsupported(f"it has no {case.dtype} {case.layout} microkernel")
        _, indirection, weights = inputs
        size = case.dtype.storage.itemsize
        if case.layout is Layout.CHW:
            channels, increment = case.channels, case.input_stride * size
        else:
            channels, increment = case.channels * size, (case.output_stride - case.channels) * size
        pointers = (indirection.address, case.input_offset * size, weights.address, output.address)

        def repeat() -> None:
            function(case.pixels, channels, *pointers, increment)

        repeat()
        return Called(repeat)

    def script(
        self, case: Case, inputs: Sequence[GuardedBuffer], output: GuardedBuffer
    ) -> str | None:
        return None

    def close(self) -> None:
        pass
