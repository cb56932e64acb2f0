"""Random numbers that are the same in every NumPy version and on every machine.

NumPy promises neither for its generators, so this is SplitMix64 applied to a counter.
"""

import hashlib
from functools import cached_property

import numpy as np

from .dtypes import Array

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_EVERY_OTHER = np.uint64(0x0000FFFF0000FFFF)
_MIX = (
    (np.uint64(30), np.uint64(0xBF58476D1CE4E5B9)),
    (np.uint64(27), np.uint64(0x94D049BB133111EB)),
)


class Stream:
    """The endless sequence that belongs to a key."""

    def __init__(self, *key: object) -> None:
        self.key = key
        self._drawn = 0

    @cached_property
    def _origin(self) -> np.uint64:
        digest = hashlib.sha256("/".join(map(str, self.key)).encode()).digest()
        return np.uint64(int.from_bytes(digest[:8], "little"))

    def bits(self, count: int) -> Array:
        state: Array = np.arange(self._drawn + 1, self._drawn + count + 1, dtype=np.uint64)
        self._drawn += count
        state *= _GOLDEN_GAMMA
        state += self._origin
        for shift, factor in _MIX:
            state ^= state >> shift
            state *= factor
        state ^= state >> np.uint64(31)
        return state

    def uniform(self, count: int) -> Array:
        """Values in [0, 1)."""
        return (self.bits(count) >> np.uint64(11)).view(np.int64) * 2.0**-53

    def normal(self, count: int) -> Array:
        """Mean 0 and variance 1, as a sum of twelve uniforms: log and cos differ by machine."""
        words = self.bits(3 * count)
        # Each word is four uniforms of 16 bits. They are added in pairs, side by side.
        pairs = (words & _EVERY_OTHER) + (words >> np.uint64(16) & _EVERY_OTHER)
        halves = (pairs[0::3] + pairs[1::3] + pairs[2::3]).view(np.uint32)
        values: Array = (halves[0::2] + halves[1::2] + 6) / 65536 - 6
        return values
