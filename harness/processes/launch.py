"""Starts the interpreters that hosts run in. It imports little, so that one can start early."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from signal import SIGKILL

# The variables that a host gets, where the user has not set them. Left alone, UBSan prints its
# finding and lets the case pass.
TIMED = {"UBSAN_OPTIONS": "halt_on_error=1"}
# Workers share the cores, so threads that spin or split tiny products only slow each other down.
SHARING_CORES = TIMED | {"OPENBLAS_NUM_THREADS": "1", "OMP_WAIT_POLICY": "PASSIVE"}

_HERE = Path(__file__).parent
# The socket of each open nursery, after the interpreter and the environment that it has.
_nurseries: list[tuple[str, Mapping[str, str], socket.socket]] = []


class ForkedHost:
    """It answers as a Popen would. Its parent sends its pid, and later its exit code."""

    def __init__(self, news: Connection) -> None:
        self._news = news
        self._pid: int = news.recv()
        self._code: int | None = None

    def wait(self, timeout: float | None = None) -> int:
        if self._code is None:
            if not self._news.poll(timeout):
                raise subprocess.TimeoutExpired("host", timeout or 0)
            self._code = 1  # if its parent was killed
            with self._news, suppress(EOFError):
                self._code = int(self._news.recv())
        return self._code

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self._pid, SIGKILL)


@contextmanager
def open_nursery() -> Iterator[None]:
    """It imports while the command does. Usual hosts are then forked from it."""
    environment = {**SHARING_CORES, **os.environ}
    requests, far_end = socket.socketpair()
    with far_end:
        process = _new("nursery", sys.executable, environment, far_end.fileno(), subprocess.DEVNULL)
    _nurseries.append((sys.executable, environment, requests))
    try:
        yield
    finally:
        _nurseries.pop()
        requests.close()
        with suppress(subprocess.TimeoutExpired):  # it may still be importing
            process.wait(0.02)
        process.kill()
        process.wait()


def start_host(
    python: str, environment: Mapping[str, str], channel: int, log: int
) -> ForkedHost | subprocess.Popen[bytes]:
    for *made_with, requests in _nurseries:
        if made_with == [python, environment]:
            news, far_end = Pipe(duplex=False)
            with suppress(EOFError, ConnectionError):  # a new interpreter will show why it died
                with far_end:
                    socket.send_fds(requests, [b"h"], [channel, log, far_end.fileno()])
                return ForkedHost(news)
    return _new("host", python, environment, channel, log)


def _new(
    module: str, python: str, environment: Mapping[str, str], channel: int, log: int
) -> subprocess.Popen[bytes]:
    adapters = find_spec("kernelgate.adapters")
    assert adapters and adapters.origin
    script = [_HERE / "bootstrap.py", _HERE.parent, Path(adapters.origin).parent, module, channel]
    return subprocess.Popen(
        [python, "-P", "-u", *map(str, script)],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        pass_fds=[channel],
        start_new_session=True,
    )
