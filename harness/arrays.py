"""The reference as a function of arrays. Unlike api.py, it needs none of the runner."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .casefile.loader import case_of_arrays
from .checker.reference import reference_output
from .errors import InputError
from .model.dtypes import Array, DType


def reference(array: ArrayLike, *, matrix: ArrayLike | None = None, **fields: Any) -> Array:
    """The right output for an array, in the array's dtype. `fields` are those of a case file.

    The array is a batch, or one image without the batch axis, or one plane [H, W].

    reference(image, layout="NHWC", mode="cubic", size=(224, 224))
    """

    data = np.asarray(array)
    if "dtype" not in fields and data.dtype.name not in list(DType):
        raise InputError(
            f"the array is {data.dtype}; convert it, or give dtype as one of {', '.join(DType)}"
        )
    if data.ndim == 3 and "layout" not in fields:
        raise InputError('one image of 3 axes needs layout="NHWC" for [H, W, C], or "NCHW"')
    arrays = {"input": data[None] if data.ndim == 3 else data}
    implied: dict[str, Any] = {"dtype": data.dtype.name}
    if matrix is not None:
        arrays["matrix"] = np.asarray(matrix)
        implied |= {"op": "warp_perspective", "matrix": {"dtype": "float64"}}
    case = case_of_arrays(implied | fields, arrays)
    output = case.dtype.typed(reference_output(case, case.make_inputs()))
    if data.ndim == 2:
        return output.reshape(case.output_extent[2:])
    return output[0] if data.ndim == 3 else output
