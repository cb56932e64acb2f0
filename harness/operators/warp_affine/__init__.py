"""The affine warp operator."""

from dataclasses import dataclass

from ...base import FieldError
from ...model import Tensor
from ..projective.case import MatrixWarp, matrix_operand
from ..projective.matrices import MatrixFill

_GENERAL_FILLS = (MatrixFill.AFFINE, MatrixFill.WILD)
_FILLS = (*_GENERAL_FILLS, MatrixFill.ZEROS, MatrixFill.IDENTITY)


@dataclass(frozen=True, kw_only=True)
class WarpAffine(MatrixWarp):
    op = "warp_affine"
    spellings = ("affine",)
    share = 2
    matrix_rows = 2
    probe_variations = tuple({"matrix.fill": fill} for fill in _GENERAL_FILLS)

    matrix: Tensor = matrix_operand(matrix_rows, (*_FILLS, *_GENERAL_FILLS))

    def check(self, max_bytes: int) -> None:
        super().check(max_bytes)
        if self.matrix.fill not in (None, *_FILLS):
            problem = f"{self.op} has no matrix.fill {self.matrix.fill}; it has {', '.join(_FILLS)}"
            raise FieldError("matrix.fill", problem)


OPERATOR = WarpAffine
