"""The reference as a function of arrays. Unlike api.py, it needs no processes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .base import InputError
from .casefile.loader import case_of_arrays
from .checker.reference import reference_outputs
from .model import SAMPLE_DTYPES, Array, Case, DType, Fields, Layout
from .operators import DEFAULT_OP, OPERANDS, OPERATORS


def reference(array: ArrayLike, *, matrix: ArrayLike | None = None, **fields: Any) -> Any:
    """The right output for an array, in the array's dtype. `fields` are those of a case file.

    The array is a batch, or one image without the batch axis, or one plane [H, W]. Further inputs,
    such as `matrix` or `grid`, are arrays too. An operator with several outputs gives a tuple.

    reference(image, layout="NHWC", mode="cubic", size=(224, 224))
    """

    data = np.asarray(array)
    if "dtype" not in fields and data.dtype.name not in SAMPLE_DTYPES:
        dtypes = ", ".join(SAMPLE_DTYPES)
        raise InputError(f"the array is {data.dtype}; convert it, or give dtype as one of {dtypes}")
    if data.ndim == 3 and "layout" not in fields:
        raise InputError('one image of 3 axes needs layout="NHWC" for [H, W, C], or "NCHW"')
    fields |= {} if matrix is None else {"matrix": matrix}
    if data.ndim == 1:  # a line has no order of axes to choose
        fields["layout"] = Layout.NCW
    fields.setdefault("layout", Layout.NCDHW if data.ndim == 5 else Layout.NCHW)
    given = [key for key in fields if key in OPERANDS and not isinstance(fields[key], Mapping)]
    arrays = {name: np.asarray(fields.pop(name)) for name in given}
    # Flat values have no shape of their own.
    arrays["input"] = data.reshape(1, 1, -1) if data.ndim == 1 else data
    exact = {name: {"dtype": "float64"} for name in given if DType.FLOAT64 in OPERANDS[name].dtypes}
    case = _case_of({"dtype": data.dtype.name} | exact | fields, arrays)
    outputs = reference_outputs(case, case.make_inputs())
    first, *others = (case.tensors()[name].dtype.typed(each) for name, each in outputs.items())
    first = _without_added_axes(first, case, data.ndim)
    return (first, *others) if others else first


def _case_of(fields: Fields, arrays: Mapping[str, Array]) -> Case:
    """Of the commonest operator that takes the arrays. If none does, the first says why."""
    taking = [op for op, each in OPERATORS.items() if arrays.keys() <= each.operands().keys()]
    refusals = []
    for op in [fields["op"]] if "op" in fields else taking or [DEFAULT_OP]:
        try:
            return case_of_arrays({"op": op, **fields}, arrays)
        except InputError as error:
            refusals.append(error)
    raise refusals[0]


def _without_added_axes(output: Array, case: Case, given: int) -> Array:
    """A plane gives a plane and an image an image, or one for each item of the output."""
    extent, rank = case.output.extent, len(case.layout.space)
    if given == rank:
        output = output.reshape(extent.n, *extent.size[-rank:])
    is_batch = given == len(case.layout.axes) or case.output.extent.n != case.input.extent.n
    return output if is_batch else output[0]
