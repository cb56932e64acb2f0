"""Makes cases and variations of them through fields, so that each is as valid as a written one."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import FieldError
from ..model.case import Case
from ..model.layouts import Extent, from_nchw, to_nchw
from ..model.strides import StridePattern, pattern_strides
from ..model.tensor import Given, Literal, Tensor
from .expand import build_case
from .loader import DEFAULT_MAX_BYTES


def editable_fields(case: Case) -> dict[str, Any]:
    """Fields in the forms that survive a change of size or layout. Expected values are left out."""
    fields = {
        key: getattr(case, key) for key in ("name", "op", "mode", "dtype", "layout", "tolerance")
    }
    for key, value in case.settings().items():
        name, _, part = key.partition(".")
        if isinstance(value, Literal):
            value = given(getattr(case, name), getattr(case, name).literal())
        elif part == "strides":
            value = _named(getattr(case, name), case.layout.axes)
        fields[key] = value
    fields.pop("output.values", None)
    if "input.shape" in case.operand_fields:
        fields |= {f"input.shape.{axis}": n for axis, n in case.input_extent._asdict().items()}
        fields |= {"output.shape.h": case.output_extent.h, "output.shape.w": case.output_extent.w}
    return fields


def probe_case(fields: Mapping[str, Any], source: Sequence[int], size: Sequence[int]) -> Case:
    """A case of these fields, between two heights and widths."""
    shape = {"input.shape.h": source[0], "input.shape.w": source[1], "size": tuple(size)}
    return build_case({"name": "probe", **fields, **shape})[0]


def given(tensor: Tensor, stored: Any) -> Given:
    return Given(tensor.dtype.unpack(stored))


def revised(case: Case, changes: Mapping[str, Any]) -> Case | None:
    """A change to None removes a field. Gives None for an impossible or an unchanged case."""
    fields = {
        key: value
        for key, value in (editable_fields(case) | dict(changes)).items()
        if value is not None
    }
    try:
        if "input.shape" in case.operand_fields:
            _crop_literals(case, fields, changes)
        other, _ = build_case(fields)
        other.check(max(DEFAULT_MAX_BYTES, case.footprint))
    except FieldError:
        return None
    return None if other.make_id() == case.make_id() else other


def _crop_literals(case: Case, fields: dict[str, Any], changes: Mapping[str, Any]) -> None:
    extent = Extent(*(fields[f"input.shape.{axis}"] for axis in Extent._fields))
    if "input.values" in fields and "input.values" not in changes:
        cropped = to_nchw(fields["input.values"].array, case.layout)[tuple(map(slice, extent))]
        if fields["layout"].extent(fields["layout"].shape(extent)) != cropped.shape:
            raise FieldError("input.values", "the data does not fit")
        fields["input.values"] = Given(from_nchw(cropped, fields["layout"]))
    if "matrix.values" in fields:
        fields["matrix.values"] = Given(fields["matrix.values"].array[: extent.n])


def _named(tensor: Tensor, image_axes: str) -> StridePattern | tuple[int, ...]:
    axes = image_axes if len(image_axes) == len(tensor.shape) else "nhw"
    patterns = (
        p for p in StridePattern if pattern_strides(p, tensor.shape, axes) == tensor.strides
    )
    return next(patterns, tensor.strides)
