"""Conditions on a case's traits, as `supports` and `when` write them."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, create_model

from ..casefile.fields import FIELDS, Number, listify
from ..casefile.validation import Strict, word
from ..model.case import Case, id_text
from ..model.dtypes import DType
from ..model.strides import StrideClass
from ..operators import OPERATORS

_SETTINGS = {key for operator in OPERATORS.values() for key in operator.declared_defaults()}
_SIZES = ("batch", "input_height", "input_width", "output_height", "output_width")
_TRAITS: dict[str, Any] = {
    **{key: FIELDS[key].annotation for key in ("op", "name", *sorted(_SETTINGS))},
    **dict.fromkeys(_SIZES, int),
    **dict.fromkeys(("height_ratio", "width_ratio", "overshoot", "magnitude"), Number),
    **dict.fromkeys(
        ("scale", "height_scale_differs", "width_scale_differs", "pole", "stated_tolerance"), bool
    ),
    "strides": word(StrideClass),
    "matrix_dtype": word(DType),
}
_DATA_TRAITS = frozenset({"magnitude", "pole", "overshoot"})

CONVENTIONS = (
    "coordinates",
    "nearest_rounding",
    "cubic_a",
    "antialias",
    "exclude_outside",
    "border",
)
# What `supports` limits to the default unless it names the trait.
_OPT_IN = (*CONVENTIONS, "rounding", "scale", "matrix_dtype")
_OR_MORE_GENERAL = {kind: list(StrideClass)[place:] for place, kind in enumerate(StrideClass)}
_PLAIN = {"scale": False, "matrix_dtype": DType.FLOAT32}


class Range(Strict):
    start: Number = Field(-inf, alias="from")
    to: Number = inf
    above: Number = -inf
    below: Number | None = None
    multiple_of: Annotated[int, Field(ge=1)] | None = None

    def holds(self, value: float) -> bool:
        below = self.below is None or value < self.below
        whole = self.multiple_of is None or value % self.multiple_of == 0
        return self.start <= value <= self.to and value > self.above and below and whole

    def __str__(self) -> str:
        stated = self.model_dump(exclude_unset=True, by_alias=True)
        return " ".join(
            f"{key.replace('_', ' ')} {id_text(value)}" for key, value in stated.items()
        )


@dataclass(frozen=True)
class Selector:
    """The values that each named trait may have. None accepts any."""

    accepted: Mapping[str, list[Any] | None]

    def matches(self, case: Case, traits: dict[str, Any]) -> bool:
        """As `when`: the case must have every named trait. `traits` gains any that it lacked."""
        for key in sorted(self.accepted, key=_DATA_TRAITS.__contains__):
            if key in _DATA_TRAITS and key not in traits:
                traits |= case.data_traits()
            if key not in traits or not self._accepts(key, traits[key]):
                return False
        return True

    def objections(self, case: Case, traits: dict[str, Any]) -> list[str]:
        """As `supports`: what this case has that is not supported."""
        if _DATA_TRAITS & self.accepted.keys():
            traits |= case.data_traits()
        defaults = case.defaults() | _PLAIN
        # Who names borders and not their value is taken to handle any value.
        implied = _OPT_IN if "border" in self.accepted else (*_OPT_IN, "border_value")
        refused = [
            key for key in self.accepted if key in traits and not self._supports(key, traits[key])
        ]
        refused += [
            key
            for key in implied
            if key in traits and key not in self.accepted and traits[key] != defaults[key]
        ]
        return [f"{key}: {id_text(traits[key])}" for key in refused]

    def _accepts(self, key: str, value: Any) -> bool:
        options = self.accepted[key]
        for option in options or ():
            if option.holds(value) if type(option) is Range else option == value:
                return True
        return options is None

    def _supports(self, key: str, value: Any) -> bool:
        """Whoever handles the more general strides, or a scale, also handles the simpler case."""
        if key == "strides":
            return any(self._accepts(key, each) for each in _OR_MORE_GENERAL[value])
        return self._accepts(key, value) or (key == "scale" and self._accepts(key, True))

    def __str__(self) -> str:
        parts = (
            f"{key} {' or '.join(map(id_text, options or ['any']))}"
            for key, options in self.accepted.items()
        )
        return ", ".join(parts) or "every case"


def _form(value: Any) -> str:
    return "range" if isinstance(value, dict) else "one"


def _listed(value: Any) -> Any:
    if value in (None, []):
        raise ValueError("a value is missing")
    return None if isinstance(value, str) and value.lower() == "any" else listify(value)


def _condition(key: str, kind: Any) -> Any:
    if (get_args(kind) or [kind])[0] in (int, float):
        kind = Annotated[
            Annotated[kind, Tag("one")] | Annotated[Range, Tag("range")], Discriminator(_form)
        ]
    if key == "strides":  # here `any` is a class of its own
        return Annotated[list[kind], BeforeValidator(listify), Field(min_length=1)]
    return Annotated[list[kind] | None, BeforeValidator(_listed)]


_FIELDS: dict[str, Any] = {key: (_condition(key, kind), None) for key, kind in _TRAITS.items()}
_Written = create_model("Condition", __base__=Strict, **_FIELDS)


def _selector(written: Any) -> Selector:
    return Selector(
        {key: getattr(written, key) for key in _TRAITS if key in written.model_fields_set}
    )


# One mapping, or a list of alternatives. Validation gives a list of Selector.
Selectors: Any = Annotated[
    list[Annotated[_Written, AfterValidator(_selector)]],  # type: ignore[valid-type]
    BeforeValidator(listify),
    Field(min_length=1),
]
