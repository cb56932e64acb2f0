"""Says where in the output the wrong values of a group of failures lie."""

from collections.abc import Callable, Iterator, Sequence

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


def _along(spreads: list[Spread], noun: str) -> str | None:
    def is_true(holds: Callable[[Spread], bool], tells: Callable[[Spread], bool]) -> bool:
        telling = sum(holds(spread) and tells(spread) for spread in spreads)
        return sum(map(holds, spreads)) >= _HOLDS * len(spreads) and telling >= _TELLS * len(
            spreads
        )

    if is_true(lambda s: s.first == s.length - 1, lambda s: s.length > 2):
        return f"in the last {noun}"
    if is_true(lambda s: s.last == 0, lambda s: s.length > 1):
        return f"in the first {noun}"
    start = min(spread.first for spread in spreads)
    reaches_end = sum(spread.last == spread.length - 1 for spread in spreads) >= len(spreads) / 2
    for width in _VECTOR_WIDTHS:
        if (
            start <= width
            and _in_tail(spreads, width)
            and reaches_end
            and any(s.length > width for s in spreads)
        ):
            example = min((s for s in spreads if s.length > width), key=lambda s: s.length)
            instance = f"{noun}s from {example.length // width * width} on, of {example.length}"
            return f"in the {noun}s after the last whole group of {width} ({instance})"
    if start and reaches_end and (start > 3 or noun in _NOUNS[:2]):
        return f"in {noun}s from {start} on"
    if (
        len({(spread.first, spread.last) for spread in spreads}) == 1
        and spreads[0].last == start > 0
    ):
        return f"in {noun} {start}"
    if is_true(lambda s: not s.has_even, lambda s: s.last - s.first >= 4):
        return f"in odd {noun}s"
    if (
        is_true(lambda s: s.first >= s.length / 2 or s.length < 4, lambda s: s.length >= 4)
        and reaches_end
    ):
        return f"in the last few {noun}s"
    return None


def _in_tail(spreads: list[Spread], width: int) -> bool:
    return all(spread.first >= spread.length // width * width for spread in spreads)


def _zones(seen: list[Evidence]) -> Iterator[str]:
    for label in dict.fromkeys(label for evidence in seen for label in evidence.zones):
        findings = [evidence.zones.get(label, (False, 1.0)) for evidence in seen]
        telling = sum(holds and share < 0.9 for holds, share in findings)
        if sum(holds for holds, _ in findings) >= _HOLDS * len(seen) and telling >= _TELLS * len(
            seen
        ):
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
