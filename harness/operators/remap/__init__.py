"""The remap operator, whose map holds positions in the input's pixels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...model import Array, Fields, Given, Identifiable, Rival, Shape, Tensor
from ..mapping.case import Mapped, positions_operand, size_from
from ..sampling.image import resized_image


@dataclass(frozen=True, kw_only=True)
class Remap(Mapped, Identifiable):
    op = "remap"
    share = 2
    listing = "map"
    may_step = False

    output: Tensor = resized_image(partial(size_from, listing))
    map: Tensor = positions_operand(listing)

    def units(self) -> tuple[Array, Array]:
        return np.zeros(2), np.ones(2)

    def position_rivals(self) -> Iterator[Rival]:
        yield from super().position_rivals()
        deed = "takes the map for offsets from each output pixel"
        yield self.misreading("relative", deed, lambda values: values + _pixels(values.shape[1:3]))

    @classmethod
    def stretching(cls, source: Shape, size: Shape) -> Fields:
        return {"map.values": Given(_pixels(size) * (source[1] / size[1], 1))}


def _pixels(size: Shape) -> Array:
    return np.indices(size)[::-1].transpose(1, 2, 0)


OPERATOR = Remap
