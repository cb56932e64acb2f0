"""Reads a baseline file. Each line of format 1 is also one of 2. See docs/reference/files.md."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import inf
from pathlib import Path

from ..base import InputError, Problems, suggest
from ..results.result import INCONCLUSIVE, Failure, Status
from .baseline import FINGERPRINT_LENGTH, FOLDED, FORMAT, PASSED, RULED, Baseline, Outcome

_WORD = re.compile(r'"(?:[^"\\]|\\.)*"|\S+')
_HEADER = re.compile(r"kernelgate baseline (\d{1,9})")
_CAUSE = re.compile(rf"({_WORD.pattern}) deviates in [\d,]+ cases?(?:: (.*))?")
_CEILING = re.compile(r"inf|(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_STATUSES = [*(status for status in Status if status not in INCONCLUSIVE), RULED.status]


def read_baseline(path: Path) -> Baseline:
    try:
        text = path.read_text("utf-8-sig", errors="surrogateescape")
    except FileNotFoundError:
        raise InputError(f"{path}: no such baseline; --update-baseline creates it") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    problems = Problems(str(path))
    lines = [(n, line.rstrip()) for n, line in enumerate(text.split("\n"), 1)]
    lines = [(n, line) for n, line in lines if line and not line.lstrip().startswith("#")]
    number, first = lines[0] if lines else (1, "")
    if not (header := _HEADER.fullmatch(first.strip())):
        raise problems.fatal(number, f"a baseline starts with 'kernelgate baseline {FORMAT}'")
    if not 1 <= int(header[1]) <= FORMAT:
        raise problems.fatal(number, f"it has format {header[1]}; this release reads 1 to {FORMAT}")
    reader = _Reader(Baseline(format=int(header[1])), problems)
    reader.read(lines[1:])
    problems.raise_if_any()
    return reader.baseline


class _Reader:
    def __init__(self, baseline: Baseline, problems: Problems) -> None:
        self.baseline, self._problems = baseline, problems
        # The backend and the cause of the paragraph that is being read.
        self._paragraph: tuple[str, str | None] | None = None

    def read(self, lines: list[tuple[int, str]]) -> None:
        """The lines under a cause come last, since they refer to the cases that ran."""
        under_causes = []
        for number, line in lines:
            with self._reporting(number):
                _check_text(line)
                if self._paragraph and line[0].isspace():
                    under_causes.append((number, *self._paragraph, _words(line)))
                else:
                    self._read_line(line.strip())
        for number, backend, cause, words in under_causes:
            with self._reporting(number):
                self._read_deviations(backend, cause, words)

    @contextmanager
    def _reporting(self, number: int) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self._problems.add(number, str(error))

    def _read_line(self, line: str) -> None:
        self._paragraph = None
        if cause := _CAUSE.fullmatch(line):
            self._paragraph = _words(cause[1])[0], cause[2]
            return
        match _words(line):
            case [_, *sources] if line.startswith("cases:"):
                self.baseline.sources += sources
            case [backend, "ran", count, "case:" | "cases:", word]:
                cases = _cases(word)
                if f"{len(cases):,}" != count:
                    raise ValueError(f"this line says {count} cases, but holds {len(cases):,}")
                self.baseline.entries |= {(backend, case): PASSED for case in cases}
            case [backend, "ran", case] if "/" in case:
                self.baseline.entries.setdefault((backend, case), PASSED)
            case [backend, case, status, *rest] if "/" in case:
                if (backend, case) in self.baseline.entries:
                    raise ValueError(f"{case} on {backend} is recorded twice")
                self.baseline.entries[backend, case] = _outcome(status, *rest)
            case _:
                raise ValueError("expected a backend, a case id and a status")

    def _read_deviations(self, backend: str, cause: str | None, words: list[str]) -> None:
        """An outcome and its cases. A further number is the ceiling of the cases after it."""
        if words[:2] == ["such", "as"] and len(words) == 3:
            self.baseline.learn_ids([(backend, words[2])])
            return
        start = next((place for place, word in enumerate(words) if "/" in word), 0)
        if not start:
            raise ValueError("expected an outcome and its cases")
        outcome = replace(_outcome(*words[:start]), cause=cause)
        for word in words[start:]:
            if "/" not in word:
                outcome = replace(_outcome(*words[: start - 1], word), cause=cause)
                continue
            for case in _cases(word):
                self._record(backend, case, outcome)

    def _record(self, backend: str, case: str, outcome: Outcome) -> None:
        """A merge may leave a case under two causes. The larger ceiling then holds."""
        key = backend, case
        if not FOLDED.fullmatch(case):
            self.baseline.learn_ids([key])
            key = self.baseline.key(*key)
        before = self.baseline.entries.get(key, PASSED)
        if before == PASSED or outcome.ceiling > before.ceiling:
            self.baseline.entries[key] = outcome


def _check_text(line: str) -> None:
    if line.lstrip().startswith(("<<<<<<<", "=======", ">>>>>>>", "|||||||")):
        raise ValueError("this is a marker of an unresolved merge conflict")
    if re.search("[\0\ud800-\udfff]", line):
        raise ValueError("this is not UTF-8 text")


def _words(line: str) -> list[str]:
    return [json.loads(word) if word.startswith('"') else word for word in _WORD.findall(line)]


def _cases(word: str) -> list[str]:
    """One id, or a name with fingerprints."""
    if found := FOLDED.fullmatch(word):
        return [found[1] + each for each in re.findall("." * FINGERPRINT_LENGTH, found[2])]
    if re.fullmatch("[^/]*/#[^/]*", word):
        raise ValueError(f"the fingerprints of {word.partition('/')[0]} are damaged")
    return [word]


def _outcome(status: str, *rest: str) -> Outcome:
    if status not in _STATUSES:
        raise ValueError(f"unknown status '{status}'; {suggest(status, _STATUSES)}")
    failure, ceiling = None, inf
    if status == Status.FAIL:
        if not rest or rest[0] not in list(Failure):
            raise ValueError(f"'fail' needs its kind; {suggest(''.join(rest[:1]), Failure)}")
        failure, rest = rest[0], rest[1:]
    if failure == Failure.VALUES:
        if not rest or not _CEILING.fullmatch(rest[0]):
            raise ValueError("'fail values' needs an error ceiling, a number")
        ceiling, rest = float(rest[0]), rest[1:]
    if rest and not rest[0].startswith("#"):
        raise ValueError(f"unexpected '{rest[0]}' after the outcome")
    return Outcome(status, failure, ceiling)
