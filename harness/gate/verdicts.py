"""The gate's view of one result."""

from collections.abc import Sequence
from math import inf, isfinite

from ..config.known import KnownRule
from ..results.result import Failure, Result, Status, Verdict
from .baseline import RULED, Outcome


def decide(result: Result, rules: Sequence[KnownRule], recorded: Outcome | None) -> None:
    """Set the result's verdict. `rules` are those that match its case."""
    if recorded and not result.ran:
        verdict, reason = Verdict.LOST, f"the baseline has {recorded}"
    elif recorded and recorded != RULED:
        verdict, reason = _by_baseline(result, recorded), f"the baseline has {recorded}"
        if verdict is Verdict.KNOWN:
            by_rule, why = _by_rules(result, rules)
            accepted = ": ".join(filter(None, ["recorded in the baseline", recorded.cause]))
            reason = why if by_rule is Verdict.KNOWN else accepted
    else:
        verdict, reason = _by_rules(result, rules)
    result.verdict = verdict
    result.verdict_reason = None if verdict is Verdict.OK else reason or None


def _by_baseline(result: Result, recorded: Outcome) -> Verdict:
    if recorded.status == Status.PASS:
        return Verdict.NEW if result.is_failure else Verdict.OK
    if not result.is_failure:
        return Verdict.FIXED
    return Verdict.KNOWN if recorded.covers(result) else Verdict.WORSE


def _by_rules(result: Result, rules: Sequence[KnownRule]) -> tuple[Verdict, str]:
    if not result.ran and (skipping := [rule for rule in rules if not rule.run]):
        return Verdict.KNOWN, skipping[0].reason
    if not result.is_failure:
        return Verdict.OK, ""
    if result.excused_by and set(result.excused_by) <= {rule.reason for rule in rules}:
        return Verdict.KNOWN, result.excused_by[0]
    bare = (rule for rule in rules if not rule.is_modelled)
    outcomes = sorted(((_outcome(rule), rule) for rule in bare), key=lambda pair: pair[0].ceiling)
    for outcome, rule in outcomes:
        if outcome.covers(result):
            return Verdict.KNOWN, rule.reason
    if outcomes:
        outcome, rule = outcomes[-1]
        return Verdict.WORSE, f"the known deviation allows only {_allowed(outcome)}: {rule.reason}"
    if rules:
        allowance, reason = rules[0].allowance, rules[0].reason
        return Verdict.WORSE, f"the known deviation lets the output be only {allowance}: {reason}"
    return Verdict.NEW, ""


def _outcome(rule: KnownRule) -> Outcome:
    failure = rule.failure if rule.status is Status.FAIL else None
    return Outcome(rule.status, failure, inf if rule.max_error is None else rule.max_error)


def _allowed(outcome: Outcome) -> str:
    if outcome.failure != Failure.VALUES:
        return f"the outcome '{outcome}'"
    return f"errors up to {outcome.ceiling:g}" if isfinite(outcome.ceiling) else "wrong values"
