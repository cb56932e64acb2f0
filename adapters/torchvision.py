"""torchvision: transforms.v2.functional.resize and ops.roi_align."""

from collections.abc import Mapping
from typing import Any

import torchvision
from torchvision import ops
from torchvision.transforms.v2 import functional

from kernelgate import Params, Prepared

from .torch_calls import (
    FLOATS,
    choose_device,
    image_tensor,
    interpolation,
    positions_tensor,
    prepared,
)
from .translation import (
    Array,
    call_text,
    conversions,
    image_size,
    require,
    require_dtype,
    shrinks,
    without_idle_flags,
)

version = torchvision.__version__
features: list[str] = []

_INTEGERS = ("uint8", "int8", "quint8", "qint8", "uint16", "int16")


def setup(options: Mapping[str, Any]) -> None:
    features[:] = [choose_device(options)]


def resize(src: Array, dst: Array, params: Params) -> Prepared:
    require_dtype(params, (*FLOATS, *_INTEGERS), "resize")
    require(params.mode != "area", "resize has no area for tensors")
    before = image_size(src, params)
    # Its antialias drops the taps outside the image, so it stands for both flags.
    asked = without_idle_flags(params, before)
    if params.exclude_outside and (params.antialias or not shrinks(params, before)):
        asked.antialias = asked.exclude_outside = True
    torch_arguments, _ = interpolation(asked, before, params.size)
    require("size" in torch_arguments, "resize always steps by the ratio of the sizes")
    require(not torch_arguments.get("align_corners"), "resize has no align_corners")
    arguments = {
        "size": list(params.size),
        "interpolation": torch_arguments["mode"],
        "antialias": asked.antialias,
    }
    # It has no quantized tensors, so it gets their stored integers.
    asked.dtype = type(params.dtype)(params.dtype.removeprefix("q"))
    image, via = image_tensor(src, asked)
    return prepared(
        lambda: functional.resize(image, **arguments),
        dst,
        asked,
        via,
        call_text("v2.functional.resize", "x", **arguments),
        lambda: "from torchvision.transforms import v2\n\n",
    )


def roi_align(src: Array, rois: Array, dst: Array, params: Params) -> Prepared:
    require_dtype(params, ("float64", "float32", "float16"), "roi_align")
    require(params.pooling == "avg", "roi_align only averages")
    (image, via), (boxes, copy) = image_tensor(src, params), positions_tensor(rois, src, "rois")
    arguments = {
        "output_size": params.size,
        "spatial_scale": params.spatial_scale,
        "sampling_ratio": params.sampling_ratio,
        "aligned": params.coordinates == "half_pixel",
    }
    return prepared(
        lambda: ops.roi_align(image, boxes, **arguments),
        dst,
        params,
        conversions(via, copy),
        call_text("ops.roi_align", "x", "torch.from_numpy(rois)", **arguments),
        lambda: "from torchvision import ops\n\n",
    )
