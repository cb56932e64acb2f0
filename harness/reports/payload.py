"""The data behind the HTML report's table and its dialogs.

The table's index is read when the page opens. The details come in pages of cases, each read only
when one of its cases is opened, so a large run opens as fast as a small one.
"""

import base64
import zlib
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from ..model import Layout
from ..results.encoding import dumps
from ..results.findings import Finding, rerun_start
from ..results.result import Result, Verdict
from ..results.run import Run, column
from .overview import FACETS, OPERAND_AXES, is_wrong
from .wording import MARKS, change_word, measurements

PAGE_CASES = 500

_LARGEST_PLAIN_BYTES = 256 << 10
_MOST_DETAIL_BYTES = 8 << 20
_SHOWN = ("failure", "reason", "worst", "trespass", "via", "log")
_ERRORS = ("max_error", "avg_error", "biased_error", "unjudged")

# A case's result on each backend.
_Row: TypeAlias = tuple[Result | None, ...]


@dataclass(frozen=True)
class Blob:
    name: str
    text: str
    deflated: bool


class _Outcome(NamedTuple):
    """What the table needs of a result. Many results share one."""

    column: str
    word: str
    # A place among the findings, or -1.
    finding: int
    is_wrong: bool
    is_unpictured: bool


def unpictured(run: Run) -> list[Result]:
    pictured = {(each.backend, each.case) for each in run.pictures}
    return [r for r in run.results if r.has_wrong_values and (r.backend, r.case) not in pictured]


def payload(run: Run, facets: dict[str, tuple[str, ...]], groups: list[Finding]) -> list[Blob]:
    backends = list(run.tally())
    places = {case: place for place, case in enumerate(facets)}
    group_of = {id(r): number for number, group in enumerate(groups) for r in group.results}
    without_pictures = set(map(id, unpictured(run)))
    outcomes: dict[_Outcome, int] = {}
    cells = {backend: [-1] * len(places) for backend in backends}
    results: dict[str, list[Result | None]] = {name: [None] * len(places) for name in backends}
    for result in run.results:
        finding, is_unpictured = group_of.get(id(result), -1), id(result) in without_pictures
        outcome = _Outcome(
            column(result), _word(run, result), finding, is_wrong(result), is_unpictured
        )
        cells[result.backend][places[result.case]] = outcomes.setdefault(outcome, len(outcomes))
        results[result.backend][places[result.case]] = result
    rows = list(zip(*results.values(), strict=True)) or [()] * len(places)
    kinds = dict(zip(dict.fromkeys(facets.values()), count()))
    index = {
        "backends": backends,
        "arguments": [
            run.backends[name].argument if name in run.backends else name for name in backends
        ],
        "command": rerun_start(run),
        "cases": list(places),
        "facetNames": FACETS,
        "facets": list(kinds),
        "caseFacets": [kinds[values] for values in facets.values()],
        "outcomes": list(outcomes),
        "cells": list(cells.values()),
        "outputs": [_output_numbers(row) for row in rows],
        "findings": [
            {"key": each.key, "backend": each.backend, "cause": each.cause, "small": each.reduction}
            for each in groups
        ],
        "marks": MARKS,
        "operandAxes": OPERAND_AXES,
        "layoutAxes": {layout: layout.axes for layout in Layout},
        "pageCases": PAGE_CASES,
    }
    pictures = (
        _blob(f"pictures-{backends.index(p.backend)}-{places[p.case]}", p.layers)
        for p in run.pictures
    )
    return [_blob("index", index), *pictures, *_detail_pages(run, list(places), rows)]


def _word(run: Run, result: Result) -> str:
    if not result.fails_gate:
        return column(result)
    kind, change = result.kind.replace("_", " "), change_word(run, result)
    if not result.is_failure:
        return change
    return f"{kind}, {change}" if run.baseline or result.verdict != Verdict.NEW else kind


def _output_numbers(row: _Row) -> tuple[int, ...]:
    """Equal outputs share a number. 0 stands for none."""
    numbers: dict[str | None, int] = {None: 0}
    digests = (result.output_digest if result else None for result in row)
    return tuple(numbers.setdefault(digest, len(numbers)) for digest in digests)


def _detail_pages(run: Run, cases: list[str], rows: list[_Row]) -> list[Blob]:
    """Pages with something that fails the gate are the last to be left out."""
    pages = [slice(start, start + PAGE_CASES) for start in range(0, len(cases), PAGE_CASES)]
    is_red = [any(r and r.fails_gate for row in rows[page] for r in row) for page in pages]
    blobs, room = [], _MOST_DETAIL_BYTES
    for number in sorted(range(len(pages)), key=lambda number: not is_red[number]):
        shown = zip(cases[pages[number]], rows[pages[number]], strict=True)
        details = [[run.cases.get(case), [*map(_detail, row)]] for case, row in shown]
        blob = _blob(f"details-{number}", details, always_deflate=True)
        room -= len(blob.text)
        if room < 0:
            break
        blobs.append(blob)
    return blobs


def _detail(result: Result | None) -> dict[str, Any] | None:
    if result is None:
        return None
    detail = {key: value for key in _SHOWN if (value := getattr(result, key))}
    if result.output_digest:
        detail["errors"] = [_short(getattr(result, key)) for key in _ERRORS]
        detail["limits"] = {rule: _short(limit) for rule, limit in (result.limits or {}).items()}
        detail["guarded"] = result.guarded
    if result.is_failure or result.fails_gate:  # in the terminal's own words
        detail["facts"] = [line for line in measurements(result) if line[0] not in _SHOWN]
    return detail


def _short(value: object) -> object:
    return float(f"{value:.4g}") if isinstance(value, float) else value


def _blob(name: str, data: object, *, always_deflate: bool = False) -> Blob:
    text = dumps(data)
    if always_deflate or len(text) > _LARGEST_PLAIN_BYTES:
        return Blob(name, base64.b64encode(zlib.compress(text.encode(), 4)).decode(), deflated=True)
    return Blob(name, text.replace("<", "\\u003c"), deflated=False)  # nothing can end the element
