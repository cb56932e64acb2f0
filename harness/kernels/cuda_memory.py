"""The two places on a GPU that a buffer is copied to. Both keep its alignment and its gaps."""

from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p

import numpy as np

from ..model import Array
from .cuda_driver import Driver
from .faults import stray_write
from .guarded import GuardedBuffer

_MARGIN = 1 << 16
# The fields of CUmemAllocationProp and CUmemAccessDesc, for plain memory of device 0.
_ON_DEVICE = (c_int * 8)(1, 0, 1, 0)
_READ_AND_WRITE = (c_int * 3)(1, 0, 3)
_NO_FLAGS = c_uint64(0)


class Mirror:
    """Between poisoned margins, which tell exactly where a stray write went."""

    def __init__(self, driver: Driver) -> None:
        self._driver, self._base, self._capacity = driver, c_uint64(), 0

    def upload(self, buffer: GuardedBuffer) -> int:
        """Gives the address of index 0."""
        image = np.full(buffer.memory.size + 2 * _MARGIN, buffer.poison, np.uint8)
        image[_MARGIN:-_MARGIN] = buffer.memory
        if image.size > self._capacity:
            self._driver("cuMemFree_v2", self._base)
            self._driver("cuMemAlloc_v2", byref(self._base), c_size_t(image.size))
            self._capacity = image.size
        self._driver("cuMemcpyHtoD_v2", self._base, *_extent(image))
        return self._base.value + _MARGIN + _offset(buffer)

    def download(self, buffer: GuardedBuffer) -> None:
        image = np.empty(buffer.memory.size + 2 * _MARGIN, np.uint8)
        address, size = _extent(image)
        self._driver("cuMemcpyDtoH_v2", address, self._base, size)
        buffer.set_writable(True)
        buffer.memory[...] = image[_MARGIN:-_MARGIN]
        for start in (0, image.size - _MARGIN):
            if (changed := image[start : start + _MARGIN] != buffer.poison).any():
                offset = start + int(np.argmax(changed)) - _MARGIN
                place = buffer.locate(buffer.memory.ctypes.data + offset)
                assert place
                raise stray_write(place)


class Fence:
    """Against addresses that nothing is mapped to, where even a read that is never used faults."""

    def __init__(self, driver: Driver) -> None:
        self._driver, self._start, self._size, self._page = driver, 0, 0, c_size_t()
        driver("cuMemGetAllocationGranularity", byref(self._page), _ON_DEVICE, 0)

    def upload(self, buffer: GuardedBuffer) -> int:
        """Gives the address of index 0."""
        needed, page = buffer.memory.size, self._page.value
        if needed > self._size:
            self._map(-(-needed // page) * page)
        start = self._start + (self._size - needed) * buffer.is_flush_with_end
        self._driver("cuMemcpyHtoD_v2", c_uint64(start), *_extent(buffer.memory))
        return start + _offset(buffer)

    def _map(self, size: int) -> None:
        """The middle third of a reserved range, so that a reversed stride faults too."""
        driver, reserved, memory = self._driver, c_uint64(), c_uint64()
        if old := self._size:
            driver("cuMemUnmap", c_uint64(self._start), c_size_t(old))
            driver("cuMemAddressFree", c_uint64(self._start - old), c_size_t(3 * old))
        anywhere = c_size_t(0), c_uint64(0)
        driver("cuMemAddressReserve", byref(reserved), c_size_t(3 * size), *anywhere, _NO_FLAGS)
        self._start, self._size = reserved.value + size, size
        middle = c_uint64(self._start), c_size_t(size)
        driver("cuMemCreate", byref(memory), c_size_t(size), _ON_DEVICE, _NO_FLAGS)
        driver("cuMemMap", *middle, c_size_t(0), memory, _NO_FLAGS)
        driver("cuMemRelease", memory)  # the mapping keeps it alive
        driver("cuMemSetAccess", *middle, _READ_AND_WRITE, c_size_t(1))


def _offset(buffer: GuardedBuffer) -> int:
    return buffer.address - buffer.memory.ctypes.data


def _extent(array: Array) -> tuple[c_void_p, c_size_t]:
    return c_void_p(array.ctypes.data), c_size_t(array.size)
