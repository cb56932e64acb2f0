"""Device memory, streams and events for a user's CUDA kernel, through the driver's own library.

A GPU has no guard pages to offer. Each buffer is mirrored with its poisoned gaps and a poisoned
margin on both sides, so a stray write shows, and so does a stray read that reaches the output.
"""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import byref, c_size_t, c_uint64, c_void_p

import numpy as np

from ..results.result import Status
from .faults import stray_write
from .guarded import GuardedBuffer
from .program import KernelError, Lacking

_MARGIN = 1 << 16


class Device:
    def __init__(self) -> None:
        try:
            self._driver = ctypes.CDLL("libcuda.so.1")
        except OSError:
            why = "there is no NVIDIA driver (libcuda.so.1)"
            raise Lacking(f"no GPU is usable: {why}") from None
        device, context = ctypes.c_int(), c_void_p()
        self.stream, self._start, self._end = c_void_p(), c_void_p(), c_void_p()
        self._held: list[c_uint64] = []
        try:
            self._call("cuInit", 0)
            self._call("cuDeviceGet", byref(device), 0)
            # The runtime API, which kernels use, works in the primary context.
            self._call("cuDevicePrimaryCtxRetain", byref(context), device)
            self._call("cuCtxSetCurrent", context)
            self._call("cuStreamCreate", byref(self.stream), 0)
            for event in (self._start, self._end):
                self._call("cuEventCreate", byref(event), 0)
        except KernelError as error:
            raise Lacking(f"no GPU is usable: {error}") from None

    def _call(self, function: str, *arguments: object) -> None:
        if status := self._driver[function](*arguments):
            name = ctypes.c_char_p()
            self._driver.cuGetErrorName(status, byref(name))
            fault = f"{function} gave {(name.value or b'').decode() or status}"
            raise KernelError(f"a fault on the device: {fault}", status=Status.CRASH)

    def upload(self, buffers: Sequence[GuardedBuffer]) -> list[int]:
        """Mirror the buffers in place of the last ones. Gives each one's address of index 0."""
        while self._held:
            self._call("cuMemFree_v2", self._held.pop())
        addresses = []
        for buffer in buffers:
            image = np.pad(buffer.memory, _MARGIN, constant_values=buffer.poison)
            base = c_uint64()
            self._call("cuMemAlloc_v2", byref(base), c_size_t(image.size))
            self._held.append(base)
            self._call("cuMemcpyHtoD_v2", base, c_void_p(image.ctypes.data), c_size_t(image.size))
            addresses.append(base.value + _MARGIN + buffer.address - buffer.memory.ctypes.data)
        self._call("cuCtxSynchronize")
        return addresses

    def timed(self, launch: Callable[[], float | None]) -> float:
        """Launch, wait for the whole device, and give the microseconds between two events."""
        self._call("cuEventRecord", self._start, self.stream)
        own = launch()
        self._call("cuEventRecord", self._end, self.stream)
        self._call("cuCtxSynchronize")
        milliseconds = ctypes.c_float()
        self._call("cuEventElapsedTime", byref(milliseconds), self._start, self._end)
        return own or 1000 * milliseconds.value

    def download(self, buffers: Sequence[GuardedBuffer]) -> None:
        for buffer, base in zip(buffers, self._held, strict=True):
            image = np.empty(buffer.memory.size + 2 * _MARGIN, np.uint8)
            self._call("cuMemcpyDtoH_v2", c_void_p(image.ctypes.data), base, c_size_t(image.size))
            buffer.set_writable(True)
            buffer.memory[...] = image[_MARGIN:-_MARGIN]
            image[_MARGIN:-_MARGIN] = buffer.poison
            if (image != buffer.poison).any():
                offset = int(np.argmax(image != buffer.poison)) - _MARGIN
                place = buffer.locate(buffer.memory.ctypes.data + offset)
                assert place
                raise stray_write(place)
