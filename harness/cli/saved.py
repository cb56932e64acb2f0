"""Commands on saved runs: report, diff and merge."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click
from rich.console import Console

from ..base import counted, printable
from ..config.project import Project
from ..gate.baseline import RULED
from ..gate.ledger import Ledger, Scope
from ..reports.folder import save_reports
from ..reports.terminal import make_console, print_headline, print_summary
from ..reports.withdrawal import REPORT_FILE, withdraw_verdict
from ..reports.wording import backend_label, number
from ..results.diff import difference
from ..results.run import Run
from ..results.shards import merged, reasons_by_case
from . import options
from .conclude import conclude

_SHOWN = 40


@click.command()
@click.argument("folder", type=options.PATH, metavar="DIR")
@options.option("--out DIR", "Where the reports go. [default: DIR]", type=options.PATH)
def report_command(folder: Path, out: Path | None) -> None:
    """The exit status is 0 whatever the run's verdict was."""
    run, console = Run.load(folder), make_console()
    out = out or (folder if folder.is_dir() else folder.parent)
    save_reports(run, out)
    print_summary(run, console)
    print_headline(run, console)
    console.print(f"Report: {printable(str(out / REPORT_FILE))}")


@click.command()
@click.argument("folders", type=options.PATH, nargs=2, metavar="DIR DIR")
@click.option(
    "--all", "show_all", is_flag=True, help=f"List every change, not {_SHOWN} of each kind."
)
def diff_command(folders: tuple[Path, Path], show_all: bool) -> int:
    """As with diff, the exit status is 0 if they are the same and 1 if they are not."""
    first, second = map(Run.load, folders)
    found, console = difference(first, second), make_console()
    for old, new in found.counterparts.items():
        before, after = backend_label(first, old), backend_label(second, new)
        if new in second.backends and before != after:
            console.print(printable(f"{before} -> {after}"))
    if first.seed != second.seed:
        seeds = f"{first.seed} and {second.seed}"
        console.print(f"The seeds differ ({seeds}), so outputs are not compared.")
    for folder, run in zip(folders, (first, second), strict=True):
        if not run.complete:
            console.print(printable(f"{folder} is incomplete."))
    statuses = [
        (b.backend, f"{b.case}: {_outcome(a.status, a.failure)} -> {_outcome(b.status, b.failure)}")
        for a, b in found.statuses
    ]
    sections = {"Changed statuses": statuses}
    for how, failing in (("within tolerance", False), ("and still fail", True)):
        sections[f"Outputs that changed {how}"] = [
            (b.backend, f"{b.case}: largest error {number(a.max_error)} -> {number(b.max_error)}")
            for a, b in found.outputs
            if b.is_failure == failing
        ]
    for folder, results in zip(folders, (found.only_first, found.only_second), strict=True):
        sections[f"Only in {folder}"] = [(r.backend, f"{r.case}: {r.status}") for r in results]
    for title, rows in sections.items():
        _print_section(title, rows, len(rows) if show_all else _SHOWN, console)
    ending = "." if found else ", and no differences."
    console.print(f"{counted(found.same, 'result')} the same{ending}")
    return int(bool(found))


def _outcome(status: str, failure: str | None) -> str:
    return f"{status} ({failure})" if failure else status


def _print_section(
    title: str, rows: Sequence[tuple[str, str]], most: int, console: Console
) -> None:
    if not rows:
        return
    by_backend = Counter(name for name, _ in rows)
    counts = ", ".join(f"{count:,} on {name}" for name, count in by_backend.items())
    console.print(printable(f"{title}: {counts}"), style="bold")
    console.print("\n".join(printable(f"  {backend} {text}") for backend, text in rows[:most]))
    hidden = len(rows) - most
    console.print(f"  and {hidden:,} more, which --all lists\n" if hidden > 0 else "")


@click.command()
@click.argument("folders", type=options.PATH, nargs=-1, required=True, metavar="DIR...")
@options.out
@options.baseline
@options.update_baseline
@options.config
def merge_command(
    folders: tuple[Path, ...],
    out: Path,
    baseline: Path | None,
    update_baseline: bool,
    config: Path | None,
) -> int:
    """Missing, repeated and mismatched shards are refused."""
    withdraw_verdict(out, "the merge did not finish", only_if_present=True)
    shards = [(folder, Run.load(folder)) for folder in folders]
    run, first = merged(shards), shards[0][1]
    assert first.shard
    project = Project(config, upward=True)
    of_shards = Path(first.baseline) if first.baseline else None
    path = baseline or project.baseline or of_shards
    scope = Scope(first.shard.sources, first.shard.all_cases, first.shard.all_backends)
    ledger = Ledger.open(path, scope, updating=update_baseline)
    if ledger:
        ledger.judge_again(run)
    noted = [each.shard.ruled for _, each in shards if each.shard and each.shard.ruled]
    ruled = {key: reason for each in noted for key, reason in reasons_by_case(each).items()}
    if ledger and len(noted) < len(shards):  # these shards cannot say, so what was ruled stays so
        for result in run.results:
            if (before := ledger.baseline.get(result.backend, result.case)) and before == RULED:
                ruled.setdefault((result.backend, result.case), before.cause or "")
    return conclude(run, out, ledger, update=update_baseline, ruled=ruled)
