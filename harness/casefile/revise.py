"""Makes cases and variations of them through fields, so that each is as valid as a written one."""

from collections.abc import Sequence
from typing import Any

from ..base import FieldError
from ..model import (
    HEADLINE,
    SPACE,
    Array,
    Case,
    Fields,
    Given,
    Layout,
    Role,
    Tensor,
    arranged,
    unarranged,
)
from ..model.strides import StridePattern, pattern_strides
from .expand import build_case
from .loader import DEFAULT_MAX_BYTES


def editable_fields(case: Case) -> dict[str, Any]:
    """Fields in the forms that survive a change of size or layout. Written data is left out."""
    fields = {key: getattr(case, key) for key in ("name", "op", *HEADLINE, "tolerance")}
    fields |= case.stated()
    for name, tensor in case.tensors().items():
        fields.pop(f"{name}.values", None)
        if f"{name}.strides" in fields:
            fields[f"{name}.strides"] = _named_strides(tensor)
        for axis, length in tensor.extent.by_axis.items():
            if axis in case.operands()[name].free_axes:
                fields[f"{name}.shape.{axis}"] = length
    return fields


def probe_case(fields: Fields, source: Sequence[int], size: Sequence[int]) -> Case:
    """A case of these fields, between two heights and widths. A volume is one slice of them."""
    rank = len(fields.get("layout", Layout.NCHW).space)
    source, size = (1, *source)[-rank:], (1, *size)[-rank:]
    keys = (f"input.shape.{axis}" for axis in SPACE[-len(source) :])
    shape = dict(zip(keys, source, strict=True))
    return build_case({"name": "probe", **fields, **shape, "size": tuple(size)})[0]


def revised(case: Case, changes: Fields) -> Case | None:
    """A change to None removes a field. Gives None for an impossible or an unchanged case.

    Written inputs are cropped to their new shapes, and written outputs are dropped.
    """
    fields = {key: v for key, v in (editable_fields(case) | dict(changes)).items() if v is not None}
    for key, setting in case.settings().items():
        if setting.per_channel and key in fields:
            fields[key] = fields[key][: fields["input.shape.c"]]
    try:
        other, _ = build_case(fields)
        kept = {
            f"{name}.values": _cropped(stored, tensor, getattr(other, name))
            for name, tensor in case.tensors(Role.INPUT).items()
            if f"{name}.values" not in changes and (stored := tensor.literal()) is not None
        }
        if kept:
            other, _ = build_case(fields | kept)
        other.check(max(DEFAULT_MAX_BYTES, case.footprint))
    except FieldError:
        return None
    return None if other.make_id() == case.make_id() else other


def _cropped(stored: Array, old: Tensor, new: Tensor) -> Given:
    cropped = unarranged(stored, old.axes)[tuple(map(slice, new.extent))]
    if cropped.shape != new.extent:
        raise FieldError("values", "the data does not fit")
    return Given(old.dtype.unpack(arranged(cropped, new.axes)))


def _named_strides(tensor: Tensor) -> StridePattern | tuple[int, ...]:
    for pattern in StridePattern:
        if pattern_strides(pattern, tensor.shape, tensor.axes) == tensor.strides:
            return pattern
    return tensor.strides
