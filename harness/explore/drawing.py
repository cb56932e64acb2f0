"""Draws ordinary recipes inside one backend's `supports`: their settings, data and strides."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any

from ..backends.backend import Backend
from ..config.selector import UNCONDITIONAL, Range, Selector
from ..model import HEADLINE, Case, DType, Fields, Fill, Setting
from ..model.strides import StrideClass
from ..operators import OPERATORS
from .admitted import ends_of_ranges, nearest_in
from .lengths import Lengths
from .recipe import Recipe
from .sizes import resized

_USUAL_RANGES = ((0, 1), (0, 255), (-1000, 1000), (100, 101), (-3, -1), (-1e-3, 1e-3))
# With float16's top exponent, and its subnormal numbers.
_FLOAT_RANGES = (*_USUAL_RANGES, (32_768, 40_000), (0, 5e-5))
# How often a setting that `supports` names is drawn, at the least.
_NAMED_RATE = 0.6


class Drawer:
    def __init__(self, backend: Backend, random: Random) -> None:
        self.random, self._backend = random, backend
        self._is_declared = bool(backend.entry.supports)
        self._alternatives: Sequence[Selector] = backend.entry.supports or UNCONDITIONAL
        self.lengths = Lengths(random, ends_of_ranges(self._alternatives))

    def ordinary(self, like: Recipe | None = None) -> Recipe:
        """`like` is one that the backend has accepted, for when it declines most."""
        supports = like.supports if like else self.random.choice(self._alternatives)
        choices = self._choices(supports, like)
        recipe = Recipe(supports, choices, {}, {}, self.random.randrange(1 << 20))
        return self.restrided(self.refilled(resized(self.lengths, recipe)))

    def _choices(self, supports: Selector, like: Recipe | None) -> Fields:
        random, defined = self.random, self._backend.description.operators
        if like and random.random() < 0.3:
            return like.choices
        operators = [OPERATORS[op] for op in supports.accepted.get("op") or defined or OPERATORS]
        [operator] = random.choices(operators, [each.share for each in operators])
        operator = like.operator if like else operator
        choices: dict[str, Any] = {"op": operator.op}
        for key, setting in operator.settings().items():
            value = self.setting(supports, key, setting)
            if value is not None and not setting.is_length:
                choices[key] = value
        for key, words in operator.vocabulary().items():
            setting = operator.settings()[key]
            possible = [w for w in words if supports.admits(key, setting, w, self._is_declared)]
            if choices.get(key) not in possible and (key in HEADLINE or key in choices):
                named = [each for each in supports.accepted.get(key) or () if each in possible]
                choices[key] = random.choice(named or possible)
        microkernels = list(self._backend.program.microkernels)
        if microkernels and not operator.is_function:
            choices["dtype"], choices["layout"] = random.choice(microkernels)
        if like:  # these are what a kernel most often declines
            choices |= {key: like.choices[key] for key in HEADLINE if key in like.choices}
        return choices | self._operand_dtypes(supports, operator)

    def _operand_dtypes(self, supports: Selector, operator: type[Case]) -> dict[str, DType]:
        dtypes = {}
        for name, operand in operator.operands().items():
            is_free = not self._is_declared or f"{name}_dtype" in supports.accepted
            if "dtype" in operand.keys and is_free and self.random.random() < 0.3:
                named = supports.accepted.get(f"{name}_dtype")
                dtypes[f"{name}.dtype"] = self.random.choice(named or operand.dtypes)
        return dtypes

    def setting(self, supports: Selector, key: str, setting: Setting) -> Any:
        """A value that `supports` admits, or None for the default."""
        random, options = self.random, supports.accepted.get(key)
        if options and not setting.is_optional:
            values = [each for each in options if not isinstance(each, Range)]
            values += [v for v in (setting.default, *setting.drawn) if supports.accepts(key, v)]
            if values:
                return random.choice(values)
            return nearest_in(random.choice(options), random.randint(1, 48))
        values = [v for v in setting.drawn if supports.admits(key, setting, v, self._is_declared)]
        is_named = key in supports.accepted or setting.comes_with in supports.accepted
        rate = max(setting.draw_rate, _NAMED_RATE if is_named else 0)
        return random.choice(values) if values and random.random() < rate else None

    def refilled(self, recipe: Recipe) -> Recipe:
        random = self.random
        least, most = map(int, recipe.dtype.range) if recipe.dtype.is_quantized else (0, 0)
        middle, anywhere = (least + most + 1) // 2, random.randint(least, most)
        data: dict[str, Any] = {
            "quant.scale": random.choice((1.0, 0.1, 3.7)),
            "quant.zero_point": random.choice((least, most, middle, anywhere, anywhere)),
        }
        for name, operand in recipe.operator.operands().items():
            if operand.draws:
                data[f"{name}.fill"] = random.choice(operand.draws)
        is_flat = data.get("input.fill") is Fill.CONSTANT
        data["input.low"], data["input.high"] = self._data_range(recipe.dtype, is_flat)
        return recipe.but(choices=data)

    def _data_range(self, dtype: DType, is_flat: bool) -> tuple[float | None, float | None]:
        random, (least, most) = self.random, dtype.range
        if is_flat and dtype.is_integer and random.random() < 0.3:
            return float(random.randint(int(least), int(most))), None
        if random.random() >= (0.5 if is_flat else 0.15):
            return None, None
        whole_ranges = ((most - 3, most), (least, least + 3), (0, 1), (0, 100))
        low, high = random.choice(whole_ranges if dtype.is_integer else _FLOAT_RANGES)
        return float(low), float(high)

    def saturated(self, recipe: Recipe, fill: Fill | None = None) -> Recipe:
        """Data under which sums are as large as they can be."""
        fill = fill or self.random.choice((Fill.CONSTANT, Fill.CONSTANT, Fill.RAMP, Fill.UNIFORM))
        bright = 0.9 * recipe.dtype.range[1] // 1 if recipe.dtype.is_integer else 0.5
        low = bright if fill is Fill.UNIFORM else None
        return recipe.but(choices={"input.fill": fill, "input.low": low, "input.high": None})

    def restrided(self, recipe: Recipe) -> Recipe:
        classes = list(StrideClass)
        most = max(map(classes.index, recipe.supports.accepted.get("strides") or classes))
        strides = {}
        for name, operand in recipe.operator.operands().items():
            # An operand with axes of its own is no image, and has no rows to pad.
            first, rate = (2, 0.15) if operand.axes else (1, 0.35)
            if "strides" in operand.keys and first <= most and self.random.random() < rate:
                strides[name] = self.random.choice(classes[first : most + 1])
        return replace(recipe, strides=strides)
