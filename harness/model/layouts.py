"""Axes, memory layouts, and the one axis order in which the harness looks at every tensor.

Axes are a letter each: `n` for the batch, `c` for channels, and `d`, `h` and `w` for space. In a
packed layout `c` counts blocks of channels, and `l` is the lane within a block.
"""

from functools import cache, cached_property, lru_cache
from typing import TypeAlias

from .dtypes import Array
from .words import Word

Shape: TypeAlias = tuple[int, ...]

LANES = 4
SPACE = "dhw"
LENGTH_NAMES = {"d": "depth", "h": "height", "w": "width"}
STEP_NAMES = {"n": "batch", "c": "channel", "l": "lane", "d": "slice", "h": "row", "w": "column"}


class Extent(tuple[int, ...]):
    """The lengths [n, c, h, w] of a tensor in any layout. Only a volume has [n, c, d, h, w]."""

    n = property(lambda self: self[0])
    c = property(lambda self: self[1])
    h = property(lambda self: self[-2])
    w = property(lambda self: self[-1])

    @property
    def size(self) -> Shape:
        return self[2:]

    @property
    def by_axis(self) -> dict[str, int]:
        return dict(zip("nc" + SPACE[-len(self.size) :], self, strict=True))


def space_of(axes: str) -> str:
    return SPACE if "d" in axes else "hw"


@lru_cache(maxsize=4096)
def extent_of(shape: Shape, axes: str) -> Extent:
    length = dict.fromkeys("nclhw", 1) | dict(zip(axes, shape, strict=True))
    size = (length[axis] for axis in space_of(axes))
    return Extent((length["n"], length["c"] * length["l"], *size))


def shape_of(extent: Shape, axes: str) -> Shape:
    length = Extent(extent).by_axis
    if "l" in axes:
        length |= {"c": length["c"] // LANES, "l": LANES}
    return tuple(length[axis] for axis in axes)


def planes_of(array: Array, axes: str) -> Array:
    """View an array as [item, block, lane] and then space, which never needs a copy."""
    padding, order = _to_planes(axes)
    return array[padding].transpose(order)


@cache
def _to_planes(axes: str) -> tuple[tuple[slice | None, ...], list[int]]:
    wanted = "ncl" + space_of(axes)
    missing = "".join(axis for axis in wanted if axis not in axes)
    padding = (slice(None),) * len(axes) + (None,) * len(missing)
    return padding, [(axes + missing).index(axis) for axis in wanted]


def unarranged(array: Array, axes: str) -> Array:
    """The array in the order of its extent. Only a packed one may be copied."""
    planes = planes_of(array, axes)
    n, blocks, lanes, *size = planes.shape
    return planes[:, :, 0] if lanes == 1 else planes.reshape(n, blocks * lanes, *size)


def arranged(array: Array, axes: str) -> Array:
    """View an array that is in the order of its extent in the order of `axes`."""
    n, c, *size = array.shape
    lanes, order, dropped = _from_planes(axes)
    view: Array = array.reshape(n, c // lanes, lanes, *size).transpose(order)[dropped]
    return view


@cache
def _from_planes(axes: str) -> tuple[int, list[int], tuple[int, ...]]:
    planes = "ncl" + space_of(axes)
    unused = [axis for axis in planes if axis not in axes]
    order = [planes.index(axis) for axis in (*unused, *axes)]
    return LANES if "l" in axes else 1, order, (0,) * len(unused)


class Layout(Word):
    NCHW = CHANNELS_FIRST = "NCHW"
    NHWC = CHANNELS_LAST = "NHWC"
    NCHW4 = "NCHW4"
    NHWCD4 = "NHWCD4"
    HWC = "HWC"
    CHW = "CHW"
    NCW = NCL = "NCW"
    NWC = NLC = "NWC"
    NCDHW = "NCDHW"
    NDHWC = CHANNELS_LAST_3D = "NDHWC"

    @cached_property
    def axes(self) -> str:
        # A microkernel sees a run of pixels, which counts as one row.
        special = {"NCHW4": "nchwl", "NHWCD4": "nhcwl", "HWC": "wc", "CHW": "cw"}
        return special.get(self, self.lower())

    @cached_property
    def space(self) -> str:
        """The axes that a size or a scale has. An extent adds a height of 1 where there is none."""
        return "".join(axis for axis in SPACE if axis in self.axes)

    @property
    def is_packed(self) -> bool:
        return "l" in self.axes


IMAGE_LAYOUTS = (Layout.NCHW, Layout.NHWC, Layout.NCHW4, Layout.NHWCD4)
LINE_LAYOUTS = (Layout.NCW, Layout.NWC)
VOLUME_LAYOUTS = (Layout.NCDHW, Layout.NDHWC)


def to_nchw(array: Array, layout: str) -> Array:
    """Arrange an array of `layout` as [N, C, H, W]. Only a packed layout may be copied."""
    return unarranged(array, Layout.read(layout).axes)


def from_nchw(array: Array, layout: str) -> Array:
    """View an [N, C, H, W] array in the axis order of `layout`."""
    return arranged(array, Layout.read(layout).axes)
