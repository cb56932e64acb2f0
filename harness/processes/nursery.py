"""A copy of the command from before it read anything. Hosts forked from it need not import.

Only the command opens one: a caller's own process may have threads, and libraries loaded.
"""

import ctypes
import gc
import io
import os
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from subprocess import TimeoutExpired

from .environment import SHARING_CORES

_UNBUFFERED = 2


@dataclass(frozen=True)
class _Nursery:
    requests: socket.socket
    environment: Mapping[str, str]


_open: list[_Nursery] = []


@contextmanager
def open_nursery() -> Iterator[None]:
    added = {key: value for key, value in SHARING_CORES.items() if key not in os.environ}
    os.environ.update(added)
    from .host import serve  # only now, since NumPy reads its variable as it loads

    requests, far_end = socket.socketpair()

    def attend() -> None:
        requests.close()
        _attend(far_end, serve)

    with far_end:
        pid = _fork(attend)
    _open.append(_Nursery(requests, dict(os.environ)))
    for key in added:
        del os.environ[key]
    try:
        yield
    finally:
        _open.pop().requests.close()
        os.waitpid(pid, 0)


class ForkedHost:
    """It answers as a Popen would. Its parent sends its pid, and later its exit code."""

    def __init__(self, news: Connection) -> None:
        self._news = news
        self._pid: int = news.recv()
        self._code: int | None = None

    def wait(self, timeout: float | None = None) -> int:
        if self._code is None:
            if not self._news.poll(timeout):
                raise TimeoutExpired("host", timeout or 0)
            self._code = 1  # if its parent was killed
            with self._news, suppress(EOFError):
                self._code = int(self._news.recv())
        return self._code

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGKILL)


def forked_host(environment: Mapping[str, str], channel: int, log: int) -> ForkedHost | None:
    """None unless a nursery is there, with the environment that a new interpreter would get."""
    if not _open or _open[-1].environment != environment:
        return None
    news, far_end = Pipe(duplex=False)
    try:
        with far_end:
            socket.send_fds(_open[-1].requests, [b"h"], [channel, log, far_end.fileno()])
        return ForkedHost(news)
    except (EOFError, ConnectionError):
        return None


def _fork(job: Callable[[], None]) -> int:
    if pid := os.fork():
        return pid
    try:
        job()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _attend(requests: socket.socket, serve: Callable[[int], None]) -> None:
    _become_like_a_new_interpreter()
    while descriptors := socket.recv_fds(requests, 1, 3)[1]:

        def keep() -> None:
            requests.close()
            _keep_host(serve, *descriptors)

        _fork(keep)
        for descriptor in descriptors:
            os.close(descriptor)
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _become_like_a_new_interpreter() -> None:
    """Like `python -P -u` in a session of its own, with no terminal."""
    os.setsid()
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(nothing, descriptor)
    if not sys.flags.safe_path:
        del sys.path[0]
    sys.stdout, sys.stderr = (
        io.TextIOWrapper(io.FileIO(n, "w", False), errors="backslashreplace", write_through=True)
        for n in (1, 2)
    )
    libc = ctypes.CDLL(None)
    libc.setvbuf(ctypes.c_void_p.in_dll(libc, "stdout"), None, _UNBUFFERED, ctypes.c_size_t(0))
    gc.freeze()


def _keep_host(serve: Callable[[int], None], channel: int, log: int, news: int) -> None:
    def host() -> None:
        os.setsid()
        os.close(news)
        for descriptor in (1, 2):
            os.dup2(log, descriptor)
        os.close(log)
        serve(channel)

    pid = _fork(host)
    os.close(channel)  # so that the host's death shows at its other end
    with Connection(news, readable=False) as to_pool:
        to_pool.send(pid)
        to_pool.send(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
