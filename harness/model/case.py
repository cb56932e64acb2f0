"""What every case has, and what an operator must supply."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from dataclasses import fields as dataclass_fields
from functools import cache, lru_cache
from random import Random
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from ..errors import FieldError
from .dtypes import Array, DType
from .layouts import Extent, Layout
from .rival import Rival
from .rules import Bench, Precision, Tolerance
from .strides import StrideClass, classify, most_general
from .tensor import Literal, Tensor
from .words import Fill, MatrixFill, Mode, Op, Rounding

if TYPE_CHECKING:
    from ..checker.expected import Region, Tile

T = TypeVar("T")

# Every id starts with these, so it does not repeat them as key=value.
_HEADLINE = ("mode", "dtype", "layout")


def setting(default: T, description: str, **bounds: float) -> T:
    """Declare a scalar field of the case format. `bounds` are pydantic's ge, gt, le and lt."""
    return field(default=default, metadata={"description": description, **bounds})


@dataclass(frozen=True, kw_only=True)
class Case(ABC):
    """One call of one operator, with every sweep expanded and every default filled in."""

    op: ClassVar[Op]
    # The fields, beside its settings, that a case of this operator may write.
    operand_fields: ClassVar[frozenset[str]]
    # The inputs that a case describes, each with the fill it has when none is written.
    default_fills: ClassVar[Mapping[str, Fill | MatrixFill]]

    name: str
    input: Tensor
    output: Tensor
    mode: Mode = setting(Mode.LINEAR, "The interpolation.")
    dtype: DType = setting(DType.FLOAT32, "The element type of the input and the output.")
    layout: Layout = setting(Layout.NCHW, "The axis order of shapes and strides.")
    rounding: Rounding = setting(Rounding.NEAREST, "How an integer result is rounded.")
    threads: int = setting(1, "How many threads the kernel is asked to use.", ge=1, le=1024)
    seed: int = setting(0, "Chooses the generated data.", ge=0, le=2**63)
    refilled: bool = setting(False, "Call the kernel on other data in the same buffers first.")
    tags: tuple[str, ...] = ()
    tolerance: Tolerance | None = None
    bench: Bench | None = field(default=None, hash=False)

    # ---- What an operator supplies ----

    @classmethod
    @abstractmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Self:
        """Build a case from fields keyed by dotted path, or raise FieldError."""

    @abstractmethod
    def make_inputs(self) -> dict[str, Array]:
        """The stored data of each operand."""

    @abstractmethod
    def expect(self, inputs: Mapping[str, Array], precision: Precision) -> Iterator["Tile"]:
        """The right output and its limits, in tiles of bounded size."""

    @abstractmethod
    def rivals(self) -> Iterator[Rival]:
        """What a faulty kernel might compute instead, the likeliest first."""

    @classmethod
    @abstractmethod
    def random_fields(cls, random: Random, chosen: Mapping[str, Any]) -> dict[str, Any]:
        """Sizes and data for the fuzzer, to go with the settings that it has chosen."""

    @property
    @abstractmethod
    def taps_applied(self) -> int:
        """How many times an element is weighted or copied, for benchmarks."""

    def zones(self, inputs: Mapping[str, Array], region: "Region") -> dict[str, Array]:
        """Named parts of a region in which a fault may lie, the narrowest first."""
        return {}

    @classmethod
    def applies(cls, key: str, fields: Mapping[str, Any]) -> bool:
        """Whether a written field has any effect, given the other fields."""
        operand, _, part = key.partition(".")
        if part in ("low", "high") and {f"{operand}.values", f"{operand}.file"} & fields.keys():
            return False
        return key in cls.declared_defaults() or key in cls.operand_fields

    # ---- The same for every operator ----

    @classmethod
    @cache
    def declared_defaults(cls) -> dict[str, Any]:
        return {each.name: each.default for each in dataclass_fields(cls) if each.metadata}

    @classmethod
    def shared_arguments(cls, fields: Mapping[str, Any]) -> dict[str, Any]:
        """The constructor's arguments that are written just as they are held."""
        keys = (*cls.declared_defaults(), "name", "tags", "tolerance", "bench")
        return {key: fields[key] for key in keys if key in fields}

    @property
    def operands(self) -> dict[str, Tensor]:
        return {name: getattr(self, name) for name in self.default_fills}

    def call_tensors(self) -> dict[str, Tensor]:
        """The input buffers in call order, including any that a case cannot describe."""
        return self.operands

    def placed(
        self, inputs: Mapping[str, Array], addresses: Mapping[str, int]
    ) -> Mapping[str, Array]:
        """The data for buffers at these addresses. Only an operator with pointers changes it."""
        return inputs

    @property
    def footprint(self) -> int:
        return sum(tensor.footprint for tensor in (*self.operands.values(), self.output))

    @property
    def input_extent(self) -> Extent:
        return self.layout.extent(self.input.shape)

    @property
    def output_extent(self) -> Extent:
        return self.layout.extent(self.output.shape)

    def check(self, max_bytes: int) -> None:
        """Raise FieldError if the case cannot run. The size goes first, as the rest allocates."""
        if self.footprint > max_bytes:
            raise FieldError(
                "input.shape",
                f"the case needs {self.footprint:,} bytes with its stride gaps, over the limit of "
                f"{max_bytes:,}; --max-bytes raises it",
            )
        for name, tensor in self.operands.items():
            tensor.check_as_input(name)
        self.output.check_as_output()

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def defaults(self) -> dict[str, Any]:
        """Each setting's value when it is not written."""
        return self.declared_defaults()

    def effective_settings(self) -> Mapping[str, Any]:
        """The value of each scalar setting that has an effect on this case."""
        return self._effective(*(getattr(self, key) for key in self.declared_defaults()))

    @classmethod
    @lru_cache(maxsize=4096, typed=True)
    def _effective(cls, *values: Any) -> Mapping[str, Any]:
        fields = dict(zip(cls.declared_defaults(), values, strict=True))
        return {key: value for key, value in fields.items() if cls.applies(key, fields)}

    def settings(self) -> dict[str, Any]:
        """The fields that are not at their default, by dotted path."""
        chosen = {
            key: getattr(self, key)
            for key, default in self.defaults().items()
            if getattr(self, key) != default and key not in _HEADLINE
        }
        for name, tensor in (*self.operands.items(), ("output", self.output)):
            for key, value in tensor.settings(self.default_fills.get(name)).items():
                chosen[f"{name}.{key}"] = value
        return chosen

    def make_id(self) -> str:
        shapes = f"{id_text(self.input.shape)}-to-{id_text(self.output.shape)}"
        pairs = "".join(
            f",{key}={id_text(value)}" for key, value in sorted(self.settings().items())
        )
        return f"{self.name}/{self.op}-{self.mode}-{self.dtype}-{self.layout}-{shapes}{pairs}"

    def traits(self) -> dict[str, Any]:
        """What `supports` and `when` can ask about this case. Fields without effect are absent."""
        source, result = self.input_extent, self.output_extent
        return {
            **self.effective_settings(),
            "op": self.op,
            "name": self.name,
            "stated_tolerance": self.tolerance is not None,
            "batch": result.n,
            "channels": result.c,
            "input_height": source.h,
            "input_width": source.w,
            "output_height": result.h,
            "output_width": result.w,
            "strides": self.stride_class(),
        }

    def data_traits(self) -> dict[str, Any]:
        """Further traits, which cost more because they look at the data."""
        return {}

    def stride_class(self) -> StrideClass:
        images = (self.input, self.output)
        return most_general(classify(each.shape, each.strides, self.layout) for each in images)


def id_text(value: object) -> str:
    """A field's value as it is written in an id."""
    match value:
        case tuple():
            return "x".join(map(id_text, value))
        case bool():
            return str(value).lower()
        case float():
            return repr(value).removesuffix(".0")
        case Literal():
            return value.digest
        case _:
            return str(value)
