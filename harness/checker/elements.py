"""Judges each element of a tile: its error, and whether its limit allows that."""

from dataclasses import dataclass, replace
from math import inf, isfinite

import numpy as np

from ..model import Array, DType, Rounding, Tile, Tolerance
from .rounding import storable_range


@dataclass(slots=True)
class Errors:
    got: Array
    # For each element, the right value that is nearest to it.
    closest: Array
    error: Array
    # The error without its sign, and the largest of those.
    size: Array
    largest: float
    # None where every element is right.
    wrong: Array | None = None


@dataclass(frozen=True)
class ElementRules:
    """Without a `tolerance`, a tile's own slack is the limit. Call with NumPy's warnings off."""

    dtype: DType
    rounding: Rounding
    tolerance: Tolerance | None

    def judge(self, tile: Tile, got: Array) -> Errors:
        return self._against(tile.closest_to(got), got, tile.slack)

    def judge_by_stand_in(self, tile: Tile, got: Array, given: Array, rounded: Rounding) -> Errors:
        """Where the stand-in made a choice that the reference leaves open, any choice is right."""
        ours, theirs = self.judge(tile, got), replace(self, rounding=rounded).judge(tile, given)
        agrees = np.ones(got.shape, np.bool_) if theirs.wrong is None else ~theirs.wrong
        open_choice = agrees & (theirs.closest != ours.closest)
        literal = self._against(np.where(open_choice, ours.closest, given), got, tile.slack)
        if literal.wrong is None or self.tolerance is not None:
            return literal
        unexcused = ~agrees if ours.wrong is None else ~agrees | ours.wrong
        return replace(literal, wrong=_if_any(literal.wrong & unexcused))

    def accepted(self, closest: Array, slack: Array | float) -> tuple[Array, Array]:
        """The lowest and highest stored value that the derived limits allow."""
        return storable_range(closest, slack, self.dtype, self.rounding)

    def accepted_range(self, closest: float, slack: float) -> tuple[float, float] | None:
        """For one element, under whichever rules apply. None if they only limit averages."""
        rules = self.tolerance
        low, high = self.accepted(np.array([closest]), 0.0 if rules else slack)
        if not rules:
            return float(low[0]), float(high[0])
        if not self.dtype.is_integer:
            below, above = (_stated_reach(rules, sign * closest, True) for sign in (-1, 1))
            return None if below == above == inf else (closest - below, closest + above)
        below, above = (np.floor(_stated_reach(rules, end[0], False)) for end in (low, high))
        ends = np.clip([low[0] - below, high[0] + above], *self.dtype.range)
        return None if above == inf else (float(ends[0]), float(ends[1]))

    def allowance(self, tile: Tile, got: Array) -> Array:
        """How far each element may lie from its right value."""
        size = np.abs(got)
        allowed: Array = tile.slack + self.dtype.rounding_error(1.0) * size
        if rules := self.tolerance:
            allowed += max(rules.stated().values()) * np.maximum(size, 1) + (rules.atol or 0)
        return allowed

    def _against(self, closest: Array, got: Array, slack: Array | float) -> Errors:
        difference = self._steps_off(closest, got) if self.dtype.is_integer else got - closest
        distance = np.abs(difference)
        farthest = float(distance.max())
        errors = Errors(got, closest, difference, distance, farthest)
        if farthest == 0:
            return errors
        if not self.dtype.is_integer:
            _make_relative(errors)
        if not isfinite(errors.largest):
            self._settle_non_finite(errors, difference, slack)
            distance = np.where(np.isfinite(difference), distance, errors.size)
        if self.tolerance:
            errors.wrong = _over_stated_limits(self.tolerance, errors, difference, distance)
        elif self.dtype.is_integer:
            errors.wrong = self._outside_slack(errors, distance != 0, slack)
        elif isinstance(slack, np.ndarray) or not farthest <= slack:
            errors.wrong = self._outside_slack(errors, distance > slack, slack)
        return errors

    def _steps_off(self, closest: Array, got: Array) -> Array:
        reach = 0.5 if self.rounding is Rounding.NEAREST else 0.4999
        if self.rounding.is_to_nearest and np.abs(got - closest).max() <= reach:
            return np.zeros(got.shape)
        low, high = self.accepted(closest, 0.0)
        steps: Array = got - np.minimum(np.maximum(got, low), high)
        return steps

    def _settle_non_finite(self, errors: Errors, difference: Array, slack: Array | float) -> None:
        """An expected NaN or overflow has no error, and any other has an infinite one."""
        got, closest = errors.got, errors.closest
        low, high = self.accepted(closest, slack)
        expected = (np.isnan(got) & np.isnan(closest)) | ((low <= got) & (got <= high))
        errors.error = np.where(np.isfinite(difference), errors.error, np.where(expected, 0.0, inf))
        errors.size = np.abs(errors.error)
        errors.largest = float(errors.size.max())

    def _outside_slack(self, errors: Errors, suspect: Array, slack: Array | float) -> Array | None:
        """Rounding is monotonic, so an element within the slack needs no closer look."""
        if not suspect.any():
            return None
        low, high = self.accepted(errors.closest, slack)
        return _if_any(suspect & ~((low <= errors.got) & (errors.got <= high)))


def _make_relative(errors: Errors) -> None:
    """Divide differences by max(|expected|, |got|, 1), which for most data is 1 throughout."""
    room = 1 - errors.largest
    if errors.got.max() <= room and errors.got.min() >= -room:
        return
    scale, scratch = np.abs(errors.got), np.abs(errors.closest)
    np.maximum(np.maximum(scale, scratch, out=scale), 1.0, out=scale)
    errors.error = np.divide(errors.error, scale, out=scale)
    errors.size = np.abs(errors.error, out=scratch)
    errors.largest = float(errors.size.max())


def _stated_reach(rules: Tolerance, expected: float, is_relative: bool) -> float:
    """How far above `expected` a value may lie."""
    reach = inf if rules.epsilon is None else rules.epsilon
    if is_relative:  # to the larger of the two values
        growing = expected * reach / (1 - reach) if reach < 1 else inf
        reach = max(reach * max(abs(expected), 1), growing)
    if rules.atol is None and rules.rtol is None:
        return reach
    return min(reach, (rules.atol or 0) + (rules.rtol or 0) * abs(expected))


def _over_stated_limits(
    rules: Tolerance, errors: Errors, difference: Array, distance: Array
) -> Array | None:
    wrong = np.isinf(errors.size) if rules.epsilon is None else errors.size > rules.epsilon
    if rules.atol is not None or rules.rtol is not None:
        expected = errors.got - difference  # for an integer, the rounded one
        wrong |= distance > (rules.atol or 0) + (rules.rtol or 0) * np.abs(expected)
    return _if_any(wrong)


def _if_any(mask: Array) -> Array | None:
    return mask if mask.any() else None
