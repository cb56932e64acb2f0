"""Chooses which failures keep their pictures, since a saved run must stay small."""

from collections.abc import Iterable
from itertools import chain, zip_longest

from .findings import findings, known_deviations
from .result import Result
from .run import Pictures, Run

PICTURE_BYTES = 6 << 20
# For known deviations, beyond one example of each.
_MORE_KNOWN_BYTES = 256 << 10


def picture_size(pictures: Pictures) -> int:
    return sum(len(layer["data"]) + 100 for layer in pictures.layers.values())


def trim_pictures(run: Run) -> None:
    """Findings take turns, so each has pictures before any has many. Known deviations follow."""
    available = {(each.backend, each.case): each for each in run.pictures}
    failing = [[each.example, *each.results] for each in findings(run)]
    known = [[each.example, *each.results] for each in known_deviations(run)]
    firsts = [results[0] for results in (*failing, *known)]
    run.pictures = []
    room = _keep(run, available, chain(firsts, *zip_longest(*failing)), PICTURE_BYTES)
    _keep(run, available, chain(*zip_longest(*known)), min(room, _MORE_KNOWN_BYTES))


def _keep(
    run: Run, available: dict[tuple[str, str], Pictures], wanted: Iterable[Result | None], room: int
) -> int:
    """Returns the room that is left."""
    for result in filter(None, wanted):
        pictures = available.pop((result.backend, result.case), None)
        if pictures and picture_size(pictures) <= room:
            room -= picture_size(pictures)
            run.pictures.append(pictures)
    return room
