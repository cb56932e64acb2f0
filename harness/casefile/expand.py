"""Expands blocks into cases, and refuses the impossible ones."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..base import FieldError, Problems
from ..model import Bench, Case, Fields
from ..operators import DEFAULT_OP, OPERATORS
from .blocks import Block, Row, Sweep, crossed, crossed_count, merged
from .fields import ALWAYS_APPLY, BENCH_KEYS, FIELDS, Form
from .parser import MAX_CASES

_OVER_SPACE = ["size", *(key for key, field in FIELDS.items() if field.form is Form.PER_AXIS)]


@dataclass(frozen=True)
class Located:
    case: Case
    source: str | None
    line: int


def build_case(written: Fields) -> tuple[Case, list[str]]:
    """Build one case, and list the fields that do not apply to it. Raises FieldError."""
    operator = OPERATORS[written.get("op", DEFAULT_OP)]
    fields = operator.completed(written)
    conditional = (key for key in written if key not in ALWAYS_APPLY)
    dropped = [key for key in conditional if not operator.applies(key, fields)]
    if dropped:
        fields = operator.completed({key: v for key, v in written.items() if key not in dropped})
    for key in filter(fields.get, _OVER_SPACE):
        fields[key] = _for_each_axis(key, fields[key], fields["layout"].space)
    if timing := {key: fields[f"bench.{key}"] for key in BENCH_KEYS if f"bench.{key}" in fields}:
        fields["bench"] = Bench(**timing)
    return operator.from_fields(fields), dropped


def _for_each_axis(key: str, values: tuple[float, ...], space: str) -> tuple[float, ...]:
    if len(values) == 1 and FIELDS[key].form is Form.PER_AXIS:
        return values * len(space)
    if len(values) != len(space):
        hint = "to sweep, write a list of such lists"
        raise FieldError(key, f"{key}: expected [{', '.join(space)}]; {hint}")
    return values


def planned_rows(
    defaults: Block, blocks: list[Block], name: str, problems: Problems, room: int
) -> list[tuple[Block, list[Row]]]:
    """Each block's rows, once it is known that they expand to no more than `room` cases."""
    inherited = merged({"name": Sweep([name], defaults.line)}, defaults.fields)
    planned = []
    for written in blocks:
        if written.damaged or defaults.damaged:
            continue
        block = replace(written, variants=written.variants or defaults.variants)
        block.pairwise = written.pairwise or defaults.pairwise
        rows = list(block.rows(inherited)) if block.most_rows() <= room else None
        room -= sum(map(crossed_count, rows or ()))
        if rows is None or room < 0:
            problem = f"the sweeps expand to more than the limit of {MAX_CASES:,} cases"
            raise problems.fatal(block.line, problem)
        planned.append((block, rows))
    return planned


def expand(
    block: Block, rows: list[Row], defaults: Block, problems: Problems, max_bytes: int
) -> Iterator[Located]:
    # For each field written on this case: an expansion that dropped it, or None once it applied.
    idle: dict[Sweep, tuple[str, Case] | None] = {}
    complete = True
    for row in rows:
        never_applied = set(row)
        case = None
        for fields in crossed(row):
            try:
                case, dropped = build_case(fields)
                case.check(max_bytes)
            except FieldError as error:
                problems.add(_line_of(error.field, row, block), str(error), topic=error.field)
                complete = False
                continue
            never_applied.intersection_update(dropped)
            yield Located(case, problems.source, block.line)
        for key, sweep in row.items():
            if key not in never_applied or case is None:
                idle[sweep.origin or sweep] = None
            elif sweep is not defaults.fields.get(key):
                idle.setdefault(sweep.origin or sweep, (key, case))
    for sweep, example in idle.items():
        if example and complete:
            key, case = example
            kind = f"{case.op} with mode {case.mode} and dtype {case.dtype}"
            problems.add(sweep.line, f"{key} does not apply to any expansion of this case ({kind})")


def _line_of(field: str, row: Row, block: Block) -> int:
    """The line of a field, or else of its nearest written relative."""
    for prefix in (field, field.partition(".")[0]):
        for key, sweep in row.items():
            if key == prefix or key.startswith(f"{prefix}."):
                return sweep.line
    return block.line
