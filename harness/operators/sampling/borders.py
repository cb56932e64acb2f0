"""What a tap outside the image reads."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ...model import Array, Case, Rival, Tile, Word, choice_rivals, field_rival


class Border(Word):
    CONSTANT = ZEROS = "constant"
    REPLICATE = EDGE = CLAMP = BORDER = "replicate"
    REFLECT = "reflect"
    REFLECT_101 = "reflect_101"
    WRAP = "wrap"
    # torch's word, which a case turns into one of the two reflections.
    REFLECTION = "reflection"


BORDERS = tuple(each for each in Border if each is not Border.REFLECTION)
# Some have bytes that differ, as memset cannot write, and some do not fit a byte.
PIXEL_VALUES = (1.0, 77.0, 128.0, 200.0, 255.0, 100.7, 0.3, -45.0, -1.0, 300.0, 4660.0)


class Edge(Word):
    """A resize's border. It has no value to choose, so its constant is zero."""

    REPLICATE = EDGE = CLAMP = "replicate"
    REFLECT = "reflect"
    REFLECT_101 = "reflect_101"
    WRAP = "wrap"
    ZERO = ZEROS = "zero"

    @property
    def border(self) -> Border:
        return Border.CONSTANT if self is Edge.ZERO else Border(self.value)


def border_index(index: Array, length: int, border: Border) -> Array:
    """The pixel that stands in for each index. Under a constant border that is any valid one."""
    mapped: Array
    match border:
        case Border.WRAP:
            mapped = index % length
        case Border.REFLECT:
            phase = index % (2 * length)
            mapped = np.minimum(phase, 2 * length - 1 - phase)
        case Border.REFLECT_101 if length > 1:
            phase = index % (2 * length - 2)
            mapped = np.minimum(phase, 2 * length - 2 - phase)
        case _:
            mapped = np.minimum(np.maximum(index, 0), length - 1)
    return mapped


def _filled(value: float, tile: Tile) -> Tile:
    return Tile(tile.region, np.full_like(tile.value, value), output=tile.output)


def border_rivals(case: Case, border: Border, value: float) -> Iterator[Rival]:
    def taking(name: str, deed: str, other: float) -> Rival:
        return Rival("border_value", name, deed, {"border_value": other})

    yield from choice_rivals("border", border, BORDERS, "uses the {} border")
    if border is not Border.CONSTANT:
        return
    deed = "gives the border value everywhere"
    yield Rival("border", "only_border", deed, adjusts=partial(_filled, value))
    if value:
        yield field_rival("ignores the border value, and uses 0", border_value=0.0)
    if case.dtype.is_quantized:
        zero, stored = case.quant.zero_point, "a border value that is already in stored units"
        yield taking("shifted", f"adds the zero point to {stored}", value + zero)
        yield taking("quantized", f"quantizes {stored}", round(value / case.quant.scale) + zero)
    if case.dtype.is_integer:
        for verb, whole in (("rounds", round(value)), ("truncates", int(value))):
            held = min(max(whole, case.dtype.range[0]), case.dtype.range[1])
            yield taking(verb, f"{verb} the border value to the dtype before blending", held)
