"""kernelgate fuzz."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any

import click

from ..casefile.writer import case_file_text
from ..files import write_atomically
from ..probes.fuzz import fuzz
from ..results.run import REPRO_FOLDER
from ..runner.checking import Checking, Record
from ..runner.session import Session, backend_info
from ..text import counted
from . import options
from .conclude import conclude
from .progress import show_progress
from .request import Request

# A long run makes millions of results. This many of each sort are kept.
_KEPT_EXPECTED = 4000
_KEPT_UNEXPECTED = 2000
_FAILURES_FILE = "fuzz-failures.yaml"


@click.command()
@options.backends
@click.option(
    "--seconds",
    type=options.seconds,
    default=60.0,
    show_default=True,
    metavar="N",
    help="Time for each backend.",
)
@click.option(
    "--seed",
    "first_seed",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Chooses the sequence of cases.",
)
@options.out
@options.jobs
@options.timeout
@options.shrink_seconds
@options.config
def fuzz_command(seconds: float, first_seed: int, **shared: Any) -> int:
    """Each finding is shrunk, and saved as a case file in the folder repro/ under --out."""
    request = Request(**shared, seed=0)
    failures_file = request.out / REPRO_FOLDER / _FAILURES_FILE
    request.sources = [str(failures_file)]
    session, failing = Session({}, request.new_run("run"), progress=show_progress), []
    with request.fleet() as fleet:
        pools = fleet.load()
        session.run.backends = {pool.backend.name: backend_info(pool.backend) for pool in pools}
        session.run.missing = fleet.missing
        with session.recording():
            for pool in pools:
                with closing(pool):
                    checking = Checking(pool)
                    records = _keep(
                        session,
                        show_progress(fuzz(checking, first_seed, seconds), pool.backend.name, None),
                    )
                    failing += [record.case for record in records if record.result.fails_gate]
                    checking.confirm(records)
                    request.diagnosis()(session, checking, records)
    if failing:
        write_atomically({failures_file: case_file_text(*failing)})
    return conclude(session.run, request.out)


def _keep(session: Session, records: Iterable[Record]) -> list[Record]:
    kept: dict[str, Record] = {}
    room = {False: _KEPT_EXPECTED, True: _KEPT_UNEXPECTED}
    ran, result = 0, None
    for record in records:
        result = record.result
        ran += result.ran
        if room[result.fails_gate] and result.case not in kept:
            room[result.fails_gate] -= 1
            kept[result.case] = record
            session.add(record)
    if result:
        session.run.notes.append(
            f"{result.backend} ran {counted(ran, 'random case')}; {len(kept):,} results are kept"
        )
    return list(kept.values())
