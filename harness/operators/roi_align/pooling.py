"""Pools the samples of one box's bins."""

from collections.abc import Callable

import numpy as np

from ...model import Array, Word
from ...model.tiling import TILE_ELEMENTS, spans
from .bins import Samples


class Pooling(Word):
    AVG = AVERAGE = MEAN = "avg"
    MAX = "max"
    MAX_OF_SAMPLES = "max_of_samples"


def pooled(
    planes: Array, down: Samples, across: Samples, pooling: Pooling, read: Callable[[Array], Array]
) -> Array:
    """The planes' last two axes become those of the bins. A bin with no samples is 0."""
    (rows, per_row, _), (columns, per_column, _) = down.pixels.shape, across.pixels.shape
    result = np.zeros((*planes.shape[:-2], rows, columns))
    taps_in_a_row = 2 * per_row * across.pixels.size * result[..., 0, 0].size
    for part in spans(rows, 8 * TILE_ELEMENTS // taps_in_a_row) if taps_in_a_row else ():
        # Each axis of the image becomes three: bin, sample and tap.
        taps = read(planes[..., down.pixels[part, :, :, None, None, None], across.pixels])
        taps *= across.weights
        if pooling is not Pooling.MAX:
            taps = taps.sum(axis=-1, keepdims=True)
        taps *= down.weights[part, :, :, None, None, None]
        if pooling is Pooling.MAX_OF_SAMPLES:
            taps = taps.sum(axis=-4, keepdims=True)
        if pooling is Pooling.AVG:
            result[..., part, :] = taps.sum(axis=(-5, -4, -2, -1)) / (per_row * per_column)
        else:
            result[..., part, :] = taps.max(axis=(-5, -4, -2, -1))
    return result
