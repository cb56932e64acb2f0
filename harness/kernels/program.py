"""What a worker is told to load, and the interface that it then has."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..base import Unsupported, printable
from ..model import Case, DType, Layout
from ..results.result import Result, Status, Trespass
from .guarded import Buffers

# The dynamic loader gives no code for this, only words.
LACKS_LIBRARY = "cannot open shared object file"


@dataclass(frozen=True)
class Runner:
    """What starts a compiled kernel's program, which this process cannot load."""

    command: tuple[str, ...]
    # Where the command runs, and where on the far side the program is copied to, if anywhere.
    folder: str
    remote_dir: str | None


@dataclass(frozen=True)
class Borrowed:
    """A function of a Python program, which has a library's signature."""

    function: str
    like: str
    # Its `kernels` makes kernels of such a function.
    module: str


@dataclass(frozen=True, kw_only=True)
class Program:
    """Exactly one of `module`, `script` and `library` is set."""

    module: str | None = None
    script: str | None = None
    library: str | None = None
    borrowed: Borrowed | None = None
    # With this, `library` is a program whose main is server.c.
    runner: Runner | None = None
    # Symbols with XNNPACK's signature, and whether to look for those of kernelgate.h too.
    microkernels: Mapping[tuple[DType, Layout], str] = field(default_factory=dict)
    uses_header: bool = True
    options: Mapping[str, Any] = field(default_factory=dict)
    device: str = "cpu"
    overread: int = 0
    alignment: int = 1
    row_alignment: int = 1
    overwrite: int = 0
    deterministic: bool = True
    # False where the kernel runs elsewhere, and its driver only copies to and from the buffers.
    guarded: bool = True

    @property
    def is_local(self) -> bool:
        """Whether the kernel works in the worker's own memory."""
        return self.has_guard_pages and not self.runner

    @property
    def has_guard_pages(self) -> bool:
        return self.guarded and self.device == "cpu"


@dataclass(frozen=True)
class Description:
    """What a loaded program says of itself."""

    version: str | None = None
    # Properties of this build that known deviations can depend on, such as OpenCV's `ipp`.
    features: tuple[str, ...] = ()
    # The operators that it has a kernel for.
    operators: tuple[str, ...] = ()
    # How loading it changed the floating-point state, as a library linked with -ffast-math does.
    float_state: str | None = None


@dataclass(slots=True)
class Called:
    """A finished call. `repeat` makes it again, and returns the kernel's own timing if any."""

    repeat: Callable[[], float | None]
    via: str | None = None
    # Whether the kernel itself worked on the guarded buffers.
    guarded: bool = True
    # The library call, as its adapter shows it.
    text: str | None = None
    deterministic: bool = True
    # Brings the last repeat's result into the output buffer, where it is not there already.
    fetch: Callable[[], None] = lambda: None


class Kernels(Protocol):
    def describe(self) -> Description: ...

    def call(self, case: Case, buffers: Buffers) -> Called:
        """Raises Unsupported or KernelError."""

    def script(self, case: Case, buffers: Buffers) -> str | None:
        """Python source that makes the same call with the library alone."""

    def close(self) -> None: ...


class KernelError(Exception):
    """A call went wrong, or the kernel could not be loaded. Its arguments are those of a Result."""

    def __init__(
        self,
        reason: str,
        symptom: str | None = None,
        status: Status = Status.ERROR,
        failure: str | None = None,
        trespass: Trespass | None = None,
    ) -> None:
        super().__init__(reason)
        reason = printable(reason)
        self.result = Result(
            status=status, failure=failure, reason=reason, symptom=symptom, trespass=trespass
        )


class Lacking(KernelError):
    """The kernel needs a module, a library or a device that this machine lacks."""

    module: str | None = None


def refusal(error: Unsupported | KernelError) -> Result:
    """The result of a call that gave no output."""
    if isinstance(error, KernelError):
        return error.result
    return Result(status=Status.UNSUPPORTED, reason=printable(str(error)) or "the kernel declined")
