"""A case in the form in which the search varies it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

from ..base import FieldError
from ..casefile.expand import build_case
from ..casefile.revise import revised
from ..config.selector import Selector
from ..model import Array, Case, DType, Fields, Given, Literal, Role, Shape, Tensor
from ..model.strides import StrideClass, StridePattern, pattern_strides
from ..operators import OPERATORS

_MOST_BYTES = 96 << 20
_MOST_PINNED = 4096
_PATTERNS = list(StridePattern)
_POSITIVE = _PATTERNS[1 : _PATTERNS.index(StridePattern.TRANSPOSED) + 1]


@dataclass(frozen=True)
class Recipe:
    # The alternative of `supports` that it lies in.
    supports: Selector
    # The operator, its settings and its data. An optional setting is True where it is given.
    choices: Fields
    # By field, such as `input.shape.w`.
    sizes: Mapping[str, int]
    # Each operand's strides, or how general they are.
    strides: Mapping[str, StrideClass | StridePattern]
    # Decides all that follows from the sizes, such as a matrix, and the data.
    seed: int
    # Each of these is a place in the operands that hold positions, and what is added there.
    tweaks: tuple[tuple[int, float], ...] = ()
    # By operand, the positions that do not follow from the sizes.
    positions: Mapping[str, Array] = field(default_factory=dict)

    @property
    def operator(self) -> type[Case]:
        return OPERATORS[self.choices["op"]]

    @property
    def dtype(self) -> DType:
        dtype: DType = self.choices.get("dtype", DType.FLOAT32)
        return dtype

    @property
    def is_image(self) -> bool:
        return "input.shape.w" in self.sizes

    @property
    def holds_positions(self) -> bool:
        return bool(_position_operands(self.operator))

    @property
    def space(self) -> str:
        space: str = self.choices["layout"].space
        return space

    def lengths(self, axis: str) -> tuple[int, int]:
        """Of the input and the output. An axis that the layout lacks has lengths of 1."""
        return self.sizes.get(f"input.shape.{axis}", 1), self.sizes.get(f"output.shape.{axis}", 1)

    def but(self, *, choices: Fields | None = None, sizes: Fields | None = None) -> "Recipe":
        """A choice of None goes back to its default."""
        chosen = {key: v for key, v in {**self.choices, **(choices or {})}.items() if v is not None}
        return replace(self, choices=chosen, sizes={**self.sizes, **(sizes or {})})

    def tweaked(self, place: int, amount: float) -> "Recipe":
        return replace(self, tweaks=(*self.tweaks, (place, amount)))

    def _whole_pixels(self) -> Fields:
        """Where `supports` does not name a border value, it is one that the dtype can hold."""
        named, settings = self.supports.accepted, self.operator.settings()
        if not (named and self.dtype.is_integer):
            return {}
        keys = (key for key in settings.keys() - named.keys() if settings[key].is_pixel)
        low, high = self.dtype.range
        given = self.choices.keys() & keys
        return {key: float(min(max(round(self.choices[key]), low), high)) for key in given}

    def pinned(self) -> "Recipe":
        """Its positions, such as a matrix, stay as they are when its sizes change."""
        names = _position_operands(self.operator)
        if not (case := names and self.case("")):
            return self
        values = {name: getattr(case, name).dtype.unpack(case.data(name)) for name in names}
        small = {name: each for name, each in values.items() if each.size <= _MOST_PINNED}
        return replace(self, tweaks=(), positions=small)

    def case(self, name: str) -> Case | None:
        """None if its fields are impossible together."""
        random, settings = Random(self.seed), self.operator.settings()
        chosen = {**self.choices, **self._whole_pixels(), **self.sizes}
        given = [key for key, each in settings.items() if each.is_optional]
        fields: dict[str, Any] = {key: value for key, value in chosen.items() if key not in given}
        fields |= self.operator.random_details(random, chosen) | {"name": name, "seed": self.seed}
        try:
            case, _ = build_case({key: value for key, value in fields.items() if value is not None})
            if case.footprint > _MOST_BYTES:
                return None
            case = _holding(case, self.positions)
            strided = {
                name: _strided(random, getattr(case, name), kind, case.operands()[name].role)
                for name, kind in self.strides.items()
            }
            case = case.but(**strided) if strided else case
            case = _tweaked(case, self.tweaks) if self.tweaks else case
            case.check(_MOST_BYTES)
        except FieldError:
            return None
        return case


def _position_operands(operator: type[Case]) -> list[str]:
    operands = operator.operands().items()
    return [name for name, each in operands if each.holds_positions and "values" in each.keys]


def _holding(case: Case, positions: Mapping[str, Array]) -> Case:
    """Positions that no longer fit the sizes are generated again."""
    for name, values in positions.items():
        if (tensor := getattr(case, name)).shape == values.shape:
            literal = Literal(tensor.dtype.pack(values).tobytes())
            case = case.but(**{name: replace(tensor, fill=None, values=literal)})
    return case


def _tweaked(case: Case, tweaks: tuple[tuple[int, float], ...]) -> Case:
    for name in _position_operands(type(case)):
        if getattr(case, name).size > _MOST_PINNED:
            continue
        values = getattr(case, name).dtype.unpack(case.data(name))
        for place, amount in tweaks:
            values.flat[place % values.size] += amount
        case = revised(case, {f"{name}.values": Given(values), f"{name}.fill": None}) or case
    return case


def _strided(
    random: Random, tensor: Tensor, kind: StrideClass | StridePattern, role: Role
) -> Tensor:
    if isinstance(kind, StridePattern):
        return replace(tensor, strides=pattern_strides(kind, tensor.shape, tensor.axes))
    if kind is StrideClass.ROWS or random.random() < 0.4:
        return replace(tensor, strides=_padded(random, tensor, kind))
    patterns = _POSITIVE if kind is StrideClass.POSITIVE else _PATTERNS[len(_POSITIVE) + 1 :]
    if role is Role.OUTPUT or tensor.values:  # their elements cannot share memory
        patterns = [each for each in patterns if not each.startswith("broadcast")]
    strides = pattern_strides(random.choice(patterns), tensor.shape, tensor.axes)
    return replace(tensor, strides=strides)


def _padded(random: Random, tensor: Tensor, kind: StrideClass) -> Shape:
    """Rows padded a little, or up to a round pitch. More general classes pad and flip any axis."""
    strides, step = [], 1
    for axis, length in zip(reversed(tensor.axes), reversed(tensor.shape), strict=True):
        if axis == "h" or (kind is not StrideClass.ROWS and random.random() < 0.25):
            pitch = random.choice((4, 16, 64) if axis == "h" else (2, 4))
            step += random.choice((1, 2, 5, -step % pitch or pitch, -step % pitch or pitch, step))
        is_flipped = kind is StrideClass.ANY and random.random() < (0.7 if axis == "h" else 0.25)
        strides.append(-step if is_flipped else step)
        step *= length
    return tuple(reversed(strides))


def longest(case: Case) -> int:
    return max(case.output.extent.size + case.input.extent.size)


def work(case: Case) -> int:
    """Roughly the time that checking it takes. A small case's overhead is about 70,000 of these."""
    if _position_operands(type(case)):
        return case.input.size + max(12 * case.output.size, case.taps_applied)
    return case.input.size + 3 * case.output.size + 20 * longest(case)
