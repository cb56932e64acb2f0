"""The outcome of one case on one backend."""

from dataclasses import dataclass, field
from typing import Any

from ..model.words import Word


class Status(Word):
    PASS = "pass"
    FAIL = "fail"
    CRASH = "crash"
    TIMEOUT = "timeout"
    ERROR = "error"
    UNSUPPORTED = "unsupported"


class Failure(Word):
    VALUES = "values"
    SHAPE = "shape"
    UNWRITTEN = "unwritten"
    STRAY_WRITE = "stray_write"
    INPUT_MODIFIED = "input_modified"
    NONDETERMINISTIC = "nondeterministic"
    ORDER_DEPENDENT = "order_dependent"
    SLOW = "slow"


class Verdict(Word):
    OK = "ok"
    KNOWN = "known"
    NEW = "new"
    WORSE = "worse"
    FIXED = "fixed"
    LOST = "lost"


_NOT_FAILURES = frozenset((Status.PASS, Status.UNSUPPORTED))
_GREEN = frozenset((Verdict.OK, Verdict.KNOWN))


@dataclass(frozen=True)
class Diagnosis:
    summary: str
    # The changed case fields under which the output is right.
    explains: dict[str, Any] = field(default_factory=dict)


@dataclass(kw_only=True, slots=True)
class Result:
    """Words are typed as strings, because a later release's saved run may hold new ones."""

    case: str = ""
    backend: str = ""
    status: str
    failure: str | None = None
    reason: str | None = None
    verdict: str = Verdict.OK
    # Why the gate gave that verdict: a known deviation's reason, or the baseline's entry.
    verdict_reason: str | None = None
    max_error: float | None = None
    avg_error: float | None = None
    biased_error: float | None = None
    limits: dict[str, Any] | None = None
    # The share of elements whose limits are too wide to tell right from wrong.
    unjudged: float | None = None
    worst: dict[str, Any] | None = None
    via: str | None = None
    guarded: bool | None = None
    output_digest: str | None = None
    # The end of what the kernel printed, kept unless it passed.
    log: str | None = None
    diagnosis: Diagnosis | None = None
    timing: dict[str, Any] | None = None

    @property
    def ran(self) -> bool:
        return self.status != Status.UNSUPPORTED

    @property
    def is_failure(self) -> bool:
        return self.status not in _NOT_FAILURES

    @property
    def fails_gate(self) -> bool:
        return self.verdict not in _GREEN

    @property
    def is_unexpected_failure(self) -> bool:
        return self.is_failure and self.fails_gate

    @property
    def kind(self) -> str:
        """The failure where there is one, otherwise the status."""
        return self.failure or self.status
