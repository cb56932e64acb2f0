"""Warp matrices. Generating uses only + - * /, so they are the same on every machine."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ...model import Array, DType, Extent, Rival, Stream, Tensor, Word
from ..warping.case import decoded


class MatrixFill(Word):
    PERSPECTIVE = "perspective"
    AFFINE = "affine"
    WILD = "wild"
    POLE = "pole"
    ZEROS = "zeros"
    IDENTITY = "identity"


def square(stored: Array, dtype: DType) -> Array:
    """[item, 3, 3] in float64. An affine matrix gets its last row."""
    matrices = decoded(stored, dtype)
    last_rows = np.broadcast_to([0.0, 0.0, 1.0], (len(matrices), 3 - matrices.shape[1], 3))
    return np.concatenate([matrices, last_rows], axis=1)


def matrix_data(tensor: Tensor, source: Extent, result: Extent, stream: Stream) -> Array:
    """One matrix per item, each mapping the pixels of `result` to positions in `source`."""
    noise = 2 * stream.uniform(9 * result.n).reshape(-1, 3, 3) - 1
    rows = tensor.shape[1]
    match tensor.fill:
        case MatrixFill.ZEROS:
            matrices = np.zeros_like(noise)
        case MatrixFill.IDENTITY:
            matrices = np.broadcast_to(np.eye(3), noise.shape)
        case MatrixFill.PERSPECTIVE:
            matrices = _fitted(np.eye(3) + 0.2 * noise, source, result)
        case MatrixFill.AFFINE:
            noise[:, 2] = 0
            matrices = _fitted(np.eye(3) + 0.4 * noise, source, result)
        case MatrixFill.WILD:
            unit = _wild(noise) if rows == 3 else _without_perspective(_wild(noise))
            matrices = _fitted(unit, source, result)
        case _:
            matrices = _with_pole(noise, source, result)
    return tensor.aliased(tensor.dtype.pack(matrices[:, :rows]))


def _wild(noise: Array) -> Array:
    """Rotated, mirrored and several images wide. The denominator has either sign, but no zero."""
    matrices = 4 * noise
    matrices[:, 2, :2] = 0.3 * noise[:, 2, :2]
    matrices[:, 2, 2] = np.copysign(1, noise[:, 2, 2])
    return matrices


def _fitted(unit: Array, source: Extent, result: Extent) -> Array:
    """Turn maps between squares from -1 to 1 into maps between pixels."""
    matrices = unit.copy()
    for column, length in enumerate((result.w, result.h)):
        matrices[:, :, 2] += matrices[:, :, column] * (1 / length - 1)
        matrices[:, :, column] *= 2 / length
    for row, length in enumerate((source.w, source.h)):
        matrices[:, row] = matrices[:, row] * (length / 2) + matrices[:, 2] * ((length - 1) / 2)
    return matrices


def _with_pole(noise: Array, source: Extent, result: Extent) -> Array:
    """The denominator is exactly 0 on a diagonal through the middle of the output."""
    matrices = np.zeros_like(noise)
    matrices[:, 2] = 1, -1, result.h // 2 - result.w // 2
    for row, length in enumerate((source.w, source.h)):
        wobble = noise[:, row] * (length / 4, length / 4, length)
        matrices[:, row] = wobble + matrices[:, 2] * ((length - 1) / 2)
    return matrices


def _adjugate(matrices: Array) -> Array:
    """The inverse up to a factor, which a perspective map ignores. It always exists."""
    return np.cross(matrices[:, [1, 2, 0]], matrices[:, [2, 0, 1]]).transpose(0, 2, 1)


def _transposed(rows: int, matrices: Array) -> Array:
    """An affine matrix keeps its offset."""
    turned = matrices.copy()
    turned[:, :rows, :rows] = matrices[:, :rows, :rows].transpose(0, 2, 1)
    return turned


def _without_perspective(matrices: Array) -> Array:
    affine = matrices.copy()
    affine[:, 2] = 0, 0, 1
    return affine


_HALF_PIXEL = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
_SWAP = [1, 0, 2]


def matrix_rival(dtype: DType, name: str, deed: str, change: Callable[[Array], Array]) -> Rival:
    def misread(stored: Array) -> Array:
        with np.errstate(all="ignore"):
            return change(square(stored, dtype))

    return Rival("matrix", name, deed, misreads={"matrix": misread})


def matrix_rivals(matrix: Tensor, source: Extent) -> Iterator[Rival]:
    rival, is_affine = partial(matrix_rival, matrix.dtype), matrix.shape[1] == 2
    deed = "inverts the matrix, as if it mapped the input to the output"
    yield rival("inverted", deed, _adjugate)
    yield rival("transposed", "transposes the matrix", partial(_transposed, matrix.shape[1]))
    deed = "swaps the axes, taking x for the row"
    yield rival("swapped", deed, lambda m: m[:, _SWAP][..., _SWAP])
    yield rival("swapped_input", "swaps the axes of the input position", lambda m: m[:, _SWAP])
    yield rival("swapped_output", "swaps the axes of the output pixel", lambda m: m[..., _SWAP])
    yield rival("first", "uses the first matrix for the whole batch", lambda m: m[[0] * len(m)])
    if not is_affine:
        yield rival("affine", "ignores the last row of the matrix", _without_perspective)
    back = 2 * np.eye(3) - _HALF_PIXEL
    yield rival("halves", "puts pixel centres at halves", lambda m: back @ m @ _HALF_PIXEL)
    # grid_sample takes positions from -1 to 1, at the outer pixels' centres or at their edges.
    x, y = ((length - 1) / length for length in (source.w, source.h))
    inward = np.array([[x, 0, x / 2], [0, y, y / 2], [0, 0, 1]])
    outward = np.array([[1 / (x or 1), 0, -0.5], [0, 1 / (y or 1), -0.5], [0, 0, 1]])
    deed = "normalises positions as for align_corners={}, but samples as for align_corners={}"
    yield rival("outward", deed.format(True, False), lambda m: outward @ m)
    yield rival("inward", deed.format(False, True), lambda m: inward @ m)
