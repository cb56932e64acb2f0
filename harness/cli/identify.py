"""kernelgate identify."""

import json
from collections.abc import Iterator
from typing import Any

import click

from ..base import InputError, listed, printable
from ..casefile.writer import yaml_text
from ..model import Fields, id_text
from ..probes.entry import entry_for
from ..probes.identifier import Identifier
from ..probes.prober import IDENTIFIABLE
from ..session.examiner import Examiner
from . import options
from .request import fleet_of

_NOT_LISTED = ("op", "asked", "dtype", "known", "extra_roundings", "arithmetic", "bit_exact")


@click.command()
@click.argument("backend")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option(
    "--op", "ops", multiple=True, type=click.Choice([*IDENTIFIABLE]), help="Only this operator."
)
@options.jobs
@options.timeout
@options.config
def identify_command(
    backend: str, as_json: bool, ops: tuple[str, ...], **fleet_options: Any
) -> None:
    """BACKEND is whatever -b takes. It may ignore its parameters."""
    with fleet_of([backend], **fleet_options) as fleet:
        pool = fleet.only()
        identifier = Identifier(Examiner(pool))
        found = identifier.identify([*dict.fromkeys(ops)])
    name, obstacle = pool.backend.name, identifier.prober.obstacle
    answers, entry = [each.answer for each in found], entry_for(pool.backend, found)
    if not answers:
        raise InputError(f"{name} gave no output for any probe: {obstacle and obstacle.reason}")
    if obstacle and obstacle.is_failure:
        click.echo(f"Some probes of {name} gave no output: {obstacle.reason}", err=True)
    if as_json:
        printed = {"backend": name, **answers[0], "answers": answers, "entry": entry}
        click.echo(json.dumps(printed, indent=2))
        return
    alike: dict[tuple[str, ...], list[str]] = {}
    for answer in answers:
        alike.setdefault((answer["op"], *_lines(answer)), []).append(answer["asked"])
    for (op, *lines), asked in alike.items():
        click.echo("\n  ".join([f"{op} on {name}, asked for {' or '.join(asked)}:", *lines]))
    if entry:
        click.echo(
            f"\n# For the entry of {printable(name)} in the config:\n{yaml_text(entry)}", nl=False
        )


def _lines(answer: Fields) -> Iterator[str]:
    if not answer["known"]:
        yield "nothing known fits. Along a row of 9 pixels made 14 long, its taps and weights are:"
        for row in answer["taps"]:
            terms = " ".join(map("{:+g}*in[{}]".format, row["weights"], row["taps"]))
            yield f"out[{row['output']}] = {terms or 0}"
        return
    for key, value in answer.items():
        is_plain = (key, value) == ("edge", "replicate")  # `border` says that
        if value is not None and key not in _NOT_LISTED and not is_plain:
            yield f"{key:<18}{'it ' + '; '.join(value) if key == 'quirks' else id_text(value)}"
    dtypes: dict[str, list[str]] = {}
    for dtype, words in answer["arithmetic"].items():
        dtypes.setdefault(words, []).append(dtype)
    for words, alike in dtypes.items():
        yield f"{'arithmetic':<18}in {listed(alike)}: {words}"
