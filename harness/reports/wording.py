"""The sentences that all reports share."""

from collections import Counter
from collections.abc import Iterator, Mapping
from math import isfinite

from ..base import counted, listed
from ..model import Fields
from ..results.findings import Finding, findings, rerun_command
from ..results.result import Failure, Result, Status, Timing, Verdict, Worst
from ..results.run import COLUMNS, RuleInfo, Run

# By column, so that no outcome is told by its colour alone.
MARKS = dict(zip(COLUMNS, "✓↻▲✕?○", strict=True))

_SHOWN_MISSES = 6
_SHOWN_BACKENDS = 4
_VERDICT_NOUNS: dict[str, str] = {
    Verdict.NEW: "new failure",
    Verdict.WORSE: "worse result",
    Verdict.FIXED: "fixed failure",
    Verdict.LOST: "lost result",
}


def headline(run: Run) -> tuple[str, str]:
    """The gate's state in a few words, and the reason for it."""
    if reason := run.why_no_verdict():
        return "No verdict", reason
    red = Counter(result.verdict for result in run.results if result.fails_gate)
    if red:
        nouns = {verdict: _VERDICT_NOUNS.get(verdict, f"{verdict} result") for verdict in red}
        changes = ", ".join(counted(count, nouns[verdict]) for verdict, count in red.items())
        stopped = "" if run.complete else "; stopped at the first"
        found = findings(run)
        where = f"in {counted(len(found), 'finding')}, on {_some([f.backend for f in found])}"
        return "Gate failed", f"{changes}, {where}{_regressions(run, red[Verdict.NEW])}{stopped}"
    passed = sum(result.status == Status.PASS for result in run.results)
    known = sum(result.verdict == Verdict.KNOWN for result in run.results)
    detail = f"{counted(passed, 'result')} passed"
    if known:
        detail += f", and {known:,} show known deviations"
    if run.warnings:
        detail += f"; see the {counted(len(run.warnings), 'warning')}"
    return "Gate passed", detail


