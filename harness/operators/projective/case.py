"""A warp by a matrix that maps each output pixel to a position in the input."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar

import numpy as np

from ...model import (
    Array,
    Fields,
    Given,
    Identifiable,
    Region,
    Rival,
    Shape,
    Tensor,
    Trait,
    input_operand,
)
from ..sampling.image import resized_image
from ..warping.case import POSITION_DTYPES, Warping
from ..warping.positions import Arithmetic
from .matrices import MatrixFill, matrix_data, matrix_rival, matrix_rivals, square
from .projection import Projection
from .special import special_matrices


def matrix_operand(rows: int, draws: Sequence[MatrixFill]) -> Any:
    """The first fill is the default."""
    return input_operand(
        lambda fields, built: (built["input"].extent.n, rows, 3),
        keys=("shape", "strides", "dtype", "fill", "values", "file"),
        axes="nhw",
        dtypes=POSITION_DTYPES,
        fill=draws[0],
        draws=draws,
        holds_positions=True,
        one_serves_batch=True,
    )


@dataclass(frozen=True, kw_only=True)
class MatrixWarp(Warping, Identifiable):
    matrix_rows: ClassVar[int]
    traits: ClassVar[Mapping[str, Trait]] = {
        "singular": Trait(bool, lambda case: not case.inverse_denominators().size, is_costly=True),
        "condition": Trait(float, lambda case: case.condition(), is_costly=True),
        **Warping.traits,
    }

    output: Tensor = resized_image(lambda source, fields: source.size)
    matrix: Tensor

    def generate(self, operand: str) -> Array:
        if operand != "matrix":
            return super().generate(operand)
        return matrix_data(self.matrix, self.input.extent, self.output.extent, self.stream(operand))

    def positions(
        self, inputs: Mapping[str, Array], items: slice, area: Region, arithmetic: Arithmetic
    ) -> Projection:
        matrices = square(inputs["matrix"][items], self.matrix.dtype)
        return Projection.of(matrices, area, self.input.extent, self.radius, arithmetic)

    def corners(self) -> Array:
        """[axis, item, corner]. Positions are extreme there, or infinite if a pole lies between."""
        result = self.output.extent
        corners = np.array([(x, y, 1) for x in (0, result.w - 1) for y in (0, result.h - 1)]).T
        with np.errstate(all="ignore"):
            sums = (square(self.data("matrix"), self.matrix.dtype) @ corners).transpose(1, 0, 2)
            has_pole = not ((sums[2] > 0).all(axis=1) | (sums[2] < 0).all(axis=1)).all()
            return np.where(has_pole, np.inf, sums[:2] / sums[2])

    def overshoot(self) -> float:
        (x, y), source = self.corners(), self.input.extent
        return float(np.max([-x, x - (source.w - 1), -y, y - (source.h - 1)], initial=0))

    def largest_position(self) -> float:
        return float(np.abs(self.corners()).max())

    def condition(self) -> float:
        """The largest condition number of its matrices."""
        matrices = square(self.data("matrix"), self.matrix.dtype)
        return float(np.linalg.cond(matrices).max()) if np.isfinite(matrices).all() else np.inf

    def inverse_denominators(self) -> Array:
        """[item, 3], up to a factor. An item whose matrix has no inverse is left out."""
        x, y, offset = square(self.data("matrix"), self.matrix.dtype).transpose(2, 0, 1)
        with np.errstate(all="ignore"):
            last_rows = np.cross(x, y)
            return np.asarray(last_rows[(last_rows * offset).sum(axis=1) != 0])

    def position_rivals(self) -> Iterator[Rival]:
        return matrix_rivals(self.matrix, self.input.extent)

    def shifted(self, pixels: float) -> Rival:
        shift = np.array([[1, 0, pixels], [0, 1, 0], [0, 0, 1]])
        return matrix_rival(self.matrix.dtype, "shifted", "shifts its positions", shift.__matmul__)

    @classmethod
    def random_details(cls, random: Random, chosen: Fields) -> dict[str, Any]:
        details = super().random_details(random, chosen)
        if random.random() < 0.3 or chosen["input.shape.n"] > 64:
            return details
        source, result = (
            (chosen[f"{name}.shape.h"], chosen[f"{name}.shape.w"]) for name in ("input", "output")
        )
        matrices = special_matrices(random, chosen["input.shape.n"], source, result)
        return details | {
            "matrix.fill": None,
            "matrix.values": Given(matrices[:, : cls.matrix_rows]),
        }

    @classmethod
    def stretching(cls, source: Shape, size: Shape) -> Fields:
        return {"matrix.values": Given(np.diag([source[1] / size[1], 1, 1])[: cls.matrix_rows])}
