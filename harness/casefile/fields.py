"""Every field that a case may write, with its type. Parsing and the JSON Schema both read this."""

import re
from dataclasses import dataclass
from dataclasses import fields as dataclass_fields
from enum import Enum, auto
from functools import cached_property
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    TypeAdapter,
    model_validator,
)

from ..base import printable
from ..model import (
    SAMPLE_DTYPES,
    Bench,
    DType,
    Fill,
    Layout,
    Operand,
    Setting,
    Tolerance,
    Word,
)
from ..model.strides import StridePattern
from ..operators import OPERANDS, OPERATORS, SETTINGS, Op
from .validation import Strict, word


class Form(Enum):
    """What a list means in a field."""

    SCALAR = auto()  # a list or a range sweeps
    VECTOR = auto()  # only a list of lists sweeps
    PER_AXIS = auto()  # a vector over the axes of space, for which one number may stand
    WHOLE = auto()  # never sweeps
    VALUES = auto()
    FILE = auto()  # a list sweeps


@dataclass(frozen=True)
class FieldType:
    annotation: Any
    description: str
    form: Form = Form.SCALAR

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.annotation)


def listify(value: Any) -> Any:
    """One item may stand for a list of one."""
    return [] if value is None else value if isinstance(value, list) else [value]


def split_dimensions(value: Any) -> Any:
    """Read `1x3x4x4` and `(1, 3, 4, 4)` as lists."""
    if isinstance(value, str):
        return re.split(r"\s*[xX\u00d7,*]\s*|\s+", value.strip("()[] "))
    return value


def _strides_form(value: Any) -> str:
    return "named" if isinstance(value, str) and value[:1].isalpha() else "numbers"


def _budget_form(value: Any) -> str:
    return "each" if isinstance(value, dict) else "all"


