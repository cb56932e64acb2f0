"""Stride arithmetic, and the named patterns that fit any shape and layout."""

from collections.abc import Iterable
from functools import lru_cache
from math import prod

import numpy as np

from .layouts import Shape
from .words import Word


class StrideClass(Word):
    """How general a kernel's addressing must be. Each class includes those before it."""

    DENSE = "dense"
    ROWS = "rows"
    POSITIVE = "positive"
    ANY = "any"


_GENERALITY = {kind: place for place, kind in enumerate(StrideClass)}


def most_general(classes: Iterable[StrideClass]) -> StrideClass:
    return max(classes, key=_GENERALITY.__getitem__, default=StrideClass.DENSE)


class StridePattern(Word):
    DENSE = "dense"
    PADDED_ROWS = "padded_rows"
    PADDED_CHANNELS = "padded_channels"
    PADDED_BATCH = "padded_batch"
    SKIPPED_COLUMNS = "skipped_columns"
    SPARSE = "sparse"
    TRANSPOSED = "transposed"
    FLIPPED_ROWS = "flipped_rows"
    FLIPPED_COLUMNS = "flipped_columns"
    FLIPPED_CHANNELS = "flipped_channels"
    FLIPPED_BATCH = "flipped_batch"
    FLIPPED = "flipped"
    BROADCAST_ROWS = "broadcast_rows"
    BROADCAST_COLUMNS = "broadcast_columns"
    BROADCAST_CHANNELS = "broadcast_channels"
    BROADCAST_BATCH = "broadcast_batch"


_LETTERS = {"rows": "h", "columns": "w", "channels": "cl", "batch": "n", "": "ncdhwl"}


@lru_cache(maxsize=4096)
def dense_strides(shape: Shape) -> Shape:
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


@lru_cache(maxsize=4096)
def pattern_strides(pattern: StridePattern, shape: Shape, axes: str) -> Shape:
    """The strides that a pattern gives to `shape`, whose axes are lettered in `axes`."""
    action, _, target = pattern.partition("_")
    letters = _LETTERS[target]
    if pattern is StridePattern.PADDED_CHANNELS:
        letters = "w" if axes.endswith("c") else "c"  # the gap follows a pixel, or a plane
    swapped = "hw" if "h" in axes else axes[-2:]
    order = (
        axes.translate(str.maketrans(swapped, swapped[::-1])) if action == "transposed" else axes
    )
    lengths = dict(zip(axes, shape, strict=True))
    strides: dict[str, int] = {}
    step = 1
    for axis in reversed(order):
        chosen = action if axis in letters else None
        if chosen == "padded":
            step += 3
        elif chosen == "skipped":
            step *= 2
        elif chosen == "sparse":
            step += 1
        strides[axis] = {"flipped": -step, "broadcast": 0}.get(chosen or "", step)
        if chosen != "broadcast":
            step *= lengths[axis]
    return tuple(strides[axis] for axis in axes)


@lru_cache(maxsize=4096)
def span(shape: Shape, strides: Shape) -> tuple[int, int]:
    """The offset of the element whose indices are all 0, and the buffer's length."""
    reaches = [(length - 1) * stride for length, stride in zip(shape, strides, strict=True)]
    return -sum(reach for reach in reaches if reach < 0), 1 + sum(map(abs, reaches))


@lru_cache(maxsize=4096)
def overlaps_itself(shape: Shape, strides: Shape) -> bool:
    steps = sorted((abs(stride), n) for n, stride in zip(shape, strides, strict=True) if n > 1)
    covered = 1
    for stride, length in steps:
        if stride < covered:
            break
        covered += (length - 1) * stride
    else:
        return False
    # Axes can interleave without colliding, which only counting the elements shows.
    touched = np.zeros(span(shape, strides)[1], np.bool_)
    np.ndarray(shape, np.bool_, touched.data, strides=tuple(map(abs, strides)))[...] = True
    return int(np.count_nonzero(touched)) < prod(shape)


@lru_cache(maxsize=4096)
def classify(shape: Shape, strides: Shape, image_axes: str | None) -> StrideClass:
    """`rows` is what a pointer and a row pitch can describe: an image with only its rows padded."""
    if strides == dense_strides(shape):
        return StrideClass.DENSE
    if min(strides) <= 0:
        return StrideClass.ANY
    row = (image_axes or "").find("h")
    if row >= 0 and strides[row] > prod(shape[row + 1 :]):
        outer = dense_strides((*shape[: row + 1], strides[row]))[:-1]
        pitched = outer + dense_strides(shape[row + 1 :])
        if strides == pitched:
            return StrideClass.ROWS
    return StrideClass.POSITIVE


def with_spaced_rows(shape: Shape, strides: Shape, axes: str, pitch: int, gap: int) -> Shape:
    """Grow strides until each row starts at a multiple of `pitch`, and ends in a `gap`."""
    outer = axes[: axes.index("h") + 1]
    spaced, covered, has_grown = dict(zip(axes, strides, strict=True)), 1, False
    lengths = dict(zip(axes, shape, strict=True))
    # Of two axes with equal strides, the later one is inside.
    for axis in sorted(axes, key=lambda axis: (abs(spaced[axis]), -axes.index(axis))):
        if not (step := abs(spaced[axis])):
            continue
        least = max(step, covered) if has_grown else step
        if axis in outer:
            least = -(-max(least, covered + gap if gap else 0) // pitch) * pitch
        has_grown |= least > step
        spaced[axis] = least if spaced[axis] > 0 else -least
        covered += least * (lengths[axis] - 1)
    return tuple(spaced.values())
