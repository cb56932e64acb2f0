"""The small records that say how strictly a result is judged."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .dtypes import DType
from .words import Rounding


@dataclass(frozen=True)
class Tolerance:
    """Stated error rules. Exactly those that are not None apply."""

    epsilon: float | None = None
    max_avg_error: float | None = None
    max_avg_biased_error: float | None = None
    atol: float | None = None
    rtol: float | None = None

    def stated(self) -> dict[str, float]:
        return {rule: limit for rule, limit in vars(self).items() if limit is not None}

    def can_fail(self, dtype: DType) -> bool:
        """Whether any finite output can break these rules. A float's error is at most 2."""
        widest = dtype.range[1] - dtype.range[0]
        largest_error = widest if dtype.is_integer else 2
        errors = (self.epsilon, self.max_avg_error, self.max_avg_biased_error)
        has_difference_rule = self.atol is not None or self.rtol is not None
        limits_difference = has_difference_rule and (self.atol or 0) < widest
        return limits_difference or any(
            each is not None and each < largest_error for each in errors
        )


@dataclass(frozen=True)
class Precision:
    """What a backend declares about its arithmetic. docs/reference/tolerances.md has the costs."""

    extra_roundings: int = 0
    float32_arithmetic: bool = False
    # The fraction bits of its fixed-point numbers.
    step_bits: int | None = None
    position_bits: int | None = None
    weight_bits: int | None = None
    # A float type shorter than float32 that holds its positions.
    position_dtype: DType | None = None
    # How the first of two passes is stored in the dtype, and how the result is.
    between_passes: Rounding | None = None
    rounding: Rounding | None = None

    def __or__(self, other: "Precision") -> "Precision":
        """The coarser of the two in each respect. Of two roundings of the result, the later."""

        if self is EXACT or other is EXACT:
            return other if self is EXACT else self

        def fewest(*counts: int | None) -> int | None:
            return min((count for count in counts if count is not None), default=None)

        short = filter(None, (self.position_dtype, other.position_dtype))
        stored = filter(None, (self.between_passes, other.between_passes))
        return Precision(
            max(self.extra_roundings, other.extra_roundings),
            self.float32_arithmetic or other.float32_arithmetic,
            fewest(self.step_bits, other.step_bits),
            fewest(self.position_bits, other.position_bits),
            fewest(self.weight_bits, other.weight_bits),
            min(short, key=lambda dtype: dtype is not DType.BFLOAT16, default=None),
            min(stored, key=lambda rounding: rounding.is_to_nearest, default=None),
            other.rounding or self.rounding,
        )

    @property
    def moves_positions(self) -> bool:
        return (self.step_bits, self.position_bits, self.position_dtype) != (None, None, None)

    def rounding_for(self, asked: Rounding) -> Rounding:
        """A rounding that a case names comes before the declared one."""
        return self.rounding if self.rounding and asked is Rounding.NEAREST else asked

    def stated(self) -> dict[str, Any]:
        """As a config writes it."""
        keys = {key: v for key, v in vars(self).items() if v != getattr(Precision, key)}
        return {"arithmetic": "float32"} | keys if keys.pop("float32_arithmetic", False) else keys


# That of a backend which declares nothing.
EXACT = Precision()


@dataclass(frozen=True)
class Bench:
    """How a case is timed, and the budgets that it must keep."""

    warmup: int | None = None
    iterations: int | None = None
    p99_us: float | Mapping[str, float] | None = None
    max_ratio: Mapping[str, float] = field(default_factory=dict)

    def stated(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value not in (None, {})}


@dataclass(frozen=True)
class Quant:
    """A stored value q stands for scale * (q - zero_point)."""

    scale: float = 1.0
    zero_point: int = 0

    def stated(self) -> dict[str, float]:
        return {key: value for key, value in vars(self).items() if value != getattr(Quant, key)}
