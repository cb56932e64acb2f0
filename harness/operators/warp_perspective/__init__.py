"""The perspective warp operator."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...model import Array, Mode, Region, Tensor, Trait, redeclared
from ..projective.case import MatrixWarp, matrix_operand
from ..projective.matrices import MatrixFill
from ..projective.projection import Projection
from ..warping.positions import Arithmetic, Positions

_GENERAL_FILLS = (MatrixFill.AFFINE, MatrixFill.WILD, MatrixFill.PERSPECTIVE)


@dataclass(frozen=True, kw_only=True)
class WarpPerspective(MatrixWarp):
    op = "warp_perspective"
    spellings = ("warp",)
    share = 4
    may_be_helper = False
    matrix_rows = 3
    traits: ClassVar[Mapping[str, Trait]] = {
        "pole": Trait(bool, lambda case: np.isinf(case.corners()).all(), is_costly=True),
        "inverse_pole": Trait(bool, lambda case: case.has_inverse_pole(), is_costly=True),
        **MatrixWarp.traits,
    }
    pixel_trait_types: ClassVar[Mapping[str, type]] = {
        **MatrixWarp.pixel_trait_types,
        "pole_distance": float,
    }
    probe_variations = tuple({"matrix.fill": fill} for fill in _GENERAL_FILLS)

    mode: Mode = redeclared(MatrixWarp.settings()["mode"], opt_in_values=(Mode.LANCZOS4,))
    matrix: Tensor = matrix_operand(matrix_rows, (*MatrixFill, *_GENERAL_FILLS))

    def has_inverse_pole(self) -> bool:
        """Whether an inverse has a pole one pixel outside a corner of the input."""
        source = self.input.extent
        corners = np.array([(x, y, 1) for x in (-1, source.w) for y in (-1, source.h)]).T
        with np.errstate(all="ignore"):
            return bool((self.inverse_denominators() @ corners == 0).any())

    def pixel_traits(self, inputs: Mapping[str, Array], region: Region) -> dict[str, Array]:
        where = self.positions(inputs, region[0], region[3:], Arithmetic())
        distance = np.where(where.is_lost, 0, where.pole_distance)
        return super().pixel_traits(inputs, region) | {"pole_distance": distance}

    def lost_zones(self, where: Positions) -> dict[str, Array]:
        assert isinstance(where, Projection)
        at_pole = {"where the denominator is zero": where.is_lost}
        behind = {"where the denominator is negative": where.is_behind}
        return at_pole | super().lost_zones(where) | behind


OPERATOR = WarpPerspective
