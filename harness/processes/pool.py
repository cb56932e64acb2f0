"""One backend's hosts, and the scheduling of batches onto them."""

import pickle
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, TypeVar

from ..backends.backend import Backend
from ..base import Absent, Unavailable
from ..config.selector import UNCONDITIONAL
from ..kernels.program import Lacking
from ..model import Case, DType
from ..results.machine import available_cores
from .batching import Cut, batches
from .endings import ending_result
from .launch import SHARING_CORES, TIMED
from .link import HostLink
from .messages import Batch, Ending, take_frames
from .worker import DescribeTask, Retired, Task

T = TypeVar("T")
Key = TypeVar("Key")

_HANG_FACTOR = 20
_SHORTEST_LIMIT = 0.25


@dataclass(frozen=True)
class Done(Generic[T]):
    """A task's answer, or how its worker ended without one."""

    task: Any
    answer: T | Ending
    # No other task ran in its worker before it.
    alone: bool


@dataclass
class _Running:
    host: HostLink
    tasks: deque[Any]
    answered: int = 0
    stream: bytearray = field(default_factory=bytearray)


class Pool:
    def __init__(self, backend: Backend, jobs: int, timeout: float) -> None:
        self.backend = backend
        self.jobs = min(jobs, backend.entry.jobs or jobs)
        # How many workers this machine may have for it, wherever its batches run.
        self.local_jobs = min(self.jobs, available_cores())
        self.timeout = timeout
        # Once set, a small case counts as hung long after the slowest call, not at the timeout.
        self.impatient = False
        # Set when calls are timed, one at a time, and libraries should behave as they do alone.
        self.exclusive = False
        # How a worker failed after its last answer, as in `teardown`.
        self.trouble_at_exit: str | None = None
        self._slowest_call = 0.0
        self._hosts: list[HostLink] = []

    def warm_up(self, hosts: int = 1, beside: "Pool | None" = None) -> None:
        """Start importing the backend's libraries, without waiting for that.

        `beside` is an idle pool of the same backend, whose hosts have done so already.
        """
        defaults = TIMED if self.exclusive else SHARING_CORES
        while len(self._hosts) < min(hosts, self.jobs):
            idle = (host for host in (beside or self)._hosts if host.has_served and not host.busy)
            try:
                self._hosts.append(HostLink(self.backend, defaults, next(idle, None)))
            except OSError as error:
                raise Unavailable(f"cannot start {self.backend.python}: {error.strerror}") from None

    def prepare_for(self, cases: Iterable[Case]) -> None:
        """Let the idle hosts import what these need, while this process plans their batches."""
        supports = self.backend.entry.supports or UNCONDITIONAL
        if any(each.accepts("dtype", DType.BFLOAT16) for each in supports):
            modules = self._modules_for(cases)
            for host in (host for host in self._hosts if modules and not host.busy):
                host.send(modules)

    def _modules_for(self, cases: Iterable[Case]) -> tuple[str, ...]:
        has_bfloat16 = any(case.dtype is DType.BFLOAT16 for case in cases)
        return ("ml_dtypes",) if has_bfloat16 and not self.backend.program.library else ()

    def load(self) -> None:
        """Check that the backend loads, and learn its version. Raises Unavailable."""
        answer = self.run(DescribeTask())
        if isinstance(answer, Ending):
            result = ending_result(answer)
            reason = "\n".join(filter(None, [result.reason, result.log]))
            if not isinstance(answer.last_words, Lacking):
                raise Unavailable(reason)
            error = Absent(reason)
            error.missing_module = answer.last_words.module
            raise error
        self.backend.description = answer

    def run(self, task: Task[T]) -> T | Ending:
        [done] = self._stream([[task]])
        return done.answer

    def map(
        self, tasks: Mapping[Key, Task[T]], cut: Cut = batches
    ) -> Generator[tuple[Key, Done[T]], None, None]:
        """Run the tasks, and yield each one's key and outcome as it finishes."""
        keys = {id(task): key for key, task in tasks.items()}
        return ((keys[id(done.task)], done) for done in self._stream(cut([*tasks.values()])))

    def _stream(self, work: Iterable[Sequence[Task[T]]]) -> Iterator[Done[T]]:
        """Each batch gets a fresh worker, and so does the rest of a batch after a crash."""
        waiting = deque(deque(batch) for batch in work if batch)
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
                    job.host.busy, job.host.has_served = False, True
                    if job.host.channel.closed:
                        self._retire(job.host)
                    if not job.tasks and message.is_untimely and not _is_retired(message):
                        self.trouble_at_exit = ending_result(message).reason
                    if job.tasks and not _is_retired(message):
                        yield Done(job.tasks.popleft(), message, alone=not job.answered)
                    if job.tasks:
                        waiting.appendleft(job.tasks)
        finally:
            for job in running.values():
                self._retire(job.host)

    def _start(self, host: HostLink, tasks: deque[Any]) -> _Running:
        patience = max(_SHORTEST_LIMIT, _HANG_FACTOR * self._slowest_call)
        small_timeout = min(self.timeout, patience) if self.impatient else self.timeout
        preload = {type(task).__module__ for task in tasks}
        preload.update(self._modules_for(task.case for task in tasks if hasattr(task, "case")))
        host.busy = True
        modules = tuple(sorted(preload))
        host.send(Batch(pickle.dumps(list(tasks)), self.timeout, small_timeout, modules))
        return _Running(host, tasks)

    def _answers(self, job: _Running, data: bytes) -> Iterator[Done[Any]]:
        job.stream += data
        for answer, slowest_call in take_frames(job.stream):
            self._slowest_call = max(self._slowest_call, slowest_call)
            job.answered += 1
            yield Done(job.tasks.popleft(), answer, alone=job.answered == 1)

    def _retire(self, host: HostLink) -> None:
        self._hosts.remove(host)
        host.close()

    def close(self) -> None:
        """Stop the hosts. The pool starts new ones if it is used again."""
        while self._hosts:
            self._retire(self._hosts[-1])


def _is_retired(ending: Ending) -> bool:
    return isinstance(ending.last_words, Retired)
