"""What a resize in two passes may do to the integers that its first pass gives."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ...model import Array, Mode, Rival, Tile
from ..sampling.filters import RADIUS
from ..sampling.rivals import stored_as_unsigned
from ..sampling.weights import Between
from .cropping import Cropping

PASS_QUIRKS = (
    "saturates_after_width",
    "saturates_after_height",
    "saturates_high_after_width",
    "saturates_as_unsigned",
)


def pass_rivals(case: Cropping) -> Iterator[Rival]:
    if not case.dtype.is_integer or case.mode not in RADIUS:
        return
    for first in ("width", "height") if case.mode is not Mode.LINEAR else ():
        deed = f"saturates after resizing the {first}, its first pass"
        saturating = Between(lambda values: values.clip(*case.dtype.range), first == "height")
        yield Rival("passes", f"saturates_after_{first}", deed, {"between": saturating})
    if case.mode is not Mode.LINEAR:
        deed = "saturates the high values after resizing the width, its first pass"
        capping = Between(lambda values: values.clip(None, case.dtype.range[1] + 1), False)
        yield Rival("passes", "saturates_high_after_width", deed, {"between": capping})
    if case.dtype.storage == np.int8:
        # An axis that keeps its length gets no pass.
        resized = np.flatnonzero(np.not_equal(case.ratios[::-1], 1)).tolist()
        changes = {"between": Between(_as_unsigned, False, resized[0])} if resized[1:] else {}
        deed = "saturates each pass to the range of uint8"
        yield Rival(
            "passes", "saturates_as_unsigned", deed, changes, adjusts=partial(_stored, case)
        )


def _stored(case: Cropping, tile: Tile) -> Tile:
    """What a crop extrapolates goes through no pass."""
    stored = stored_as_unsigned(tile)
    if case.overshoot():
        outside = case.extrapolation_value
        may_be_outside = np.any([each == outside for each in (tile.value, *tile.alternatives)], 0)
        stored.alternatives += (np.where(may_be_outside, outside, stored.value),)
    return stored


def _as_unsigned(values: Array) -> Array:
    return np.where(values < 127.5, values.clip(0), values.clip(0, 255) - 256)
