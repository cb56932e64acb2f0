"""junit.xml: a suite per backend. Known deviations and unsupported cases are skips."""

from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ..base import printable, printable_lines
from ..results.findings import cause, rerun_command
from ..results.result import Result, Status, Verdict
from ..results.run import Run
from .wording import measurements

_MOST_LISTED = 50_000
_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render_junit(run: Run) -> str:
    root = Element("testsuites", name="kernelgate", time=f"{run.seconds:.2f}")
    suites: dict[str, Element] = {}
    for result, name in _named(run):
        if result.backend not in suites:
            suites[result.backend] = SubElement(root, "testsuite", name=printable(result.backend))
        _add_result(suites[result.backend], run, result, name)
    if reason := run.why_no_verdict():
        # Otherwise a CI page would show an interrupted or empty run as all green.
        suite = SubElement(root, "testsuite", name="kernelgate")
        case = SubElement(suite, "testcase", classname="kernelgate", name="the run has a verdict")
        SubElement(case, "error", message=printable(reason))
    for element in (*root, root):
        element.set("tests", str(sum(1 for _ in element.iter("testcase"))))
        for attribute, tag in _COUNTED.items():
            element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    # Jenkins xUnit's schema allows this count only on a suite, and refuses the file otherwise.
    del root.attrib["skipped"]
    body = ElementTree.tostring(root, encoding="unicode").replace("<testcase", "\n<testcase")
    return f'<?xml version="1.0" encoding="utf-8"?>\n{body}\n'


def _named(run: Run) -> Iterator[tuple[Result, str]]:
    """In a very large run, one test stands for the green results that are alike."""
    is_large = len(run.results) > _MOST_LISTED
    alike: dict[tuple[object, ...], list[Result]] = {}
    for result in run.results:
        if result.fails_gate or not is_large:
            yield result, result.case
        else:
            key = (
                result.backend,
                result.case.partition("/")[0],
                result.status,
                result.verdict_reason,
            )
            alike.setdefault(key, []).append(result)
    for first, *others in alike.values():
        yield first, f"{first.case} and {len(others):,} more" if others else first.case


def _add_result(suite: Element, run: Run, result: Result, name: str) -> None:
    case = SubElement(suite, "testcase", classname=printable(result.backend), name=printable(name))
    if result.fails_gate:
        broke = result.status in (Status.CRASH, Status.TIMEOUT, Status.ERROR)
        message = printable(f"{result.verdict}: {result.reason or cause(result)}")
        tag = "error" if broke else "failure"
        problem = SubElement(case, tag, type=printable(result.kind), message=message)
        lines = measurements(result)
        lines += [("cause", cause(result)), ("reproduce", rerun_command(run, result))]
        labelled = (f"{label}: {text}" for label, text in lines)
        problem.text = printable_lines("\n".join([*labelled, result.log or ""]))
    elif result.verdict == Verdict.KNOWN:
        SubElement(case, "skipped", message=printable(f"known deviation: {result.verdict_reason}"))
    elif not result.ran:
        SubElement(case, "skipped", message=printable(f"{result.status}: {result.reason}"))
