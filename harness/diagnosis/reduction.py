"""Writes up a shrunk case: a sentence, a case file, and a script for the library's maintainers."""

import hashlib
import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..base import printable
from ..casefile.writer import case_file_text
from ..checker.reference import reference_outputs
from ..model import Array, Case, DType, id_text
from ..results.result import Failure, Result
from ..results.run import REPRO_FOLDER, RERUN_FOLDER, Reduction
from ..session.calls import Produced, ProduceTask
from ..session.examiner import Examiner
from .script import ScriptTask, script_text

_SHOWN_VALUES = 16
# The fewest of these are shown that tell a wrong output from the right one.
_DIGITS = (5, 9, 17)


def write_up(
    examiner: Examiner, original: Result, case: Case, out: Path, flags: Sequence[str]
) -> Reduction:
    backend, task = examiner.backend, examiner.task(case)
    [result] = examiner.try_alone([task])
    produced = examiner.pool.run(ProduceTask(case)) if result.failure == Failure.VALUES else None
    got = produced.outputs(case) if isinstance(produced, Produced) else None
    inputs = case.make_inputs()
    name = result.worst.get("output", "output") if result.worst else "output"
    right, dtype = reference_outputs(case, inputs), case.tensors()[name].dtype
    sentence = _outline(case, inputs)
    forms = (
        [_shown(each[name], dtype, digits) for each in (got or right, right)] for digits in _DIGITS
    )
    if shown := next((pair for pair in forms if pair[0] != pair[1]), None):
        which = "" if name == "output" else f"the {name} "
        sentence += f" gives {which}{shown[0]}, expected {shown[1]}"
    else:
        sentence += f": {result.reason}"
    digest = hashlib.sha256(original.case.encode()).hexdigest()[:8]
    label = re.sub(r"[^A-Za-z0-9_]+", "_", backend.name)[:60]
    stem = f"{REPRO_FOLDER}/{label}-{case.op}-{case.mode}-{case.dtype}-{digest}"
    rerun = ["kernelgate", "run", str(out / f"{stem}.yaml"), *flags, "-b", backend.argument]
    command = shlex.join([*rerun, "--out", str(out / RERUN_FOLDER)])
    cause = original.diagnosis.summary if original.diagnosis else original.kind
    header = "".join(
        f"# {printable(line)}\n"
        for line in (f"On {backend.name}, {cause}.", f"{sentence}.", command)
    )
    body = examiner.pool.run(ScriptTask(case))
    script = None
    # One plain call cannot show a race, or a write outside the output.
    is_showable = result.failure in (None, Failure.VALUES) or result.worst
    if isinstance(body, str) and name == "output" and is_showable:
        script = script_text(task, got or right, body, backend.description.version)
    return Reduction(
        backend=backend.name,
        case=original.case,
        sentence=sentence,
        file=f"{stem}.yaml",
        text=header + case_file_text(case),
        command=command,
        script_file=script and f"{stem}.py",
        script=script,
    )


def _outline(case: Case, inputs: dict[str, Array]) -> str:
    details: list[str] = [case.mode, case.dtype, case.layout]
    for key, value in case.stated().items():
        name, _, part = key.partition(".")
        if part != "values":
            details.append(f"{key} {id_text(value)}")
        elif name != "input":
            details.append(f"{name} {_shown(inputs[name], case.tensors()[name].dtype)}")
    data = f"{_shown(inputs['input'], case.dtype)} as " * (case.input.size <= _SHOWN_VALUES)
    shapes = f"{id_text(case.input.shape)} to {id_text(case.output.shape)}"
    return f"{data}{shapes} ({', '.join(details)})"


def _shown(stored: Array, dtype: DType, digits: int = _DIGITS[0]) -> str:
    if stored.size > _SHOWN_VALUES:
        return f"of shape {id_text(stored.shape)}"
    values = np.atleast_1d(dtype.unpack(stored).squeeze())
    nested = np.vectorize(lambda value: f"{value:.{digits}g}")(values).tolist()
    return json.dumps(nested).replace('"', "")
