"""Shows progress: a bar on a terminal, and plain lines elsewhere."""

import sys
import time
from collections.abc import Iterable, Iterator
from math import inf
from typing import TypeVar

T = TypeVar("T")

_SECONDS_BETWEEN_LINES = 10


def show_progress(
    items: Iterable[T], label: str, total: int | None, deadline: float = inf
) -> Iterator[T]:
    return (_bar if sys.stderr.isatty() else _lines)(items, label, total, deadline)


def _until(deadline: float) -> str:
    return f", at most {max(deadline - time.monotonic(), 0):.0f} s left" if deadline < inf else ""


def _bar(items: Iterable[T], label: str, total: int | None, deadline: float) -> Iterator[T]:
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        Progress,
        TextColumn,
        TimeRemainingColumn,
    )

    from ..reports.terminal import make_console

    name = TextColumn("{task.description}", markup=False)
    columns = (name, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=make_console(stderr=True), transient=True) as progress:
        task = progress.add_task(label, total=total)
        for item in items:
            yield item
            progress.update(task, advance=1, description=label + _until(deadline))


def _lines(items: Iterable[T], label: str, total: int | None, deadline: float) -> Iterator[T]:
    started = shown = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if now - shown >= _SECONDS_BETWEEN_LINES or done == total:
            shown = now
            share = f"{done:,} of {total:,}" if total else f"{done:,}"
            text = f"{label}: {share} after {now - started:.1f} s"
            if total and done < total:
                text += f", about {(now - started) * (total - done) / done:.0f} s left"
            print(text + _until(deadline), file=sys.stderr, flush=True)
