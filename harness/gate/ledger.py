"""Holds a run against a baseline file: what is gone from it, and how to record it."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..casefile.loader import BUILTIN
from ..files import write_atomically
from ..results.result import Result, Status, Verdict
from ..results.run import Run
from ..text import counted
from .baseline import RULED, Baseline, Outcome


@dataclass(frozen=True)
class Scope:
    """How much of what a baseline records this run set out to cover."""

    sources: Sequence[str]
    # True if the config chose the cases, False if the command narrowed them, None if unknown.
    all_cases: bool | None
    all_backends: bool


@dataclass(frozen=True)
class Change:
    backend: str
    case: str
    before: Outcome | None
    after: Outcome | None


class Ledger:
    def __init__(self, path: Path, scope: Scope, *, may_be_new: bool) -> None:
        self.path, self._scope = path, scope
        self.baseline = Baseline() if may_be_new and not path.exists() else Baseline.read(path)
        self._sources = [self._relative(source) for source in scope.sources]

    def _relative(self, source: str) -> str:
        if source.startswith(BUILTIN):
            return source.lower()
        return os.path.relpath(Path(source).resolve(), self.path.resolve().parent)

    def _unvisited_sources(self) -> list[str]:
        """Recorded case files that still exist, and that this run did not read in full."""
        if self._scope.all_cases:
            return []
        existing = (
            s
            for s in self.baseline.sources
            if s.startswith(BUILTIN) or (self.path.parent / s).exists()
        )
        return [source for source in existing if not _is_within(source, self._sources)]

    def _is_full(self, run: Run) -> bool:
        if not run.complete or self._scope.all_cases is not None:
            return run.complete and bool(self._scope.all_cases)
        narrows = all(_is_within(source, self.baseline.sources) for source in self._sources)
        return not (narrows and self._unvisited_sources())

    def add_lost(self, run: Run) -> None:
        """Give each recorded result that is gone from a full run a result of its own."""
        seen = {(result.backend, result.case) for result in run.results}
        full, unchecked = self._is_full(run), 0
        for (backend, case), outcome in sorted(self.baseline.entries.items()):
            if (backend, case) in seen:
                continue
            if not full or not self._answers_for(backend, run):
                unchecked += 1
                continue
            gone = "case" if backend in run.backends else "backend"
            run.results.append(
                Result(
                    case=case,
                    backend=backend,
                    status=Status.UNSUPPORTED,
                    reason=f"the {gone} is gone from the run",
                    verdict=Verdict.LOST,
                    verdict_reason=f"the baseline has {outcome}",
                )
            )
        if unchecked:
            run.notes.append(
                f"{counted(unchecked, 'recorded result')} lay outside this run, and went unchecked"
            )

    def _answers_for(self, backend: str, run: Run) -> bool:
        return backend in run.backends or (self._scope.all_backends and backend not in run.missing)

    def update(self, run: Run, ruled: Collection[tuple[str, str]]) -> list[Change]:
        """Record the run, after `add_lost`. Entries for what did not run stay."""
        entries, unvisited = self.baseline.entries, self._unvisited_sources()
        changes = []
        for result in run.results:
            key = result.backend, result.case
            if result.case not in run.cases and unvisited:
                continue
            before = entries.get(key)
            after = RULED if result.ran and key in ruled else _recorded(result, before, run)
            if after != before:
                changes.append(Change(*key, before, after))
                entries.pop(key) if after is None else entries.update({key: after})
        fresh = [source for source in self._sources if not _is_within(source, unvisited)]
        self.baseline.sources = sorted({*unvisited, *fresh})
        write_atomically({self.path: self.baseline.text()})
        return changes


def _recorded(result: Result, before: Outcome | None, run: Run) -> Outcome | None:
    if not result.ran:
        return None
    after = Outcome.of(result, integer="int" in run.cases[result.case]["dtype"])
    # A ceiling that still holds and is not loose stays, so that noise makes no diff.
    holds = before is not None and before.covers(result) and before.ceiling <= 1.25 * after.ceiling
    return before if holds else after


def _is_within(source: str, others: Sequence[str]) -> bool:
    if source.startswith(BUILTIN):
        return source in others
    return any(not os.path.relpath(source, other).startswith("..") for other in others)
