"""The stage of a run that explains, groups and shrinks a backend's unexpected failures."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..model import EXACT
from ..results.result import Failure
from ..session.examiner import Examiner, Record
from ..session.session import Session
from .arithmetic import arithmetic_causes, measured_kinds, rounding_entry
from .cause import COARSE, Cause
from .conventions import also_explained, explain
from .factors import wrong_on_flat_data
from .grouping import Grouper
from .profile import Profile
from .reduction import write_up
from .shrink import Shrinker
from .symptoms import describe

# These need the cases before them, or luck, so one case alone cannot show them.
_NOT_SHRUNK = (Failure.ORDER_DEPENDENT, Failure.SLOW)
_MOST_SHRUNK = 12
# On faint data a gross fault makes small errors too, but not for this share of its failures.
_SLIGHT_SHARE = 0.25


def diagnose(examiner: Examiner, records: list[Record]) -> list[Cause]:
    """Give each unexpected failure a diagnosis, and return the groups that share one."""
    failures = [record for record in records if examiner.needs_cause(record)]
    if not failures:
        return []
    with examiner.probing(failures):
        wrong = [record for record in failures if record.result.failure == Failure.VALUES]
        exact, arithmetic = _explained(examiner, wrong)
        named = exact + arithmetic
        slight, nearly = _coarsely_explained(examiner, _without(wrong, named), bool(arithmetic))
        named += nearly
        flat = _failing_on_flat_data(examiner, _without(wrong, named + slight))
        rest = Cause(_without(failures, named + slight + flat))
        grouper = Grouper(records)
        groups = grouper.grouped([*slight, rest, *flat], named)
        for cause in named:
            if "mode" in cause.explains:  # such a fallback is usually for some cases only
                cause.conditions = grouper.where(cause, named)
        for group in groups:
            describe(examiner, group)
    causes = named + groups
    for cause in causes:
        cause.tell()
    return causes


def _explained(examiner: Examiner, wrong: list[Record]) -> tuple[list[Cause], list[Cause]]:
    """The failures that a rival accounts for exactly, and those that arithmetic does."""
    causes = explain(examiner, wrong, EXACT)
    rounding = [cause for cause in causes if cause.explains.keys() == {"rounding"}]
    others = [cause for cause in causes if cause not in rounding]
    measured = measured_kinds(examiner, _without(wrong, causes))
    # Where positions are exact, coarse arithmetic shows as its rounding alone.
    arithmetic = arithmetic_causes(examiner, _without(wrong, others), measured)
    for cause in rounding:
        cause.records = _without(cause.records, arithmetic)
        cause.entry = rounding_entry(cause)
    return [cause for cause in causes if cause.records], arithmetic


def _coarsely_explained(
    examiner: Examiner, wrong: list[Record], is_coarse: bool
) -> tuple[list[Cause], list[Cause]]:
    """The failures that are only slight, and those that a rival leaves only slight.

    Coarse arithmetic hides every other cause from an exact model.
    """
    narrow = [record for record in wrong if record.case.dtype.storage.itemsize <= 2]
    causes = explain(examiner, narrow, COARSE)
    slight = [record for cause in causes if not cause.hypothesis for record in cause.records]
    nearly = [cause for cause in causes if cause.hypothesis]
    if is_coarse:  # what is slight, but beyond the measured arithmetic, has a cause of its own
        for cause in nearly:  # faint data, or drift along a long axis, can dwarf a rival's effect
            cause.records += also_explained(examiner, _without(narrow, nearly), cause)
        return [], nearly
    if not slight or len(slight) < _SLIGHT_SHARE * len(narrow):
        return [], []
    return [Cause(slight, hypothesis=(), leeway=COARSE)], nearly


def _failing_on_flat_data(examiner: Examiner, wrong: list[Record]) -> list[Cause]:
    """They are set apart where they are the few, which another cause would hide."""
    # Flat gradients do not make a flat result, so they rule nothing out.
    forward = [r for r in wrong if not r.result.symptom and not r.case.forward]
    flat = wrong_on_flat_data(examiner, forward)
    return [Cause(flat, shows_on_flat_data=True)] if 0 < len(flat) < len(wrong) / 2 else []


def _without(records: list[Record], causes: list[Cause]) -> list[Record]:
    taken = {id(record) for cause in causes for record in cause.records}
    return [record for record in records if id(record) not in taken]


def _typical(members: list[Record]) -> Record:
    """A small failure of the commonest kind, with pictures if any has them."""
    kinds = Counter(record.result.kind for record in members)
    return min(members, key=lambda r: (-kinds[r.result.kind], not r.evidence, r.case.footprint))


@dataclass(frozen=True)
class Diagnose:
    # None where no files are written.
    out: Path | None
    # What a command needs, beside the case file and -b, to rerun a case.
    flags: Sequence[str]
    shrink_seconds: float

    def __call__(self, session: Session, examiner: Examiner, records: list[Record]) -> None:
        causes = diagnose(examiner, records)
        largest_first = sorted(causes, key=lambda cause: -len(cause.records))
        shrunk = largest_first[: _MOST_SHRUNK if self.shrink_seconds else 0]
        end = time.monotonic() + self.shrink_seconds
        label = f"{examiner.backend.name}: shrinking"
        for done, cause in enumerate(session.progress(shrunk, label, None)):
            example = _typical(cause.records)
            if example.result.failure in _NOT_SHRUNK:
                continue
            now = time.monotonic()
            deadline = now + (end - now) / (len(shrunk) - done)
            with examiner.probing(cause.records):
                smallest = Shrinker(examiner, example, cause, causes, deadline).shrink()
                if not smallest:
                    continue
                cause.conditions = cause.conditions.including(Profile.of(smallest))
                cause.tell()
                out = self.out or Path()
                reduction = write_up(examiner, example.result, smallest, out, self.flags)
            if not self.out:
                reduction.command, reduction.script_file = "", None
            session.run.reductions.append(reduction)
