"""The end of every command that makes a run: gate it, save it and say how it went."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from rich.console import Console

from ..base import counted, printable
from ..gate.baseline import FORMAT, PASSED, Key
from ..gate.ledger import Change, Ledger
from ..reports.folder import save_run
from ..reports.terminal import make_console, print_headline, print_summary
from ..reports.withdrawal import REPORT_FILE
from ..results.run import Run

_SHOWN_LINES = 30
# More changes of one kind than this are summed up in a line.
_MOST_LISTED = 3


def conclude(
    run: Run,
    out: Path,
    ledger: Ledger | None = None,
    *,
    update: bool = False,
    ruled: Mapping[Key, str] | None = None,
) -> int:
    """Returns the exit status."""
    if ledger:
        run.baseline = str(ledger.path)
        ledger.add_lost(run)
    console = make_console()
    try:
        save_run(run, out)
    finally:
        print_summary(run, console, failures_only=update)
    updating = ledger is not None and update and not run.why_no_verdict()
    if ledger and updating:
        _print_changes(ledger.update(run, ruled or {}), ledger, console)
    else:
        print_headline(run, console)
    console.print(f"Report: {printable(str(out / REPORT_FILE))}")
    return 0 if updating else run.exit_status


def _print_changes(changes: list[Change], ledger: Ledger, console: Console) -> None:
    console.print()
    lines = list(_change_lines(changes))
    for line in lines[:_SHOWN_LINES]:
        console.print(printable(f"  {line}"))
    if len(lines) > _SHOWN_LINES:
        console.print(f"  and {counted(len(lines) - _SHOWN_LINES, 'more line')}")
    kinds = Counter(("changed" if c.after else "removed") if c.before else "added" for c in changes)
    summary = [f"{count:,} {kind}" for kind, count in kinds.items()] or ["nothing changed"]
    if ledger.baseline.format != FORMAT:
        summary.append(f"converted from format {ledger.baseline.format} to format {FORMAT}")
    console.print(printable(f"Baseline {ledger.path}: {', '.join(summary)}."), style="bold")


def _change_lines(changes: list[Change]) -> Iterator[str]:
    """Newly recorded passes come last, because they are the least worth reading."""
    groups: dict[tuple[str, str, str], list[Change]] = {}
    for change in sorted(changes, key=lambda c: (c.before, c.after) == (None, PASSED)):
        before, after = change.before, change.after
        was, now = before.kind if before else "not recorded", after.kind if after else "removed"
        cause = f", because {after.cause}" if after and after.cause else ""
        groups.setdefault((change.backend, f"{was} -> {now}", cause), []).append(change)
    for (backend, kinds, cause), alike in groups.items():
        if len(alike) > _MOST_LISTED:
            yield f"{backend}, {counted(len(alike), 'case')}: {kinds}{cause}"
            continue
        for change in alike:
            outcomes = f"{change.before or 'not recorded'} -> {change.after or 'removed'}"
            yield f"{backend} {change.case}: {outcomes}{cause}"
