"""Holds a run against a baseline file: what is gone from it, and how to record it."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..base import InputError, counted, locked, write_atomically
from ..casefile.loader import BUILTIN
from ..results.result import Result, Status, Verdict
from ..results.run import EXPLORE, EXPLORE_NAME, Run
from .baseline import RULED, Baseline, Key, Outcome
from .reading import read_baseline
from .verdicts import decide
from .writing import baseline_text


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
    def __init__(self, path: Path, scope: Scope, baseline: Baseline) -> None:
        self.path, self._scope, self.baseline = path, scope, baseline
        self._sources = [self._relative(source) for source in scope.sources]

    @classmethod
    def open(cls, path: Path | None, scope: Scope, *, updating: bool) -> "Ledger | None":
        if path is None and updating:
            raise InputError("--update-baseline needs --baseline FILE, or `baseline` in the config")
        if path is None:
            return None
        is_new = updating and not path.exists()
        return cls(path, scope, Baseline() if is_new else read_baseline(path))

    def judge_again(self, run: Run) -> None:
        """For a merged run, whose shards may have had another baseline, or none."""
        for result in run.results:
            recorded, by_rule = self.baseline.get(result.backend, result.case), run.rule_of(result)
            is_left_to_rules = recorded is None or (recorded == RULED and result.ran)
            if is_left_to_rules and (by_rule or result.is_unexpected_failure):
                continue
            decide(result, [], recorded)
            if result.verdict == Verdict.KNOWN:
                result.verdict_reason, result.diagnosis = by_rule or result.verdict_reason, None

    def _relative(self, source: str) -> str:
        if source.startswith(BUILTIN):
            return source.lower()
        return os.path.relpath(Path(source).resolve(), self.path.resolve().parent)

    def unvisited_sources(self) -> list[str]:
        """Recorded case files that still exist, and that this run did not read in full."""
        if self._scope.all_cases:
            return []
        folder, recorded = self.path.parent, self.baseline.sources
        existing = (s for s in recorded if s.startswith(BUILTIN) or (folder / s).exists())
        return [source for source in existing if not _is_within(source, self._sources)]

    def _is_full(self, run: Run) -> bool:
        if not run.complete or self._scope.all_cases is not None:
            return run.complete and bool(self._scope.all_cases)
        narrows = all(_is_within(source, self.baseline.sources) for source in self._sources)
        return not (narrows and self.unvisited_sources())

    def add_lost(self, run: Run) -> None:
        """Give each recorded result that is gone from a full run a result of its own."""
        if run.shard:
            return
        lost, unchecked = self.gone(run, {(result.backend, result.case) for result in run.results})
        run.results += lost
        if unchecked:
            run.notes.append(f"{counted(unchecked, 'recorded result')} lay outside this run")

    def gone(self, run: Run, seen: Collection[Key]) -> tuple[list[Result], int]:
        """The entries that the run should have met, and how many others it did not meet."""
        baseline = self.baseline
        unmet = baseline.entries.keys() - {baseline.key(*each) for each in seen}
        unseen = sorted(key for key in unmet if not self._is_explored(key[1]))
        full = bool(unseen) and self._is_full(run)
        lost = [
            Result(
                case=baseline.id_of((backend, case)),
                backend=backend,
                status=Status.UNSUPPORTED,
                reason=f"the {'case' if backend in run.backends else 'backend'} is gone",
                verdict=Verdict.LOST,
                verdict_reason=f"the baseline has {baseline.entries[backend, case]}",
            )
            for backend, case in unseen
            if full and self._answers_for(backend, run)
        ]
        return lost, len(unseen) - len(lost)

    def _is_explored(self, case_id: str) -> bool:
        has_explored = EXPLORE in (*self._sources, *self.baseline.sources)
        return has_explored and case_id.startswith(f"{EXPLORE_NAME}/")

    def _answers_for(self, backend: str, run: Run) -> bool:
        return backend in run.backends or (self._scope.all_backends and backend not in run.missing)

    def update(self, run: Run, ruled: Mapping[Key, str]) -> list[Change]:
        """Record the run, after `add_lost`. Entries for what did not run stay.

        `ruled` gives the reason of a rule for each case that is left to the rules.
        """
        met = [(r.backend, r.case) for r in run.results if r.case in run.cases]
        with locked(self.path.resolve().parent):
            if self.path.exists():  # another run may have recorded its own results meanwhile
                self.baseline = read_baseline(self.path)
            self.baseline.learn_ids(met)
            changes = self._forget_unexplored(run, met) + self._record(run, ruled)
            if self._scope.all_cases is not False:
                self.baseline.fold([key for key in met if not run.is_explored(key[1])])
            write_atomically({self.path: baseline_text(self.baseline)})
        return changes

    def _forget_unexplored(self, run: Run, met: list[Key]) -> list[Change]:
        """What the search no longer makes can never be checked again."""
        if self._scope.all_cases is False:
            return []
        baseline = self.baseline
        made = {baseline.key(backend, case) for backend, case in met if run.is_explored(case)}
        searched = {backend for backend, _ in made}
        unmade = sorted(baseline.entries.keys() - made)
        stale = [key for key in unmade if key[0] in searched and run.is_explored(key[1])]
        return [Change(k[0], baseline.id_of(k), baseline.entries.pop(k), None) for k in stale]

    def _record(self, run: Run, ruled: Mapping[Key, str]) -> list[Change]:
        entries, unvisited, changes = self.baseline.entries, self.unvisited_sources(), []
        for result in run.results:
            if result.case not in run.cases and unvisited:
                continue
            key = self.baseline.key(result.backend, result.case)
            before = entries.pop(key, None)
            after = _recorded(result, before, run, ruled.get((result.backend, result.case)))
            if after:
                entries[key] = after
            if after != before:
                changes.append(Change(result.backend, result.case, before, after))
        fresh = [source for source in self._sources if not _is_within(source, unvisited)]
        self.baseline.sources = sorted({*unvisited, *fresh})
        return changes


def _recorded(result: Result, before: Outcome | None, run: Run, rule: str | None) -> Outcome | None:
    if not result.ran or (run.is_explored(result.case) and not result.is_failure):
        return None
    if rule is not None:
        return replace(RULED, cause=rule or None)
    after = Outcome.of(result, integer="int" in run.cases[result.case]["dtype"])
    cause = result.diagnosis.summary if result.diagnosis else run.rule_of(result)
    if not before or not before.covers(result):
        return replace(after, cause=cause)
    # A ceiling that still holds and is not loose stays, so that noise makes no diff.
    kept = before if before.ceiling <= 1.25 * after.ceiling else after
    return replace(kept, cause=cause or before.cause)


def _is_within(source: str, others: Sequence[str]) -> bool:
    if source.startswith(BUILTIN):
        return source in others
    return any(not os.path.relpath(source, other).startswith("..") for other in others)
