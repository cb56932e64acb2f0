"""One backend's hosts, and the scheduling of batches onto them."""

import fcntl
import os
import pickle
import signal
import subprocess
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import resources
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import Any, Generic, TypeVar

from ..backends.backend import Backend
from ..errors import Unavailable
from ..model.dtypes import DType
from ..results.result import Result, Status
from ..text import printable, printable_lines
from .messages import Batch, Ending, take_frames, take_log
from .tasks import Describe
from .worker import GAVE_UP, RETIRED, Task

T = TypeVar("T")

_HERE = Path(__file__).parent
# Workers share the cores, so threads that spin or split tiny products only slow each other down.
_SHARING_CORES = {"OPENBLAS_NUM_THREADS": "1", "OMP_WAIT_POLICY": "PASSIVE"}
_HANG_FACTOR = 20
_SHORTEST_LIMIT = 0.25
_SIGNAL_HINTS = {
    signal.SIGILL: "an instruction that this processor lacks, or a trap",
    signal.SIGFPE: "an integer division by zero, most likely",
    signal.SIGKILL: "out of memory, most likely",
}


@dataclass(frozen=True)
class Done(Generic[T]):
    """A task's answer, or how its worker ended without one."""

    task: Any
    answer: T | Ending
    # No other task ran in its worker before it.
    alone: bool


class _Host:
    def __init__(self, backend: Backend, defaults: Mapping[str, str]) -> None:
        self.channel, far_end = Pipe()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the host
        # Appending, so that writers start again from the top once the log has been emptied.
        fcntl.fcntl(self._log, fcntl.F_SETFL, os.O_APPEND)
        folders = (_HERE.parent, resources.files("kernelgate.adapters"))
        script = [_HERE / "bootstrap.py", *folders, far_end.fileno()]
        with far_end:
            self._process = subprocess.Popen(
                [backend.python, "-P", "-u", *map(str, script)],
                env={**defaults, **os.environ, **backend.entry.env},
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[far_end.fileno()],
                start_new_session=True,
            )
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


@dataclass
class _Running:
    host: _Host
    tasks: deque[Any]
    answered: int = 0
    stream: bytearray = field(default_factory=bytearray)


class Pool:
    def __init__(self, backend: Backend, jobs: int, timeout: float) -> None:
        self.backend = backend
        self.jobs = min(jobs, backend.entry.jobs or jobs)
        self.timeout = timeout
        # Once set, a small case counts as hung long after the slowest call, not at the timeout.
        self.impatient = False
        # Set when calls are timed, one at a time, and libraries should behave as they do alone.
        self.exclusive = False
        self._slowest_call = 0.0
        self._hosts: list[_Host] = []

    def warm_up(self, hosts: int = 1) -> None:
        """Start importing the backend's libraries, without waiting for that."""
        while len(self._hosts) < min(hosts, self.jobs):
            try:
                self._hosts.append(_Host(self.backend, {} if self.exclusive else _SHARING_CORES))
            except OSError as error:
                raise Unavailable(f"cannot start {self.backend.python}: {error.strerror}") from None

    def load(self) -> None:
        """Check that the backend loads, and learn its version. Raises Unavailable."""
        [done] = self.stream([[Describe()]])
        if isinstance(done.answer, Ending):
            result = ending_result(done.answer)
            raise Unavailable("\n".join(filter(None, [result.reason, result.log])))
        self.backend.description = done.answer

    def run(self, task: Task[T]) -> T | Ending:
        [done] = self.stream([[task]])
        return done.answer

    def stream(self, batches: Iterable[Sequence[Task[T]]]) -> Iterator[Done[T]]:
        """Each batch gets a fresh worker, and so does the rest of a batch after a crash."""
        waiting = deque(deque(batch) for batch in batches if batch)
        running: dict[Connection, _Running] = {}
        try:
            while waiting or running:
                self.warm_up(len(waiting) + len(running))
                for host in self._hosts:
                    if waiting and not host.busy:
                        running[host.channel] = self._start(host, waiting.popleft())
                for channel in wait(list(running)):
                    job = running[channel]  # type: ignore[index]
                    message = job.host.receive()
                    if isinstance(message, bytes):
                        yield from self._answers(job, message)
                        continue
                    del running[job.host.channel]
                    job.host.busy = False
                    if job.host.channel.closed:
                        self._retire(job.host)
                    if job.tasks and not (message.exit_code == RETIRED and message.note):
                        yield Done(job.tasks.popleft(), message, alone=not job.answered)
                    if job.tasks:
                        waiting.appendleft(job.tasks)
        finally:
            for job in running.values():
                self._retire(job.host)

    def _start(self, host: _Host, tasks: deque[Any]) -> _Running:
        patience = max(_SHORTEST_LIMIT, _HANG_FACTOR * self._slowest_call)
        small_timeout = min(self.timeout, patience) if self.impatient else self.timeout
        preload = {*self.backend.description.libraries, *(type(task).__module__ for task in tasks)}
        dtypes = {task.case.dtype for task in tasks if hasattr(task, "case")}
        if DType.BFLOAT16 in dtypes and not self.backend.program.library:
            preload.add("ml_dtypes")
        host.busy = True
        host.send(
            Batch(pickle.dumps(list(tasks)), self.timeout, small_timeout, tuple(sorted(preload)))
        )
        return _Running(host, tasks)

    def _answers(self, job: _Running, data: bytes) -> Iterator[Done[Any]]:
        job.stream += data
        for answer, slowest_call in take_frames(job.stream):
            self._slowest_call = max(self._slowest_call, slowest_call)
            job.answered += 1
            yield Done(job.tasks.popleft(), answer, alone=job.answered == 1)

    def _retire(self, host: _Host) -> None:
        self._hosts.remove(host)
        host.close()

    def close(self) -> None:
        """Stop the hosts. The pool starts new ones if it is used again."""
        while self._hosts:
            self._retire(self._hosts[-1])


def ending_result(ending: Ending) -> Result:
    log = printable_lines(ending.log) or None
    if ending.timed_out_after is not None:
        reason = f"the kernel did not return within {ending.timed_out_after:.3g} s"
        return Result(status=Status.TIMEOUT, reason=reason, log=log)
    if ending.exit_code == GAVE_UP and ending.note:
        return Result(status=Status.ERROR, reason=printable(ending.note), log=log)
    if ending.exit_code >= 0:
        return Result(
            status=Status.CRASH,
            reason=f"the process exited with status {ending.exit_code}",
            log=log,
        )
    number = -ending.exit_code
    name = signal.Signals(number).name if number in list(signal.Signals) else f"signal {number}"
    cause = ending.note or _SIGNAL_HINTS.get(number) or signal.strsignal(number)  # type: ignore[call-overload]
    return Result(status=Status.CRASH, reason=f"{name}: {cause}", log=log)
