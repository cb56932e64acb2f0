"""The pool's end of a host: starting it, talking to it and stopping it."""

import fcntl
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from importlib import resources
from multiprocessing.connection import Pipe
from pathlib import Path

from ..backends.backend import Backend
from .messages import Ending, take_log
from .nursery import forked_host

_HERE = Path(__file__).parent


def _new_host(
    python: str, environment: Mapping[str, str], channel: int, log: int
) -> subprocess.Popen[bytes]:
    script = [_HERE / "bootstrap.py", _HERE.parent, resources.files("kernelgate.adapters"), channel]
    return subprocess.Popen(
        [python, "-P", "-u", *map(str, script)],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        pass_fds=[channel],
        start_new_session=True,
    )


class HostLink:
    def __init__(self, backend: Backend, defaults: Mapping[str, str]) -> None:
        self.channel, far_end = Pipe()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the host
        # Appending, so that writers start again from the top once the log has been emptied.
        fcntl.fcntl(self._log, fcntl.F_SETFL, os.O_APPEND)
        inherited = {key: value for key, value in os.environ.items() if key not in backend.withheld}
        start = {**defaults, **inherited, **backend.entry.env}, far_end.fileno(), self._log.fileno()
        with far_end:
            forked = forked_host(*start) if backend.python == sys.executable else None
            self._process = forked or _new_host(backend.python, *start)
        self.busy = False
        self.send(backend.program)

    def send(self, message: object) -> None:
        with suppress(ConnectionError):  # its death shows at the next read
            self.channel.send(message)

    def receive(self) -> bytes | Ending:
        try:
            message: bytes | Ending = self.channel.recv()
        except (EOFError, OSError):
            self.channel.close()
            return Ending(self._process.wait() or 1, log=take_log(self._log.fileno()))
        return message

    def close(self) -> None:
        """A host ends its worker's process group when it sees the channel close."""
        self.channel.close()
        try:
            self._process.wait(1 if self.busy else 0)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._log.close()
