"""The indirect bilinear microkernel, as XNNPACK defines it.

Every output pixel blends four taps that it reaches through pointers. In HWC a pointer leads to
a row of channels. In CHW it leads to a left tap, the right tap is the next element, and channels
are planes. Here `indirection` holds pixel numbers, which become pointers once the input is placed.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from random import Random
from typing import Any, ClassVar, Self

import numpy as np

from ..buffers.fills import image_data
from ..buffers.random import Stream
from ..checker.expected import Tile
from ..checker.slack import DataRange, arithmetic_slack
from ..checker.tiling import TILE_ELEMENTS, plane_groups, spans
from ..errors import FieldError
from ..model.case import Case, setting
from ..model.dtypes import Array, DType
from ..model.layouts import Extent, Layout, Shape
from ..model.rival import Rival, data_rival
from ..model.rules import Precision
from ..model.strides import StrideClass, dense_strides
from ..model.tensor import Literal, Tensor
from ..model.words import Fill, MatrixFill, Mode, Op, Rounding, Word
from .rivals import arithmetic_rivals
from .shapes import given_data

WEIGHT_BITS = 11
WEIGHT_ONE = 1 << WEIGHT_BITS

_DATA_KEYS = ("fill", "low", "high", "values", "file")
FORMS = {
    Layout.HWC: (DType.FLOAT32, DType.FLOAT16, DType.INT8, DType.UINT8),
    Layout.CHW: (DType.FLOAT32, DType.FLOAT16),
}


class Taps(Word):
    SHUFFLED = "shuffled"
    ALIASED = "aliased"


@dataclass(frozen=True, kw_only=True)
class Ibilinear(Case):
    op = Op.IBILINEAR
    operand_fields = frozenset(
        [f"{name}.{key}" for name in ("input", "weights") for key in _DATA_KEYS]
        + ["output.values", "output.file"]
    )
    default_fills: ClassVar[Mapping[str, Fill | MatrixFill]] = {
        "input": Fill.UNIFORM,
        "weights": Fill.UNIFORM,
    }

    weights: Tensor
    # Integer results are (sum + 2^21) >> 22. A case cannot ask for another rounding.
    rounding: Rounding = Rounding.HALF_UP
    pixels: int = setting(1, "How many output pixels one call makes.", ge=1)
    channels: int = setting(1, "How many channels a pixel has.", ge=1)
    input_offset: int = setting(
        0, "Elements that the kernel adds to every pointer.", ge=0, le=2**40
    )
    output_stride: int = setting(0, "HWC: elements from one output pixel to the next.", ge=1)
    input_stride: int = setting(0, "CHW: elements from one input plane to the next.", ge=2)
    taps: Taps = setting(Taps.SHUFFLED, "Whether several pointers may lead to one pixel.")

    @classmethod
    def applies(cls, key: str, fields: Mapping[str, Any]) -> bool:
        planar = fields.get("layout") is Layout.CHW
        match key:
            case "output_stride":
                return not planar
            case "input_stride":
                return planar
            case "threads":
                return False
        return super().applies(key, fields)

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Self:
        layout, dtype = fields.get("layout", Layout.HWC), fields.get("dtype", DType.FLOAT32)
        pixels, channels = fields.get("pixels", 1), fields.get("channels", 1)
        _check_form(fields.get("mode", Mode.LINEAR), layout, dtype)
        output_stride = fields.get("output_stride", channels)
        input_stride = fields.get("input_stride", 4 * pixels)
        if output_stride < channels:
            problem = f"output_stride {output_stride} is less than the {channels} channels"
            raise FieldError("output_stride", problem)
        source = layout.shape(Extent(1, channels, 1, min(4 * pixels, input_stride)))
        result = layout.shape(Extent(1, channels, 1, pixels))
        planar = layout is Layout.CHW
        strided = {
            **fields,
            "input.strides": (input_stride, 1) if planar else dense_strides(source),
            "output.strides": dense_strides(result) if planar else (output_stride, 1),
        }

        def tensor(name: str, shape: Shape, dtype: DType) -> Tensor:
            given, fill = given_data(name, fields, shape, dtype), cls.default_fills.get(name)
            return Tensor.from_fields(
                name, strided, shape=shape, axes="wc", dtype=dtype, given=given, default_fill=fill
            )

        resolved = {"layout": layout, "output_stride": output_stride, "input_stride": input_stride}
        return cls(
            **(cls.shared_arguments(fields) | resolved),
            input=tensor("input", source, dtype),
            output=tensor("output", result, dtype),
            weights=tensor("weights", (pixels, 2), DType.INT16 if dtype.is_integer else dtype),
        )

    def check(self, max_bytes: int) -> None:
        super().check(max_bytes)
        written = self.weights.literal()
        used = (
            np.array(self._weight_range) if written is None else self.weights.dtype.unpack(written)
        )
        if not ((used >= 0) & (used <= self._weight_one)).all():
            raise FieldError("weights", f"{self.dtype} weights run from 0 to {self._weight_one}")

    def defaults(self) -> dict[str, Any]:
        return {
            **super().defaults(),
            "output_stride": self.channels,
            "input_stride": 4 * self.pixels,
        }

    def settings(self) -> dict[str, Any]:
        """The strides follow from other fields."""
        return {k: value for k, value in super().settings().items() if not k.endswith(".strides")}

    def stride_class(self) -> StrideClass:
        return StrideClass.DENSE  # the increments are part of the signature, not an option

    def call_tensors(self) -> dict[str, Tensor]:
        # Only the size of its elements matters, which is that of a pointer.
        indirection = Tensor.dense((self.pixels, self._pointers_per_pixel), DType.FLOAT64)
        return {"input": self.input, "indirection": indirection, "weights": self.weights}

    def placed(
        self, inputs: Mapping[str, Array], addresses: Mapping[str, int]
    ) -> Mapping[str, Array]:
        elements = inputs["indirection"] * self.input.strides[self.layout.axes.index("w")]
        pointers = addresses["input"] + (elements - self.input_offset) * self.dtype.storage.itemsize
        return {**inputs, "indirection": pointers}

    @property
    def _pointers_per_pixel(self) -> int:
        return 2 if self.layout is Layout.CHW else 4

    @property
    def _weight_one(self) -> int:
        return WEIGHT_ONE if self.dtype.is_integer else 1

    @property
    def _weight_range(self) -> tuple[float, float]:
        low, high = self.weights.low, self.weights.high
        return 0 if low is None else low, self._weight_one if high is None else high

    def make_inputs(self) -> dict[str, Array]:
        def stream(operand: str) -> Stream:
            return Stream(self.op, operand, self.pixels, self.channels, self.seed)

        low, high = self._weight_range
        bounded = replace(self.weights, low=low, high=high)
        weights = image_data(bounded, Layout.HWC, stream("weights"))
        if self.weights.fill is Fill.NORMAL:
            weights = weights.clip(low, high).astype(weights.dtype)
        return {
            "input": image_data(self.input, self.layout, stream("input")),
            "indirection": self._indirection(stream("indirection")),
            "weights": weights,
        }

    def _indirection(self, stream: Stream) -> Array:
        """Written input values are taken in order, so that a reader can work out the result."""
        count = self.pixels * self._pointers_per_pixel
        step = 4 // self._pointers_per_pixel
        last = self.input_extent.w - step
        if self.taps is Taps.ALIASED:
            places = (stream.uniform(count) * 3).astype(np.int64) * last // 2
        else:
            in_order = isinstance(self.input.values, Literal)
            order = np.arange(count) if in_order else np.argsort(stream.bits(count), kind="stable")
            places = order * step % (last + 1)
        return np.asarray(places, np.int64).reshape(self.pixels, -1)

    def expect(self, inputs: Mapping[str, Array], precision: Precision) -> Iterator[Tile]:
        planes = self.layout.planes(inputs["input"])
        data = DataRange.of(inputs["input"], self.dtype)
        slack = arithmetic_slack(self.dtype, self.mode, precision, data, gain=1, taps=4)
        for pixels in spans(self.pixels, TILE_ELEMENTS // 4):
            places = inputs["indirection"][pixels]
            if self.layout is Layout.CHW:
                places = places.repeat(2, axis=1) + np.array([0, 1, 0, 1])
            h, v = self.weights.dtype.unpack(inputs["weights"][pixels]).T / self._weight_one
            blend = np.stack([(1 - h) * (1 - v), h * (1 - v), (1 - h) * v, h * v], axis=1)
            for group in plane_groups(planes, places.size):
                value = (self.dtype.unpack(planes[group][..., places]) * blend).sum(axis=-1)
                # float64 holds an integer kernel's 30-bit sum exactly.
                yield Tile(
                    (*group, slice(0, 1), pixels), value, 0 if self.dtype.is_integer else slack
                )

    def rivals(self) -> Iterator[Rival]:
        deed = "swaps the horizontal and the vertical weight"
        yield data_rival("weights", deed, "weights", lambda weights: weights[:, ::-1])
        deed = "uses the first pixel's weights for every pixel"
        yield data_rival("weights", deed, "weights", lambda w: np.broadcast_to(w[:1], w.shape))
        if self.layout is Layout.HWC:
            deed = "swaps the top-right and the bottom-left pointer"
            yield data_rival("taps", deed, "indirection", lambda places: places[:, [0, 2, 1, 3]])
        yield from arithmetic_rivals(self)

    @classmethod
    def random_fields(cls, random: Random, chosen: Mapping[str, Any]) -> dict[str, Any]:
        layout = chosen.get("layout") or random.choice(list(FORMS))
        pixels, channels = (
            chosen.get(key) or random.randint(1, random.choice((4, 70)))
            for key in ("pixels", "channels")
        )
        return {
            "layout": layout,
            "dtype": chosen.get("dtype") or random.choice(FORMS.get(layout, [DType.FLOAT32])),
            "pixels": pixels,
            "channels": channels,
            "input_offset": random.choice((0, random.randint(1, 999))),
            "output_stride": channels + random.choice((0, random.randint(1, 40))),
            "input_stride": 4 * pixels + random.choice((0, random.randint(1, 40))),
            "input.fill": random.choice((Fill.UNIFORM, Fill.UNIFORM, Fill.EXTREMES)),
            "weights.fill": random.choice((Fill.UNIFORM, Fill.UNIFORM, Fill.EXTREMES)),
        }

    @property
    def taps_applied(self) -> int:
        return 4 * self.output.size


def _check_form(mode: Mode, layout: Layout, dtype: DType) -> None:
    if mode is not Mode.LINEAR:
        raise FieldError("mode", f"ibilinear has no mode {mode}; it is always linear")
    if layout not in FORMS:
        raise FieldError("layout", f"ibilinear takes layout HWC or CHW, not {layout}")
    if dtype not in FORMS[layout]:
        raise FieldError(
            "dtype", f"ibilinear in {layout} takes {', '.join(FORMS[layout])}, not {dtype}"
        )