T = TypeVar("T")
Many = Annotated[list[T], BeforeValidator(listify)]
Number = Annotated[float, Field(allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
Limit = Annotated[Number, Field(ge=0)]
_Length = Annotated[int, Field(ge=1, le=2**40)]
_Stride = Annotated[int, Field(ge=-(2**40), le=2**40)]
_Shape = Annotated[tuple[_Length, ...], BeforeValidator(split_dimensions), Field(min_length=1)]
_Numbers = Annotated[tuple[_Stride, ...], BeforeValidator(split_dimensions), Tag("numbers")]
_Named: Any = Annotated[word(StridePattern), Tag("named")]
_Strides: Any = Annotated[_Numbers | _Named, Discriminator(_strides_form)]
Text = Annotated[str, Field(min_length=1), AfterValidator(printable)]


class ToleranceModel(Strict):
    epsilon: Limit | None = Field(None, description="The largest error of an element.")
    max_avg_error: Limit | None = Field(None, description="The mean error.")
    max_avg_biased_error: Limit | None = Field(None, description="The absolute signed mean.")
    atol: Limit | None = Field(None, description="As in NumPy.")
    rtol: Limit | None = Field(None, description="As in NumPy.")

    @model_validator(mode="after")
    def _names_a_rule(self) -> Self:
        if not self.model_dump(exclude_none=True):
            hint = "leave it out for derived limits"
            raise ValueError(f"names no rule, so nothing could fail; {hint}")
        return self


WrittenTolerance: Any = Annotated[ToleranceModel, AfterValidator(lambda m: Tolerance(**vars(m)))]

_ByBackend = Annotated[dict[str, Positive], Tag("each")]
_Budget = Annotated[Annotated[Positive, Tag("all")] | _ByBackend, Discriminator(_budget_form)]


def _over_space(item: Any) -> Any:
    """How many items there must be shows only once a case has its layout."""
    ranks = [len(layout.space) for layout in Layout]
    lengths = Field(json_schema_extra={"minItems": min(ranks), "maxItems": max(ranks)})
    return Annotated[tuple[item, ...], BeforeValidator(split_dimensions), lengths]


def setting_type(setting: Setting) -> Any:
    """Of one of its values."""
    kind = Number if setting.type is float else setting.type
    kind = word(setting.type, setting.among) if issubclass(setting.type, Word) else kind
    return Annotated[kind, Field(**setting.bounds)]  # type: ignore[call-overload]


def _setting_field(setting: Setting) -> FieldType:
    kind = _over_space(setting_type(setting)) if setting.per_axis else setting_type(setting)
    form = Form.PER_AXIS if setting.per_axis else Form.SCALAR
    if setting.is_list:
        kind = Annotated[tuple[kind, ...], BeforeValidator(split_dimensions), Field(min_length=1)]  # type: ignore[valid-type]
        form = Form.VECTOR
    return FieldType(kind | None if setting.is_optional else kind, setting.description, form)


def _operand_field(operand: Operand, part: str) -> FieldType:
    match part:
        case "shape":
            return FieldType(_Shape, "In the layout's axis order, or as {n, c, h, w}.", Form.VECTOR)
        case "strides":
            return FieldType(_Strides, "In elements and signed, or a named pattern.", Form.VECTOR)
        case "dtype":
            return FieldType(word(DType, (*SAMPLE_DTYPES, *operand.dtypes)), "Its element type.")
        case "fill":
            return FieldType(word(type(operand.fill or Fill.UNIFORM)), "Generated data.")
        case "low" | "high":
            return FieldType(Number, f"The fill's {part}est value.")
        case "values":
            return FieldType(list[Any], "Literal data, flat or nested.", Form.VALUES)
        case "file":
            return FieldType(str, "A .npy file or an image, relative to this file.", Form.FILE)
    return FieldType(_Length, "The length of this axis.")


# Fields that say how a case is named, judged and timed, and not what it computes.
_ANY_OPERATOR = {
    "name": FieldType(Text, "The start of the case's id. By default, the file's stem.", Form.WHOLE),
    "op": FieldType(word(Op), "The operator."),
    "tags": FieldType(Annotated[tuple[Text, ...], BeforeValidator(listify)], "Labels.", Form.WHOLE),
    "tolerance": FieldType(
        WrittenTolerance | None, "Error rules that replace the derived limits.", Form.WHOLE
    ),
    "bench.warmup": FieldType(Annotated[int, Field(ge=0)], "Calls before timing.", Form.WHOLE),
    "bench.iterations": FieldType(Annotated[int, Field(ge=1)], "Timed calls.", Form.WHOLE),
    "bench.p99_us": FieldType(_Budget, "A latency budget, or one per backend.", Form.WHOLE),
    "bench.max_ratio": FieldType(
        dict[str, Positive], "The most that a median may be over each backend's.", Form.WHOLE
    ),
}
ALWAYS_APPLY = frozenset(_ANY_OPERATOR)
BENCH_KEYS = tuple(each.name for each in dataclass_fields(Bench))

FIELDS: dict[str, FieldType] = {
    **_ANY_OPERATOR,
    **{key: _setting_field(setting) for key, setting in SETTINGS.items()},
    **{
        key: _operand_field(operand, key.partition(".")[2])
        for operator in OPERATORS.values()
        for name, operand in operator.operands().items()
        for key in operator.operand_keys()
        if key.startswith(f"{name}.")
    },
    "size": FieldType(_over_space(_Length), "The output's [h, w], [w] or [d, h, w].", Form.VECTOR),
    "quant.scale": FieldType(Positive, "The real size of one stored step."),
    "quant.zero_point": FieldType(int, "The stored value that stands for 0."),
}
# For each operand, the fields of which one at most may give its data.
DATA_SOURCES = [[f"{name}.{source}" for source in ("values", "file", "fill")] for name in OPERANDS]


def keys_under(prefix: str) -> list[str]:
    """The keys of the mapping at a dotted prefix, such as `input.`."""
    below = (key.removeprefix(prefix) for key in FIELDS if key.startswith(prefix))
    return list(dict.fromkeys(key.partition(".")[0] for key in below))
