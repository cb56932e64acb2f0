"""Runs a user's CUDA kernel on copies of its buffers, and times it by events."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from ctypes import byref, c_float, c_int, c_void_p

from ..model import Case, Role
from ..results.result import Status
from .cuda_driver import ILLEGAL_ADDRESS, DeviceFault, Driver
from .cuda_memory import Fence, Mirror
from .guarded import Buffers, GuardedBuffer
from .program import Called, KernelError, Lacking

_CAN_MAP_MEMORY = 102

# A call with its arguments in place, which gives the kernel's own timing if any.
Launch = Callable[[], float | None]


class Device:
    def __init__(self) -> None:
        self._driver = driver = Driver()
        device, can_map, context = c_int(), c_int(), c_void_p()
        self.stream, self._start, self._end = c_void_p(), c_void_p(), c_void_p()
        try:
            driver("cuInit", 0)
            driver("cuDeviceGet", byref(device), 0)
            # The runtime API, which kernels use, works in the primary context.
            driver("cuDevicePrimaryCtxRetain", byref(context), device)
            driver("cuCtxSetCurrent", context)
            driver("cuStreamCreate", byref(self.stream), 0)
            for event in (self._start, self._end):
                driver("cuEventCreate", byref(event), 0)
            driver("cuDeviceGetAttribute", byref(can_map), _CAN_MAP_MEMORY, device)
            self._fence = Fence(driver) if can_map else None
        except KernelError as error:
            raise Lacking(f"no GPU is usable: {error}") from None
        self._mirrors: dict[str, Mirror] = defaultdict(lambda: Mirror(driver))

    def call(
        self, case: Case, buffers: Buffers, launch_at: Callable[[Mapping[str, int]], Launch]
    ) -> Called:
        def fetch() -> None:
            for name, buffer in buffers.items():
                self._mirrors[name].download(buffer)

        addresses = {name: self._mirrors[name].upload(each) for name, each in buffers.items()}
        launch = launch_at(addresses)
        try:
            self._timed(launch)
        finally:  # what a kernel did before it declined counts too
            self._driver("cuCtxSynchronize")
            fetch()
        # A call at another address would empty the stale cache that `refilled` looks for.
        if fence := None if case.refilled else self._fence:
            for name in case.operands(Role.INPUT):
                fenced = {**addresses, name: fence.upload(buffers[name])}
                self._check_reads(buffers[name], launch_at(fenced))
        return Called(lambda: self._timed(launch), guarded=bool(fence), fetch=fetch)

    def _check_reads(self, buffer: GuardedBuffer, launch: Launch) -> None:
        """A GPU gives no address with a fault. But only this buffer moved since a clean call."""
        try:
            try:
                self._timed(launch)
            finally:  # a kernel that waits for its own work reports the fault as its own error
                self._driver("cuCtxSynchronize")
        except DeviceFault as fault:
            if fault.code != ILLEGAL_ADDRESS:
                raise
            side = "past the end" if buffer.is_flush_with_end else "before the start"
            where = f"{side} of the {buffer.name}"
            reason = f"CUDA_ERROR_ILLEGAL_ADDRESS: the kernel read {where}"
            raise KernelError(reason, f"it reads {where}", Status.CRASH) from None

    def _timed(self, launch: Launch) -> float:
        """Launch, wait for the whole device, and give the microseconds between two events."""
        self._driver("cuCtxSynchronize")  # an upload may be in flight, and streams need not wait
        self._driver("cuEventRecord", self._start, self.stream)
        own = launch()
        self._driver("cuEventRecord", self._end, self.stream)
        self._driver("cuCtxSynchronize")
        milliseconds = c_float()
        self._driver("cuEventElapsedTime", byref(milliseconds), self._start, self._end)
        return own or 1000 * milliseconds.value
