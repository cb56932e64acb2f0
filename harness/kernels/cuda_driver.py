"""NVIDIA's driver library, whose errors become results."""

import ctypes

from ..results.result import Status
from .program import KernelError, Lacking

ILLEGAL_ADDRESS = 700
# An error of these kinds is the kernel's doing.
_SYMPTOMS = {
    ILLEGAL_ADDRESS: "it accesses device memory far outside its buffers, or memory of the host",
    710: "it fails an assertion on the device",
    716: "it has a misaligned access on the device, as from a vector load or store",
}


class DeviceFault(KernelError):
    code = 0


class Driver:
    def __init__(self) -> None:
        try:
            self._library = ctypes.CDLL("libcuda.so.1")
        except OSError:
            why = "there is no NVIDIA driver (libcuda.so.1)"
            raise Lacking(f"no GPU is usable: {why}") from None

    def __call__(self, function: str, *arguments: object) -> None:
        if code := getattr(self._library, function)(*arguments):
            name = ctypes.c_char_p()
            self._library.cuGetErrorName(code, ctypes.byref(name))
            reason = f"{function} gave {(name.value or b'').decode() or code}"
            fault = DeviceFault(reason, _SYMPTOMS.get(code), Status.CRASH)
            fault.code = code
            raise fault
