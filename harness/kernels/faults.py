"""Words for how a call or its process ended."""

import signal
from collections.abc import Iterable
from enum import Enum

from ..results.result import Failure, Status
from .guarded import Place
from .program import KernelError

_SIGNAL_HINTS = {
    signal.SIGILL: "an instruction that this processor lacks, or a trap",
    signal.SIGFPE: "an integer division by zero, most likely",
    signal.SIGKILL: "out of memory, most likely",
}


class Access(Enum):
    """The verb for one call, and for a habit."""

    READ = "read", "reads"
    WRITE = "wrote", "writes"
    EITHER = "accessed memory", "accesses memory"


def ending_reason(exit_code: int) -> str:
    """A negative code is a signal."""
    if exit_code >= 0:
        return f"the process exited with status {exit_code}"
    number = -exit_code
    name = signal.Signals(number).name if number in list(signal.Signals) else f"signal {number}"
    cause = _SIGNAL_HINTS.get(number) or signal.strsignal(number)  # type: ignore[call-overload]
    return f"{name}: {cause}"


def segmentation_fault(places: Iterable[Place | None], access: Access) -> KernelError:
    """`places` are where each buffer locates the address."""
    exactly = roughly = "outside all of its buffers"
    if place := next(filter(None, places), None):
        read_only = ", which it must not change" if place.is_inside else ""
        exactly, roughly = f"{place}{read_only}", f"{place.roughly}{read_only}"
    did, does = access.value
    reason, symptom = f"SIGSEGV: the kernel {did} {exactly}", f"it {does} {roughly}"
    return KernelError(reason, symptom, Status.CRASH, None, place.trespass if place else None)


def stray_write(place: Place) -> KernelError:
    reason, symptom = f"the kernel wrote {place}", f"it writes {place.roughly}"
    return KernelError(reason, symptom, Status.FAIL, Failure.STRAY_WRITE, place.trespass)


def changed_float_state(state: str) -> KernelError:
    reason, symptom = f"the kernel left {state}", f"it leaves {state}"
    return KernelError(reason, symptom, Status.FAIL, Failure.FLOAT_STATE)
