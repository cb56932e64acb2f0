"""A run, as results.json holds it. Every report is a function of this alone."""

import json
import os
import platform
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import UTC, datetime
from functools import cache
from math import isfinite
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..errors import InputError
from ..text import counted
from ..version import VERSION
from .result import Result, Status, Verdict

FORMAT = 1
RESULTS_FILE = "results.json"
REPRO_FOLDER = "repro"

# The keys that every result has, even when they are null.
_ALWAYS_WRITTEN = frozenset(
    (
        "failure",
        "reason",
        "max_error",
        "avg_error",
        "biased_error",
        "limits",
        "via",
        "output_digest",
        "diagnosis",
        "timing",
    )
)


@dataclass(kw_only=True)
class BackendInfo:
    # What follows -b to get this backend again.
    argument: str = ""
    version: str | None = None
    # A digest of the kernel files, so that shards of different code are not merged.
    code: str | None = None
    supports: list[str] = field(default_factory=list)
    features: list[str] = field(default_factory=list)
    precision: list[str] = field(default_factory=list)
    known: list[dict[str, Any]] = field(default_factory=list)


@dataclass(kw_only=True)
class Reduction:
    """The smallest case found that fails as `case` does."""

    backend: str
    case: str
    sentence: str
    file: str
    text: str
    command: str = ""
    # The same failure with the library alone, where its adapter can write that.
    script_file: str | None = None
    script: str | None = None


@dataclass(kw_only=True)
class Pictures:
    backend: str
    case: str
    layers: dict[str, Any]


@dataclass(kw_only=True)
class Shard:
    # Counted from 1.
    index: int
    count: int
    # A digest of the whole suite, which every shard of one run shares.
    suite: str
    # What the baseline needs to know of the whole run.
    sources: Sequence[str]
    all_cases: bool | None = None
    all_backends: bool = False


@dataclass(kw_only=True)
class Run:
    format: int = FORMAT
    started: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    seconds: float = 0.0
    versions: dict[str, str] = field(default_factory=dict)
    machine: dict[str, Any] = field(default_factory=dict)
    # The start of a command that reruns cases of this run. -b and -k complete it.
    command: list[str] = field(default_factory=list)
    seed: int = 0
    against: str | None = None
    baseline: str | None = None
    shard: Shard | None = None
    # False after Ctrl-C or -x.
    complete: bool = True
    interrupted: bool = False
    backends: dict[str, BackendInfo] = field(default_factory=dict)
    # Why each backend that was left out did not load.
    missing: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    cases: dict[str, dict[str, Any]] = field(default_factory=dict)
    results: list[Result] = field(default_factory=list)
    reductions: list[Reduction] = field(default_factory=list)
    pictures: list[Pictures] = field(default_factory=list)

    def why_no_verdict(self) -> str | None:
        if self.interrupted:
            return f"the run was interrupted after {counted(len(self.results), 'result')}"
        if not self.backends:
            return "no backend is available"
        active = {result.backend for result in self.results if result.ran}
        idle = [name for name in self.backends if name not in active]
        # One shard may hold nothing for a backend. The merged run is judged in its place.
        if idle and self.complete and not self.shard:
            reasons = (r.reason for r in self.results if r.backend == idle[0])
            return f"nothing ran on {', '.join(idle)} ({next(reasons, 'there were no cases')})"
        return None

    @property
    def exit_status(self) -> int:
        return (
            2 if self.why_no_verdict() else int(any(result.fails_gate for result in self.results))
        )

    def tally(self) -> dict[str, dict[str, int]]:
        """For each backend, how many results fall in each column of a summary."""
        table = {name: dict.fromkeys(COLUMNS, 0) for name in self.backends}
        for result in self.results:
            table.setdefault(result.backend, dict.fromkeys(COLUMNS, 0))[column(result)] += 1
        return table

    def to_json(self) -> str:
        """One case or result a line, so that the file can be searched and compared."""
        lines = []
        for key, value in vars(self).items():
            if key == "cases":
                body = (
                    "{\n" + ",\n".join(f"{dumps(k)}: {dumps(v)}" for k, v in value.items()) + "\n}"
                )
            elif key in ("results", "pictures"):
                body = "[\n" + ",\n".join(map(dumps, value)) + "\n]"
            else:
                body = dumps(value)
            lines.append(f'"{key}": {body}')
        return "{\n" + ",\n".join(lines) + "\n}\n"

    @classmethod
    def load(cls, place: Path) -> Self:
        """Read a run's folder, or its results.json. Keys that this release lacks are skipped."""
        from pydantic import TypeAdapter, ValidationError

        path = place / RESULTS_FILE if place.is_dir() else place
        try:
            saved = json.loads(path.read_bytes())
            if not isinstance(saved, dict) or not {"format", "results"} <= saved.keys():
                raise InputError(f"{path} is not a kernelgate run: it lacks 'format' or 'results'")
            if saved["format"] != FORMAT:
                raise InputError(
                    f"{path} has format {saved['format']}; this release reads {FORMAT}"
                )
            return TypeAdapter(cls).validate_python(saved)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(
                f"{path} is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}"
            ) from None
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"{path} is not valid JSON: {error}") from None


COLUMNS = ("pass", "converted", "known", "failing", "unsupported")


def column(result: Result) -> str:
    if result.fails_gate:
        return "failing"
    if result.verdict == Verdict.KNOWN:
        return "known"
    if result.status == Status.PASS:
        return "converted" if result.via else "pass"
    return "unsupported"


def this_installation() -> dict[str, str]:
    return {"kernelgate": VERSION, "python": sys.version.split()[0], "numpy": np.__version__}


def this_machine() -> dict[str, Any]:
    cpu_info = Path("/proc/cpuinfo")
    lines = cpu_info.read_text().splitlines() if cpu_info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return {
        "system": platform.system(),
        "architecture": platform.machine(),
        "processor": next(names, platform.machine()),
        "cores": available_cores(),
    }


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _keys(record: type) -> tuple[str, ...]:
    return tuple(each.name for each in fields(record))


def _as_mapping(record: Any) -> dict[str, Any]:
    values = ((key, getattr(record, key)) for key in _keys(record.__class__))
    return {key: value for key, value in values if value is not None or key in _ALWAYS_WRITTEN}


_ENCODER = json.JSONEncoder(allow_nan=False, default=_as_mapping)


def dumps(value: object) -> str:
    try:
        return _ENCODER.encode(value)
    except ValueError:
        return _ENCODER.encode(finite(value))


def finite(value: Any) -> Any:
    """Strict JSON has no NaN or infinity, so they become null."""
    if is_dataclass(value):
        value = _as_mapping(value)
    if isinstance(value, Mapping):
        return {key: finite(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [finite(item) for item in value]
    return None if isinstance(value, float) and not isfinite(value) else value
