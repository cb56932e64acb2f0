"""Generated positions. They use only + - * /, so they are the same on every machine."""

from math import prod

import numpy as np

from ...model import Array, Extent, Stream, Word


class PositionFill(Word):
    UNIFORM = RANDOM = "uniform"
    INSIDE = "inside"
    STRAY = "stray"
    SMOOTH = "smooth"
    IDENTITY = "identity"
    EDGES = "edges"
    TIES = "ties"
    FAR = "far"
    NON_FINITE = "non_finite"
    CONSTANT = "constant"


# From an edge pixel, outward.
_EDGE_STEPS = np.array([0, 0, 0, 0.5, 0.5, 1, 1, 1.5, 2, -0.5, -1, -2])
_NUDGES = np.array([0, 0, 0, 0, 2**-10, -(2**-10), 2**-6, -(2**-6), 0.25, -0.25])
# Where positions leave 16 bits, a float32's fraction, 32 bits and 64 bits.
_HUGE = np.array([2**15, 2**16, 2**24, 2**31, 2**32, 1e12, 2.0**64, 1e30])
_NON_FINITE = np.array([np.nan, np.inf, -np.inf])


def position_data(fill: PositionFill, source: Extent, result: Extent, stream: Stream) -> Array:
    """In the pixels of `source`: [item], then the space of `result`, and then x, y and any z."""
    lengths = np.array(source.size[::-1], np.float64)
    shape = (result.n, *result.size, lengths.size)

    def noise() -> Array:
        return stream.uniform(prod(shape)).reshape(shape)

    def one_of(values: Array) -> Array:
        return np.asarray(values[(noise() * values.size).astype(np.int64)])

    def sometimes(rate: float, rare: Array, usual: Array) -> Array:
        return np.where(noise() < rate, rare, usual)

    inside = noise() * (lengths - 1)
    match fill:
        case PositionFill.INSIDE:
            return inside
        case PositionFill.STRAY:  # a block of pixels that takes a fast path, but for one
            return sometimes(0.02, _around(noise(), lengths), inside)
        case PositionFill.SMOOTH:
            return _smooth(_pixel_grid(shape), lengths, stream) + 0.25 * (noise() - 0.5)
        case PositionFill.IDENTITY:
            return _pixel_grid(shape)
        case PositionFill.EDGES:
            outward = one_of(_EDGE_STEPS) + one_of(_NUDGES)
            return sometimes(0.7, sometimes(0.5, -outward, lengths - 1 + outward), inside)
        case PositionFill.TIES:
            return np.asarray(np.rint(2 * _around(noise(), lengths)) / 2)
        case PositionFill.FAR:
            huge = one_of(_HUGE) * one_of(np.array([-1, 1])) + inside
            return sometimes(0.05, huge, (12 * noise() - 5.5) * lengths)
        case PositionFill.NON_FINITE:
            return sometimes(0.08, one_of(_NON_FINITE), inside)
        case PositionFill.CONSTANT:
            return np.broadcast_to(inside.reshape(-1, lengths.size)[0], shape)
    return _around(noise(), lengths)


def _around(noise: Array, lengths: Array) -> Array:
    """The image and a margin, which is wider than a filter unless the image is narrower."""
    margin = np.minimum(0.75 * lengths, 2.5 + 0.1 * lengths)
    return np.asarray(noise * (lengths - 1 + 2 * margin) - margin)


def _pixel_grid(shape: tuple[int, ...]) -> Array:
    indices = np.indices(shape[1:-1], np.float64)[::-1]
    return np.broadcast_to(np.moveaxis(indices, 0, -1), shape)


def _smooth(pixels: Array, lengths: Array, stream: Stream) -> Array:
    """Each item is zoomed, sheared and bent a little, as by a lens."""
    items, *size, rank = pixels.shape
    centred = (2 * pixels + 1) / size[::-1] - 1
    noise = stream.uniform(4 * items * rank).reshape(4, items, *[1] * rank, rank)
    zoom, shear, bend, offset = 0.4 * noise - 0.2
    other = np.roll(centred, 1, axis=-1)
    moved = centred * (0.95 + zoom + bend * other * other) + shear * other + offset / 2
    return np.asarray(((moved + 1) * lengths - 1) / 2)
