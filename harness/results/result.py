"""The outcome of one case on one backend."""

from dataclasses import dataclass, field
from typing import Annotated, Any, NotRequired, TypedDict

from ..model import Word


class Status(Word):
    PASS = "pass"
    FAIL = "fail"
    CRASH = "crash"
    TIMEOUT = "timeout"
    ERROR = "error"
    UNSUPPORTED = "unsupported"
    # It ran, but no output could have failed.
    UNJUDGED = "unjudged"


class Failure(Word):
    VALUES = "values"
    SHAPE = "shape"
    UNWRITTEN = "unwritten"
    STRAY_WRITE = "stray_write"
    INPUT_MODIFIED = "input_modified"
    NONDETERMINISTIC = "nondeterministic"
    ORDER_DEPENDENT = "order_dependent"
    FLOAT_STATE = "float_state"
    SLOW = "slow"


class Verdict(Word):
    OK = "ok"
    KNOWN = "known"
    NEW = "new"
    WORSE = "worse"
    FIXED = "fixed"
    LOST = "lost"


# These say nothing of a kernel, so a baseline does not record them.
INCONCLUSIVE = frozenset((Status.UNSUPPORTED, Status.UNJUDGED))
_NOT_FAILURES = INCONCLUSIVE | {Status.PASS}
_GREEN = frozenset((Verdict.OK, Verdict.KNOWN))


class AnyKeys:
    """Marks a record that a saved run holds as any mapping, since releases differ in its keys."""

    @staticmethod
    def __get_pydantic_core_schema__(source: type, handler: Any) -> Any:
        return handler(dict[str, Any])


class Worst(TypedDict):
    """The wrong element with the largest error."""

    # In the order of the output's extent: [n, c, y, x].
    index: tuple[int, ...]
    got: float
    expected: float
    error: float
    accepted: tuple[float, float] | None
    # Where the element is not in the first output.
    output: NotRequired[str]


class Trespass(TypedDict):
    """A byte that the kernel must not have touched, and the operand that it is in or near."""

    operand: str
    # From the operand's lowest byte.
    byte: int
    element_bytes: int
    # As the kernel got them, with a letter for each axis.
    axes: str
    shape: list[int]
    strides: list[int]


class Timing(TypedDict, total=False):
    """docs/how-to/bench.md has the formulas. What was not measured has a note, and no figures."""

    median_us: float | None
    p99_us: float | None
    samples: int
    spread: float
    gbps: float | None
    gflops: float | None
    bandwidth_share: float | None
    threads: int
    speedup: float | None
    efficiency: float | None
    clock: str
    wall_us: float
    note: str


class Picture(TypedDict):
    """A window on some planes: little-endian floats in NCHW order, deflated, as base64."""

    origin: list[int]
    shape: list[int]
    bits: int
    data: str


@dataclass(frozen=True)
class Diagnosis:
    summary: str
    # The changed case fields under which the output is right.
    explains: dict[str, Any] = field(default_factory=dict)
    # FILE:LINE of what only failing cases execute.
    lines: list[str] | None = None
    # The YAML for the backend's config entry that would declare its arithmetic.
    entry: str | None = None


@dataclass(kw_only=True, slots=True)
class Result:
    """Words are typed as strings, because a later release's saved run may hold new ones."""

    case: str = ""
    backend: str = ""
    status: str
    failure: str | None = None
    reason: str | None = None
    # The reason without what differs from case to case. Results with one cause share it.
    symptom: str | None = None
    verdict: str = Verdict.OK
    # Why the gate gave that verdict: a known deviation's reason, or the baseline's entry.
    verdict_reason: str | None = None
    # The reasons of the known deviations whose models account for wrong values.
    excused_by: list[str] | None = None
    max_error: float | None = None
    avg_error: float | None = None
    biased_error: float | None = None
    limits: dict[str, Any] | None = None
    # The share of elements whose limits are too wide to tell right from wrong.
    unjudged: float | None = None
    worst: Annotated[Worst, AnyKeys] | None = None
    trespass: Annotated[Trespass, AnyKeys] | None = None
    via: str | None = None
    guarded: bool | None = None
    output_digest: str | None = None
    # What every repeat of the call added to the process's memory.
    leaked_bytes: int | None = None
    # The end of what the kernel printed, kept unless it passed.
    log: str | None = None
    diagnosis: Diagnosis | None = None
    timing: Annotated[Timing, AnyKeys] | None = None

    def fail_as(self, other: "Result") -> None:
        """Take on the failure that a further check found. The measurements stay."""
        self.status, self.failure = other.status, other.failure
        self.reason, self.symptom, self.excused_by = other.reason, other.symptom, None
        self.trespass = other.trespass

    @property
    def ran(self) -> bool:
        """Whether it ran to some purpose: it passed or it failed."""
        return self.status not in INCONCLUSIVE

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
    def is_regression(self) -> bool:
        """A new failure has a verdict's reason only where the baseline records a pass."""
        return self.verdict == Verdict.NEW and self.verdict_reason is not None

    @property
    def has_wrong_values(self) -> bool:
        return self.is_failure and (self.worst is not None or self.failure == Failure.VALUES)

    @property
    def kind(self) -> str:
        """The failure where there is one, otherwise the status."""
        return self.failure or self.status


def failed(
    failure: Failure, reason: str, symptom: str | None = None, trespass: Trespass | None = None
) -> Result:
    return Result(
        status=Status.FAIL, failure=failure, reason=reason, symptom=symptom, trespass=trespass
    )
