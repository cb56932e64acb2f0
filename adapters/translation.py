"""What the bundled adapters need in common to restate a case in a library's terms."""

from collections.abc import Container, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kernelgate import Params, Unsupported, to_nchw

Array: TypeAlias = NDArray[Any]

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


def image_size(array: Array, params: Params) -> tuple[int, int]:
    rows, columns = {"NHWC": (1, 2), "NHWCD4": (1, 3)}.get(params.layout, (2, 3))
    return array.shape[rows], array.shape[columns]


def telling_scale(
    params: Params, before: tuple[int, int], after: tuple[int, int]
) -> tuple[float, float] | None:
    """The scale, unless the two sizes say the same."""
    return None if params.scale == (after[0] / before[0], after[1] / before[1]) else params.scale


def plain_coordinates(params: Params, before: tuple[int, int], after: tuple[int, int]) -> str:
    """The variants of half_pixel differ from it only at length 1, or under an inexact scale."""
    same = {
        "pytorch_half_pixel": min(after) > 1,
        "half_pixel_symmetric": telling_scale(params, before, after) is None,
    }
    return "half_pixel" if same.get(params.coordinates) else params.coordinates


def conversions(*steps: str | bool | None) -> str | None:
    """A `via` from the steps that were needed."""
    return "; ".join(step for step in steps if isinstance(step, str)) or None


def repacking(params: Params) -> str | None:
    return f"{params.layout} unpacked to NCHW" if params.layout in PACKED_LAYOUTS else None


def output_copy(dst: Array) -> str | None:
    return None if dst.flags.c_contiguous else "result copied into the strided output"


def sampling_grid(src: Array, matrix: Array, params: Params) -> tuple[Array, str, bool]:
    """A warp as grid sampling: the float64 grid, the padding mode and align_corners."""
    require(params.border in GRID_BORDERS, f"grid sampling has no {params.border} border")
    require(params.border_value == 0, "grid sampling has only a border value of 0")
    require(params.cubic_a == -0.75, "cubic grid sampling has only cubic_a -0.75")
    padding, align_corners = GRID_BORDERS[params.border]
    y, x = np.indices(params.size)
    pixels = np.stack([x, y, np.ones_like(x)], axis=-1)
    lengths = np.array(image_size(src, params)[::-1])
    with np.errstate(all="ignore"):
        mapped = pixels @ matrix.astype(np.float64).transpose(0, 2, 1)[:, None]
        positions = mapped[..., :2] / mapped[..., 2:]
        if align_corners:
            return 2 * positions / np.maximum(lengths - 1, 1) - 1, padding, align_corners
        return (2 * positions + 1) / lengths - 1, padding, align_corners


def dense_nchw(array: Array, params: Params) -> Array:
    return np.ascontiguousarray(to_nchw(array, params.layout))


def call_text(function: str, *arguments: str, **keywords: object) -> str:
    return f"{function}({', '.join([*arguments, *(f'{k}={v!r}' for k, v in keywords.items())])})"


def array_text(array: Array) -> str:
    """Python source for an array of floats, which may hold NaN or infinity."""
    return f"np.array({array.tolist()})".replace("inf", "np.inf").replace("nan", "np.nan")
