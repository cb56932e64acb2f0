"""The rivals that do not depend on the operator: integer arithmetic, strides and channel order."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...model import Array, Case, DType, Rival, Role, Rounding, Tensor, Tile, choice_rivals
from ...model.strides import dense_strides, span

_ROUNDINGS = {
    Rounding.TRUNCATE: "truncates instead of rounding",
    Rounding.FLOOR: "rounds down, negative values too",
    Rounding.HALF_UP: "rounds halves up",
    Rounding.HALF_EVEN: "rounds halves to even",
    Rounding.HALF_AWAY: "rounds halves away from zero",
    Rounding.NEAREST: "rounds to nearest",
}


def arithmetic_rivals(case: Case) -> Iterator[Rival]:
    if not case.dtype.is_integer:
        return
    for rounding, deed in _ROUNDINGS.items():
        yield from choice_rivals("rounding", case.rounding, [rounding], deed)
    deed = "does not saturate, so overshoot wraps round"
    wrapped = partial(_wrapped, dtype=case.dtype, truncates=case.rounding is Rounding.TRUNCATE)
    yield Rival("saturation", "wraps", deed, adjusts=wrapped)


def _wrapped(tile: Tile, dtype: DType, *, truncates: bool = False) -> Tile:
    """A value within its slack of the range's end may or may not have wrapped."""
    if truncates:  # toward zero, and so before the sign can change
        ends = (np.trunc(tile.value + side * (tile.slack + 1e-9)) for side in (-1, 1))
        low, high = (each.astype(np.int64).astype(dtype.storage) * 1.0 for each in ends)
        between = low, np.maximum(low, high)
        return replace(tile, value=low, slack=0.0, alternatives=(high,), bounds=between)
    smallest, largest = dtype.range
    period = largest - smallest + 1
    shifts = [
        np.floor((tile.value + side * (tile.slack + 1e-9) - smallest + 0.5) / period) * period
        for side in (-1, 1)
    ]
    bounds = tile.bounds and (tile.bounds[0] - shifts[1], tile.bounds[1] - shifts[0])
    value, other = (tile.value - shift for shift in shifts)
    return replace(tile, value=value, alternatives=(other,), bounds=bounds)


def addressing_rivals(case: Case) -> Iterator[Rival]:
    for name, tensor in case.tensors(Role.INPUT).items():
        origin, length = span(tensor.shape, tensor.strides)
        if not tensor.is_dense and origin + tensor.size <= length:
            deed = f"ignores the strides of the {name}, and reads it as dense"
            as_dense = partial(_misread, tensor, dense_strides(tensor.shape))
            yield Rival(f"{name}.strides", "dense", deed, misreads={name: as_dense})
    source, is_interleaved = case.input, case.layout.axes == f"n{case.layout.space}c"
    origin, length = span(source.shape, source.strides)
    if is_interleaved and source.extent.c > 1 and origin + source.size <= length:
        deed = "ignores the strides of the input, and reads its interleaved channels as planes"
        batch, channels, *space = dense_strides(
            (source.shape[0], source.shape[-1], *source.shape[1:-1])
        )
        as_planes = partial(_misread, source, (batch, *space, channels))
        yield Rival("input.strides", "planes", deed, misreads={"input": as_planes})
    if case.layout.is_packed:
        deed = "reverses the four lanes of each channel block"
        yield Rival("channels", "lanes", deed, misreads={"input": partial(np.flip, axis=-1)})
    elif case.input.extent.c > 1:
        reverse = {"input": partial(np.flip, axis=case.input.axes.index("c"))}
        yield Rival("channels", "order", "reverses the order of the channels", misreads=reverse)
    if case.dtype.storage == np.int8:
        yield Rival(
            "dtype",
            "unsigned",
            "reads int8 as if it were uint8",
            changes={"dtype": DType.UINT8},
            misreads={"input": lambda data: data.view(np.uint8)},
            adjusts=stored_as_unsigned,
        )


def stored_as_unsigned(tile: Tile) -> Tile:
    """Saturated as uint8, and then read as int8."""
    return _wrapped(replace(tile, value=tile.value.clip(0, 255)), DType.INT8)


def _misread(tensor: Tensor, strides: tuple[int, ...], data: Array) -> Array:
    """What other strides find in the buffer of the first run, whose gaps have all bits set."""
    origin, length = span(tensor.shape, tensor.strides)
    memory = np.full(length * data.itemsize, 0xFF, np.uint8)

    def view(steps: tuple[int, ...]) -> Array:
        offset, byte_steps = origin * data.itemsize, [step * data.itemsize for step in steps]
        return np.ndarray(tensor.shape, data.dtype, memory, offset, byte_steps)

    view(tensor.strides)[...] = data
    return view(strides)
