"""The interpolation kernels, as functions of the distance from a tap."""

from functools import lru_cache
from math import ceil

import numpy as np

from ...model import Array, Fields, Mode

# The conventions under which a resize filters as Pillow does.
PILLOW_STYLE: Fields = {"antialias": True, "exclude_outside": True, "cubic_a": -0.5}
RADIUS = {Mode.LINEAR: 1, Mode.CUBIC: 2, Mode.LANCZOS3: 3, Mode.LANCZOS4: 4}
# A slope is sampled at this many steps, with a margin for what lies between them. A filter that
# is stretched beyond the widest only gets flatter in proportion.
_SLOPE_STEPS, _BETWEEN_STEPS, _WIDEST_MEASURED = 256, 1.1, 16.0


def filter_weight(mode: Mode, distance: Array, cubic_a: float) -> Array:
    d = np.abs(distance)
    if mode is Mode.LINEAR:
        inside = 1 - d
    elif mode is Mode.CUBIC:
        near = (d - 1) * ((cubic_a + 2) * d * d - d - 1)
        inside = np.where(d <= 1, near, cubic_a * (d - 1) * (d - 2) ** 2)
    else:
        inside = np.sinc(d) * np.sinc(d / RADIUS[mode])
    return np.where(d < RADIUS[mode], inside, 0.0)


@lru_cache(maxsize=64)
def filter_gain(mode: Mode, cubic_a: float) -> float:
    """The largest sum of the weights' magnitudes, which they have midway between two pixels."""
    if mode is Mode.NEAREST:
        return 1.0
    weights = filter_weight(mode, np.arange(RADIUS[mode]) + 0.5, cubic_a)
    return float(np.abs(weights).sum() / weights.sum())


@lru_cache(maxsize=64)
def filter_slope(mode: Mode, cubic_a: float, stretch: float = 1.0) -> float:
    """The most weight that passes from some taps to others, per pixel that a position moves."""
    if mode is Mode.LINEAR and stretch == 1:
        return 1.0
    measured = min(stretch, _WIDEST_MEASURED)
    reach = ceil(RADIUS[mode] * measured)
    distances = np.arange(-reach, reach + 2) - np.linspace(0, 1, _SLOPE_STEPS + 1)[:, None]
    weights = filter_weight(mode, distances / measured, cubic_a)
    weights /= weights.sum(axis=1, keepdims=True)
    steepest = np.abs(np.diff(weights, axis=0)).sum(axis=1).max() / 2 * _SLOPE_STEPS
    return float(_BETWEEN_STEPS * steepest * measured / stretch)
