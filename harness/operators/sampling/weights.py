"""A banded matrix of weights, and separable filtering with one for each axis, in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from math import prod
from typing import NamedTuple, Self

import numpy as np

from ...model import Array, Region
from ...model.tiling import plane_groups, spans

_BLOCK_SLICES = 4
_BLOCK_ROWS = 128
_BLOCK_COLUMNS = 256
_SPARSE_TERMS = 1 << 17


@dataclass(frozen=True, eq=False)
class Weights:
    """Entries sorted by row. Entries in one place add up, as clamped taps do."""

    shape: tuple[int, int]
    rows: Array
    columns: Array
    values: Array

    @classmethod
    def from_taps(cls, index: Array, weight: Array, columns: int) -> Self:
        rows, taps = index.shape
        return cls((rows, columns), np.arange(rows).repeat(taps), index.ravel(), weight.ravel())

    @cached_property
    def transposed(self) -> "Weights":
        order = np.argsort(self.columns, kind="stable")
        return Weights(self.shape[::-1], self.columns[order], self.rows[order], self.values[order])

    @cached_property
    def magnitudes(self) -> "Weights":
        return Weights(self.shape, self.rows, self.columns, np.abs(self.values))

    @cached_property
    def gain(self) -> float:
        """The largest sum of magnitudes in a row."""
        return float(np.bincount(self.rows, np.abs(self.values)).max())

    @cached_property
    def most_taps(self) -> int:
        return int(np.bincount(self.rows).max())

    def block_rows(self, lines: int) -> int:
        """How many rows to apply at once to so many lines of pixels."""
        rows, columns = self.shape
        dense = min(_BLOCK_ROWS, max(1, _BLOCK_COLUMNS * rows // columns))
        sparse = _SPARSE_TERMS // (lines * max(self.most_taps, columns // rows))
        # In a thin image, the small dense blocks would be all overhead.
        return min(rows, sparse if sparse >= 2 * dense else dense)


class Between(NamedTuple):
    """What happens to the result of each pass of a filter but the last."""

    change: Callable[[Array], Array]
    is_vertical_first: bool
    # So many of the first passes are never made, and so change nothing.
    skipped: int = 0


def selection(indices: Array) -> Array | slice:
    """A slice where one will do, since that copies nothing."""
    is_run = (np.diff(indices) == 1).all()
    return slice(int(indices[0]), int(indices[-1]) + 1) if is_run else indices


def crop(planes: Array, parts: Sequence[Array | slice]) -> Array:
    """Take a part of each axis of space."""
    if sum(not isinstance(part, slice) for part in parts) <= 1:
        return planes[..., *parts]
    indices = (np.arange(p.start, p.stop) if isinstance(p, slice) else p for p in parts)
    return planes[(..., *np.ix_(*indices))]  # type: ignore[arg-type]


@dataclass(frozen=True)
class _Dense:
    matrix: Array

    def applied(self, values: Array, axis: int) -> Array:
        if axis < -1:
            return np.asarray(self.matrix @ values.swapaxes(axis, -2)).swapaxes(axis, -2)
        lines = values.reshape(-1, values.shape[-1]) @ self.matrix.T
        return np.asarray(lines.reshape(*values.shape[:-1], -1))


@dataclass(frozen=True)
class _Sparse:
    """Both arrays are [tap, row]. A row with fewer taps than others has weights of zero."""

    columns: Array
    weights: Array

    def applied(self, values: Array, axis: int) -> Array:
        taps = values.swapaxes(axis, -1).take(self.columns, -1)
        return np.asarray(np.einsum("...tr,tr->...r", taps, self.weights)).swapaxes(axis, -1)


def _numbered(columns: Array) -> tuple[Array, Array]:
    """As np.unique with its inverse, but without sorting. There is always at least one."""
    if not columns.size:
        return np.zeros(1, np.int64), columns
    offsets = columns - (first := columns.min())
    is_used = np.bincount(offsets) > 0
    return first + np.flatnonzero(is_used), (is_used.cumsum() - 1)[offsets]


@lru_cache(maxsize=64)
def _block(weights: Weights, start: int, stop: int) -> tuple[Array | slice, _Dense | _Sparse]:
    """The columns that some rows have, and the matrix of those."""
    entries, count = slice(*np.searchsorted(weights.rows, (start, stop))), stop - start
    rows, values = weights.rows[entries] - start, weights.values[entries]
    used, columns = _numbered(weights.columns[entries])
    if count * used.size <= max(2 * _BLOCK_ROWS * _BLOCK_COLUMNS, rows.size):
        dense = np.bincount(rows * used.size + columns, values, minlength=count * used.size)
        return selection(used), _Dense(dense.reshape(count, -1).astype(np.float64, copy=False))
    taps = np.arange(rows.size) - rows.searchsorted(rows)
    shape = taps.max(initial=0) + 1, count
    sparse = _Sparse(np.zeros(shape, np.int64), np.zeros(shape))
    sparse.columns[taps, rows], sparse.weights[taps, rows] = columns, values
    return selection(used), sparse


def regions(planes: Array, weights: Sequence[Weights]) -> Iterator[Region]:
    """Cover the output so that neither a region nor the input behind it outgrows a tile."""
    largest = prod(planes.shape[:3]) * prod(max(each.shape) for each in weights)
    blocks = [each.block_rows(largest // max(each.shape)) for each in weights]
    blocks[:-2] = [min(block, _BLOCK_SLICES) for block in blocks[:-2]]
    elements = 1
    for block, (rows, columns) in zip(blocks, (each.shape for each in weights), strict=True):
        elements *= max(block, block * columns // rows)
    for area in product(*map(spans, (each.shape[0] for each in weights), blocks)):
        for group in plane_groups(planes, elements):
            yield (*group, *area)


def filtered(
    planes: Array,
    region: Region,
    weights: Sequence[Weights],
    read: Callable[[Array], Array],
    between: Between | None = None,
) -> Array:
    """One region of read(planes), with a matrix of weights applied to each axis of space."""
    blocks = [_block(w, part.start, part.stop) for w, part in zip(weights, region[3:], strict=True)]
    values = read(crop(planes[region[:3]], [used for used, _ in blocks]))
    axes = range(-len(blocks), 0)
    first, *later = axes if between and between.is_vertical_first else reversed(axes)
    values = blocks[first][1].applied(values, first)
    for done, axis in enumerate(later):
        if between and done >= between.skipped:
            values = between.change(values)
        values = blocks[axis][1].applied(values, axis)
    return values
