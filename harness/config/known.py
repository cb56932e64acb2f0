"""A known deviation, as a config writes it."""

from functools import cached_property
from math import inf, isfinite
from typing import Annotated, Any, Literal, Self

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    PrivateAttr,
    Tag,
    create_model,
    model_validator,
)

from ..base import listed
from ..casefile.fields import FIELDS, Many, Number, Text, setting_type
from ..casefile.validation import Strict, word
from ..checker.deviations import Deviation
from ..model import SPACE, Reach, Setting
from ..operators import OPERATORS, SETTINGS
from ..results.result import INCONCLUSIVE, Failure, Status
from .precision import Arithmetic
from .selector import Range, Selectors, in_words


def _specifier(text: str) -> str:
    try:
        return str(SpecifierSet(text))
    except InvalidSpecifier:
        raise ValueError(f"'{text}' is not a version range such as '>=5,<6'") from None


def _yaml_infinity(value: Any) -> Any:
    return "inf" if value == ".inf" else value


def _is_mapping(value: Any) -> str:
    return "mapping" if isinstance(value, dict) else "one"


def _one_or(one: Any, mapping: Any) -> Any:
    either = Annotated[one, Tag("one")] | Annotated[mapping, Tag("mapping")]
    return Annotated[either, Discriminator(_is_mapping)]


def _changed(key: str, setting: Setting) -> Any:
    """As a case writes it, or by axis where a deviation may tell the axes apart."""
    if not setting.splits_by_axis:
        return FIELDS[key].annotation
    value = setting_type(setting) | None if setting.is_optional else setting_type(setting)
    return _one_or(FIELDS[key].annotation, dict[Literal[*SPACE], value])  # type: ignore[valid-type]


def _names_something(written: Strict) -> Strict:
    if not written.model_fields_set:
        raise ValueError("this names nothing")
    return written


_QUIRKS = sorted({name for each in OPERATORS.values() for name in each.quirks})
_CHANGES: dict[str, Any] = {
    key: (_changed(key, setting), None)
    for key, setting in SETTINGS.items()
    if key == "mode" or (setting.reach is not Reach.ALL and not setting.is_length)
}
_As = create_model("As", __base__=Arithmetic, quirk=(Many[Literal[*_QUIRKS]], []), **_CHANGES)  # type: ignore[valid-type]
_PIXEL_TRAITS: dict[str, Any] = {
    name: (bool if kind is bool else _one_or(Number, Range), None)
    for each in OPERATORS.values()
    for name, kind in each.pixel_trait_types.items()
}
_At = create_model("At", __base__=Strict, **_PIXEL_TRAITS)
_Ceiling = Annotated[float, Field(ge=0, allow_inf_nan=True), BeforeValidator(_yaml_infinity)]


class KnownRule(Strict):
    """A fault that is understood. Its results stay failures, but do not fail the gate."""

    when: Selectors
    reason: Text
    instead: Annotated[_As, AfterValidator(_names_something)] | None = Field(None, alias="as")  # type: ignore[valid-type]
    at: Many[Annotated[_At, AfterValidator(_names_something)]] = Field(default_factory=list)  # type: ignore[valid-type]
    max_error: _Ceiling | None = None
    status: word(Status) = Status.FAIL  # type: ignore[valid-type]
    failure: word(Failure) = Failure.VALUES  # type: ignore[valid-type]
    versions: Annotated[str, AfterValidator(_specifier)] | None = None
    features: Many[str] = Field(default_factory=list)
    run: bool = True
    example: Any = None
    # It came with an adapter, and so is about the reference and not about any other backend.
    _is_adapters: bool = PrivateAttr(False)

    @property
    def is_adapters(self) -> bool:
        return self._is_adapters

    @property
    def is_about_values(self) -> bool:
        return self.status is Status.FAIL and self.failure is Failure.VALUES

    @property
    def is_modelled(self) -> bool:
        return self.instead is not None or bool(self.at)

    @cached_property
    def deviation(self) -> Deviation:
        written = _written(self.instead)
        changes = {key: value for key, value in written.items() if key in _CHANGES}
        arithmetic = {key: written[key] for key in written.keys() - changes - {"quirk"}}
        ceiling = self.max_error if self.max_error is not None else inf if self.at else 0.0
        at = [{key: _interval(v) for key, v in _written(each).items()} for each in self.at]
        precision = Arithmetic(**arithmetic).precision
        return Deviation(self.reason, changes, written.get("quirk", ()), precision, ceiling, at)

    @property
    def allowance(self) -> str:
        """What a modelled rule lets pass. It completes "the output may be"."""
        parts = [f"what it would be with {_clauses(self.instead, ' ')}"] if self.instead else []
        if self.at or self.max_error is not None:
            ceiling = inf if self.max_error is None else self.max_error
            amount = f"up to {ceiling:g}" if isfinite(ceiling) else "any amount"
            places = ", or where ".join(_clauses(each, " is ") for each in self.at)
            parts.append(f"off by {amount}" + (f" where {places}" if places else ""))
        return ", and then ".join(parts)

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        if self.status in (Status.PASS, *INCONCLUSIVE):
            raise ValueError(f"status {self.status} is no deviation")
        if not self.run and self.status is Status.FAIL:
            raise ValueError("only a rule for a timeout, a crash or an error may say 'run: false'")
        if self.is_modelled and not self.is_about_values:
            raise ValueError("only a rule for wrong values may have 'as' or 'at'")
        if self.is_about_values and self.max_error is None and not self.is_modelled:
            needs = "a rule for wrong values needs a max_error, 'as' or 'at'"
            raise ValueError(f"{needs}, or it would hide any fault")
        return self


def _written(model: Strict | None) -> dict[str, Any]:
    return {key: value for key, value in model or () if model and key in model.model_fields_set}


def _clauses(written: Strict, link: str) -> str:
    return listed([f"{key}{link}{_worded(value)}" for key, value in _written(written).items()])


def _worded(value: Any) -> str:
    if isinstance(value, dict):
        return listed([f"{in_words(each)} along {axis}" for axis, each in value.items()])
    return listed([*map(in_words, value)]) if isinstance(value, list) and value else in_words(value)


def _interval(value: Range | float) -> tuple[float, float]:
    return value.ends if isinstance(value, Range) else (value, value)
