"""Cuts and samples lists of work, in ways that depend on the list alone."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar

from ..model import Case


class HasCase(Protocol):
    @property
    def case(self) -> Case: ...


T = TypeVar("T")
Item = TypeVar("Item", bound=HasCase)
# One of the three functions below. Each batch gets a fresh worker.
Cut: TypeAlias = Callable[[Sequence[Any]], Iterator[list[Any]]]

_LARGEST_BATCH = 512
_SMALLEST_BATCH = 24
_BATCH_BYTES = 32 << 20


def batches(items: Sequence[Item], least: int = _SMALLEST_BATCH) -> Iterator[list[Item]]:
    """Cut a run into batches that depend on its cases alone, so -j never changes a result."""
    most = min(max(len(items) // 16, least), _LARGEST_BATCH)
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += item.case.footprint
        if len(batch) == most or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def singly(items: Sequence[T]) -> Iterator[list[T]]:
    return ([item] for item in items)


def together(items: Sequence[T]) -> Iterator[list[T]]:
    yield list(items)


def spread_of(items: Sequence[T], most: int) -> list[T]:
    if len(items) <= most:
        return list(items)
    return [items[place * len(items) // most] for place in range(most)]