def _some(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    hidden = len(names) - _SHOWN_BACKENDS
    return listed([*names[:_SHOWN_BACKENDS], f"{hidden} more"] if hidden > 1 else names)


def _regressions(run: Run, new: int) -> str:
    if not run.baseline or not new:
        return ""
    regressions = sum(result.is_regression for result in run.results)
    if not regressions:
        return "; none is a regression, as the baseline records no pass for them"
    rest = f", and {counted(new - regressions, 'first failure')}" if new > regressions else ""
    return f"; {counted(regressions, 'regression')} from a pass in the baseline{rest}"


def change_word(run: Run, result: Result) -> str:
    """How a result that fails the gate differs from what was expected."""
    if result.verdict != Verdict.NEW or not run.baseline:
        return result.verdict
    return "regression" if result.is_regression else "first failure"


def rule_sentence(rule: RuleInfo) -> str:
    ceiling, outcome = rule.get("max_error"), rule.get("outcome", Failure.VALUES)
    if outcome != Failure.VALUES:
        return f"Where {rule['when']}, the result may be: {outcome.replace('_', ' ')}."
    amount = f"up to {ceiling:g}" if ceiling is not None and isfinite(ceiling) else "any amount"
    return f"Where {rule['when']}, the output may be {rule.get('allowance') or f'off by {amount}'}."


def inputs_line(run: Run) -> str:
    cases = ", ".join(run.sources) or "not recorded"
    return f"Config: {run.config or 'none'}. Cases: {cases}. Baseline: {run.baseline or 'none'}."


def sensitivity_lines(run: Run) -> Iterator[str]:
    for name, found in run.sensitivity.items():
        shown, hidden = found.missed[:_SHOWN_MISSES], len(found.missed) - _SHOWN_MISSES
        more = f"; and {hidden} more, which results.json lists" if hidden > 0 else ""
        if shown:
            yield f"On {name} this run would not notice: {'; '.join(shown)}{more}."
        else:
            yield f"On {name} this run would notice all {len(found.caught)} standard faults."


def backend_label(run: Run, name: str) -> str:
    version = run.backends[name].version if name in run.backends else None
    return f"{name} {version}" if version else name


def number(value: float | None, digits: int = 7) -> str:
    """A saved run writes what is not finite as null. Adding zero unsigns a negative zero."""
    return "not finite" if value is None else f"{value + 0.0:.{digits}g}"


def measurements(result: Result) -> list[tuple[str, str]]:
    """The evidence of one result, as labelled lines."""
    lines = [("reason", result.reason)] if result.reason else []
    limits = result.limits or {}
    if result.avg_error and result.biased_error is not None and result.avg_error != float("inf"):
        text = f"{result.avg_error:.3g}"
        if "max_avg_error" in limits:
            text += f", limit {limits['max_avg_error']:g}"
        one_sided = abs(result.biased_error) > 0.8 * result.avg_error
        shade = f": the output is too {'dark' if result.biased_error < 0 else 'bright'}" * one_sided
        lines.append(("average error", f"{text} (signed {result.biased_error:+.3g}{shade})"))
    if result.worst:
        lines.append(("worst pixel", _worst_pixel(result.worst, limits)))
    if result.via:
        lines.append(("via", result.via))
    if result.verdict_reason and result.fails_gate:
        lines.append(("gate", result.verdict_reason))
    return lines


def _worst_pixel(worst: Worst, limits: Mapping[str, float]) -> str:
    n, c, *position = worst["index"]
    place = " ".join(map("{}={}".format, "zyx"[-len(position) :], position))
    output = f" of the {worst['output']}" if "output" in worst else ""
    # Seven digits may not tell two floats apart.
    digits = 7 if number(worst["got"]) != number(worst["expected"]) else 17
    got, expected = number(worst["got"], digits), number(worst["expected"], digits)
    text = f"n={n} {place} c={c}{output}: got {got}, expected {expected}"
    if accepted := worst.get("accepted"):
        low, high = (number(end, digits) for end in accepted)
        text += f", accepted {low}" if low == high else f", accepted {low} to {high}"
    stated = (f"{rule} {limits[rule]:g}" for rule in ("epsilon", "atol", "rtol") if rule in limits)
    return ", ".join([text, *stated])


def finding_lines(run: Run, finding: Finding) -> list[tuple[str, str]]:
    """Evidence, cause and next step."""
    example, reduction = finding.example, finding.reduction
    lines = measurements(example)
    if example.diagnosis or not example.is_failure:
        lines.append(("likely cause" if example.is_failure else "meaning", finding.cause))
    if example.diagnosis and example.diagnosis.entry:
        lines.append(("to declare it", example.diagnosis.entry))
    if example.diagnosis and example.diagnosis.lines:
        lines.append(("only failures", f"run {', '.join(example.diagnosis.lines)}"))
    if example.log:
        lines.append(("it printed", "\n".join(example.log.splitlines()[-12:])))
    if len(finding.results) > 1:
        lines.append(("likewise", counted(len(finding.results) - 1, "more case")))
    if reduction:
        lines.append(("smallest case", reduction.sentence))
    if reduction and reduction.command:
        lines.append(("reproduce", reduction.command))
    elif run.command and example.case in run.cases:
        lines.append(("reproduce", rerun_command(run, example)))
    if reduction and reduction.script_file:
        lines.append(("library alone", reduction.script_file))
    return lines


def banner(result: Result) -> str:
    """The word that opens a finding."""
    return (result.status if result.verdict == Verdict.NEW else result.verdict).upper()


def duration(microseconds: float) -> str:
    for unit, size in (("s", 1e6), ("ms", 1e3)):
        if microseconds >= size:
            return f"{microseconds / size:.3g} {unit}"
    return f"{microseconds:.3g} us"


def timing_line(timing: Timing) -> str:
    median, p99 = timing.get("median_us"), timing.get("p99_us")
    if not median or not p99:
        return str(timing.get("note", "not measured"))
    share = timing.get("bandwidth_share")
    parts = [
        f"{duration(median)} +-{timing['spread']:.0%}",
        f"p99 {duration(p99)} of {timing['samples']:,}",
        f"{timing['gbps']:.3g} GB/s" + (f" ({share:.0%})" if share else ""),
        f"{timing['gflops']:.3g} GFLOPS",
    ]
    if timing.get("speedup") and timing.get("threads", 1) > 1:
        parts.append(f"{timing['speedup']:.2f}x one thread ({timing['efficiency']:.0%})")
    if timing.get("clock") == "kernel":
        wall = timing.get("wall_us")
        parts.append(f"own clock, in calls of {duration(wall)}" if wall else "own clock")
    return ", ".join(parts)


def budget_line(fields: Fields, backend: str) -> str:
    """The budgets that a case sets for one backend."""
    bench = fields.get("bench", {})
    p99 = bench.get("p99_us")
    p99 = p99.get(backend) if isinstance(p99, Mapping) else p99
    parts = [f"p99 at most {duration(p99)}"] if p99 else []
    ratios = bench.get("max_ratio", {}).items()
    parts += [f"at most {most:g}x {other}" for other, most in ratios if other != backend]
    return listed(parts) if parts else ""
