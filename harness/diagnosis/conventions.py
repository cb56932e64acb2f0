"""Names the rival convention under which wrong outputs are right.

One small case can fit a rival by chance, so a rival is named only if it also explains most of the
backend's other failures that it could explain.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

from ..base import listed
from ..casefile.revise import revised
from ..config.sieve import Sieve
from ..model import EXACT, Case, Fields, Precision, Rival, Traits, id_text
from ..processes.batching import Cut, batches, singly, spread_of
from ..session.examiner import Examiner, Record
from .cause import Cause
from .hypotheses import FitTask, Hypothesis
from .profile import size_facts

_ROUNDS = 4
_JURY = 96
_SEARCHED_PER_ROUND = 16
_PAIRED_PER_ROUND = 4
_LARGEST_SEARCHED = 1 << 16
# With fewer failures than this, variations of them are run to serve as further witnesses.
_ENOUGH_WITNESSES = 8
_WITNESS_SIZES = ((7, 11, 16, 19), (23, 29, 7, 11), (8, 6, 4, 12), (5, 9, 9, 5))


@dataclass(eq=False)
class Witness:
    case: Case
    precision: Precision
    record: Record | None = None
    fits: dict[Hypothesis, bool] = field(default_factory=dict)
    searched: bool = False

    def rivals(self, hypothesis: Hypothesis) -> list[Rival]:
        by_key = {rival.key: rival for rival in self.case.rivals()}
        return [by_key[key] for key in hypothesis]


def explain(examiner: Examiner, records: Sequence[Record], leeway: Precision) -> list[Cause]:
    """The causes of those value failures that a rival explains, given this much more precision."""
    unexplained = [Witness(each.case, each.task.precision | leeway, each) for each in records]
    if len(records) < _ENOUGH_WITNESSES:
        variations = (case for record in records for case in _variations(record.case))
        runnable = (case for case in variations if not examiner.why_not_run(case))
        unexplained += [Witness(case, examiner.task(case).precision | leeway) for case in runnable]
    causes: list[Cause] = []
    tried: list[Hypothesis] = []
    jury: list[Witness] = []
    for _ in range(_ROUNDS):
        # Hypotheses compete on a sample. Only a winner is then tried on every failure.
        heard, jury = jury, spread_of(unexplained, _JURY)
        fresh = [each for each in _search(examiner, jury) if each not in tried]
        # Once a common cause is out, a rare one that was tried before has more witnesses.
        if not fresh and not (causes and set(jury) - set(heard)):
            break
        tried += fresh
        _try(examiner, jury, [(), *tried])
        # A variation that does not fail is no witness.
        jury = [w for w in jury if w.record or not w.fits.get(())]
        while hypothesis_and_rivals := _best([(), *tried], jury):
            hypothesis, rivals = hypothesis_and_rivals
            _try(examiner, unexplained, [hypothesis])
            covered = [w.record for w in unexplained if w.record and w.fits.get(hypothesis)]
            jury = [w for w in jury if not w.fits.get(hypothesis)]
            unexplained = [w for w in unexplained if not w.fits.get(hypothesis)]
            if covered:
                cases = [record.case for record in covered]
                words = _in_words(rivals, cases, leeway) if rivals else _as_written(examiner, cases)
                causes.append(Cause(covered, words, hypothesis, leeway, explains=_changes(rivals)))
    return causes


def also_explained(examiner: Examiner, records: Sequence[Record], cause: Cause) -> list[Record]:
    """Those of some further failures that the rivals of a known cause account for."""
    hypothesis = cause.hypothesis or ()
    witnesses = [Witness(each.case, each.task.precision | cause.leeway, each) for each in records]
    tasks = {w: FitTask(w.case, w.precision, [hypothesis], are_proven=True) for w in witnesses}
    _run(examiner, tasks)
    return [w.record for w in witnesses if w.record and w.fits.get(hypothesis)]


def _try(examiner: Examiner, witnesses: list[Witness], hypotheses: list[Hypothesis]) -> None:
    untried = {w: [each for each in hypotheses if each not in w.fits] for w in witnesses}
    _run(examiner, {w: FitTask(w.case, w.precision, some) for w, some in untried.items() if some})


def _variations(case: Case) -> Iterable[Case]:
    """The case on other data, at some modest sizes and at its own unless that is large."""
    keys = [f"{name}.shape.{axis}" for name in ("input", "output") for axis in "hw"]
    sizes = [dict(zip(keys, lengths, strict=True)) for lengths in _WITNESS_SIZES]
    if case.output.size <= _LARGEST_SEARCHED:
        sizes.insert(0, {})
    fresh_data = {"input.values": None, "input.fill": None, "seed": case.seed + 1}
    variations = (revised(case, fresh_data | size) for size in sizes)
    return dict.fromkeys(filter(None, variations))


def _search(examiner: Examiner, witnesses: list[Witness]) -> list[Hypothesis]:
    """Try every rival on a varied few, preferring cases large enough to rule out chance."""
    kinds: dict[tuple[str, ...], list[Witness]] = {}
    for witness in sorted(witnesses, key=lambda w: (w.searched, abs(w.case.output.size - 400))):
        case = witness.case
        if case.output.size <= _LARGEST_SEARCHED and not witness.searched:
            kinds.setdefault((case.op, case.mode, case.dtype), []).append(witness)
    chosen = list(filter(None, chain(*zip_longest(*kinds.values()))))[:_SEARCHED_PER_ROUND]
    for witness in chosen:
        witness.searched = True
    paired = chosen[:_PAIRED_PER_ROUND]
    _run(examiner, {w: FitTask(w.case, w.precision, try_pairs=w in paired) for w in chosen}, singly)
    fitting = (each for witness in chosen for each, fits in witness.fits.items() if fits)
    return list(dict.fromkeys(fitting))


def _run(examiner: Examiner, tasks: dict[Witness, FitTask], cut: Cut = batches) -> None:
    for witness, done in examiner.pool.map(tasks, cut):
        if isinstance(done.answer, dict):
            witness.fits |= done.answer


def _best(
    hypotheses: list[Hypothesis], witnesses: list[Witness]
) -> tuple[Hypothesis, list[Rival]] | None:
    coverage = {each: [w for w in witnesses if w.fits.get(each)] for each in hypotheses}
    # What is right as written also fits every rival that makes no difference to it.
    ranked = sorted(hypotheses, key=lambda each: (each != (), -len(coverage[each]), len(each)))
    for hypothesis in ranked:
        if not coverage[hypothesis]:
            continue
        rivals = coverage[hypothesis][0].rivals(hypothesis)
        if not hypothesis or _is_convincing(hypothesis, rivals, witnesses):
            return hypothesis, rivals
    return None


def _asked(case: Case, rivals: Sequence[Rival]) -> tuple[str, ...]:
    """What the case asks for, in the fields that the rivals change."""
    return tuple(id_text(getattr(case, rival.topic)) for rival in rivals if rival.is_choice)


def _is_convincing(
    hypothesis: Hypothesis, rivals: Sequence[Rival], witnesses: list[Witness]
) -> bool:
    """It must explain most failures of the operators it touches, or nearly all of some kind."""
    asked = {_asked(w.case, rivals) for w in witnesses if w.fits.get(hypothesis)}
    peers = [w for w in witnesses if hypothesis in w.fits and _asked(w.case, rivals) in asked]
    fitting = [w for w in peers if w.fits[hypothesis]]
    if len(fitting) >= 0.6 * len(peers):
        return len(fitting) >= min(3, len(witnesses))

    def kinds(case: Case) -> list[tuple[str, ...]]:
        # A kernel may fall back on another mode for some sizes.
        facts = size_facts(case) if any(rival.topic == "mode" for rival in rivals) else ()
        return [(case.op, case.mode, fact) for fact in ("", *facts)]

    explained = Counter(kind for w in fitting for kind in kinds(w.case))
    totals = Counter(kind for w in peers for kind in kinds(w.case))
    return any(count >= max(5, 0.9 * totals[kind]) for kind, count in explained.items())


def _as_written(examiner: Examiner, cases: list[Case]) -> str:
    """The output is right, so the fault lies with what it was held against."""
    right = "the output is right by the reference within derived limits"
    if examiner.stand_in is None or all(examiner.task(case).tolerance for case in cases):
        given = f"{examiner.stand_in.backend.name}'s" if examiner.stand_in else "the expected"
        asking = f"the stated tolerance or {given} values"
        return f"{right}, so {asking} ask for more, or for something else"
    other = examiner.stand_in.backend
    rules = Sieve(other.active_rules())
    known = {rule.reason: 1 for case in cases for rule in rules.matching(Traits(case))}
    suspects = f" (known of it: {'; '.join(known)})" if known else ""
    return f"{right}, so it is {other.name} that is off{suspects}"


def _changes(rivals: Sequence[Rival]) -> Fields:
    return {key: value for rival in rivals for key, value in rival.explains.items()}


def _in_words(rivals: Sequence[Rival], cases: list[Case], leeway: Precision) -> str:
    summary = f"it {listed([rival.deed for rival in rivals])}"
    asked = sorted({" and ".join(_asked(case, rivals)) for case in cases} - {""})
    if 0 < len(asked) <= 2 and _changes(rivals) != {"rounding": "truncate"}:
        summary += f" where the case asks for {listed(asked, 'or')}"
    nearly = "" if leeway == EXACT else ", but for coarse arithmetic"
    return f"{summary}; that model matches every value{nearly}"
