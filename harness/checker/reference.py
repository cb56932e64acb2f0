"""The reference's output as one stored array."""

from collections.abc import Mapping

import numpy as np

from ..model.case import Case
from ..model.dtypes import Array
from ..model.rules import Precision
from ..model.words import Rounding
from .rounding import to_stored


def reference_output(case: Case, inputs: Mapping[str, Array]) -> Array:
    """Where halves may round either way, they go away from zero."""
    rounding = Rounding.HALF_AWAY if case.rounding is Rounding.NEAREST else case.rounding
    output = np.empty(case.output.shape, case.dtype.storage)
    planes = case.layout.planes(output)
    with np.errstate(all="ignore"):
        for tile in case.expect(inputs, Precision()):
            planes[tile.region] = to_stored(tile.value, case.dtype, rounding)
    return output
