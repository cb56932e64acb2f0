"""Memory layouts, and the one axis order in which the harness looks at all of them."""

from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

from .dtypes import Array
from .words import Word

Shape: TypeAlias = tuple[int, ...]

LANES = 4


class Extent(NamedTuple):
    """The size of a batch of images, whatever its layout."""

    n: int
    c: int
    h: int
    w: int


class Layout(Word):
    NCHW = "NCHW"
    NHWC = "NHWC"
    NCHW4 = "NCHW4"
    NHWCD4 = "NHWCD4"
    HWC = "HWC"
    CHW = "CHW"

    @cached_property
    def axes(self) -> str:
        """A letter per axis. In a packed layout `c` counts blocks, and `l` is the lane in one."""
        return _AXES[self]

    @property
    def is_packed(self) -> bool:
        return "l" in self.axes

    def extent(self, shape: Shape) -> Extent:
        return _extent(self.axes, shape)

    def shape(self, extent: Extent) -> Shape:
        n, c, h, w = extent
        lengths = {"n": n, "c": c // LANES if self.is_packed else c, "h": h, "w": w, "l": LANES}
        return tuple(lengths[axis] for axis in self.axes)

    def planes(self, array: Array) -> Array:
        """View an array as [item, block, lane, row, column], which never needs a copy."""
        padding, order = self._to_planes
        return array[padding].transpose(order)

    @cached_property
    def _to_planes(self) -> tuple[tuple[slice | None, ...], list[int]]:
        missing = "".join(axis for axis in "nclhw" if axis not in self.axes)
        padding = (slice(None),) * len(self.axes) + (None,) * len(missing)
        return padding, [(self.axes + missing).index(axis) for axis in "nclhw"]


@lru_cache(maxsize=4096)
def _extent(axes: str, shape: Shape) -> Extent:
    length = dict.fromkeys("nclhw", 1) | dict(zip(axes, shape, strict=True))
    return Extent(length["n"], length["c"] * length["l"], length["h"], length["w"])


# A microkernel sees a run of pixels, which counts as one row.
_AXES = {
    Layout.NCHW: "nchw",
    Layout.NHWC: "nhwc",
    Layout.NCHW4: "nchwl",
    Layout.NHWCD4: "nhcwl",
    Layout.HWC: "wc",
    Layout.CHW: "cw",
}
IMAGE_LAYOUTS = (Layout.NCHW, Layout.NHWC, Layout.NCHW4, Layout.NHWCD4)


def to_nchw(array: Array, layout: str) -> Array:
    """Arrange an array of `layout` as [N, C, H, W]. Only a packed layout may be copied."""
    planes = Layout.read(layout).planes(array)
    n, blocks, lanes, h, w = planes.shape
    return planes[:, :, 0] if lanes == 1 else planes.reshape(n, blocks * lanes, h, w)


def from_nchw(array: Array, layout: str) -> Array:
    """View an [N, C, H, W] array in the axis order of `layout`."""
    target = Layout.read(layout)
    n, c, h, w = array.shape
    lanes = LANES if target.is_packed else 1
    planes = array.reshape(n, c // lanes, lanes, h, w)
    order = ["nclhw".index(axis) for axis in target.axes]
    others = [place for place in range(5) if place not in order]
    arranged: Array = planes.transpose(others + order)[(0,) * len(others)]
    return arranged
