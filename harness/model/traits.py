"""What `supports` and `when` can ask about a case."""

from functools import cache
from typing import Any

from .case import Case
from .dtypes import DType
from .layouts import LENGTH_NAMES, space_of
from .settings import Trait
from .strides import StrideClass, classify, most_general


def stride_class(case: Case) -> StrideClass:
    """Strides that a case cannot write are part of the signature, and ask nothing of a kernel."""
    return most_general(
        classify(tensor.shape, tensor.strides, None if operand.axes else tensor.axes)
        for name, operand in case.operands().items()
        if "strides" in operand.keys and (tensor := getattr(case, name))
    )


def _length(operand: str, axis: str) -> Trait:
    return Trait(int, lambda case: getattr(case, operand).extent.by_axis.get(axis))


def _dtype(operand: str) -> Trait:
    return Trait(DType, lambda case: getattr(case, operand).dtype)


def _is_given(setting: str) -> Trait:
    return Trait(bool, lambda case: getattr(case, setting) is not None)


@cache
def traits_of(operator: type[Case]) -> dict[str, Trait]:
    """All but `op`, `name` and the settings that always have a value, which need no measuring."""
    space = max((space_of(layout.axes) for layout in operator.layouts), key=len)
    traits = {"batch": _length("input", "n"), "channels": _length("output", "c")}
    for name in ("input", "output"):
        traits |= {f"{name}_{LENGTH_NAMES[axis]}": _length(name, axis) for axis in space}
    traits |= {key: _is_given(key) for key, each in operator.settings().items() if each.is_optional}
    traits |= operator.traits
    traits["stated_tolerance"] = Trait(bool, lambda case: case.tolerance is not None)
    traits["strides"] = Trait(StrideClass, stride_class)
    typed = (name for name, operand in operator.operands().items() if "dtype" in operand.keys)
    return traits | {f"{name}_dtype": _dtype(name) for name in typed}


class Traits(dict[str, Any]):
    """A case's traits, each measured when it is first asked for. One that it lacks is None."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self._settings = case.effective_settings()

    def __missing__(self, key: str) -> Any:
        if trait := traits_of(type(self.case)).get(key):
            self[key] = trait.measure(self.case)
        elif key in ("op", "name"):
            self[key] = getattr(self.case, key)
        else:
            self[key] = self._settings.get(key)
        return self[key]
