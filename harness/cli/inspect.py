"""Commands that ask what backends compute: identify and compare."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from rich.table import Table

from ..backends.config import Project
from ..casefile.data import read_file
from ..casefile.loader import DEFAULT_MAX_BYTES
from ..errors import InputError
from ..model.case import id_text
from ..probes.compare import Group, agreeing_groups, distance, picture_cases
from ..probes.identify import Identifier
from ..reports.terminal import make_console
from ..runner.checking import Checking
from ..runner.fleet import Fleet
from ..text import printable
from . import options


@click.command()
@click.argument("backend")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@options.jobs
@options.timeout
@options.config
def identify_command(
    backend: str, as_json: bool, jobs: int, timeout: float, config: Path | None
) -> None:
    """BACKEND is whatever -b takes. It may ignore its parameters."""
    with Fleet([backend], Project(config), jobs, timeout) as fleet:
        pool = fleet.only()
        answers = Identifier(Checking(pool)).identify()
    if not answers:
        raise InputError(
            f"{pool.backend.name} gave no output for any probe; `kernelgate run` will show why"
        )
    if as_json:
        click.echo(
            json.dumps({"backend": pool.backend.name, **answers[0], "answers": answers}, indent=2)
        )
        return
    alike: dict[tuple[str, ...], list[str]] = {}
    for answer in answers:
        alike.setdefault((answer["op"], *_lines(answer)), []).append(answer["asked"])
    for (op, *lines), asked in alike.items():
        click.echo(
            "\n  ".join([f"{op} on {pool.backend.name}, asked for {' or '.join(asked)}:", *lines])
        )


def _lines(answer: dict[str, Any]) -> Iterator[str]:
    if not answer["known"]:
        yield "nothing known fits. Along a row of 9 pixels made 14 long, its taps and weights are:"
        for row in answer["taps"]:
            terms = " ".join(
                f"{weight:+g}*in[{tap}]"
                for tap, weight in zip(row["taps"], row["weights"], strict=True)
            )
            yield f"out[{row['output']}] = {terms or 0}"
        return
    for key, value in answer.items():
        is_told = value is not None and (key, value) != ("extra_roundings", 0)
        if is_told and key not in ("op", "asked", "dtype", "known"):
            yield f"{key:<18}{'it ' + '; '.join(value) if key == 'quirks' else id_text(value)}"


@click.command()
@click.argument("image", type=options.PATH)
@click.option(
    "--size",
    type=click.IntRange(1),
    nargs=2,
    required=True,
    metavar="H W",
    help="The output's size.",
)
@options.backends
@options.jobs
@options.timeout
@options.config
def compare_command(
    image: Path,
    size: tuple[int, int],
    backends: tuple[str, ...],
    jobs: int,
    timeout: float,
    config: Path | None,
) -> None:
    """IMAGE is a picture, or a .npy file of [H, W] or [H, W, C]."""
    try:
        pixels = read_file(str(image), Path(), DEFAULT_MAX_BYTES).array
    except ValueError as error:
        raise InputError(str(error)) from None
    if pixels.ndim not in (2, 3) or not pixels.size:
        raise InputError(f"{image} has shape {list(pixels.shape)}, not [H, W] or [H, W, C]")
    cases = picture_cases(pixels, size)
    cases[0].check(DEFAULT_MAX_BYTES)
    with Fleet(backends, Project(config), jobs, timeout) as fleet:
        groups = agreeing_groups([Checking(pool) for pool in fleet.load()], cases)
    console = make_console()
    for name, reason in fleet.missing.items():
        console.print(printable(f"{name} is missing: {reason}"))
    if not groups:
        raise InputError(f"no backend resizes {cases[0].dtype} NHWC")
    console.print(
        printable(f"{image}: {cases[0].dtype} {id_text(pixels.shape)} to {id_text(size)}\n")
    )
    for number, group in enumerate(groups, 1):
        setting = None
        for member in group.members:
            if member.setting != setting:
                console.print(
                    f"{'  also' if setting else f'Group {number}:'} {member.setting}", style="bold"
                )
                setting = member.setting
            off = f"  (up to {member.off:.3g} off)" if member.off else ""
            console.print(printable(f"  {member.backend:<13}{member.call or ''}{off}".rstrip()))
    console.print(
        "\nBetween groups, the largest difference is above the diagonal and the mean below it."
    )
    console.print(_distances(groups), crop=False)


def _distances(groups: list[Group]) -> Table:
    table = Table(box=None, pad_edge=False, padding=(0, 0, 0, 1), width=6 * (len(groups) + 1))
    for head in ("", *map(str, range(1, len(groups) + 1))):
        table.add_column(head, justify="right", no_wrap=True)
    pairs = {
        (i, j): distance(a.output, b.output)
        for j, b in enumerate(groups)
        for i, a in enumerate(groups[:j])
    }
    for i in range(len(groups)):
        cells = (
            f"{pairs[min(i, j), max(i, j)][i > j]:.3g}" if i != j else "-"
            for j in range(len(groups))
        )
        table.add_row(str(i + 1), *cells)
    return table
