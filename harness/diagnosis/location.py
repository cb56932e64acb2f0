"""Says where in the output the wrong values of a group of failures lie."""

from collections.abc import Iterable, Iterator, Sequence

from ..checker.evidence import Evidence, Spread
from ..runner.checking import Record

_NOUNS = ("batch item", "channel", "row", "column")
_VECTOR_WIDTHS = (2, 4, 8, 16, 32, 64)
# A claim must hold for this share of the failures, and tell something in this share of them.
_HOLDS = 0.95
_TELLS = 0.2


def where_errors_lie(records: Sequence[Record]) -> str | None:
    seen = [record.evidence for record in records if record.evidence and record.evidence.spread]
    if not seen:
        return None
    if len(seen) > 2 and all(s.first == s.length - 1 for evidence in seen for s in evidence.spread):
        return "only in the very last element"
    pixelwise = "h" not in records[0].case.layout.axes
    nouns = (*_NOUNS[:3], "pixel") if pixelwise else _NOUNS
    along = [
        claim
        for axis, noun in enumerate(nouns)
        if (claim := _along([e.spread[axis] for e in seen], noun))
    ]
    places = along or list(_zones(seen))[:1]
    parts = [f"only {' and '.join(places)}"] if places else []
    return ", ".join([*parts, *_bias(seen)]) or None


def _is_true(verdicts: Iterable[tuple[bool, bool]]) -> bool:
    """Takes, for each failure, whether a claim holds and whether it could have failed to."""
    pairs = list(verdicts)
    holding, telling = sum(holds for holds, _ in pairs), sum(map(all, pairs))
    return holding >= _HOLDS * len(pairs) and telling >= _TELLS * len(pairs)


def _along(spreads: list[Spread], noun: str) -> str | None:
    if _is_true((s.first == s.length - 1, s.length > 2) for s in spreads):
        return f"in the last {noun}"
    if _is_true((s.last == 0, s.length > 1) for s in spreads):
        return f"in the first {noun}"
    start = min(s.first for s in spreads)
    reaches_end = sum(s.last == s.length - 1 for s in spreads) >= len(spreads) / 2
    if reaches_end and (tail := _vector_tail(spreads, start, noun)):
        return tail
    if start and reaches_end and (start > 3 or noun in _NOUNS[:2]):
        return f"in {noun}s from {start} on"
    if start and all(s.last == start for s in spreads):
        return f"in {noun} {start}"
    if _is_true((not s.has_even, s.last - s.first >= 4) for s in spreads):
        return f"in odd {noun}s"
    late = ((s.first >= s.length / 2 or s.length < 4, s.length >= 4) for s in spreads)
    return f"in the last few {noun}s" if reaches_end and _is_true(late) else None


def _vector_tail(spreads: list[Spread], start: int, noun: str) -> str | None:
    for width in _VECTOR_WIDTHS:
        longer = [s.length for s in spreads if s.length > width]
        if start <= width and longer and all(s.first >= s.length // width * width for s in spreads):
            instance = f"{noun}s from {min(longer) // width * width} on, of {min(longer)}"
            return f"in the {noun}s after the last whole group of {width} ({instance})"
    return None


def _zones(seen: list[Evidence]) -> Iterator[str]:
    for label in dict.fromkeys(label for evidence in seen for label in evidence.zones):
        findings = (evidence.zones.get(label, (False, 1.0)) for evidence in seen)
        if _is_true((holds, share < 0.9) for holds, share in findings):
            yield label


def _bias(seen: list[Evidence]) -> Iterator[str]:
    low, high = (extreme(e.offsets[i] for e in seen) for i, extreme in enumerate((min, max)))
    several = any(spread.last > spread.first for evidence in seen for spread in evidence.spread)
    if not several or not all(abs(offset) < float("inf") for e in seen for offset in e.offsets):
        return
    if low * high > 0 and high - low <= max(0.05 * abs(high), abs(high) > 2):
        yield f"all off by a constant bias of about {(low + high) / 2:+.3g}"
    elif low * high > 0:
        yield f"all too {'high' if low > 0 else 'low'}"
