"""A case as one ONNX node and its inputs, for the runtimes that load ONNX."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import TensorProto, ValueInfoProto, helper

from kernelgate import Params

from .translation import (
    Array,
    call_text,
    conversions,
    dense_nchw,
    grid_conventions,
    image_size,
    in_layout,
    input_copy,
    is_channels_last,
    output_copy,
    positions_copy,
    repacking,
    require,
    sampling_grid,
    telling_scale,
    transposition,
    widened,
)

# Pinned, because onnx's newest opset is usually ahead of what a runtime loads.
OPSETS = {"Resize": 19, "GridSample": 22, "RoiAlign": 16}
IR_VERSION = 10


@dataclass(frozen=True)
class Node:
    op: str
    # An empty name skips an optional input.
    inputs: tuple[str, ...]
    attributes: tuple[tuple[str, Any], ...]

    def __str__(self) -> str:
        arguments = repr(self.op), repr(list(self.inputs)), "['y']"
        return call_text("helper.make_node", *arguments, **dict(self.attributes))

    def model(
        self, inputs: Sequence[ValueInfoProto], constants: Sequence[TensorProto] = ()
    ) -> bytes:
        """The output has the type of the first input."""
        node = helper.make_node(self.op, self.inputs, ["y"], **dict(self.attributes))
        output = helper.make_tensor_value_info("y", inputs[0].type.tensor_type.elem_type, None)
        graph = helper.make_graph([node], self.op, inputs, [output], constants)
        opsets = [helper.make_opsetid("", OPSETS[self.op])]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        return bytes(model.SerializeToString())


@dataclass(frozen=True)
class Graph:
    node: Node
    feeds: dict[str, Array]
    channels_last: bool = False
    # How the grid or the boxes had to be copied.
    copy: str | None = None

    def via(self, src: Array, dst: Array, params: Params) -> str | None:
        is_transposed = is_channels_last(params) and not self.channels_last
        return conversions(
            repacking(params),
            is_transposed and transposition(params, f"NC{params.layout.space.upper()}"),
            self.copy,
            input_copy(src),
            output_copy(dst),
        )

    def laid_out(self, result: Array, params: Params) -> Array:
        return result if self.channels_last else in_layout(result, params)


def resize_graph(src: Array, params: Params, channels_last: bool) -> Graph:
    require(params.mode in ("nearest", "linear", "cubic"), f"Resize has no {params.mode}")
    before, after = image_size(src, params), params.size
    image = np.ascontiguousarray(src) if channels_last else dense_nchw(src, params)
    spatial = np.arange(len(after)) + (1 if channels_last else 2)
    feeds: dict[str, Array] = {"x": image}
    if params.roi:
        roi = np.repeat([[0], [1]], image.ndim, axis=1).astype(np.float32)
        roi[:, spatial] = np.reshape(params.roi, (2, -1))
        feeds["roi"] = roi.ravel()
    if scale := telling_scale(params, before, after):
        factors = np.ones(image.ndim, np.float32)
        factors[spatial] = scale
        floored = (np.array(before, np.float32) * factors[spatial]).astype(int)
        require(tuple(floored) == after, "with a scale, the size is always rounded down in float32")
        feeds["scales"] = factors
    else:
        feeds["sizes"] = np.array(image.shape, np.int64)
        feeds["sizes"][spatial] = after
    slots = ("x", "roi", "scales") if scale else ("x", "roi", "scales", "sizes")
    inputs = tuple(name if name in feeds else "" for name in slots)
    attributes: dict[str, Any] = {
        "mode": str(params.mode),
        "coordinate_transformation_mode": str(params.coordinates),
    }
    if params.roi:
        attributes["extrapolation_value"] = params.extrapolation_value
    if params.mode == "nearest":
        attributes["nearest_mode"] = str(params.nearest_rounding)
    if params.mode == "cubic":
        attributes["cubic_coeff_a"] = params.cubic_a
    attributes |= {flag: 1 for flag in ("antialias", "exclude_outside") if getattr(params, flag)}
    return Graph(Node("Resize", inputs, tuple(attributes.items())), feeds, channels_last)


def warp_graph(src: Array, matrix: Array, params: Params) -> Graph:
    positions, padding, align_corners = sampling_grid(src, matrix, params)
    with np.errstate(over="ignore"):
        grid = positions.astype(_grid_dtype(src))
    feeds = {"x": dense_nchw(src, params), "grid": grid}
    return Graph(_grid_node(params, padding, align_corners), feeds)


def grid_sample_graph(src: Array, grid: Array, params: Params) -> Graph:
    node, wide = _grid_node(params, *grid_conventions(params)), _grid_dtype(src)
    feeds = {"x": dense_nchw(src, params), "grid": widened(grid, wide, "grid")}
    return Graph(node, feeds, copy=positions_copy(grid, wide, "grid"))


def _grid_dtype(src: Array) -> np.dtype[Any]:
    return np.promote_types(src.dtype, np.float32)


def _grid_node(params: Params, padding: str, align_corners: bool) -> Node:
    attributes = {
        "mode": str(params.mode),
        "padding_mode": padding,
        "align_corners": int(align_corners),
    }
    return Node("GridSample", ("x", "grid"), tuple(attributes.items()))


def roi_align_graph(src: Array, rois: Array, params: Params) -> Graph:
    boxes, is_offset = widened(rois, src.dtype, "rois"), params.coordinates == "half_pixel"
    feeds = {
        "x": dense_nchw(src, params),
        "boxes": np.ascontiguousarray(boxes[:, 1:]),
        "images": boxes[:, 0].astype(np.int64),
    }
    attributes = {
        "coordinate_transformation_mode": "half_pixel" if is_offset else "output_half_pixel",
        "mode": str(params.pooling),
        "output_height": params.size[0],
        "output_width": params.size[1],
        "sampling_ratio": params.sampling_ratio,
        "spatial_scale": params.spatial_scale,
    }
    node = Node("RoiAlign", tuple(feeds), tuple(attributes.items()))
    return Graph(node, feeds, copy=positions_copy(rois, src.dtype, "rois"))
