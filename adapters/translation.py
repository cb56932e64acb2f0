"""What the bundled adapters need in common to restate a case in a library's terms."""

from collections.abc import Container, Mapping
from copy import copy
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kernelgate import Params, Unsupported, from_nchw, to_nchw

Array: TypeAlias = NDArray[Any]
Size: TypeAlias = tuple[int, ...]

DEVICE_COPY = "copied to the device, without any stride gaps, and back"
PACKED_LAYOUTS = ("NCHW4", "NHWCD4")

# The padding mode and align_corners under which a sampling grid has each border.
GRID_BORDERS = {
    "constant": ("zeros", False),
    "replicate": ("border", False),
    "reflect": ("reflection", False),
    "reflect_101": ("reflection", True),
}


def refuse_options(options: Mapping[str, Any], *known: str) -> None:
    if "device" in options and "device" not in known:
        raise ValueError(f"this adapter does not run on {options['device']}")
    if unknown := sorted(options.keys() - set(known)):
        raise ValueError(
            f"unknown option {', '.join(unknown)}; it takes {', '.join(known) or 'none'}"
        )


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Unsupported(otherwise)


def require_dtype(params: Params, dtypes: Container[str], call: str) -> None:
    require(params.dtype in dtypes, f"{call} has no {params.dtype}")
    require(params.rounding == "nearest", "the rounding of integers cannot be chosen")


def image_size(array: Array, params: Params) -> Size:
    return tuple(array.shape[params.layout.axes.index(axis)] for axis in params.layout.space)


def size_ratios(before: Size, after: Size) -> tuple[float, ...]:
    return tuple(new / old for old, new in zip(before, after, strict=True))


def telling_scale(params: Params, before: Size, after: Size) -> tuple[float, ...] | None:
    """The scale, unless the two sizes say the same."""
    return None if params.scale == size_ratios(before, after) else params.scale


def plain_coordinates(params: Params, before: Size, after: Size) -> str:
    """The variants of half_pixel differ from it only at length 1, or under an inexact scale."""
    same = {
        "pytorch_half_pixel": min(after) > 1,
        "half_pixel_symmetric": telling_scale(params, before, after) is None,
    }
    return "half_pixel" if same.get(params.coordinates) else params.coordinates


def shrinks(params: Params, before: Size) -> bool:
    return min(params.scale or size_ratios(before, params.size)) < 1


def without_idle_flags(params: Params, before: Size) -> Params:
    """Antialias does nothing unless an axis shrinks. To drop a plain linear filter's one outside
    tap is to repeat the edge."""
    plain = copy(params)
    plain.antialias = params.antialias and shrinks(params, before)
    plain.exclude_outside = params.exclude_outside and (plain.antialias or params.mode != "linear")
    return plain


def conversions(*steps: str | bool | None) -> str | None:
    """A `via` from the steps that were needed."""
    return "; ".join(step for step in steps if isinstance(step, str)) or None


def repacking(params: Params) -> str | None:
    return f"{params.layout} unpacked to NCHW" if params.layout in PACKED_LAYOUTS else None


def transposition(params: Params, layout: str) -> str:
    return f"{params.layout} transposed to {layout}"


def input_copy(src: Array) -> str | None:
    return None if src.flags.c_contiguous else "input copied to dense strides"


def output_copy(dst: Array) -> str | None:
    return None if dst.flags.c_contiguous else "result copied into the strided output"


def has_border_value(params: Params) -> bool:
    return params.border_value != 0 or bool(params.border_values)


def grid_padding(params: Params, *, can_fill: bool = False) -> str:
    """The padding mode of grid sampling that gives the case's border."""
    require(params.border in GRID_BORDERS, f"grid sampling has no {params.border} border")
    require(can_fill or not has_border_value(params), "grid sampling has only a border value of 0")
    require(params.cubic_a == -0.75, "cubic grid sampling has only cubic_a -0.75")
    require(params.mode != "lanczos4", "grid sampling has no lanczos4")
    require(params.mode != "cubic" or len(params.size) == 2, "there is no cubic for volumes")
    return GRID_BORDERS[params.border][0]


def grid_conventions(params: Params) -> tuple[str, bool]:
    """The padding mode and align_corners for a case that has a grid of its own."""
    padding, align_corners = grid_padding(params), params.coordinates == "align_corners"
    mirrors_alike = padding != "reflection" or GRID_BORDERS[params.border][1] == align_corners
    require(mirrors_alike, f"grid sampling has no {params.border} with {params.coordinates}")
    return padding, align_corners


def widened(positions: Array, dtype: np.dtype[Any], name: str) -> Array:
    """A dense copy in the dtype that the library wants, where that loses nothing."""
    is_exact = positions.dtype == dtype or positions.itemsize < dtype.itemsize
    require(is_exact, f"the {name} must fit in {dtype}")
    return np.ascontiguousarray(positions, dtype)


def positions_copy(positions: Array, dtype: np.dtype[Any], name: str) -> str | None:
    if positions.dtype != dtype:
        return f"{name} widened to {dtype}"
    return None if positions.flags.c_contiguous else f"{name} copied to dense strides"


def warp_positions(matrix: Array, params: Params) -> Array:
    """A warp as a float64 map: the x and y that each output pixel samples."""
    y, x = np.indices(params.size)
    pixels = np.stack([x, y, np.ones_like(x)], axis=-1)
    with np.errstate(all="ignore"):
        mapped: Array = pixels @ matrix.astype(np.float64).transpose(0, 2, 1)[:, None]
        return mapped[..., :2] / mapped[..., 2:] if matrix.shape[1] == 3 else mapped


def sampling_grid(src: Array, matrix: Array, params: Params) -> tuple[Array, str, bool]:
    """A warp as grid sampling: the float64 grid, the padding mode and align_corners."""
    padding = grid_padding(params)
    align_corners = GRID_BORDERS[params.border][1]
    positions = warp_positions(matrix, params)
    lengths = np.array(image_size(src, params)[::-1])
    with np.errstate(all="ignore"):
        if align_corners:
            return 2 * positions / np.maximum(lengths - 1, 1) - 1, padding, align_corners
        return (2 * positions + 1) / lengths - 1, padding, align_corners


def channels_first(array: Array, params: Params) -> Array:
    """As [N, C] and then the layout's own axes of space."""
    nchw = to_nchw(array, params.layout)
    return nchw[:, :, 0] if len(params.size) == 1 else nchw


def in_layout(array: Array, params: Params) -> Array:
    return from_nchw(array[:, :, None] if len(params.size) == 1 else array, params.layout)


def is_channels_last(params: Params) -> bool:
    return params.layout.axes.endswith("c")


def dense_nchw(array: Array, params: Params) -> Array:
    return np.ascontiguousarray(channels_first(array, params))


def call_text(function: str, *arguments: str, **keywords: object) -> str:
    return f"{function}({', '.join([*arguments, *(f'{k}={v!r}' for k, v in keywords.items())])})"


def array_text(array: Array) -> str:
    """Python source for an array of floats, which may hold NaN or infinity."""
    return f"np.array({array.tolist()})".replace("inf", "np.inf").replace("nan", "np.nan")
