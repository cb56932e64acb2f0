"""States one sampling node as the fields of cases."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper

from ...model import SAMPLE_DTYPES, Array, DType, Fields, Given, Layout, Mode, Shape
from .values import Scope, Unstatable, Value

_MODES = {"bilinear": Mode.LINEAR, "trilinear": Mode.LINEAR, "bicubic": Mode.CUBIC}
# Positions that only the running model knows are made in these ways.
_POSITION_FILLS = ("uniform", "edges")
_MOST_BOXES = 16
PLANAR = {1: Layout.NCW, 2: Layout.NCHW, 3: Layout.NCDHW}


@dataclass(frozen=True)
class Node:
    """A node, and all that is known around it."""

    proto: NodeProto
    scope: Scope
    opset: int
    # The outputs that a test folder has stored, by name.
    stored: Mapping[str, Array]

    @property
    def name(self) -> str:
        return self.proto.name or self.proto.output[0]

    @property
    def expected(self) -> Array | None:
        return self.stored.get(self.proto.output[0])

    def attribute(self, name: str, default: Any = None) -> Any:
        for each in self.proto.attribute:
            if each.name == name:
                value = helper.get_attribute_value(each)
                return value.decode(errors="replace") if isinstance(value, bytes) else value
        return default

    def input(self, place: int) -> Value | None:
        """None for one that is left out, or is empty, which means the same."""
        name = self.proto.input[place] if place < len(self.proto.input) else ""
        value = self.scope.get(name, Value()) if name else None
        return None if value is None or value.shape == (0,) else value

    def required(self, place: int, role: str) -> Value:
        if (value := self.input(place)) is None:
            raise Unstatable(f"it has no {role}")
        return value

    def shape(self, place: int, role: str) -> Shape:
        value = self.required(place, role)
        if value.shape is None:
            raise Unstatable(f"the shape of its {role} is not known, since {_why(value)}")
        if 0 in value.shape:
            raise Unstatable(f"its {role} is empty, of shape {list(value.shape)}")
        return value.shape

    def constant(self, place: int, role: str) -> Array:
        value = self.required(place, role)
        if value.data is None:
            raise Unstatable(f"its {role} are not known, since {_why(value)}")
        return value.data()

    def dtype(self, place: int) -> DType:
        name = TensorProto.DataType.Name(self.required(place, "input").element_type).lower()
        with suppress(ValueError):
            if (dtype := DType.read(name)) in SAMPLE_DTYPES:
                return dtype
        raise Unstatable(f"no case can hold {name}")

    def mode(self, default: str) -> Any:
        written = self.attribute("mode", default)
        return _MODES.get(written, written)

    def images(self, source: Shape, result: Shape) -> dict[str, Any]:
        """The input and the output in these shapes, with the data of a test that has stored it."""
        fields = {"dtype": self.dtype(0), "input.shape": source, "output.shape": result}
        if self.expected is None or not (data := self.required(0, "input").data):
            return fields
        given = {"input.values": data(), "output.values": self.expected}
        return fields | {key: Given(each.astype(np.float64).ravel()) for key, each in given.items()}


def _why(value: Value) -> str:
    return value.doubt or "it depends on the model's input"


def decimal(number: Any) -> float:
    """The number that was written, before it became a float32."""
    return float(str(np.float32(number)))


def _positions(name: str, data: Callable[[], Array] | None) -> Iterator[Fields]:
    if data:
        yield {f"{name}.values": Given(data().astype(np.float64))}
    else:
        yield from ({f"{name}.fill": fill} for fill in _POSITION_FILLS)


def grid_sample_cases(node: Node) -> Iterator[Fields]:
    source, grid = node.shape(0, "input"), node.shape(1, "grid")
    if len(source) not in (4, 5) or len(grid) != len(source):
        raise Unstatable(f"it samples {list(source)} by {list(grid)}, not an image or a volume")
    fields = {
        "op": "grid_sample",
        "layout": PLANAR[len(source) - 2],
        "mode": node.mode("linear"),
        "border": node.attribute("padding_mode", "zeros"),
        "coordinates": "align_corners" if node.attribute("align_corners") else "half_pixel",
        "grid.dtype": node.dtype(1),
        **node.images(source, (*source[:2], *grid[1:-1])),
    }
    return (fields | {**each} for each in _positions("grid", node.required(1, "grid").data))


def roi_align_cases(node: Node) -> Iterator[Fields]:
    source, boxes = node.shape(0, "input"), node.required(1, "rois")
    corners, images = boxes.data, node.required(2, "batch_indices").data
    rows = (lambda: np.column_stack([images(), corners()])) if corners and images else None
    count = boxes.shape[0] if boxes.shape and boxes.shape[0] else _MOST_BOXES
    size = node.attribute("output_height", 1), node.attribute("output_width", 1)
    usual = "half_pixel" if node.opset >= 16 else "output_half_pixel"
    fields = {
        "op": "roi_align",
        "pooling": node.attribute("mode", "avg"),
        "coordinates": node.attribute("coordinate_transformation_mode", usual),
        "spatial_scale": decimal(node.attribute("spatial_scale", 1)),
        "sampling_ratio": max(node.attribute("sampling_ratio", 0), 0),
        "rois.dtype": node.dtype(0),
        **node.images(source, (count if rows else min(count, _MOST_BOXES), source[1], *size)),
    }
    return (fields | {**each} for each in _positions("rois", rows))
