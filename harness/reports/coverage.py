"""How much of each kernel's source the search reached, in words and as annotated listings."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from ..base import listed
from ..results.run import FileCoverage, Run

_SHOWN_STRETCHES = 12


def stretches(numbers: list[int]) -> str:
    """Such as "3, 7-9"."""
    runs = (
        [number for _, number in run]
        for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    )
    texts = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    hidden = len(texts) - _SHOWN_STRETCHES
    return ", ".join(texts[:_SHOWN_STRETCHES]) + (f" and {hidden} more" if hidden > 0 else "")


def summary(covered: FileCoverage) -> str:
    text = f"{covered.reached} of {covered.lines} lines ({100 * covered.reached // covered.lines}%)"
    return f"{text}; not reached: {stretches(covered.unreached)}" if covered.unreached else text


def coverage_lines(run: Run) -> Iterator[str]:
    for backend, files in run.coverage.items():
        unentered = [file for file, covered in files.items() if not covered.reached]
        is_summed_up = len(unentered) > 1
        for file, covered in files.items():
            if covered.reached or not is_summed_up:
                yield f"Explored {file} on {backend}: {summary(covered)}"
        if is_summed_up:
            lines = sum(files[file].lines for file in unentered)
            yield f"Explored on {backend}: none of the {lines:,} lines of {listed(unentered)}"


@dataclass(frozen=True)
class Listing:
    title: str
    # Each line's text, and "unreached", "suspect" or "".
    lines: list[tuple[str, str]]
    has_suspects: bool


def listings(run: Run) -> Iterator[Listing]:
    for backend, files in run.coverage.items():
        diagnoses = (r.diagnosis for r in run.results if r.backend == backend and r.diagnosis)
        suspects = {place for diagnosis in diagnoses for place in diagnosis.lines or ()}
        for file, covered in files.items():
            marks = dict.fromkeys(covered.unreached, "unreached")
            texts = list(enumerate(run.listings.get(file, "").split("\n"), 1))
            marks |= {number: "suspect" for number, _ in texts if f"{file}:{number}" in suspects}
            lines = [(text, marks.get(number, "")) for number, text in texts]
            yield Listing(
                f"{file} on {backend}: {summary(covered)}", lines, "suspect" in marks.values()
            )
