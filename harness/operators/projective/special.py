"""Matrices of the forms that kernels keep shortcuts for, and of forms that just miss those."""

from random import Random

import numpy as np

from ...model import Array, Shape

_TURNS = (
    (0, 1),
    (-1, 0),
    (0, -1),
    (0.8, 0.6),
    (0.6, -0.8),
    (0.96, 0.28),
    (-0.28, 0.96),
    (1, 2**-9),
)
_NUDGES = (0, 0, 0, 0, 0, 0.5, -0.5, 0.25, -0.25, 2**-6, -(2**-6), 2**-11, -(2**-11))
_SHEARS = (1, -1, 0.5, -0.25, 2**-8, 0.3)
# Where positions leave 16 bits, a float32's fraction, and 32 bits.
_FAR = (2**15, 2**16, 2**20, 2**24, 2**31, 2**32, 1e12)


def special_matrices(random: Random, batch: int, source: Shape, result: Shape) -> Array:
    """Sizes are [h, w]. Items share a matrix, differ only in one entry, or are unrelated."""
    first = _special(random, source, result)
    matrices = np.repeat(first[None], batch, axis=0)
    kind = random.random()
    for item in range(1, min(batch, 8)) if kind < 0.8 else ():
        if kind < 0.3:
            matrices[item, random.randrange(2), random.randrange(3)] += random.choice((1, -0.5))
        else:
            matrices[item] = _special(random, source, result)
    return matrices


def _special(random: Random, source: Shape, result: Shape) -> Array:
    matrix = np.eye(3)
    matrix[:2, :2] = _linear_part(random, source, result)
    for row, length in enumerate(source[::-1]):
        reaches = matrix[row, :2] * (result[1] - 1, result[0] - 1)
        matrix[row, 2] = _offset(random, length, reaches.clip(None, 0).sum(), reaches.clip(0).sum())
    if random.random() < 0.2:  # a crop, a flip or a turn that copies pixels
        matrix[:2, 2] = np.rint(matrix[:2, 2])
    if random.random() < 0.2:
        slight = random.choice((1, -1)) * 2.0 ** -random.randint(7, 14)
        matrix[random.randrange(2), random.randrange(2)] += random.choice(
            (slight, random.choice(_SHEARS))
        )
    kind = random.random()
    if kind < 0.05:
        matrix[2, 2] = random.choice((2, 0.5, -1, 1 + 2**-7))
    elif kind < 0.3:
        for column in random.choice(((0,), (1,), (0, 1))):
            tilt = random.choice((0.5, -0.5, -2, 2**-4, -(2**-7), 2**-11))
            matrix[2, column] = tilt / result[1 - column]
    if random.random() < 0.15:  # this changes no position, but defeats a test against a constant
        matrix *= random.choice((2, 0.5, -1, 3, -0.25, 2**-20, 2**-30, 2**12))
    return matrix


def _linear_part(random: Random, source: Shape, result: Shape) -> Array:
    fitting = np.divide(source, result)[::-1]
    factor, shear = random.choice((2, 0.5, 3, 1.5, 0.25, 4, 0.75)), random.choice(_SHEARS)
    cosine, sine = random.choice(_TURNS)
    turn = [[cosine, -sine], [sine, cosine]]
    scales = (
        (1, 1),
        (1, 1),
        (1, 1),
        (1, 1),
        (factor, factor),
        (factor, 1),
        (1, factor),
        fitting,
        (-1, 1),
        (1, -1),
        (random.random() * 2, random.random() * 2),
        (0, 1),
        (1, 0),
    )
    forms = (
        *[np.eye(2)] * 7,
        turn,
        turn,
        turn,
        [[1, shear], [0, 1]],
        [[1, 0], [shear, 1]],
        [[0, 1], [1, 0]],
    )
    linear: Array = np.diag(random.choice(scales)) @ random.choice(forms)
    return linear


def _offset(random: Random, length: int, least: float, most: float) -> float:
    """Puts the first or the last position of one axis on, or next to, an edge of the image."""
    kind = random.random()
    if kind < 0.04:
        return random.choice(_FAR) * random.choice((1, -1)) + random.randint(-3, 3)
    if kind < 0.3:
        anchor = random.choice(
            (0, (length - 1 - least - most) // 2, random.randint(-length, length))
        )
    elif kind < 0.4:
        anchor = length * random.randint(-4, 4)
    else:
        anchor = random.choice(
            (-least, -least, length - 1 - most, length - 1 - most, -most, length - 1 - least)
        )
    nudge = random.choice((*_NUDGES, random.uniform(-1, 1), random.uniform(-1, 1)))
    return float(anchor + random.choice((0, 0, 0, 1, -1, 2, -2)) + nudge)
