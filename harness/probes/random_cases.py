"""Seeded random cases within a backend's `supports`."""

from collections.abc import Iterator, Mapping
from math import ceil, floor, isfinite
from random import Random
from typing import Any

from ..backends.backend import Backend
from ..backends.selector import Range, Selector
from ..casefile.expand import build_case
from ..casefile.loader import DEFAULT_MAX_BYTES
from ..errors import FieldError
from ..model.case import Case
from ..model.dtypes import DType
from ..model.strides import StrideClass, StridePattern
from ..model.words import Border, Coordinates, Mode, NearestRounding, Op, Rounding
from ..operators import OPERATORS

# Giving up after this many misses in a row keeps an impossible `supports` from spinning.
_MOST_MISSES = 5000

# What is drawn when `supports` leaves a trait open. The usual values are listed more often.
_ALWAYS: dict[str, list[Any]] = {
    "op": [*[Op.RESIZE] * 5, *[Op.RESIZE_BACKWARD] * 2, *[Op.WARP_PERSPECTIVE] * 4, Op.IBILINEAR],
    "mode": [*Mode, *[Mode.LINEAR] * 5, *[Mode.NEAREST, Mode.CUBIC] * 2],
    "dtype": [*DType, *[DType.FLOAT32, DType.UINT8] * 4],
    "threads": [1, 1, 1, 2, 3, 5],
    "refilled": [*[False] * 9, True],
    "strides": list(StrideClass),
}
# Conventions, each of which is left at its default most of the time.
_SOMETIMES: dict[str, list[Any]] = {
    "coordinates": list(Coordinates),
    "nearest_rounding": list(NearestRounding),
    "cubic_a": [-0.5, -1.0],
    "antialias": [True],
    "exclude_outside": [True],
    "rounding": list(Rounding),
    "border": list(Border) * 4,
    "border_value": [1.0, 77.0, 100.7, -45.0],
    "scale": [True],
    "matrix_dtype": [DType.FLOAT64, DType.FLOAT16],
}
_FIELDS_OF_THEIR_OWN = ("strides", "scale", "matrix_dtype")


def random_cases(backend: Backend, seed: int) -> Iterator[Case]:
    random = Random(seed)
    alternatives = backend.entry.supports or [None]
    misses = 0
    while misses < _MOST_MISSES:
        misses += 1
        try:
            case, _ = build_case(_random_fields(random, random.choice(alternatives)))
            case.check(DEFAULT_MAX_BYTES)
        except FieldError:
            continue
        if not backend.why_unsupported(case, case.traits()):
            misses = 0
            yield case


def _random_fields(random: Random, supports: Selector | None) -> dict[str, Any]:
    named = supports.accepted if supports else {}
    chosen = {key: random.choice(options) for key, options in _ALWAYS.items()}
    for key, options in _SOMETIMES.items():
        allowed = supports is None or key in named or (key == "border_value" and "border" in named)
        if allowed and random.random() < (0.9 if key == "border" else 0.25):
            chosen[key] = random.choice(options)
    chosen |= {
        key: _within(random, random.choice(options))
        for key, options in named.items()
        if options and key != "scale"
    }
    operator = OPERATORS[chosen["op"]]
    fields = {key: value for key, value in chosen.items() if key not in _FIELDS_OF_THEIR_OWN}
    fields |= operator.random_fields(random, chosen) | _random_strides(
        random, chosen["strides"], operator.default_fills
    )
    return fields | {"name": "fuzz", "seed": random.randrange(1 << 20)}


def _within(random: Random, option: Any) -> Any:
    if not isinstance(option, Range):
        return option
    low = max(option.start, option.above)
    first = ceil(low) if isfinite(low) else 1
    value = random.randint(first, max(first, floor(min(option.to, first + 48))))
    return value + -value % (option.multiple_of or 1)


def _random_strides(
    random: Random, most_general: StrideClass, inputs: Mapping[str, Any]
) -> dict[str, Any]:
    patterns = list(StridePattern)
    ends = {
        StrideClass.DENSE: StridePattern.DENSE,
        StrideClass.ROWS: StridePattern.PADDED_ROWS,
        StrideClass.POSITIVE: StridePattern.TRANSPOSED,
        StrideClass.ANY: patterns[-1],
    }
    usable = patterns[: patterns.index(ends[most_general]) + 1]
    strided = [name for name in (*inputs, "output") if random.random() < 0.4]
    return {f"{name}.strides": random.choice(usable) for name in strided}
