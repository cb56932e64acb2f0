"""Names the rival convention under which wrong outputs are right.

One small case can fit a rival by chance, so a rival is named only if it also explains most of the
backend's other failures that it could explain.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Any

from ..casefile.revise import revised
from ..model.case import Case, id_text
from ..model.rival import Rival
from ..results.result import Diagnosis
from ..runner.checking import Checking, Record, batches
from ..text import listed
from .tasks import Fit, Hypothesis

_ROUNDS = 3
_SEARCHED_PER_ROUND = 16
_PAIRED_PER_ROUND = 4
_LARGEST_SEARCHED = 1 << 16
# With fewer failures than this, variations of them are run to serve as further witnesses.
_ENOUGH_WITNESSES = 8
_WITNESS_SIZES = ((7, 11, 16, 19), (23, 29, 7, 11), (8, 6, 4, 12), (5, 9, 9, 5))

_AS_WRITTEN = (
    "the output is right by the reference within derived limits, so the stated tolerance or the "
    "expected values ask for more, or for something else"
)


@dataclass(eq=False)
class Witness:
    case: Case
    record: Record | None = None
    fits: dict[Hypothesis, bool] = field(default_factory=dict)
    searched: bool = False

    def rivals(self, hypothesis: Hypothesis) -> list[Rival]:
        by_deed = {rival.deed: rival for rival in self.case.rivals()}
        return [by_deed[deed] for deed in hypothesis]


def explain(checking: Checking, records: Sequence[Record]) -> dict[Hypothesis, list[Record]]:
    """Diagnose those of the value failures that a rival explains."""
    unexplained = [Witness(record.case, record) for record in records]
    if len(records) < _ENOUGH_WITNESSES:
        variations = (case for record in records for case in _variations(record.case))
        unexplained += [
            Witness(case) for case in variations if not checking.why_not_run(case, case.traits())
        ]
    explained: dict[Hypothesis, list[Record]] = {}
    tried: list[Hypothesis] = []
    for _ in range(_ROUNDS):
        fresh = [each for each in _search(checking, unexplained) if each not in tried]
        if not fresh:
            break
        tried += fresh
        _run(
            checking,
            [(w, Fit(w.case, checking.task(w.case).precision, fresh)) for w in unexplained],
        )
        # A variation that does not fail is no witness.
        unexplained = [w for w in unexplained if w.record or not w.fits.get(())]
        while verdict := _best(tried, unexplained):
            hypothesis, diagnosis, covered = verdict
            unexplained = [w for w in unexplained if not w.fits.get(hypothesis)]
            for record in filter(None, (w.record for w in covered)):
                record.result.diagnosis = diagnosis
                explained.setdefault(hypothesis, []).append(record)
    return explained


def _variations(case: Case) -> Iterable[Case]:
    keys = [f"{name}.shape.{axis}" for name in ("input", "output") for axis in "hw"]
    fresh_data = {"input.values": None, "input.fill": None, "seed": case.seed + 1}
    sized = (dict(zip(keys, sizes, strict=True)) for sizes in _WITNESS_SIZES)
    changes = [fresh_data | each for each in ({}, *sized)]
    small = case.output.size <= _LARGEST_SEARCHED
    return dict.fromkeys(filter(None, (revised(case, each) for each in changes[not small :])))


def _search(checking: Checking, witnesses: list[Witness]) -> list[Hypothesis]:
    """Try every rival on a varied few, preferring cases large enough to rule out chance."""
    kinds: dict[tuple[str, ...], list[Witness]] = {}
    for witness in sorted(witnesses, key=lambda w: (w.searched, abs(w.case.output.size - 400))):
        case = witness.case
        if case.output.size <= _LARGEST_SEARCHED and not witness.searched:
            kinds.setdefault((case.op, case.mode, case.dtype), []).append(witness)
    chosen = list(filter(None, chain(*zip_longest(*kinds.values()))))[:_SEARCHED_PER_ROUND]
    for witness in chosen:
        witness.searched = True
    tasks = [
        (w, Fit(w.case, checking.task(w.case).precision, try_pairs=place < _PAIRED_PER_ROUND))
        for place, w in enumerate(chosen)
    ]
    _run(checking, tasks, alone=True)
    return list(
        dict.fromkeys(each for witness in chosen for each, fit in witness.fits.items() if fit)
    )


def _run(checking: Checking, tasks: list[tuple[Witness, Fit]], *, alone: bool = False) -> None:
    witness_of = {id(task): witness for witness, task in tasks}
    plain = [task for _, task in tasks]
    for done in checking.pool.stream(
        [[task] for task in plain] if alone else batches(plain, lambda task: task.case)
    ):
        if isinstance(done.answer, dict):
            witness_of[id(done.task)].fits |= done.answer


def _best(
    hypotheses: list[Hypothesis], witnesses: list[Witness]
) -> tuple[Hypothesis, Diagnosis, list[Witness]] | None:
    coverage = {each: [w for w in witnesses if w.fits.get(each)] for each in hypotheses}
    for hypothesis in sorted(hypotheses, key=lambda each: (-len(coverage[each]), len(each))):
        if not (covered := coverage[hypothesis]):
            break
        if not hypothesis:
            return hypothesis, Diagnosis(_AS_WRITTEN), covered
        rivals = covered[0].rivals(hypothesis)
        if _is_convincing(hypothesis, rivals, witnesses):
            return hypothesis, _diagnosis(rivals, covered), covered
    return None


def _asked(case: Case, rivals: Sequence[Rival]) -> tuple[str, ...]:
    """What the case asks for, in the fields that the rivals change."""
    keys = [
        rival.topic
        for rival in rivals
        if rival.explains and rival.topic not in ("scale", "border_value")
    ]
    return tuple(f"{key} {id_text(getattr(case, key))}" for key in keys)


def _is_convincing(
    hypothesis: Hypothesis, rivals: Sequence[Rival], witnesses: list[Witness]
) -> bool:
    """It must explain most failures of the operators it touches, or nearly all of some mode's."""
    asked = {_asked(w.case, rivals) for w in witnesses if w.fits.get(hypothesis)}
    peers = [w for w in witnesses if hypothesis in w.fits and _asked(w.case, rivals) in asked]
    explained = Counter((w.case.op, w.case.mode) for w in peers if w.fits[hypothesis])
    if explained.total() >= 0.6 * len(peers):
        return explained.total() >= min(3, len(witnesses))
    totals = Counter((w.case.op, w.case.mode) for w in peers)
    return any(count >= max(5, 0.9 * totals[kind]) for kind, count in explained.items())


def _diagnosis(rivals: Sequence[Rival], covered: list[Witness]) -> Diagnosis:
    explains: dict[str, Any] = {
        key: value for rival in rivals for key, value in rival.explains.items()
    }
    summary = f"it {listed([rival.deed for rival in rivals])}"
    asked = sorted(
        {" and ".join(_asked(w.case, rivals)) for w in covered if w.record}
        - {"", "rounding nearest"}
    )
    if 0 < len(asked) <= 2:
        summary += f" where the case asks for {listed(asked, 'or')}"
    values = sum(w.case.output.size for w in covered if w.record)
    return Diagnosis(f"{summary}; that model matches all {values:,} values", explains)
