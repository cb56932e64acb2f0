"""The pool's end of a host: starting it, talking to it and stopping it."""

import fcntl
import os
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.connection import Pipe

from ..backends.backend import Backend
from .launch import start_host
from .messages import Ending, take_log
from .twins import Twin


class HostLink:
    def __init__(
        self, backend: Backend, defaults: Mapping[str, str], beside: "HostLink | None" = None
    ) -> None:
        """It is a twin of `beside`, which must be idle and have the same environment."""
        self.channel, far_end = Pipe()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the host
        # Appending, so that writers start again from the top once the log has been emptied.
        fcntl.fcntl(self._log, fcntl.F_SETFL, os.O_APPEND)
        inherited = {key: value for key, value in os.environ.items() if key not in backend.withheld}
        environment = {**defaults, **inherited, **backend.entry.env}
        with far_end:
            ends = far_end.fileno(), self._log.fileno()
            twin = beside._twin(*ends) if beside else None
            self._process = twin or start_host(backend.python, environment, *ends)
        self.busy = self.has_served = False
        self.send(backend.program)

    def _twin(self, channel: int, log: int) -> Twin | None:
        with suppress(EOFError, ConnectionError):  # its death shows at the next read
            return Twin(self.channel, channel, log)
        return None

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
