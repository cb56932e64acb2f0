"""Finds the rules that a case meets, without asking each rule about each case."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, Protocol, TypeVar

from ..model import HEADLINE, Traits
from .selector import UNCONDITIONAL, Selector

_SIFTED = ("op", *HEADLINE)


class Conditional(Protocol):
    @property
    def when(self) -> Sequence[Selector] | None: ...


Rule = TypeVar("Rule", bound=Conditional)


class Sieve(Generic[Rule]):
    """Most rules are for one operator, mode or dtype, and thousands of cases share those."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules = list(rules)
        self._sifted: dict[tuple[str, ...], list[tuple[Rule, list[Selector]]]] = {}

    def matching(self, traits: Traits) -> list[Rule]:
        """In their own order. A rule without `when` meets every case."""
        case = traits.case
        headline = case.op, case.mode, case.dtype, case.layout
        if headline not in self._sifted:
            left = ((rule, list(_still_open(rule, headline))) for rule in self._rules)
            self._sifted[headline] = [(rule, when) for rule, when in left if when]
        return [
            rule
            for rule, when in self._sifted[headline]
            if any(each.matches(traits) for each in when)
        ]


def _still_open(rule: Conditional, headline: tuple[str, ...]) -> Iterator[Selector]:
    """What each alternative that takes this headline asks beside it."""
    for each in rule.when or UNCONDITIONAL:
        if all(map(each.accepts, _SIFTED, headline)):
            yield Selector({k: v for k, v in each.accepted.items() if k not in _SIFTED})
