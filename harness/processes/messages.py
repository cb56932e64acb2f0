"""What passes between the pool, a host and its workers."""

import mmap
import os
import pickle
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ..kernels.program import KernelError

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
        self._libraries = mmap.mmap(-1, mmap.PAGESIZE)

    def set_limit(self, start: float, seconds: float) -> None:
        # One copy, because pack_into would zero the bytes first while the host may be reading.
        self._memory[: _DEADLINE.size] = _DEADLINE.pack(start + seconds, seconds)

    def exceeded_limit(self, now: float) -> float | None:
        deadline, seconds = _DEADLINE.unpack_from(self._memory)
        return float(seconds) if now > deadline else None

    def note_libraries(self, names: Iterable[str]) -> None:
        self._libraries.write(" ".join(names).encode())

    def libraries(self) -> list[str]:
        """What the worker had imported by its end."""
        return self._libraries[:].rstrip(b"\0").decode(errors="replace").split()

    def leave(self, last_words: KernelError) -> None:
        data = framed(last_words)[: _SHARED_BYTES - _DEADLINE.size]
        self._memory[_DEADLINE.size : _DEADLINE.size + len(data)] = data

    def last_words(self) -> KernelError | None:
        if not _LENGTH.unpack_from(self._memory, _DEADLINE.size)[0]:
            return None
        return next(take_frames(bytearray(self._memory[_DEADLINE.size :])), None)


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
