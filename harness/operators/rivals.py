"""The rivals that do not depend on the operator: integer arithmetic, strides and channel order."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ..checker.expected import Tile
from ..model.case import Case
from ..model.dtypes import Array, DType
from ..model.rival import Rival, Scene, data_rival, field_rival
from ..model.strides import dense_strides, span
from ..model.tensor import Tensor
from ..model.words import Mode, Rounding

USUAL_CUBIC_A = (-0.5, -0.75, -1.0)

_ROUNDINGS = {
    Rounding.TRUNCATE: "truncates instead of rounding",
    Rounding.HALF_UP: "rounds halves up",
    Rounding.HALF_EVEN: "rounds halves to even",
    Rounding.HALF_AWAY: "rounds halves away from zero",
    Rounding.NEAREST: "rounds to nearest",
}


def cubic_rivals(mode: Mode, cubic_a: float) -> Iterator[Rival]:
    for other in USUAL_CUBIC_A:
        if mode is Mode.CUBIC and other != cubic_a:
            yield field_rival(f"uses cubic_a {other:g}", cubic_a=other)


def arithmetic_rivals(case: Case) -> Iterator[Rival]:
    if not case.dtype.is_integer:
        return
    for rounding, deed in _ROUNDINGS.items():
        if rounding is not case.rounding:
            yield field_rival(deed, rounding=rounding)
    yield _tile_rival("rounding", "rounds down, negative values too", _floored, case.dtype)
    yield _tile_rival(
        "saturation", "does not saturate, so overshoot wraps round", _wrapped, case.dtype
    )


def _tile_rival(
    topic: str, deed: str, change: Callable[[Tile, DType], Tile], dtype: DType
) -> Rival:
    def apply(scene: Scene) -> Scene:
        return replace(scene, adjust=lambda tiles: (change(t, dtype) for t in scene.adjust(tiles)))

    return Rival(topic, deed, apply)


def _floored(tile: Tile, dtype: DType) -> Tile:
    low, high = np.floor(tile.value - tile.slack), np.floor(tile.value + tile.slack + 1e-9)
    if tile.bounds:
        low, high = np.minimum(low, np.floor(tile.bounds[0])), np.maximum(high, tile.bounds[1])
    return replace(tile, value=low, slack=0.0, bounds=(low, high))


def _wrapped(tile: Tile, dtype: DType) -> Tile:
    """A value within its slack of the range's end may or may not have wrapped."""
    smallest, largest = dtype.range
    period = largest - smallest + 1
    shifts = [
        np.floor((tile.value + side * (tile.slack + 1e-9) - smallest + 0.5) / period) * period
        for side in (-1, 1)
    ]
    bounds = tile.bounds and (tile.bounds[0] - shifts[1], tile.bounds[1] - shifts[0])
    return replace(
        tile, value=tile.value - shifts[0], alternatives=(tile.value - shifts[1],), bounds=bounds
    )


def addressing_rivals(case: Case) -> Iterator[Rival]:
    for name, tensor in case.operands.items():
        dense = dense_strides(tensor.shape)
        origin, length = span(tensor.shape, tensor.strides)
        if not tensor.is_dense and origin + tensor.size <= length:
            deed = f"ignores the strides of the {name}, and reads it as dense"
            yield data_rival(f"{name}.strides", deed, name, partial(_misread, tensor, dense))
    if case.layout.is_packed:
        deed = "reverses the four lanes of each channel block"
        yield data_rival("channels", deed, "input", lambda data: data[..., ::-1])
    elif case.input_extent.c > 1:
        reverse = partial(np.flip, axis=case.layout.axes.index("c"))
        yield data_rival("channels", "reverses the order of the channels", "input", reverse)
    if case.dtype.storage == np.int8:
        yield Rival("dtype", "reads int8 as if it were uint8", _as_unsigned)


def _misread(tensor: Tensor, strides: tuple[int, ...], data: Array) -> Array:
    """What other strides find in the buffer of the first run, whose gaps have all bits set."""
    origin, length = span(tensor.shape, tensor.strides)
    memory = np.full(length * data.itemsize, 0xFF, np.uint8)

    def view(steps: tuple[int, ...]) -> Array:
        offset, byte_steps = origin * data.itemsize, [step * data.itemsize for step in steps]
        return np.ndarray(tensor.shape, data.dtype, memory, offset, byte_steps)

    view(tensor.strides)[...] = data
    return view(strides)


def _as_unsigned(scene: Scene) -> Scene:
    inputs = {**scene.inputs, "input": scene.inputs["input"].view(np.uint8)}

    def signed_again(tiles: Iterator[Tile]) -> Iterator[Tile]:
        for tile in scene.adjust(tiles):
            yield _wrapped(replace(tile, value=tile.value.clip(0, 255)), DType.INT8)

    return Scene(scene.case.but(dtype=DType.UINT8), inputs, signed_again)
