"""What the traces say of a kernel's lines: which were reached, and which only by failures."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..results.result import Status
from ..results.run import FileCoverage, Run
from ..session.examiner import Record
from .lines import Line, LineMap
from .trace_task import Trace
from .tracing import Tracer

_MOST_SUSPECTS, _TRACED_PER_FINDING = 12, 48
_LARGEST_TRACED_BYTES = 1 << 24


def shown_path(file: Path) -> str:
    relative = os.path.relpath(file)
    return str(file) if relative.startswith("../../..") else relative


def add_coverage(run: Run, backend: str, traces: Mapping[str, Trace], tracer: Tracer) -> None:
    reached, files = _reached_by(traces.values(), tracer.lines), {}
    for file in sorted({file for file, _ in tracer.lines}):
        numbers = sorted(number for other, number in tracer.lines if other == file)
        unreached = [number for number in numbers if (file, number) not in reached]
        is_bystander = file.suffix == ".py" and unreached == numbers  # it only lies beside a kernel
        if not is_bystander:
            name = shown_path(file)
            files[name] = FileCoverage(len(numbers), len(numbers) - len(unreached), unreached)
            run.listings[name] = file.read_text(errors="replace")
    run.coverage[backend] = files


def add_suspect_lines(
    records: Sequence[Record], traces: Mapping[str, Trace], tracer: Tracer
) -> None:
    """Give each finding the lines that no pass executes, those of the most failures first."""
    findings: dict[str, list[Record]] = {}
    for record in records:
        if record.result.diagnosis:
            findings.setdefault(record.result.diagnosis.summary, []).append(record)
    passed = {record.result.case for record in records if record.result.status == Status.PASS}
    innocent = _reached_by((traces[key] for key in traces.keys() & passed), tracer.lines)
    others = {line: sites for line, sites in tracer.lines.items() if line not in innocent}
    for members in findings.values():
        failing = _traces_of(members, traces, tracer)
        counts = Counter(line for trace in failing for line in _reached_by([trace], others))
        ranked = sorted(counts, key=lambda line: (-counts[line], line))[:_MOST_SUSPECTS]
        lines = [f"{shown_path(file)}:{number}" for file, number in ranked]
        for result in (record.result for record in members):
            result.diagnosis = result.diagnosis and replace(result.diagnosis, lines=lines or None)


def _reached_by(traces: Iterable[Trace], lines: LineMap) -> set[Line]:
    features = {feature for trace in traces for feature in trace.features}
    sites = Trace(sorted(features), (), is_declined=False).sites
    return {line for line, showing in lines.items() if not showing.isdisjoint(sites)}


def _traces_of(records: list[Record], known: Mapping[str, Trace], tracer: Tracer) -> list[Trace]:
    """Written cases and most large ones have not been traced yet."""
    finished = (record for record in records if record.result.status != Status.TIMEOUT)
    smallest = sorted(finished, key=lambda record: record.case.footprint)[:_TRACED_PER_FINDING]
    cases = {record.result.case: record.case for record in smallest}
    light = {key: case for key, case in cases.items() if case.footprint <= _LARGEST_TRACED_BYTES}
    fresh = tracer.trace({key: case for key, case in light.items() if key not in known})
    return [trace for key in cases if (trace := known.get(key) or fresh.get(key))]
