"""Finds out where a segmentation fault happened, just before the worker dies of it. Linux only."""

import ctypes
import os
import platform
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..kernels.faults import Access

_libc = ctypes.CDLL(None)
_HANDLER = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)

_SA_SIGINFO = 4
_PR_SET_PDEATHSIG = 1
_SI_CODE_OFFSET, _SI_ADDR_OFFSET = 8, 16
# The code of a general protection fault, which has no address.
_SI_KERNEL = 0x80
# On x86-64, the page fault's error code in ucontext_t, and its bit for a write.
_REG_ERR_OFFSET = 40 + 19 * 8
_WRITE_BIT = 2

_IS_KNOWN_ABI = sys.platform == "linux" and platform.machine() in ("x86_64", "aarch64")
_installed: list[object] = []


class _SignalAction(ctypes.Structure):
    _fields_ = (
        ("handler", _HANDLER),
        ("mask", ctypes.c_ubyte * 128),
        ("flags", ctypes.c_int),
        ("restorer", ctypes.c_void_p),
    )


def on_segfault(report: Callable[[int | None, Access], None]) -> None:
    """Have `report(address, access)` called in the faulting thread. The process still dies."""
    if not _IS_KNOWN_ABI:
        return

    def handle(number: int, info: int, context: int) -> None:
        try:
            access = Access.EITHER
            if platform.machine() == "x86_64":
                code = ctypes.c_uint64.from_address(context + _REG_ERR_OFFSET).value
                access = Access.WRITE if code & _WRITE_BIT else Access.READ
            has_address = ctypes.c_int.from_address(info + _SI_CODE_OFFSET).value != _SI_KERNEL
            address = ctypes.c_uint64.from_address(info + _SI_ADDR_OFFSET).value
            report(address if has_address else None, access)
        finally:
            _libc.signal(number, None)
            os.kill(os.getpid(), number)

    action = _SignalAction(handler=_HANDLER(handle), flags=_SA_SIGINFO)
    _installed.append(action)
    _libc.sigaction(signal.SIGSEGV, ctypes.byref(action), None)


def is_stuck_in_fault_handler(pid: int) -> bool:
    """The handler needs the GIL, which another thread may hold. That is a crash, not a hang."""
    only_segv_blocked = f"SigBlk:\t{1 << signal.SIGSEGV - 1:016x}"
    with suppress(OSError):
        threads = Path(f"/proc/{pid}/task").glob("*/status")
        return any(only_segv_blocked in status.read_text() for status in threads)
    return False


def die_with_parent() -> None:
    if sys.platform == "linux":
        _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
