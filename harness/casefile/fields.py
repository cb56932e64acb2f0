"""Every field that a case may write, with its type. Parsing and the JSON Schema both read this."""

import re
from dataclasses import dataclass
from dataclasses import fields as dataclass_fields
from enum import Enum, auto
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    TypeAdapter,
    model_validator,
)

from ..model.dtypes import DType
from ..model.rules import Bench, Tolerance
from ..model.strides import StridePattern
from ..model.words import Fill, MatrixFill, Op, Word
from ..operators import OPERATORS
from ..text import printable
from .validation import Strict, word


class Form(Enum):
    """What a list means in a field."""

    SCALAR = auto()  # a list or a range sweeps
    VECTOR = auto()  # only a list of lists sweeps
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


def _height_and_width(value: Any) -> Any:
    value = split_dimensions(value)
    if not isinstance(value, list) or len(value) != 2:
        raise ValueError("expected [h, w]; to sweep, write a list of such lists")
    return value


def _one_or_two_factors(value: Any) -> Any:
    value = split_dimensions(value)
    return _height_and_width(value * 2 if isinstance(value, list) and len(value) == 1 else value)


def _strides_form(value: Any) -> str:
    return "named" if isinstance(value, str) and value[:1].isalpha() else "numbers"


def _budget_form(value: Any) -> str:
    return "each" if isinstance(value, dict) else "all"


Number = Annotated[float, Field(allow_inf_nan=False)]
Positive = Annotated[Number, Field(gt=0)]
Limit = Annotated[Number, Field(ge=0)]
_Length = Annotated[int, Field(ge=1, le=2**40)]
_Factor = Annotated[Positive, Field(le=1e9)]
_Stride = Annotated[int, Field(ge=-(2**40), le=2**40)]
_Shape = Annotated[tuple[_Length, ...], BeforeValidator(split_dimensions), Field(min_length=1)]
_Strides: Any = Annotated[
    Annotated[tuple[_Stride, ...], BeforeValidator(split_dimensions), Tag("numbers")]
    | Annotated[word(StridePattern), Tag("named")],
    Discriminator(_strides_form),
]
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
            raise ValueError(
                "names no rule, so nothing could fail; leave it out for derived limits"
            )
        return self


WrittenTolerance: Any = Annotated[
    ToleranceModel, AfterValidator(lambda rules: Tolerance(**vars(rules)))
]

_Budget = Annotated[
    Annotated[Positive, Tag("all")] | Annotated[dict[str, Positive], Tag("each")],
    Discriminator(_budget_form),
]


def _operand(name: str, fills: type[Word]) -> dict[str, FieldType]:
    parts = {
        "shape": FieldType(_Shape, "In the layout's axis order, or as {n, c, h, w}.", Form.VECTOR),
        **{f"shape.{axis}": FieldType(_Length, "The length of this axis.") for axis in "nchw"},
        "strides": FieldType(_Strides, "In elements and signed, or a named pattern.", Form.VECTOR),
        "dtype": FieldType(word(DType), "The matrix's element type."),
        "fill": FieldType(word(fills), "Generated data."),
        "low": FieldType(Number, "The fill's lowest value."),
        "high": FieldType(Number, "The fill's highest value."),
        "values": FieldType(list[Any], "Literal data, flat or nested.", Form.VALUES),
        "file": FieldType(str, "A .npy file or an image, relative to this file.", Form.FILE),
    }
    return {f"{name}.{part}": field for part, field in parts.items()}


def _settings() -> dict[str, FieldType]:
    """The scalar fields that the operators declare."""
    found = {}
    for operator in OPERATORS.values():
        for declared in dataclass_fields(operator):
            if declared.metadata:
                bounds = dict(declared.metadata)
                kind: Any = type(declared.default)
                kind = word(kind) if issubclass(kind, Word) else Number if kind is float else kind
                description = bounds.pop("description")
                found[declared.name] = FieldType(Annotated[kind, Field(**bounds)], description)
    return found


_OPERAND_FIELDS = {
    **_operand("input", Fill),
    **_operand("output", Fill),
    **_operand("matrix", MatrixFill),
    **_operand("weights", Fill),
    "size": FieldType(
        Annotated[tuple[_Length, _Length], BeforeValidator(_height_and_width)],
        "The output's [h, w].",
        Form.VECTOR,
    ),
    "scale": FieldType(
        Annotated[tuple[_Factor, _Factor], BeforeValidator(_one_or_two_factors)] | None,
        "The forward factor, as one number or [h, w].",
        Form.VECTOR,
    ),
    "quant.scale": FieldType(Positive, "The real size of one stored step."),
    "quant.zero_point": FieldType(int, "The stored value that stands for 0."),
}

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
    **_settings(),
    **{
        key: field
        for key, field in _OPERAND_FIELDS.items()
        if any(key in operator.operand_fields for operator in OPERATORS.values())
    },
}


def keys_under(prefix: str) -> list[str]:
    """The keys of the mapping at a dotted prefix, such as `input.`."""
    below = (key.removeprefix(prefix) for key in FIELDS if key.startswith(prefix))
    return list(dict.fromkeys(key.partition(".")[0] for key in below))
