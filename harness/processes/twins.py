"""An idle host can fork a twin, which then need not import what this one has."""

import os
import socket
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from signal import SIGKILL
from subprocess import TimeoutExpired


class Twin:
    """It answers as a Popen would. Its parent sends its pid, and later its exit code."""

    def __init__(self, to_host: Connection, channel: int, log: int) -> None:
        """Raises EOFError or ConnectionError if that host has died."""
        self._news, far_end = Pipe(duplex=False)
        with far_end, _socket_of(to_host) as requests:
            to_host.send(str(Path.cwd()))  # not every Python can unpickle another's Path
            socket.send_fds(requests, [b"t"], [channel, log, far_end.fileno()])
        self._pid: int = self._news.recv()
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
            os.kill(self._pid, SIGKILL)


def fork_twin(to_pool: Connection, folder: str, serve: Callable[[int], None]) -> None:
    """The host's side. Only a parent can learn an exit code, so the twin gets one that waits."""
    reap_twins()
    with _socket_of(to_pool) as requests:
        descriptors = socket.recv_fds(requests, 1, 3)[1]
    if not descriptors:
        raise EOFError
    channel, log, news = descriptors

    def become_twin() -> None:
        os.setsid()
        os.chdir(folder)
        os.close(news)
        for descriptor in (1, 2):
            os.dup2(log, descriptor)
        os.close(log)
        serve(channel)

    def wait_for_twin() -> None:
        to_pool.close()
        pid = _fork(become_twin)
        os.close(channel)  # so that the twin's death shows at its other end
        with Connection(news, readable=False) as telling, suppress(ConnectionError):
            telling.send(pid)
            telling.send(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))

    _fork(wait_for_twin)
    for descriptor in descriptors:
        os.close(descriptor)


def reap_twins() -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _socket_of(connection: Connection) -> socket.socket:
    return socket.socket(fileno=os.dup(connection.fileno()))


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
