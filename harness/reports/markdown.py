"""summary.md, sized for a pull-request comment."""

import re
from collections.abc import Iterator

from ..base import counted, printable, printable_lines
from ..results.findings import Finding, findings, known_deviations
from ..results.run import Run
from .coverage import coverage_lines
from .nodes import node_verdicts
from .wording import backend_label, finding_lines, headline, inputs_line, sensitivity_lines

# GitHub takes 65,536 characters. This leaves room for what a workflow puts around it.
_MOST_CHARACTERS = 40_000
_MOST_FINDINGS = 8
_LONGEST_TEXT = 600

# Markup, and what a forge turns into a mention, a reference, an emoji or a link.
_ACTIVE = re.compile(r"[\\`*\[\]<>|~$&#!]|(?<![^\W_])_|_(?![^\W_])")
_AUTOLINKED = re.compile(r"@|(?<=:)(?=\w|//)|(?<=www)(?=\.)")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


def render_markdown(run: Run) -> str:
    kept, size = [], 0
    for block in _blocks(run):
        size += len(block.encode()) + 2
        if size > _MOST_CHARACTERS:
            kept.append("The rest is in report.html.")
            break
        kept.append(block)
    return "\n\n".join(kept) + "\n"


def _blocks(run: Run) -> Iterator[str]:
    state, detail = headline(run)
    yield f"## kernelgate: {state.lower()}"
    yield f"{text(detail[:1].upper() + detail[1:])}."
    for warning in run.warnings:
        yield f"> **Warning:** {text(warning)}."
    found = findings(run)
    for finding in found[:_MOST_FINDINGS]:
        yield _finding(run, finding)
    if len(found) > _MOST_FINDINGS:
        yield f"report.html has {counted(len(found) - _MOST_FINDINGS, 'more finding')}."
    known = known_deviations(run)
    # A reviewer must see what a baseline accepts. The rules' own deviations are folded away.
    accepted = [each for each in known if not run.rule_of(each.example)]
    for each in accepted[:_MOST_FINDINGS]:
        yield f"**{text(each.backend)}**, {counted(len(each.results), 'case')} {text(each.cause)}."
    rows = (
        [backend_label(run, name), *(f"{n:,}" for n in counts.values())]
        for name, counts in run.tally().items()
    )
    yield _table(["backend", *run.columns()], "|---" + "|--:" * len(run.columns()), list(rows))
    if nodes := node_verdicts(run):
        lines = [[n, ", ".join(on), said] for n, each in nodes.items() for said, on in each.items()]
        yield _table(["node", "backends", "verdict"], "|---|---|---", lines)
    yield from map(text, sensitivity_lines(run))
    yield text(inputs_line(run))
    yield from map(text, coverage_lines(run))
    for name, reason in run.missing.items():
        yield f"Missing: {text(f'{name}, because {reason}')}"
    for note in run.notes:
        yield f"Note: {text(note)}."
    if known:
        deviations = [[each.backend, f"{len(each.results):,}", each.cause] for each in known]
        table = _table(["backend", "cases", "known deviation"], "|---|--:|---", deviations)
        title = counted(len(known), "known deviation")
        yield f"<details><summary>{title}</summary>\n\n{table}\n\n</details>"


def _finding(run: Run, finding: Finding) -> str:
    lines = [("case", finding.example.case), *finding_lines(run, finding)]
    most = 2 * _LONGEST_TEXT
    body = "\n".join(f"{label:<15}{printable_lines(line)[:most]}" for label, line in lines)
    count = counted(len(finding.results), "case")
    title = f"**{text(finding.backend)}**, {count}: {text(finding.cause)}"
    return f"{title}\n\n{fenced(body)}"


def fenced(body: str) -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", body))])
    return f"{fence}text\n{body}\n{fence}"


def _table(heads: list[str], rule: str, rows: list[list[str]]) -> str:
    lines = (f"| {' | '.join(map(text, row))} |" for row in (heads, *rows))
    return "\n".join([next(lines), f"{rule}|", *lines])


def text(words: str) -> str:
    """Text that Markdown shows as it is."""
    words = printable(words)
    words = words if len(words) <= _LONGEST_TEXT else f"{words[:_LONGEST_TEXT]}..."
    escaped = _ACTIVE.sub(lambda match: _ENTITIES.get(match[0], f"\\{match[0]}"), words)
    return _AUTOLINKED.sub(lambda match: f"{match[0]}\u200b", escaped)
