"""What the operators on whole images share: shapes, layouts, quantization and input data."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar

from ..buffers.fills import image_data
from ..buffers.random import Stream
from ..checker.slack import DataRange
from ..errors import FieldError
from ..model.case import Case
from ..model.dtypes import Array, DType
from ..model.layouts import IMAGE_LAYOUTS, LANES, Extent, Layout, Shape
from ..model.rules import Quant
from ..model.tensor import Tensor
from ..model.words import Fill, MatrixFill
from .shapes import given_data, shape_of_data, written_shape

IMAGE_FIELDS = frozenset(
    ["size", "quant.scale", "quant.zero_point", "input.fill", "input.low", "input.high"]
    + [
        f"{operand}.{part}"
        for operand in ("input", "output")
        for part in ("shape", "strides", "values", "file", *(f"shape.{axis}" for axis in "nchw"))
    ]
)


@dataclass(frozen=True, kw_only=True)
class ImageCase(Case):
    operand_fields = IMAGE_FIELDS
    default_fills: ClassVar[Mapping[str, Fill | MatrixFill]] = {"input": Fill.UNIFORM}

    quant: Quant = field(default_factory=Quant)

    @classmethod
    def applies(cls, key: str, fields: Mapping[str, Any]) -> bool:
        dtype = fields.get("dtype", DType.FLOAT32)
        if key == "rounding":
            return bool(dtype.is_integer)
        if key.startswith("quant."):
            return bool(dtype.is_quantized)
        return super().applies(key, fields)

    @classmethod
    @abstractmethod
    def implied_size(cls, source: Extent, fields: Mapping[str, Any]) -> tuple[int, int]:
        """The output's height and width when they are not written."""

    @classmethod
    def shared_arguments(cls, fields: Mapping[str, Any]) -> dict[str, Any]:
        layout = fields.get("layout", Layout.NCHW)
        dtype = fields.get("dtype", DType.FLOAT32)
        if layout not in IMAGE_LAYOUTS:
            problem = f"layout {layout} is for ibilinear; {cls.op} takes {', '.join(IMAGE_LAYOUTS)}"
            raise FieldError("layout", problem)
        source = written_shape("input", fields, layout) or shape_of_data("input", fields, layout)
        if source is None:
            raise FieldError("input.shape", "input needs a shape, nested values or a file")
        result = cls._output_shape(fields, layout, layout.extent(source))
        tensors = {
            name: Tensor.from_fields(
                name,
                fields,
                shape=shape,
                axes=layout.axes,
                dtype=dtype,
                given=given_data(name, fields, shape, dtype, layout),
                default_fill=cls.default_fills.get(name),
            )
            for name, shape in (("input", source), ("output", result))
        }
        return {**super().shared_arguments(fields), **tensors, "quant": _quant(fields, dtype)}

    @classmethod
    def _output_shape(cls, fields: Mapping[str, Any], layout: Layout, source: Extent) -> Shape:
        shape = written_shape("output", fields, layout, source)
        if size := fields.get("size"):
            sized = layout.shape(Extent(source.n, source.c, *size))
            if shape not in (None, sized):
                raise FieldError(
                    "size", f"size {list(size)} contradicts output.shape {list(shape)}"
                )
            return sized
        shape = shape or shape_of_data("output", fields, layout)
        if shape is None:
            return layout.shape(Extent(source.n, source.c, *cls.implied_size(source, fields)))
        if layout.extent(shape)[:2] != source[:2]:
            raise FieldError(
                "output.shape",
                f"output.shape {list(shape)} must keep the input's batch of {source.n} and its "
                f"{source.c} channels (the layout is {layout})",
            )
        return shape

    def stream(self, operand: str) -> Stream:
        """Cases that differ only in layout, strides, threads or convention get the same data."""
        sizes = "x".join(map(str, self.input_extent + self.output_extent))
        return Stream(operand, self.mode, sizes, self.seed)

    def make_inputs(self) -> dict[str, Array]:
        return {"input": image_data(self.input, self.layout, self.stream("input"))}

    @classmethod
    def random_fields(cls, random: Random, chosen: Mapping[str, Any]) -> dict[str, Any]:
        layout = chosen.get("layout") or random.choice(IMAGE_LAYOUTS)
        channels = random.choice((1, 1, 2, 3, 3, 4, random.randint(5, 40)))
        if layout.is_packed:
            channels += -channels % LANES
        fields = {
            "layout": layout,
            "input.shape.n": chosen.get("batch") or random.choice((1, 1, 2, 3)),
            "input.shape.c": chosen.get("channels") or channels,
            "input.fill": random.choice((*Fill, *[Fill.UNIFORM] * 12)),
            "quant.scale": random.choice((1.0, 0.1, 3.7)),
            "quant.zero_point": random.randint(0, 127),
        }
        long_axis = random.choice("hw" + "-" * 14)
        for axis, trait in (("h", "height"), ("w", "width")):
            most = 700 if axis == long_axis else random.choice((3, 12, 40))
            source = chosen.get(f"input_{trait}") or random.randint(1, most)
            related = (source, source * random.randint(2, 4), -(-source // random.randint(2, 4)))
            free = random.randint(max(1, source // 8), max(min(most, source * 12), source))
            fields[f"input.shape.{axis}"] = source
            fields[f"output.shape.{axis}"] = chosen.get(f"output_{trait}") or random.choice(
                (*related, free, free, free)
            )
        return fields

    def data_traits(self) -> dict[str, Any]:
        return {"magnitude": DataRange.of(self.make_inputs()["input"], self.dtype).magnitude}

    def settings(self) -> dict[str, Any]:
        quant = vars(self.quant).items()
        changed = {f"quant.{key}": value for key, value in quant if value != getattr(Quant, key)}
        return {**super().settings(), **changed}


def _quant(fields: Mapping[str, Any], dtype: DType) -> Quant:
    quant = Quant(fields.get("quant.scale", 1.0), fields.get("quant.zero_point", 0))
    if dtype.is_quantized and not dtype.range[0] <= quant.zero_point <= dtype.range[1]:
        problem = f"quant.zero_point {quant.zero_point} is outside the range of {dtype}"
        raise FieldError("quant.zero_point", problem)
    return quant
