"""Finds and reads kernelgate.yaml."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from ..base import InputError, Problems, within
from ..casefile.document import Node, folded_key, is_extension, read_document
from ..casefile.fields import Many, Text, listify
from ..casefile.loader import BUILTIN, CONFIG_NAMES
from ..casefile.models.sources import lengths_in
from ..casefile.validation import Strict, describe
from .entry import Entry

Model = TypeVar("Model", bound=Strict)


def _entry(value: Any) -> Any:
    return {"use": value} if isinstance(value, str) else {} if value is None else value


class Config(Strict):
    version: Literal["1"] = "1"
    cases: Many[str] = Field(default_factory=list)
    dims: dict[str, Annotated[tuple[int, ...], BeforeValidator(lengths_in)]] = Field(
        default_factory=dict
    )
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

    def __init__(self, path: Path | None, *, upward: bool = False) -> None:
        """With no path, this is the config here, or with `upward` the nearest above, or none."""
        levels = len(Path.cwd().parents) if upward else 0
        places = (Path(*[".."] * up, name) for up in range(levels + 1) for name in CONFIG_NAMES)
        self.path = path or next(filter(Path.exists, places), None)
        self.config = read_model(self.path, Config) if self.path else Config.model_construct()
        self.folder = self.path.parent if self.path else Path()

    @property
    def flags(self) -> list[str]:
        """What a command with -b needs, to find this config from the same folder."""
        return (
            ["--config", str(self.path)] if self.path and str(self.path) != CONFIG_NAMES[0] else []
        )

    @property
    def cases(self) -> list[str]:
        written = self.config.cases
        return [c if c.startswith(BUILTIN) else str(within(self.folder, c)) for c in written]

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
