"""Groups a run's results by cause, so that one bug reads as one finding."""

import shlex
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .result import Result, Verdict
from .run import RERUN_FOLDER, Reduction, Run


@dataclass(frozen=True)
class Finding:
    backend: str
    cause: str
    results: list[Result]
    # The result that stands for them all.
    example: Result
    reduction: Reduction | None = None

    @property
    def key(self) -> str:
        """Names it in a link, which then still holds in the report of a later run."""
        return f"{zlib.crc32(ascii((self.backend, self.cause)).encode()):08x}"


def findings(run: Run) -> list[Finding]:
    """What fails the gate, largest first."""
    return _grouped(run, (result for result in run.results if result.fails_gate), cause)


def known_deviations(run: Run) -> list[Finding]:
    known = (result for result in run.results if result.verdict == Verdict.KNOWN)
    return _grouped(run, known, lambda result: result.verdict_reason or "known")


def cause(result: Result) -> str:
    if result.verdict == Verdict.FIXED:
        return "recorded failures now pass; record that with --update-baseline"
    if result.verdict == Verdict.LOST:
        # Narrowing `supports` is one finding, however many values it leaves out.
        why = result.symptom or result.reason
        return f"recorded results no longer run: {why}; if that is meant, use --update-baseline"
    if result.diagnosis:
        return result.diagnosis.summary
    return f"undiagnosed: {result.kind.replace('_', ' ')}"


def _grouped(run: Run, results: Iterable[Result], label: Callable[[Result], str]) -> list[Finding]:
    groups: dict[tuple[str, str], list[Result]] = {}
    for result in results:
        groups.setdefault((result.backend, label(result)), []).append(result)
    reduced = {(each.backend, each.case): each for each in run.reductions}
    pictured = {(each.backend, each.case) for each in run.pictures}
    found = []
    for (backend, text), members in groups.items():
        keyed = {(backend, result.case): result for result in members}
        example = keyed[max(keyed, key=lambda key: (key in reduced, key in pictured))]
        found.append(Finding(backend, text, members, example, reduced.get((backend, example.case))))
    order = list(dict.fromkeys([*run.backends, *(backend for backend, _ in groups)]))
    return sorted(found, key=lambda finding: (order.index(finding.backend), -len(finding.results)))


def rerun_command(run: Run, result: Result) -> str:
    info = run.backends.get(result.backend)
    backend = info.argument if info else result.backend
    return shlex.join([*rerun_start(run), "-b", backend, "-k", result.case])


def rerun_start(run: Run) -> list[str]:
    """A run that the Python API or an earlier release made names no folder for its reruns."""
    out = [] if "--out" in run.command else ["--out", f"reports/{RERUN_FOLDER}"]
    return [*run.command, *out]
