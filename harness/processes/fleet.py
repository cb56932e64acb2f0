"""The backends of one command: resolved, built, started and checked to load."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, Self

from ..backends.backend import Backend
from ..backends.resolve import DEFAULT_BACKENDS, resolve
from ..base import Absent, InputError, Unavailable
from ..config.project import Project
from .cluster import ClusterPool, connect
from .pool import Pool

DEFAULT_TIMEOUT = 30.0

# A glob can make dozens of backends, and each idle host holds memory.
_KEPT_WARM = 6
_ONLY_ABSENCE = "\n`optional` excuses only what is absent, as when `setup` raises Unsupported"
# What each extra installs.
_PACKAGES = {
    "opencv": "opencv-python-headless",
    "torch": "torch",
    "onnxruntime": "onnxruntime onnx",
    "tvm": "apache-tvm",
    "openvino": "openvino onnx",
    "scipy": "scipy",
    "kornia": "kornia",
    "torchvision": "torchvision",
    "litert": "ai-edge-litert",
}


class Fleet:
    """Hosts start importing on entry, so do other slow work before calling `load`."""

    def __init__(
        self,
        arguments: Sequence[str],
        project: Project,
        jobs: int,
        timeout: float,
        scheduler: str | None = None,
    ) -> None:
        self.pools: list[Pool] = []
        # Why each backend that may be left out did not load.
        self.missing: dict[str, str] = {}
        self._project, self._jobs, self._timeout = project, jobs, timeout
        self._scheduler = scheduler
        self._client: Any = None
        configured = project.config.backends
        self._arguments = list(dict.fromkeys(arguments or configured or DEFAULT_BACKENDS))
        optional = [name for name, entry in configured.items() if entry.optional]
        self._is_chosen = bool(arguments)
        self._optional = [] if arguments else optional if configured else list(DEFAULT_BACKENDS)

    def __enter__(self) -> Self:
        try:
            self._client = connect(self._scheduler) if self._scheduler else None
            for argument in self._arguments:
                with self._noting_absence(argument):
                    self._add(argument)
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _add(self, argument: str) -> None:
        for backend in resolve(argument, self._project):
            for other in (pool.backend for pool in self.pools if pool.backend.name == backend.name):
                clash = f"{other.argument} and {backend.argument} are both named {backend.name}"
                raise InputError(f"{clash}; name one with -b NAME=PATH")
            pool = Pool(backend, self._jobs, self._timeout)
            if self._client:
                pool = ClusterPool(backend, self._timeout, self._client)
            if len(self.pools) < _KEPT_WARM:
                pool.warm_up()
            self.pools.append(pool)

    def load(self) -> list[Pool]:
        loaded: list[Pool] = []
        for pool in self.pools:
            with self._noting_absence(pool.backend.argument):
                pool.load()
                loaded.append(pool)
            if pool not in loaded[:_KEPT_WARM]:
                pool.close()
        self.pools = loaded
        return loaded

    def warnings(self) -> list[str]:
        if self._is_chosen or not self._project.path or self._project.config.backends:
            return []
        return [f"{self._project.path} names no backend, so the stock libraries were checked"]

    def leave_out(self, other: Backend) -> None:
        """A backend cannot differ from itself, so it is never checked against itself."""
        for pool in [pool for pool in self.pools if _origin(pool.backend) == _origin(other)]:
            if self._is_chosen or len(self.pools) == 1:
                same = f"{pool.backend.name} is the same backend as --against {other.argument}"
                raise InputError(f"{same}, so nothing could differ")
            self.missing[pool.backend.name] = "it is the backend that --against names"
            self.pools.remove(pool)
            pool.close()

    def only(self) -> Pool:
        """For commands that take exactly one backend."""
        if len(pools := self.load()) != 1:
            named = f"{self._arguments[0]} names {len(pools)} backends"
            raise InputError(f"{named}, where one is needed")
        return pools[0]

    @contextmanager
    def _noting_absence(self, argument: str) -> Iterator[None]:
        try:
            yield
        except Unavailable as error:
            reason = str(error)
            entry = self._project.config.backends.get(argument)
            adapter = entry.use or argument if entry else argument
            if isinstance(error, Absent) and error.missing_module and adapter in _PACKAGES:
                remedy = f"kernelgate's `{adapter}` extra, or `pip install {_PACKAGES[adapter]}`"
                reason = f"No module named '{error.missing_module}'; install {remedy}"
            if argument not in self._optional or not isinstance(error, Absent):
                hint = _ONLY_ABSENCE if entry and argument in self._optional else ""
                raise Unavailable(f"backend {argument} will not load: {reason}{hint}") from None
            self.missing[argument] = reason

    def close(self) -> None:
        for pool in self.pools:
            with suppress(KeyboardInterrupt):  # a second Ctrl-C must not leave the rest running
                pool.close()
        if self._client:
            self._client.close()


def _origin(backend: Backend) -> object:
    """What it is made from and how, whatever it is called."""
    entry, program = backend.entry, replace(backend.program, script=None, library=None)
    files = [file.resolve() for file in backend.files]
    return files, program, entry.cc, entry.cflags, entry.ldflags, entry.env, backend.python
