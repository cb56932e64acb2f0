"""Runs a pool's batches on a Dask cluster, whose workers need share no folder with this machine.

A Dask task is one batch. It runs in an ordinary local pool on its worker, so the isolation and the
results are those of a local run. Dask runs a batch again if its worker dies.
"""

import hashlib
import os
import pickle
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ..backends.backend import Backend
from ..backends.compiler import Build
from ..base import VERSION, InputError, Unavailable
from ..config.entry import Entry
from ..kernels.program import Program
from .batching import together
from .pool import Done, Pool
from .worker import Task

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60
_MOST_IN_FLIGHT = 256
_NANNYS_HASH_SEED = 6640


def connect(url: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        remedy = "install kernelgate's `dask` extra, or `pip install distributed`"
        raise InputError(f"--scheduler needs Dask; {remedy}") from None
    try:
        return Client(url, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler {url}: {error}") from None


@dataclass(frozen=True)
class Bundle:
    """A backend and the files that it is made from, by their absolute paths here."""

    program: Program
    build: Build | None
    files: Mapping[Path, bytes]
    python: str | None
    env: Mapping[str, str]
    version: str = VERSION

    @classmethod
    def of(cls, backend: Backend) -> "Bundle":
        python = backend.python if backend.entry.python else None
        build = backend.build and backend.build.moved(Path("/"))
        files = {path: path.read_bytes() for path in backend.own_files()}
        return cls(backend.program, build, files, python, backend.entry.env)

    def unpacked(self, root: Path) -> Backend:
        if self.version != VERSION:
            raise Unavailable(f"a Dask worker has kernelgate {VERSION}, not {self.version}")
        for path, data in self.files.items():
            target = root / path.relative_to("/")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)
        script = self.program.script and f"{root}{self.program.script}"
        library = self.program.library and f"{root}{self.program.library}"
        if self.build:
            build = self.build.moved(root)
            build.folder.mkdir(parents=True, exist_ok=True)
            library = str(build.library())
        runner = self.program.runner and replace(self.program.runner, folder=str(root))
        program = replace(self.program, script=script, library=library, runner=runner)
        entry = Entry.model_construct(env=dict(self.env))
        python = self.python or sys.executable
        return Backend("", "", program, entry, python, withheld=_set_by_nanny())


def _set_by_nanny() -> list[str]:
    """A nanny tunes its worker with OMP_NUM_THREADS=1 and the like, which a local run lacks.

    It keeps a value that the machine has already, so only Dask's own values are taken for its work.
    """
    import dask.config
    from distributed import get_worker

    if not get_worker().nanny:
        return []
    defaults = dask.config.merge(*dask.config.defaults)
    added = dask.config.get("distributed.nanny.pre-spawn-environ", {}, config=defaults)
    added = {"PYTHONHASHSEED": _NANNYS_HASH_SEED, **added}
    return [name for name, value in added.items() if os.environ.get(name) == str(value)]


class ClusterPool(Pool):
    def __init__(self, backend: Backend, timeout: float, client: "Client") -> None:
        super().__init__(backend, _MOST_IN_FLIGHT, timeout)
        self._client, self._bundle = client, Bundle.of(backend)
        self._key = hashlib.sha256(pickle.dumps((self._bundle, client.id))).hexdigest()

    def warm_up(self, hosts: int = 1, beside: Pool | None = None) -> None:
        pass

    def _stream(self, work: Iterable[Sequence[Task[T]]]) -> Iterator[Done[T]]:
        waiting = deque(batch for batch in work if batch)
        running: dict[Any, Sequence[Task[T]]] = {}
        try:
            while waiting or running:
                while waiting and len(running) < self.jobs:
                    batch = waiting.popleft()
                    limits = self.timeout, self.impatient
                    arguments = (self._key, self._bundle, pickle.dumps(batch), *limits)
                    running[self._client.submit(_run_batch, *arguments, pure=False)] = batch
                for future, answers in self._finished(list(running)):
                    outcomes = zip(running.pop(future), pickle.loads(answers), strict=True)
                    for task, (answer, alone) in outcomes:
                        yield Done(task, answer, alone)
        finally:
            with suppress(Exception):
                self._client.cancel(list(running))

    def _finished(self, futures: list[Any]) -> list[tuple[Any, bytes]]:
        from distributed import wait

        try:
            try:
                done = wait(futures, timeout=_WORKER_SECONDS, return_when="FIRST_COMPLETED").done
            except TimeoutError:
                if not self._client.nthreads():
                    raise InputError("the Dask scheduler has no workers") from None
                return []
            return [(future, future.result()) for future in done]
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"the Dask cluster could not run a batch: {error!r}") from None

    def close(self) -> None:
        with suppress(Exception):  # the cluster may be gone
            self._client.run(_close_pools, self._key)


# On a Dask worker: a pool and its folder for each backend and each of the worker's threads.
_pools: dict[tuple[str, int], tuple[Pool, tempfile.TemporaryDirectory[str]]] = {}


def _run_batch(key: str, bundle: Bundle, tasks: bytes, timeout: float, impatient: bool) -> bytes:
    slot = key, threading.get_ident()
    if slot not in _pools:
        folder = tempfile.TemporaryDirectory(prefix="kernelgate-")
        _pools[slot] = Pool(bundle.unpacked(Path(folder.name)), 1, timeout), folder
        with suppress(Unavailable):  # the batch itself then says why
            _pools[slot][0].load()
    pool = _pools[slot][0]
    pool.impatient = impatient
    outcomes = pool.map(dict(enumerate(pickle.loads(tasks))), together)
    return pickle.dumps([(done.answer, done.alone) for _, done in outcomes])


def _close_pools(key: str) -> None:
    for slot in [slot for slot in _pools if slot[0] == key]:
        pool, folder = _pools.pop(slot)
        pool.close()
        folder.cleanup()
