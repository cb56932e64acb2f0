"""What the operators on whole images share: the shapes of their input and their output."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from ...base import FieldError
from ...model import (
    SPACE,
    Case,
    Extent,
    Fields,
    Fill,
    Shape,
    Tensor,
    Trait,
    extent_of,
    input_operand,
    output_operand,
    shape_of,
)
from ...model.shapes import shape_of_data, written_shape
from .slack import DataRange

# float32 holds the sum of 2**28 of these.
_LARGEST_SUMMED = 1e30
_MOSTLY_UNIFORM = (*Fill, Fill.EXTREMES, Fill.CONSTANT, *[Fill.UNIFORM] * 14)
# The output's size where a case does not write one. Raises FieldError.
ImpliedSize = Callable[[Extent, Fields], Shape]


def _input_shape(fields: Fields, built: Mapping[str, Tensor]) -> Shape:
    shape = written_shape("input", fields) or shape_of_data("input", fields)
    if shape is None:
        raise FieldError("input.shape", "input needs a shape, nested values or a file")
    return shape


def _output_shape(implied_size: ImpliedSize, fields: Fields, built: Mapping[str, Tensor]) -> Shape:
    source, axes = built["input"].extent, built["input"].axes
    shape = written_shape("output", fields, source)
    if size := fields.get("size"):
        sized = shape_of((source.n, source.c, *size), axes)
        if shape not in (None, sized):
            raise FieldError("size", f"size {list(size)} contradicts output.shape {list(shape)}")
        return sized
    shape = shape or shape_of_data("output", fields)
    if shape is None:
        return shape_of((source.n, source.c, *implied_size(source, fields)), axes)
    if extent_of(shape, axes)[:2] != source[:2]:
        kept = f"the input's batch of {source.n} and its {source.c} channels"
        problem = f"output.shape {list(shape)} must keep {kept} (the layout is {fields['layout']})"
        raise FieldError("output.shape", problem)
    return shape


def resized_image(implied_size: ImpliedSize) -> Any:
    """Declare an output with the input's batch and channels, and a size of its own."""
    return output_operand(partial(_output_shape, implied_size), free_axes=SPACE)


@dataclass(frozen=True, kw_only=True)
class ImageCase(Case):
    traits: ClassVar[Mapping[str, Trait]] = {
        "magnitude": Trait(float, lambda case: case.magnitude(), is_costly=True)
    }

    input: Tensor = input_operand(_input_shape, free_axes="nc" + SPACE, draws=_MOSTLY_UNIFORM)

    def magnitude(self) -> float:
        return DataRange.of(self.data("input"), self.dtype).magnitude


def summable_extremes(chosen: Fields) -> dict[str, float]:
    """For a random case of a mean, which a correct kernel may add up before it divides."""
    is_at_the_ends = chosen.get("input.fill") is Fill.EXTREMES and chosen.get("input.low") is None
    if is_at_the_ends and chosen["dtype"].range[1] > _LARGEST_SUMMED:
        return {"input.low": -_LARGEST_SUMMED, "input.high": _LARGEST_SUMMED}
    return {}
