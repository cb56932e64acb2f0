"""The grid_sample operator, on images and on volumes."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...model import Fields, Given, Identifiable, Shape, Tensor
from ..mapping.case import positions_operand, size_from
from ..mapping.grid import Gridded
from ..sampling.image import resized_image


@dataclass(frozen=True, kw_only=True)
class GridSample(Gridded, Identifiable):
    op = "grid_sample"
    spellings = ("grid_sampler",)
    share = 2
    may_step = False

    output: Tensor = resized_image(partial(size_from, "grid"))
    grid: Tensor = positions_operand("grid")

    @classmethod
    def stretching(cls, source: Shape, size: Shape) -> Fields:
        pixels = np.indices(size)[::-1].transpose(1, 2, 0)
        return {"grid.values": Given((2 * pixels + 1) / size[::-1] - 1)}


OPERATOR = GridSample
