"""The ways to misread a box."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ...model import Array, DType, Rival
from ..warping.case import decoded

# Which numbers of a row are corners, and which of those are ends or lie along x.
_CORNERS, _ENDS, _ACROSS = np.array([[0, 1, 1, 1, 1], [0, 0, 0, 1, 1], [0, 1, 0, 1, 0]])


def _misreading(dtype: DType, name: str, deed: str, change: Callable[[Array], Array]) -> Rival:
    return Rival("rois", name, deed, misreads={"rois": lambda rows: change(decoded(rows, dtype))})


def shifted_boxes(dtype: DType, distance: float) -> Rival:
    return _misreading(dtype, "shifted", "shifts its positions", lambda b: b + _ACROSS * distance)


def box_rivals(dtype: DType, scale: float, is_offset: bool) -> Iterator[Rival]:
    def rounded(boxes: Array) -> Array:
        return np.where(_CORNERS, np.floor(boxes * scale + 0.5) / scale, boxes)

    rival = partial(_misreading, dtype)
    yield rival("swapped", "swaps the axes, taking y before x", lambda b: b[:, [0, 2, 1, 4, 3]])
    yield rival("first", "reads every box from the first image", lambda b: b * _CORNERS)
    deed = "counts the end of a box as a further pixel"
    yield rival("inclusive", deed, lambda b: b + _ENDS / scale)
    yield rival("rounded", "rounds a box to whole pixels", rounded)
    if is_offset:
        deed = "takes the half pixel from a box before it applies spatial_scale"
        yield rival("early", deed, lambda b: b + _CORNERS * (0.5 / scale - 0.5))
