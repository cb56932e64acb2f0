"""The shape of the output, which has an item for each box."""

from collections.abc import Mapping

from ...base import FieldError, counted
from ...model import Fields, Shape, Tensor, extent_of, shape_of
from ...model.shapes import shape_of_data, source_of, written_shape

_USUAL_BOXES = 6


def _written_boxes(fields: Fields) -> int | None:
    key, given = source_of("rois", fields)
    if shape := fields.get("rois.shape"):
        key = "rois.shape"
    elif given:
        shape = given.array.shape if given.array.ndim > 1 else (-(-given.array.size // 5), 5)
    else:
        return None
    if len(shape) != 2 or shape[1] != 5:
        form = "[K, 5], with image, x1, y1, x2 and y2 in each row"
        raise FieldError(key, f"rois has shape {list(shape)}, but it must be {form}")
    return int(shape[0])


def pooled_shape(fields: Fields, built: Mapping[str, Tensor]) -> Shape:
    source, axes, boxes = built["input"].extent, built["input"].axes, _written_boxes(fields)
    like = extent_of((boxes or _USUAL_BOXES, source.c), "nc")
    size = fields.get("size")
    shape = written_shape("output", fields, like) or (not size and shape_of_data("output", fields))
    if not shape:
        if not size:
            raise FieldError("size", "roi_align needs size or output.shape")
        return shape_of((like.n, like.c, *size), axes)
    result = extent_of(shape, axes)
    if result != (boxes or result.n, source.c, *(size or result.size)):
        needs = f"an item for each box, the input's {counted(source.c, 'channel')}"
        problem = f"output.shape {list(shape)} must have {needs} and any size that is written"
        raise FieldError("output.shape", problem)
    return shape
