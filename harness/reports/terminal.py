"""The summary that a run prints."""

from collections import Counter
from typing import Any

from rich.console import Console
from rich.text import Text

from ..base import counted, listed, printable, printable_lines
from ..results.findings import Finding, findings, known_deviations
from ..results.run import COLUMNS, Run
from .coverage import coverage_lines
from .nodes import node_verdicts
from .overview import timings
from .wording import (
    backend_label,
    banner,
    finding_lines,
    headline,
    inputs_line,
    sensitivity_lines,
    timing_line,
)

_SHOWN_FINDINGS = 12
_SHOWN_REASONS = 3
_COLUMN_STYLES = dict(
    zip(COLUMNS, ("green", "green", "yellow", "bold red", "yellow", ""), strict=True)
)
_STATE_STYLES = {0: "bold green", 1: "bold red", 2: "bold yellow"}


def make_console(**details: Any) -> Console:
    """Nothing printed is read as markup, and long ids are never broken."""
    return Console(markup=False, highlight=False, emoji=False, soft_wrap=True, **details)


def _print(console: Console, *parts: str | tuple[str, str]) -> None:
    """Each part is text, or text and its style."""
    console.print(Text.assemble(*parts))


def print_summary(run: Run, console: Console, *, failures_only: bool = False) -> None:
    """`failures_only` leaves out fixed and lost results, which a baseline is about to record."""
    _print_timings(run, console)
    _print_known(run, console)
    found = [each for each in findings(run) if each.example.is_failure or not failures_only]
    for finding in found[:_SHOWN_FINDINGS]:
        _print_finding(run, finding, console)
    if hidden := found[_SHOWN_FINDINGS:]:
        console.print(f"The report has {counted(len(hidden), 'more finding')}.\n")
    _print_nodes(run, console)
    for line in coverage_lines(run):
        console.print(printable(line))
    console.print(printable(inputs_line(run)), style="dim")
    _print_tally(run, console)
    for line in sensitivity_lines(run):
        console.print(printable(line))
    _print_unsupported(run, console)
    for name, reason in run.missing.items():
        _print(console, (f"{printable(name)} is missing: ", "yellow"), printable_lines(reason))
    for note in run.notes:
        console.print(f"Note: {printable(note)}.")
    for warning in run.warnings:
        _print(console, "\n", ("WARNING: ", "bold yellow"), f"{printable(warning)}.")


def print_headline(run: Run, console: Console) -> None:
    state, detail = headline(run)
    _print(console, "\n", (f"{state}: ", _STATE_STYLES[run.exit_status]), f"{printable(detail)}.")


def _print_finding(run: Run, finding: Finding, console: Console) -> None:
    example = finding.example
    where = printable(f" {example.case} on {backend_label(run, example.backend)}")
    _print(console, (banner(example), "bold red"), (where, "bold"))
    for label, text in finding_lines(run, finding):
        indented = printable_lines(text).replace("\n", "\n" + " " * 17)
        style = "bold" if label == "likely cause" else ""
        _print(console, (f"  {label:<15}", "dim"), (indented, style))
    console.print()


def _print_timings(run: Run, console: Console) -> None:
    for case, results in timings(run).items():
        console.print(printable(case), style="bold")
        for result in results:
            via = f"; via {result.via}" if result.via else ""
            figures = timing_line(result.timing or {})
            console.print(printable(f"  {result.backend:<14} {figures}{via}"))
    if bandwidth := run.machine.get("bandwidth_gbps"):
        copied = f"{bandwidth:.1f} GB/s, which one thread copies here"
        console.print(f"Shares of bandwidth are of {copied}.\n")


def _print_nodes(run: Run, console: Console) -> None:
    nodes = node_verdicts(run)
    for node, verdicts in nodes.items():
        console.print(printable(node), style="bold")
        for verdict, backends in verdicts.items():
            console.print(printable(f"  {', '.join(backends)}: {verdict}"))
    if nodes:
        console.print()


def _print_known(run: Run, console: Console) -> None:
    backend = None
    for finding in known_deviations(run):
        if finding.backend != backend:
            backend = finding.backend
            label = printable(backend_label(run, backend))
            _print(console, ("KNOWN", "bold yellow"), (f" deviations of {label}", "bold"))
        _print(console, (f"{len(finding.results):>7,}  ", "yellow"), printable(finding.cause))
    if backend:
        console.print()


def _print_tally(run: Run, console: Console) -> None:
    """Not a rich table, which would fold a long name such as a microkernel's."""
    rows = {printable(backend_label(run, name)): counts for name, counts in run.tally().items()}
    width = max(map(len, ["backend", *rows]))
    heads = {column: f"  {column:>7}" for column in run.columns()}
    console.print("backend".ljust(width) + "".join(heads.values()), style="dim")
    for label, counts in rows.items():
        cells = (
            (f"{n:>{len(heads[column])},}", _COLUMN_STYLES[column] if n else "dim")
            for column, n in counts.items()
        )
        _print(console, label.ljust(width), *cells)
    changed = Counter(r.verdict for r in run.results if r.fails_gate and not r.is_failure)
    if changed:
        some = listed([f"{count:,} {verdict}" for verdict, count in changed.items()])
        console.print(f"Failing counts all that differs from the baseline: {some}.", style="dim")


def _print_unsupported(run: Run, console: Console) -> None:
    """Someone who tests one kernel should see what it declined, unless `supports` says so."""
    if len(run.backends) != 1 or next(iter(run.backends.values())).supports:
        return
    reasons = Counter(r.reason for r in run.results if not r.ran and not r.fails_gate)
    if reasons:
        console.print("\nMost often unsupported because:", style="dim")
    for reason, count in reasons.most_common(_SHOWN_REASONS):
        console.print(f"{count:>7,}  {printable(reason or '')}", style="dim")
