"""Conditions on a case's traits, as `supports` and `when` write them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf, nextafter
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, create_model

from ..base import listed
from ..casefile.fields import FIELDS, Number, listify, setting_type
from ..casefile.validation import Strict, word
from ..model import HEADLINE, Reach, Setting, Traits, Word, id_text, traits_of
from ..model.strides import StrideClass
from ..operators import OPERATORS, SETTINGS

_MEASURED = {key: trait for each in OPERATORS.values() for key, trait in traits_of(each).items()}
_OPTIONAL = {key for key, setting in SETTINGS.items() if setting.is_optional}
_OR_MORE_GENERAL = {kind: list(StrideClass)[place:] for place, kind in enumerate(StrideClass)}

_BOUNDS = {"from": "at least", "to": "at most", "multiple_of": "a multiple of"}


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

    @property
    def ends(self) -> tuple[float, float]:
        """The lowest and the highest number in it."""
        below = inf if self.below is None else nextafter(self.below, -inf)
        return max(self.start, nextafter(self.above, inf)), min(self.to, below)

    @property
    def stated(self) -> dict[str, float]:
        ends = self.model_dump(exclude_unset=True, by_alias=True)
        return {
            key: int(end) if abs(end) < 1e15 and end % 1 == 0 else end
            for key, end in ends.items()
            if end is not None
        }

    def __str__(self) -> str:
        words = (f"{key.replace('_', ' ')} {id_text(value)}" for key, value in self.stated.items())
        return " ".join(words)


@dataclass(frozen=True)
class Selector:
    """The values that each named trait may have. None accepts any."""

    accepted: Mapping[str, list[Any] | None]

    def matches(self, traits: Traits) -> bool:
        """As `when`: the case must have every named trait."""
        for key in self.accepted:
            value = traits[key]
            if value is None or not (self.accepts(key, value) or self._means(key, traits)):
                return False
        return True

    def left_out(self, traits: Traits, *, declared: bool = True) -> list[str]:
        """As `supports`: the traits of this case that are not supported."""
        refused = [
            key
            for key, options in self.accepted.items()
            if options is not None
            and (value := traits[key]) is not None
            and not (self._supports(key, value) or self._means(key, traits))
        ]
        return refused + [key for key in self._unasked(traits, declared) if key not in refused]

    def _unasked(self, traits: Traits, declared: bool) -> Iterator[str]:
        """What may reach only a kernel that asks for it, and is not asked for here."""
        case = traits.case
        for key, value in case.changed_settings().items():
            if not self.admits(key, case.settings()[key], value, declared):
                yield key
        for name, operand in case.operands().items() if declared else ():
            is_usual = getattr(case, name).dtype not in operand.dtypes[1:]
            if not is_usual and f"{name}_dtype" not in self.accepted:
                yield f"{name}_dtype"

    def admits(self, key: str, setting: Setting, value: Any, declared: bool) -> bool:
        """Whether a value beside the default may be given. `declared`: there is a `supports`."""
        if value in setting.opt_in_values:
            return value in (self.accepted.get(key) or ())
        is_free = setting.reach is Reach.ALL or (setting.reach is Reach.UNDECLARED and not declared)
        return is_free or key in self.accepted or setting.comes_with in self.accepted

    def accepts(self, key: str, value: Any) -> bool:
        options = self.accepted.get(key)
        for option in options or ():
            if option.holds(value) if type(option) is Range else option == value:
                return True
        return options is None

    def _means(self, key: str, traits: Traits) -> bool:
        others = traits.case.synonyms(key)
        return bool(others) and any(self.accepts(key, other) for other in others)

    def _supports(self, key: str, value: Any) -> bool:
        """Whoever handles the more general strides, or a scale, also handles the simpler case."""
        if key == "strides":
            return any(self.accepts(key, each) for each in _OR_MORE_GENERAL[value])
        return self.accepts(key, value) or (key in _OPTIONAL and self.accepts(key, True))

    def written(self, but: Sequence[str] = ()) -> dict[str, Any]:
        """As a config has it, without some keys."""

        def plain(options: list[Any] | None) -> Any:
            values = [each.stated if type(each) is Range else each for each in options or ["any"]]
            return values[0] if len(values) == 1 else values

        return {key: plain(options) for key, options in self.accepted.items() if key not in but}

    def __str__(self) -> str:
        values = (" or ".join(map(id_text, each or ["any"])) for each in self.accepted.values())
        parts = map("{} {}".format, self.accepted, values)
        return ", ".join(parts) or "every case"

    @property
    def sentence(self) -> str:
        """Such as "mode is linear and dtype is uint8 or int8"."""
        clauses = [
            f"{key} is {listed([*map(in_words, values)], 'or') if values else 'given'}"
            for key, values in self.accepted.items()
        ]
        return listed(clauses) if clauses else "any case runs"


# What a `supports` or a `when` that is left out stands for.
UNCONDITIONAL = (Selector({}),)


def in_words(value: Any) -> str:
    if not isinstance(value, Range):
        return "unset" if value is None else id_text(value)
    bounds = (f"{_BOUNDS.get(key, key)} {id_text(end)}" for key, end in value.stated.items())
    return " and ".join(bounds)


def named_words(supports: Sequence[Selector]) -> dict[str, list[str]]:
    """The operators, modes, dtypes and layouts that are spelled out."""
    named = {
        key: [word for each in supports for word in each.accepted.get(key) or ()]
        for key in ("op", *HEADLINE)
    }
    return {key: list(dict.fromkeys(map(str, words))) for key, words in named.items() if words}


def _form(value: Any) -> str:
    return "range" if isinstance(value, dict) else "one"


def _listed(value: Any) -> Any:
    if value in (None, []):
        raise ValueError("a value is missing")
    return None if isinstance(value, str) and value.lower() == "any" else listify(value)


def _condition(key: str, kind: Any) -> Any:
    if (get_args(kind) or [kind])[0] in (int, float):
        either = Annotated[kind, Tag("one")] | Annotated[Range, Tag("range")]
        kind = Annotated[either, Discriminator(_form)]
    if key == "strides":  # here `any` is a class of its own
        return Annotated[list[kind], BeforeValidator(listify), Field(min_length=1)]
    return Annotated[list[kind] | None, BeforeValidator(_listed)]


def _trait_types() -> dict[str, Any]:
    """In the order in which they are asked, so the costly ones are last."""
    types = {key: FIELDS[key].annotation for key in ("op", "name")}
    types |= {key: setting_type(SETTINGS[key]) for key in sorted(SETTINGS.keys() - _OPTIONAL)}
    for key, trait in sorted(_MEASURED.items(), key=lambda item: item[1].is_costly):
        kind = Number if trait.kind is float else trait.kind
        types.setdefault(key, word(trait.kind) if issubclass(trait.kind, Word) else kind)
    return types


_TRAITS = _trait_types()
_FIELDS: dict[str, Any] = {key: (_condition(key, kind), None) for key, kind in _TRAITS.items()}
_Written = create_model("Condition", __base__=Strict, **_FIELDS)


def _selector(written: Any) -> Selector:
    named = (key for key in _TRAITS if key in written.model_fields_set)
    return Selector({key: getattr(written, key) for key in named})


# One mapping, or a list of alternatives. Validation gives a list of Selector.
Selectors: Any = Annotated[
    list[Annotated[_Written, AfterValidator(_selector)]],  # type: ignore[valid-type]
    BeforeValidator(listify),
    Field(min_length=1),
]
