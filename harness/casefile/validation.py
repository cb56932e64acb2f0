"""The pydantic types that case files and configs share, and errors that point at a line."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    PlainValidator,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import ErrorDetails

from ..base import suggest
from ..model import LIBRARY_PREFIX, Word, id_text
from .document import Node, folded_key

_CONTAINERS: dict[type, str] = {list: "a list", dict: "a mapping"}
# What each of pydantic's error types asks for. The braces take the error's context.
_EXPECTED = {
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "an integer"),
    **dict.fromkeys(("float_type", "float_parsing"), "a number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "a boolean"),
    **dict.fromkeys(("dict_type", "model_type"), "a mapping"),
    **dict.fromkeys(("list_type", "tuple_type"), "a list"),
    "string_type": "a string",
    "finite_number": "a finite number",
    "literal_error": "{expected}",
    "greater_than": "greater than {gt}",
    "greater_than_equal": "greater than or equal to {ge}",
    "less_than_equal": "less than or equal to {le}",
}


class Strict(BaseModel):
    """A mapping whose keys are known, in any letter case."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        folded = {folded_key(key): value for key, value in data.items()}
        if len(folded) < len(data):
            raise ValueError("a key is repeated in another spelling")
        return folded


@cache
def word(kind: type[Word], among: tuple[str, ...] = ()) -> Any:
    """The type of an enumeration that takes every spelling."""
    members = [member for member in kind if member in (among or kind)]

    def read(value: Any) -> Word:
        if not isinstance(value, str):
            raise ValueError(f"expected one of {', '.join(members)}")
        return kind.read(value, among)

    spellings = "|".join(re.sub(r"[-_]", "", spelling) for spelling in kind.spellings(among))
    loose = re.sub(r"\w", r"\g<0>[-_ ]?", spellings)
    whole = f"{LIBRARY_PREFIX}({loose})$"
    pattern = re.sub(r"[A-Za-z]", lambda m: f"[{m[0].lower()}{m[0].upper()}]", whole)
    schema = {"anyOf": [{"enum": members}, {"type": "string", "pattern": pattern}]}
    return Annotated[kind, PlainValidator(read), WithJsonSchema(schema)]


def describe(
    error: ValidationError, node: Node, label: str, root: Any
) -> Iterator[tuple[int, str]]:
    """A line and a sentence for each complaint about `node`, whose type is `root`."""
    for problem in error.errors():
        line, path, place = node.line, [label] if label else [], node
        for step in problem["loc"]:
            if isinstance(place.value, dict):
                key = next((k for k in place.value if step in (k, folded_key(k))), None)
                if key is not None:
                    line, place = place.line_of(key), place.value[key]
                    path.append(key)
            elif isinstance(place.value, list) and step in range(len(place.value)):
                place = place.value[int(step)]
                line = place.line
        last = str(problem["loc"][-1]) if problem["loc"] else ""
        if problem["type"] == "extra_forbidden":
            hint = suggest(last, _keys_at(root, problem["loc"][:-1]))
            message = f"unknown key '{path.pop()}'; {hint}"
        elif problem["type"] == "missing":
            message = f"'{last}' is missing"
        else:
            message = _sentence(problem)
        yield line, f"{'.'.join(path)}: {message}" if path else message


def _sentence(problem: ErrorDetails) -> str:
    kind, value, context = problem["type"], problem["input"], problem.get("ctx", {})
    if kind == "value_error":
        return str(context["error"])
    if value is None:
        return "a value is missing"
    numbers = {key: id_text(item) for key, item in context.items()}
    expected = _EXPECTED.get(kind, "").format(**numbers)
    message = f"expected {expected}" if expected else problem["msg"]
    shown = f"'{value[:40]}'" if isinstance(value, str) else _CONTAINERS.get(type(value))
    return f"{message}, not {shown}" if shown else message


def _keys_at(annotation: Any, steps: tuple[int | str, ...]) -> list[str]:
    """The keys of the model that `steps` lead to, through any lists and mappings."""
    model = _model_in(annotation)
    if model is None:
        return []
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    for place, step in enumerate(steps):
        field = fields.get(str(step))
        if field and (keys := _keys_at(field.annotation, steps[place + 1 :])):
            return keys
    return list(fields)


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if not get_args(annotation):
        is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
        return annotation if is_model else None
    return next(filter(None, map(_model_in, get_args(annotation))), None)
