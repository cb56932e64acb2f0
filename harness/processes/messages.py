"""What passes between the pool, a host and its workers."""

import mmap
import os
import pickle
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..kernels.program import KernelError
from .imports import Imported

_LENGTH = struct.Struct("Q")
_DEADLINE = struct.Struct("dd")
_LOG_TAIL = 4000
_SHARED_BYTES = 1 << 20


@dataclass(frozen=True)
class Batch:
    """Tasks for one fresh worker. They stay pickled until that worker reads them."""

    tasks: bytes
    timeout: float
    # The limit for small cases, which the pool lowers once a backend has hung repeatedly.
    small_timeout: float
    # Modules for the host to import before it forks.
    preload: tuple[str, ...]


@dataclass(frozen=True)
class Ending:
    """How a worker ended. A negative `exit_code` is a signal."""

    exit_code: int
    # The limit that it ran past, if it did.
    timed_out_after: float | None = None
    # Where it faulted, or why it could not go on.
    last_words: KernelError | None = None
    log: str = ""

    @property
    def is_untimely(self) -> bool:
        return self.exit_code != 0 or self.timed_out_after is not None


class Heartbeat:
    """Memory that a worker shares with its host, and that outlives the worker's crash."""

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, _SHARED_BYTES)
        self._imports = mmap.mmap(-1, _SHARED_BYTES)

    def set_limit(self, start: float, seconds: float) -> None:
        # One copy, because pack_into would zero the bytes first while the host may be reading.
        self._memory[: _DEADLINE.size] = _DEADLINE.pack(start + seconds, seconds)

    def exceeded_limit(self, now: float) -> float | None:
        deadline, seconds = _DEADLINE.unpack_from(self._memory)
        return float(seconds) if now > deadline else None

    def note_imports(self, imported: Mapping[str, Imported]) -> None:
        _put(self._imports, 0, imported)

    def imports(self) -> Mapping[str, Imported]:
        return _got(self._imports, 0) or {}

    def leave(self, last_words: KernelError) -> None:
        _put(self._memory, _DEADLINE.size, last_words)

    def last_words(self) -> KernelError | None:
        words: KernelError | None = _got(self._memory, _DEADLINE.size)
        return words


def _put(memory: mmap.mmap, start: int, value: object) -> None:
    data = framed(value)[: len(memory) - start]
    memory[start : start + len(data)] = data


def _got(memory: mmap.mmap, start: int) -> Any:
    """None if nothing is there, or it did not fit."""
    if not (size := _LENGTH.unpack_from(memory, start)[0]):
        return None
    return next(take_frames(bytearray(memory[start : start + _LENGTH.size + size])), None)


def framed(answer: object) -> bytes:
    data = pickle.dumps(answer, protocol=5)
    return _LENGTH.pack(len(data)) + data


def take_frames(stream: bytearray) -> Iterator[Any]:
    """Remove and yield the complete answers. A worker may die in the middle of one."""
    while len(stream) >= _LENGTH.size:
        end = _LENGTH.size + _LENGTH.unpack_from(stream)[0]
        if len(stream) < end:
            return
        answer = pickle.loads(stream[_LENGTH.size : end])
        del stream[:end]
        yield answer


def take_log(descriptor: int) -> str:
    """The end of what was printed to a log file, which is then emptied."""
    size = os.fstat(descriptor).st_size
    if not size:
        return ""
    text = os.pread(descriptor, _LOG_TAIL, max(size - _LOG_TAIL, 0)).decode(errors="replace")
    os.ftruncate(descriptor, 0)
    return text.strip()
