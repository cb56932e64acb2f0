"""Generated boxes. They use only + - * /, so they are the same on every machine."""

import numpy as np

from ...model import Array, Extent, Stream, Word


class BoxFill(Word):
    UNIFORM = RANDOM = "uniform"
    INSIDE = "inside"
    WHOLE = "whole"
    EDGES = "edges"
    TIES = "ties"
    SMALL = "small"
    INVERTED = "inverted"
    FAR = "far"
    NON_FINITE = "non_finite"


# From an edge of the image, outward.
_EDGE_STEPS = np.array([0, 0, 0, 0.5, -0.5, 1, -1, 1.5, 2, 2**-6, 0.75, 3])
_SMALL_SIDES = np.array([0, 0, 2**-6, 0.25, 0.5, 0.9, 1, 1.25])
_DISTANCES = np.array([0, 0, 0, 300, -300, 2**15, -(2**15), 2**16, 2**20, -(2**20)])
_NON_FINITE = np.array([np.nan, np.inf, -np.inf])


def box_data(fill: BoxFill, source: Extent, result: Extent, scale: float, stream: Stream) -> Array:
    """[box, 5], such that `scale` takes the corners to the pixels of `source`."""
    images = np.floor(stream.uniform(result.n) * source.n)
    lengths, bins = np.array(source.size[::-1]), np.array(result.size[::-1])
    corners = _corners(fill, result.n, lengths, bins, stream)
    return np.column_stack([images, corners.reshape(-1, 4) / scale])


def _corners(fill: BoxFill, count: int, lengths: Array, bins: Array, stream: Stream) -> Array:
    """[box, start or end, x or y]."""

    def noise() -> Array:
        return stream.uniform(4 * count).reshape(count, 2, 2)

    def one_of(values: Array) -> Array:
        return np.asarray(values[(noise() * values.size).astype(np.int64)])

    inside: Array = np.sort(noise(), axis=1) * lengths
    is_end = np.array([[0], [1]])
    around: Array = inside * (1.2 + 4 / lengths) - 0.1 * lengths - 2
    match fill:
        case BoxFill.INSIDE:
            return inside
        case BoxFill.WHOLE:
            return np.broadcast_to(is_end * lengths, inside.shape)
        case BoxFill.EDGES:
            on_edge = is_end * lengths + (2 * is_end - 1) * one_of(_EDGE_STEPS)
            return np.sort(np.where(noise() < 0.7, on_edge, inside), axis=1)
        case BoxFill.TIES:  # bins of whole pixels, at which the adaptive count steps
            whole_bins = np.ceil(noise()[:, :1] * lengths / bins) * bins
            return np.asarray(np.floor(2 * around[:, :1]) / 2 + is_end * whole_bins)
        case BoxFill.SMALL:
            return np.asarray(noise()[:, :1] * lengths + is_end * one_of(_SMALL_SIDES))
        case BoxFill.INVERTED:
            return np.asarray(np.where(noise()[:, :1] < 0.5, around[:, ::-1], around))
        case BoxFill.FAR:
            return np.asarray(2 * around - lengths / 2 + one_of(_DISTANCES)[:, :1])
        case BoxFill.NON_FINITE:
            return np.where(noise() < 0.1, one_of(_NON_FINITE), inside)
    return around
