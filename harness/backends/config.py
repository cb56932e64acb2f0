"""kernelgate.yaml, and the declarations that adapters ship in the same form."""

import shlex
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from ..casefile.document import Node, folded_key, is_extension, read_document
from ..casefile.fields import Text, WrittenTolerance, listify
from ..casefile.loader import BUILTIN, CONFIG_NAMES
from ..casefile.validation import Strict, describe, word
from ..errors import InputError
from ..files import within
from ..problems import Problems
from ..results.result import Failure, Status
from .selector import Selectors

T = TypeVar("T")
Model = TypeVar("Model", bound=Strict)
Many = Annotated[list[T], BeforeValidator(listify)]


def _flags(value: Any) -> Any:
    return shlex.split(value) if isinstance(value, str) else listify(value)


def _specifier(text: str) -> str:
    try:
        return str(SpecifierSet(text))
    except InvalidSpecifier:
        raise ValueError(f"'{text}' is not a version range such as '>=5,<6'") from None


def _power_of_two(value: int) -> int:
    if value.bit_count() != 1:
        raise ValueError(f"{value} is not a power of two")
    return value


def _yaml_infinity(value: Any) -> Any:
    return "inf" if value == ".inf" else value


def _or_empty(value: Any) -> Any:
    return {} if value is None else value


def _entry(value: Any) -> Any:
    return {"use": value} if isinstance(value, str) else _or_empty(value)


class KnownRule(Strict):
    """A fault that is understood. Its results stay failures, but do not fail the gate."""

    when: Selectors
    reason: Text
    max_error: (
        Annotated[float, Field(ge=0, allow_inf_nan=True), BeforeValidator(_yaml_infinity)] | None
    ) = None
    status: word(Status) = Status.FAIL  # type: ignore[valid-type]
    failure: word(Failure) = Failure.VALUES  # type: ignore[valid-type]
    versions: Annotated[str, AfterValidator(_specifier)] | None = None
    features: Many[str] = Field(default_factory=list)
    run: bool = True
    example: Any = None

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        if self.status in (Status.PASS, Status.UNSUPPORTED):
            raise ValueError(f"status {self.status} is no deviation")
        if not self.run and self.status is Status.FAIL:
            raise ValueError("only a rule for a timeout, a crash or an error may say 'run: false'")
        if self.status is Status.FAIL and self.failure is Failure.VALUES and self.max_error is None:
            raise ValueError(
                "a rule for wrong values needs a max_error, or it would hide any fault"
            )
        return self


class PrecisionRule(Strict):
    when: Selectors | None = None
    extra_roundings: Annotated[int, Field(ge=0, le=64)] = 0
    arithmetic: Literal["float32"] | None = None

    def __str__(self) -> str:
        declared = self.model_dump(exclude_defaults=True, exclude={"when"})
        scope = "; ".join(map(str, self.when or ["every case"]))
        return f"{', '.join(f'{key} {value}' for key, value in declared.items())} for {scope}"


class Entry(Strict):
    """One backend."""

    use: str | None = None
    sources: Many[str] = Field(default_factory=list)
    cflags: Annotated[list[str], BeforeValidator(_flags)] = Field(default_factory=list)
    ldflags: Annotated[list[str], BeforeValidator(_flags)] = Field(default_factory=list)
    microkernels: Many[str] = Field(default_factory=list)
    python: str | None = None
    env: Annotated[dict[str, str], BeforeValidator(_or_empty)] = Field(default_factory=dict)
    options: Annotated[dict[str, Any], BeforeValidator(_or_empty)] = Field(default_factory=dict)
    device: Annotated[str, Field(pattern=r"^(cpu|cuda)$")] | None = None
    jobs: Annotated[int, Field(ge=1)] | None = None
    optional: bool = False
    supports: Selectors | None = None
    tolerance: WrittenTolerance | None = None
    precision: Many[PrecisionRule] = Field(default_factory=list)
    known: Many[KnownRule] = Field(default_factory=list)
    overread: Annotated[int, Field(ge=0, le=4096)] | None = None
    alignment: Annotated[int, Field(ge=1, le=4096), AfterValidator(_power_of_two)] = 1
    deterministic: bool = True
    guarded: bool = True

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if self.use and self.sources:
            raise ValueError("write either 'use' or 'sources', not both")
        return self

    def over(self, declared: "Entry") -> "Entry":
        """This entry laid over an adapter's own declarations. Rules, flags and `env` add up."""
        written = {key: getattr(self, key) for key in self.model_fields_set}
        for key in ("cflags", "ldflags", "precision", "known"):
            written[key] = getattr(declared, key) + getattr(self, key)
        written["env"] = declared.env | self.env
        return declared.model_copy(update=written)


class Config(Strict):
    version: Literal["1"] = "1"
    cases: Many[str] = Field(default_factory=list)
    baseline: str | None = None
    portable_baseline: bool = False
    backends: dict[Text, Annotated[Entry, BeforeValidator(_entry)]] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _allow_short_forms(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        names = data.get("backends", {})
        if not isinstance(names, dict) and all(isinstance(name, str) for name in listify(names)):
            data["backends"] = dict.fromkeys(listify(names))
        return data


class Project:
    """A config and the folder that its paths are relative to."""

    def __init__(self, path: Path | None) -> None:
        """With no path, this is the working folder's config, or an empty one."""
        self.given = path
        self.path = path or next((Path(name) for name in CONFIG_NAMES if Path(name).exists()), None)
        self.config = read_model(self.path, Config) if self.path else Config.model_construct()
        self.folder = self.path.parent if self.path else Path()

    @property
    def cases(self) -> list[str]:
        return [
            c if c.startswith(BUILTIN) else str(within(self.folder, c)) for c in self.config.cases
        ]

    @property
    def baseline(self) -> Path | None:
        return within(self.folder, self.config.baseline) if self.config.baseline else None


def read_model(path: Path, model: type[Model]) -> Model:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    problems = Problems(str(path))
    root = read_document(path, problems)
    if root.value is None:  # or a truncated config would quietly check the stock libraries
        raise problems.fatal(1, "the file is empty")
    if isinstance(root.value, dict):
        root.value = {key: node for key, node in root.value.items() if not is_extension(key)}
    try:
        loaded = model.model_validate(_plain_with_typed_options(root))
    except ValidationError as error:
        for line, message in describe(error, root, "", model):
            problems.add(line, message)
    problems.raise_if_any()
    return loaded


def _plain_with_typed_options(node: Node, depth: int = 0) -> Any:
    """Options and examples have no declared types, so they get YAML's."""
    if isinstance(node.value, list):
        return [_plain_with_typed_options(item, depth + 1) for item in node.value]
    if not isinstance(node.value, dict):
        return node.value
    return {
        key: item.typed()
        if depth != 1 and folded_key(key) in ("options", "example")
        else _plain_with_typed_options(item, depth + 1)
        for key, item in node.value.items()
    }
