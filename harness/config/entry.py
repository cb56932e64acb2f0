"""All that is declared of one backend, in a config or beside an adapter."""

import shlex
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, model_validator

from ..casefile.fields import Many, WrittenTolerance, listify
from ..casefile.validation import Strict
from .known import KnownRule
from .precision import PrecisionRule
from .selector import Selectors


def _flags(value: Any) -> Any:
    return shlex.split(value) if isinstance(value, str) else listify(value)


def _power_of_two(value: int) -> int:
    if value.bit_count() != 1:
        raise ValueError(f"{value} is not a power of two")
    return value


def _or_empty(value: Any) -> Any:
    return {} if value is None else value


_Alignment = Annotated[int, Field(ge=1, le=4096), AfterValidator(_power_of_two)]


class Entry(Strict):
    """One backend."""

    use: str | None = None
    like: str | None = None
    sources: Many[str] = Field(default_factory=list)
    cflags: Annotated[list[str], BeforeValidator(_flags)] = Field(default_factory=list)
    ldflags: Annotated[list[str], BeforeValidator(_flags)] = Field(default_factory=list)
    cc: Annotated[list[str], BeforeValidator(_flags)] = Field(default_factory=list)
    runner: Annotated[list[str], BeforeValidator(_flags)] = Field(default_factory=list)
    remote_dir: str | None = None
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
    overwrite: Annotated[int, Field(ge=0, le=4096)] = 0
    alignment: _Alignment = 1
    row_alignment: _Alignment = 1
    deterministic: bool = True
    guarded: bool = True
    _inherits_supports: bool = PrivateAttr(False)

    @property
    def inherits_supports(self) -> bool:
        return self._inherits_supports

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if self.use and self.sources:
            raise ValueError("write either 'use' or 'sources', not both")
        if self.remote_dir and not self.runner:
            raise ValueError("'remote_dir' needs a 'runner', such as ssh")
        return self

    def over(self, declared: "Entry") -> "Entry":
        """This entry laid over an adapter's own declarations. Rules, flags and `env` add up."""
        for rule in declared.known:
            rule._is_adapters = True
        written = {key: getattr(self, key) for key in self.model_fields_set}
        for key in ("cflags", "ldflags", "precision", "known"):
            written[key] = getattr(declared, key) + getattr(self, key)
        written["env"] = declared.env | self.env
        merged = declared.model_copy(update=written)
        merged._inherits_supports = "supports" not in written
        return merged
