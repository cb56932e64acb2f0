"""Says, for each node of a model, whether each backend computes it rightly."""

from ..results.findings import cause
from ..results.result import Result, Status, Verdict
from ..results.run import NODE_TAG, Run


def node_verdicts(run: Run) -> dict[str, dict[str, list[str]]]:
    """By node and then by verdict, the backends that have it."""
    results: dict[str, dict[str, list[Result]]] = {}
    for result in run.results:
        case = run.cases.get(result.case, {})
        if NODE_TAG in case.get("tags", ()):
            node = f"{case['name']} ({case['mode']} {case['op']})"
            results.setdefault(node, {}).setdefault(result.backend, []).append(result)
    verdicts: dict[str, dict[str, list[str]]] = {node: {} for node in results}
    for node, by_backend in results.items():
        for backend, own in by_backend.items():
            verdicts[node].setdefault(_verdict(own), []).append(backend)
    return verdicts


def _verdict(results: list[Result]) -> str:
    worst = max(
        results, key=lambda r: (r.is_unexpected_failure, r.is_failure, r.status != Status.PASS)
    )
    if worst.status == Status.PASS:
        return "right"
    if worst.verdict == Verdict.KNOWN:
        return f"wrong, as is known: {worst.verdict_reason or worst.reason}"
    if worst.is_failure:
        return f"WRONG: {cause(worst) if worst.diagnosis else worst.reason}"
    return f"not checked: {worst.reason}"
