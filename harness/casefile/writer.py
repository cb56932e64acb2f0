"""Writes a case back out, as plain data or as a case file."""

from collections.abc import Mapping
from enum import Enum
from functools import lru_cache
from math import inf, isfinite
from typing import Any

import numpy as np
import yaml

from ..model import HEADLINE, Case, DType, Tensor


def case_fields(
    case: Case, *, defaults: bool = False, most_values: int | None = None
) -> dict[str, Any]:
    """The case as a case file would hold it. Data beyond `most_values` is given as its digest."""
    nested: dict[str, Any] = {key: getattr(case, key) for key in ("name", "op", *HEADLINE)}
    nested |= case.effective_settings() if defaults else {}
    nested |= case.changed_settings()
    for name, tensor in case.tensors().items():
        # Equal tensors may still differ in a file's name or in the sign of a zero.
        is_plain = tensor.values is None and tensor.low is None and tensor.high is None
        describe = _shared_operand_fields if is_plain else _operand_fields
        if written := describe(type(case), name, tensor, defaults, most_values):
            nested[name] = written
    if quant := case.quant.stated():
        nested["quant"] = quant
    if case.tags:
        nested["tags"] = list(case.tags)
    for key, rules in (("tolerance", case.tolerance), ("bench", case.bench)):
        if rules:
            nested[key] = rules.stated()
    return nested


def _operand_fields(
    operator: type[Case], name: str, tensor: Tensor, defaults: bool, most_values: int | None
) -> dict[str, Any]:
    operand = operator.operands()[name]
    written: dict[str, Any] = {"shape": tensor.shape} if "shape" in operand.keys else {}
    if defaults and tensor.fill:
        written["fill"] = tensor.fill
    written |= operand.stated(tensor)
    if values := written.pop("values", None):
        if most_values is None or tensor.size <= most_values:
            return written | {"values": literal_numbers(tensor)}
        return written | ({"file": values.file} if values.file else {"digest": values.digest})
    return written


# Many cases share one of these mappings, so it must not be changed.
_shared_operand_fields = lru_cache(maxsize=256)(_operand_fields)


def literal_numbers(tensor: Tensor) -> list[int | float | str]:
    """The shortest numbers that read back exactly. JSON has no NaN, so that is a word."""
    stored = tensor.literal()
    assert stored is not None
    if tensor.dtype is DType.BFLOAT16:
        stored = tensor.dtype.unpack(stored).astype(np.float32)
    numbers = (float(str(element)) for element in stored.ravel())
    shortest = (int(n) if n.is_integer() and abs(n) < 1e9 else n for n in numbers)
    return [n if isfinite(n) else str(n) for n in shortest]


def _plain(value: Any) -> Any:
    """What YAML and JSON can hold, from what Python code may use for it."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, str | int | float | None) and not isinstance(value, np.generic):
        return value
    if isinstance(value, tuple | list | range | set):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return np.dtype(value).name if isinstance(value, type) else str(value)


def case_file_text(*cases: Case) -> str:
    return yaml_text({"cases": [case_fields(case) for case in cases]})


def yaml_text(data: Any) -> str:
    return yaml.safe_dump(
        _plain(data), sort_keys=False, default_flow_style=None, width=100, allow_unicode=True
    )


def yaml_line(data: Any) -> str:
    return yaml.safe_dump(_plain(data), sort_keys=False, default_flow_style=True, width=inf).strip()
