"""Cuts arrays into pieces, so that memory does not grow with a tensor."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from math import prod

import numpy as np

from .dtypes import Array

# Elements that are worked on at once. This bounds the extra memory, and fits a processor's cache.
TILE_ELEMENTS = 1 << 15


def _keep_heap_in_hand() -> None:
    """Spare every tile the page faults of getting its temporaries from the system again.

    glibc gives freed memory back until it has once freed a large block. It then keeps that much.
    """
    large_block = np.empty(16 * TILE_ELEMENTS)
    del large_block


_keep_heap_in_hand()


def spans(length: int, step: int) -> Iterator[slice]:
    step = max(step, 1)
    return (slice(start, min(start + step, length)) for start in range(0, length, step))


def along(values: Array, axis: int, rank: int) -> Array:
    """Let the values of one of the last `rank` axes broadcast over those after it."""
    return values.reshape(-1, *[1] * (rank - 1 - axis))


def areas(size: Sequence[int], most: int) -> Iterator[tuple[slice, ...]]:
    """Cover the axes of space in C order, with at most so many pixels at a time."""
    steps: list[int] = []
    for length in reversed(size):
        steps.insert(0, min(length, most // prod(steps)))
    return product(*map(spans, size, steps))


def plane_groups(planes: Array, plane_elements: int) -> Iterator[tuple[slice, slice, slice]]:
    """Split the planes of an array into groups that fill a tile."""
    items, blocks, lanes = planes.shape[:3]
    blocks_per_tile = TILE_ELEMENTS // (plane_elements * lanes)
    for some_items in spans(items, blocks_per_tile // blocks):
        for some_blocks in spans(blocks, blocks_per_tile):
            yield some_items, some_blocks, slice(0, lanes)


def chunk_indices(shape: tuple[int, ...]) -> Iterator[tuple[slice, ...]]:
    """Cover an array in C order with pieces no larger than a tile."""
    inner = 1
    for axis in reversed(range(len(shape))):
        if inner * shape[axis] > TILE_ELEMENTS:
            for outer in np.ndindex(shape[:axis]):
                for piece in spans(shape[axis], TILE_ELEMENTS // inner):
                    yield (*(slice(i, i + 1) for i in outer), piece)
            return
        inner *= shape[axis]
    yield ()


def chunks(array: Array) -> Iterable[Array]:
    if array.size <= TILE_ELEMENTS:
        return [array]
    return (array[index] for index in chunk_indices(array.shape))
