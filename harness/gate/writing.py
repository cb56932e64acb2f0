"""Writes a baseline as paragraphs that stand alone, so that git merges them one by one."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from ..base import counted, printable
from ..results.run import EXPLORE_NAME
from .baseline import FOLDED, FORMAT, MOST_LISTED, PASSED, Baseline, Key, name_of

_LEGEND = """\
# Rewrite this file with --update-baseline. A case that `ran` must keep running, and must pass
# unless it is under `deviates`, with its cause and error ceiling. Known rules judge the `ruled`.
# Many cases of one name are summed up as NAME/# and four characters for each."""


def baseline_text(baseline: Baseline) -> str:
    head = [f"kernelgate baseline {FORMAT}", _LEGEND]
    if baseline.sources:
        head.append(" ".join(["cases:", *map(_quoted, baseline.sources)]))
    # A cause stands beside its example, so two branches seldom add theirs in one place.
    paragraphs = sorted([*_ran(baseline), *_causes(baseline)])
    return "\n\n".join(["\n".join(head), *(text for *_, text in paragraphs)]) + "\n"


def _ran(baseline: Baseline) -> Iterator[tuple[Key, bool, str]]:
    """A failure that the search found need not run again, so it stands under its cause alone."""
    entries = sorted(baseline.entries.items())
    kept = [key for key, each in entries if each == PASSED or name_of(key[1]) != EXPLORE_NAME]
    for backend, keys in groupby(kept, lambda key: key[0]):
        for word, cases in _packed(case for _, case in keys):
            count = f"{counted(len(cases), 'case')}: " if FOLDED.fullmatch(cases[0]) else ""
            yield (backend, cases[0]), False, f"{_quoted(backend)} ran {count}{word}"


def _causes(baseline: Baseline) -> Iterator[tuple[Key, bool, str]]:
    by_cause: dict[tuple[str, str | None], list[Key]] = {}
    for key, outcome in sorted(baseline.entries.items()):
        if outcome != PASSED:
            by_cause.setdefault((key[0], outcome.cause), []).append(key)
    for (backend, cause), keys in by_cause.items():
        title = f"{_quoted(backend)} deviates in {counted(len(keys), 'case')}"
        if len(keys) <= MOST_LISTED:
            lines = [f"{baseline.entries[key]} {_quoted(baseline.id_of(key))}" for key in keys]
        else:
            lines = [*_example(baseline, keys), *_summed(baseline, keys)]
        title += f": {printable(cause).strip()}" if cause else ""
        yield keys[0], True, "\n  ".join([title, *lines])


def _example(baseline: Baseline, keys: list[Key]) -> list[str]:
    known = [baseline.ids[key] for key in keys if key in baseline.ids]
    return [f"such as {_quoted(case)}" for case in known[:1]]


def _summed(baseline: Baseline, keys: list[Key]) -> Iterator[str]:
    """A line for each kind of failure, with the largest ceiling first."""
    outcome_of = baseline.entries.__getitem__
    ordered = sorted(keys, key=lambda key: (outcome_of(key).kind, -outcome_of(key).ceiling))
    for kind, alike in groupby(ordered, lambda key: outcome_of(key).kind):
        words = [kind]
        for outcome, same in groupby(alike, outcome_of):
            words += str(outcome).removeprefix(kind).split()
            words += [word for word, _ in _packed(case for _, case in same)]
        yield " ".join(words)


def _packed(cases: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    """Each word, and the cases that it stands for."""
    by_name: dict[str, list[str]] = {}
    for case in cases:
        if FOLDED.fullmatch(case):
            by_name.setdefault(f"{name_of(case)}/#", []).append(case)
        else:
            yield _quoted(case), [case]
    for start, members in by_name.items():
        yield _quoted(start + "".join(case.removeprefix(start) for case in members)), members


def _quoted(word: str) -> str:
    is_plain = re.fullmatch(r'(?!cases:)[^\s"#<=>|]\S*', word)
    return word if is_plain else json.dumps(word, ensure_ascii=False)
