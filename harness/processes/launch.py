"""Starts the interpreters that hosts run in. It imports little, so that one can start early."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

from .twins import Twin

# The variables that a host gets, where the user has not set them. Left alone, UBSan prints its
# finding and lets the case pass.
TIMED = {"UBSAN_OPTIONS": "halt_on_error=1"}
# NumPy starts no threads, and pydantic does not search every installed package.
QUICK_START = {"OPENBLAS_NUM_THREADS": "1", "PYDANTIC_DISABLE_PLUGINS": "__all__"}
# Workers share the cores, so threads that spin or split tiny products only slow each other down.
SHARING_CORES = TIMED | QUICK_START | {"OMP_WAIT_POLICY": "PASSIVE"}

_HERE = Path(__file__).parent
# The channel to each open nursery, after the interpreter and the environment that it has.
_nurseries: list[tuple[str, Mapping[str, str], Connection]] = []
_asking = threading.Lock()


@contextmanager
def open_nursery(*preload: str) -> Iterator[None]:
    """A host without a backend, which imports while the command does, and only ever forks twins.

    The command cannot fork itself instead: sanitizers read the environment that it started with.
    """
    environment = {**SHARING_CORES, **os.environ}
    if _nursery_for(sys.executable, environment):
        yield
        return
    channel, far_end = Pipe()
    with far_end:
        process = _new(sys.executable, environment, far_end.fileno(), subprocess.DEVNULL)
    channel.send(preload)
    _nurseries.append((sys.executable, environment, channel))
    try:
        yield
    finally:
        _nurseries.pop()
        channel.close()
        with suppress(subprocess.TimeoutExpired):  # it may still be importing
            process.wait(0.02)
        process.kill()
        process.wait()


def start_host(
    python: str, environment: Mapping[str, str], channel: int, log: int
) -> Twin | subprocess.Popen[bytes]:
    if nursery := _nursery_for(python, environment):
        with _asking, suppress(EOFError, ConnectionError):  # a new one shows why it died
            return Twin(nursery, channel, log)
    return _new(python, environment, channel, log)


def _nursery_for(python: str, environment: Mapping[str, str]) -> Connection | None:
    return next(
        (each for *made_with, each in _nurseries if made_with == [python, environment]), None
    )


def _new(
    python: str, environment: Mapping[str, str], channel: int, log: int
) -> subprocess.Popen[bytes]:
    adapters = find_spec("kernelgate.adapters")
    assert adapters and adapters.origin
    script = [_HERE / "bootstrap.py", _HERE.parent, Path(adapters.origin).parent, channel]
    return subprocess.Popen(
        [python, "-P", "-u", *map(str, script)],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        pass_fds=[channel],
        start_new_session=True,
    )
