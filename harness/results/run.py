"""A run, as results.json holds it. Every report is a function of this alone."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, NotRequired, Self, TypedDict

from pydantic import TypeAdapter, ValidationError

from ..base import InputError, counted
from ..model import Fields
from .encoding import dumps
from .machine import Machine
from .result import AnyKeys, Picture, Result, Status, Verdict
from .sensitivity import Notice, Sensitivity

FORMAT = 1
RESULTS_FILE = "results.json"
REPRO_FOLDER, RERUN_FOLDER = "repro", "rerun"
# The suite that is made at run time, and the start of its ids.
EXPLORE, EXPLORE_NAME = "builtin:explore", "explore"
# The tag of a case that stands for a node of a model.
NODE_TAG = "onnx-node"


class RuleInfo(TypedDict):
    when: str
    # A kind of failure, or a status other than `fail`.
    outcome: NotRequired[str]
    reason: str
    max_error: float | None
    # What a rule with `as` or `at` lets pass.
    allowance: str | None
    versions: str | None
    example: Any


@dataclass(kw_only=True)
class BackendInfo:
    # What follows -b to get this backend again.
    argument: str = ""
    version: str | None = None
    # A digest of the kernel files, so that shards of different code are not merged.
    code: str | None = None
    supports: list[str] = field(default_factory=list)
    # The operators that it has kernels for, and the words that `supports` names, by field.
    operators: list[str] = field(default_factory=list)
    named: dict[str, list[str]] = field(default_factory=dict)
    features: list[str] = field(default_factory=list)
    precision: list[str] = field(default_factory=list)
    known: list[Annotated[RuleInfo, AnyKeys]] = field(default_factory=list)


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
    layers: dict[str, Annotated[Picture, AnyKeys]]


@dataclass
class FileCoverage:
    """How many of a file's lines have code, and how many of those the search reached."""

    lines: int
    reached: int
    unreached: list[int]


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
    # By backend and reason: the cases that a portable baseline leaves to their rules.
    ruled: dict[str, dict[str, list[str]]] | None = None
    # By backend: what the whole run's sensitivity is made from.
    notices: dict[str, list[Notice]] = field(default_factory=dict)


@dataclass(kw_only=True)
class Run:
    format: int = FORMAT
    started: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    seconds: float = 0.0
    versions: dict[str, str] = field(default_factory=dict)
    machine: Annotated[Machine, AnyKeys] = field(default_factory=Machine)
    # The start of a command that reruns cases of this run. -b and -k complete it.
    command: list[str] = field(default_factory=list)
    seed: int = 0
    against: str | None = None
    config: str | None = None
    sources: list[str] = field(default_factory=list)
    baseline: str | None = None
    shard: Shard | None = None
    # False after Ctrl-C or -x.
    complete: bool = True
    interrupted: bool = False
    backends: dict[str, BackendInfo] = field(default_factory=dict)
    # Why each backend that was left out did not load.
    missing: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # Reasons to trust a green run less.
    warnings: list[str] = field(default_factory=list)
    # By backend and file, and the text of those files.
    coverage: dict[str, dict[str, FileCoverage]] = field(default_factory=dict)
    listings: dict[str, str] = field(default_factory=dict)
    # For each backend that is green.
    sensitivity: dict[str, Sensitivity] = field(default_factory=dict)
    cases: dict[str, Fields] = field(default_factory=dict)
    results: list[Result] = field(default_factory=list)
    reductions: list[Reduction] = field(default_factory=list)
    pictures: list[Pictures] = field(default_factory=list)

    def is_explored(self, case_id: str) -> bool:
        return EXPLORE in self.sources and case_id.startswith(f"{EXPLORE_NAME}/")

    def rule_of(self, result: Result) -> str | None:
        """The reason of the known deviation that accounts for a result."""
        if result.verdict != Verdict.KNOWN or result.backend not in self.backends:
            return None
        reasons = [rule["reason"] for rule in self.backends[result.backend].known]
        return result.verdict_reason if result.verdict_reason in reasons else None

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
            unjudged = (
                r for r in self.results if r.backend in idle and r.status == Status.UNJUDGED
            )
            if example := next(unjudged, None):
                return f"nothing was judged on {', '.join(idle)} ({example.reason})"
            return f"nothing ran on {', '.join(idle)} ({next(reasons, 'there were no cases')})"
        return None

    @property
    def exit_status(self) -> int:
        if self.why_no_verdict():
            return 2
        return int(any(result.fails_gate for result in self.results))

    def columns(self) -> list[str]:
        """Those of a summary. Most runs have no use for `unjudged`."""
        has_unjudged = any(result.status == Status.UNJUDGED for result in self.results)
        return [name for name in COLUMNS if has_unjudged or name != "unjudged"]

    def tally(self) -> dict[str, dict[str, int]]:
        """For each backend, how many results fall in each column of a summary."""
        columns = self.columns()
        table = {name: dict.fromkeys(columns, 0) for name in self.backends}
        for result in self.results:
            table.setdefault(result.backend, dict.fromkeys(columns, 0))[column(result)] += 1
        return table

    def json_pieces(self) -> Iterator[str]:
        """One case or result a line, so that the file can be searched and compared."""
        long = {
            "cases": ("{}", (f"{dumps(key)}: {dumps(case)}" for key, case in self.cases.items())),
            "results": ("[]", map(dumps, self.results)),
            "pictures": ("[]", map(dumps, self.pictures)),
        }
        for place, (key, value) in enumerate(vars(self).items()):
            yield f'{"," if place else "{"}\n"{key}": '
            if key not in long:
                yield dumps(value)
                continue
            brackets, lines = long[key]
            yield brackets[0]
            yield from (f"{',' if number else ''}\n{line}" for number, line in enumerate(lines))
            yield f"\n{brackets[1]}"
        yield "\n}\n"

    @classmethod
    def load(cls, place: Path) -> Self:
        """Read a run's folder, or its results.json. Keys that this release lacks are skipped."""
        path = place / RESULTS_FILE if place.is_dir() else place
        try:
            saved = json.loads(path.read_bytes())
            if not isinstance(saved, dict) or not {"format", "results"} <= saved.keys():
                raise InputError(f"{path} is not a kernelgate run: it lacks 'format' or 'results'")
            if saved["format"] != FORMAT:
                problem = f"has format {saved['format']}; this release reads {FORMAT}"
                raise InputError(f"{path} {problem}")
            return TypeAdapter(cls).validate_python(saved)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise InputError(f"{path} is damaged at {where}: {first['msg']}") from None
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"{path} is not valid JSON: {error}") from None


COLUMNS = ("pass", "converted", "known", "failing", "unjudged", "unsupported")


def column(result: Result) -> str:
    if result.fails_gate:
        return "failing"
    if result.verdict == Verdict.KNOWN:
        return "known"
    if result.status == Status.PASS:
        return "converted" if result.via else "pass"
    return "unjudged" if result.status == Status.UNJUDGED else "unsupported"
