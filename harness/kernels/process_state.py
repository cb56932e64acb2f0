"""The process around a call: its floating-point state, its scratch memory and what it holds."""

import ctypes
import mmap
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

_libc = ctypes.CDLL(None)
_TO_NEAREST, _M_PERTURB = 0, -6
_DIRTY_STACK_BYTES = 1 << 18
_PLAINLY_A_LEAK = 64 << 20
# Variables, so that the arithmetic below is done on each call and not by Python's compiler.
_ONE, _SLIVER, _SMALLEST_NORMAL, _SUBNORMAL = 1.0, 2.0**-60, sys.float_info.min, 2.0**-1030


def _environment() -> "ctypes.Array[ctypes.c_char]":
    saved = ctypes.create_string_buffer(128)  # larger than any fenv_t
    _libc.fegetenv(saved)
    return saved


# Linux has FE_DFL_ENV as a constant. Elsewhere the state at start-up stands in for it.
_DEFAULT_ENVIRONMENT = ctypes.c_void_p(-1) if sys.platform == "linux" else _environment()


@contextmanager
def keeping_float_state() -> Iterator[None]:
    saved = _environment()
    try:
        yield
    finally:
        _libc.fesetenv(saved)


def reset_float_state() -> str | None:
    """Put the default floating-point state back, and say what differed from it."""
    if change := _float_state_change():
        _libc.fesetenv(_DEFAULT_ENVIRONMENT)
    return change


def _float_state_change() -> str | None:
    if _ONE + _SLIVER > _ONE:
        return "the rounding mode set to upward"
    if -_ONE - _SLIVER < -_ONE:
        return "the rounding mode set to downward"
    if _ONE - _SLIVER < _ONE:
        return "the rounding mode set to toward zero"
    if _libc.fegetround() != _TO_NEAREST:
        return "the x87 rounding mode changed"
    if not _SUBNORMAL > 0:
        return "denormals-are-zero on, with or without flush-to-zero"
    return None if _SMALLEST_NORMAL / 2 else "flush-to-zero on"


class _StackJunk(ctypes.Structure):
    _fields_ = (("bytes", ctypes.c_ubyte * _DIRTY_STACK_BYTES),)


@cache
def _junk(poison: int) -> _StackJunk:
    return _StackJunk.from_buffer_copy(bytes([poison]) * _DIRTY_STACK_BYTES)


# What `dirty_memory` was given, for a kernel whose memory is in another process.
scratch_poison: ContextVar[int | None] = ContextVar("scratch_poison", default=None)


@contextmanager
def dirty_memory(poison: int) -> Iterator[None]:
    """What a kernel reads of its stack or of fresh heap without writing it first is `poison`."""
    token = scratch_poison.set(poison)
    _libc.getpid(_junk(poison))  # passed by value, so it is copied onto the stack and left there
    _perturb(0x100 | poison ^ 0xFF)  # malloc fills with the low byte's complement
    try:
        yield
    finally:
        _perturb(0)
        scratch_poison.reset(token)


def _perturb(setting: int) -> None:
    if _KNOWS_HEAP:
        _libc.mallopt(_M_PERTURB, setting)


class _HeapInfo(ctypes.Structure):
    _fields_ = (("counts", ctypes.c_size_t * 10),)


# Places in struct mallinfo2.
_ARENA, _IN_USE = 0, 7
if _KNOWS_HEAP := hasattr(_libc, "mallinfo2"):
    _libc.mallinfo2.restype = _HeapInfo
# AddressSanitizer keeps freed memory aside, which would look like a leak.
_IS_SANITIZED = hasattr(_libc, "__asan_init")


@cache
def _memory_counts(pid: int) -> int:
    """A descriptor that stays open, since every case reads it twice."""
    return os.open("/proc/self/statm", os.O_RDONLY)


def held_bytes() -> int:
    """The process's data, less what is free in malloc's heap. Without glibc it is always 0."""
    if not _KNOWS_HEAP or _IS_SANITIZED:
        return 0
    heap = _libc.mallinfo2().counts
    data_pages = int(os.pread(_memory_counts(os.getpid()), 256, 0).split()[5])
    return int(data_pages * mmap.PAGESIZE - heap[_ARENA] + heap[_IN_USE])


def growth_per_call(call: Callable[[], object], calls: int) -> int:
    """The least that any of several calls adds, so a cache or a pool that fills counts as 0."""
    least = sys.maxsize
    for done in range(1, calls + 1):
        before = held_bytes()
        call()
        least = min(least, held_bytes() - before)
        if least <= 0:
            return 0
        if done >= 4 and done * least > _PLAINLY_A_LEAK:
            break
    return least
