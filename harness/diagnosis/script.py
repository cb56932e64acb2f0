"""A script that shows a failure with the library alone, for its maintainers."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ..checker.judge import Judge
from ..kernels.trials import FIRST
from ..model import Array, Case, DType, Role, Tolerance
from ..processes.worker import Worker
from ..session.calls import CheckTask


@dataclass(frozen=True)
class ScriptTask:
    """The adapter's source for making this case's call with its library alone."""

    case: Case

    def run(self, worker: Worker) -> str | None:
        if not self.case.input.is_dense:
            return None
        return worker.kernels.script(self.case, worker.trials(self.case).buffers(FIRST)[0])


def script_text(
    task: CheckTask, outputs: Mapping[str, Array], call: str, version: str | None
) -> str:
    """It applies the case's own limits. Where several values are right, `outputs` choose one."""
    case, inputs = task.case, task.case.make_inputs()
    expected, lowest, highest = _right_values(task, inputs, outputs)
    lines = [
        f"# {case.mode} {case.op} of {case.dtype} {case.layout}, seen in version {version}.",
        "import numpy as np\n",
    ]
    first = "grad_dst" if "src" in inputs else "src"
    for name, tensor in case.tensors(Role.INPUT).items():
        lines.append(
            f"{first if name == 'input' else name} = {_stored(inputs[name], tensor.dtype)}"
        )
    lines += [
        f"expected = np.array({_numbers(expected)})\n\n{call}\n",
        "got = np.asarray(got, np.float64).reshape(expected.shape)",
        'print("got:", got.squeeze(), "expected:", expected.squeeze(), sep="\\n")',
    ]
    if task.tolerance:
        lines += _stated_checks(task.tolerance, case.dtype)
    else:
        lines += [
            "# What correct arithmetic can give.",
            f"lowest = np.array({_numbers(lowest)})",
            f"highest = np.array({_numbers(highest)})",
            "np.testing.assert_allclose(got, np.fmin(np.fmax(got, lowest), highest), rtol=0)",
        ]
    return "\n".join(lines) + "\n"


def _right_values(
    task: CheckTask, inputs: Mapping[str, Array], outputs: Mapping[str, Array]
) -> Array:
    """What is expected, and the lowest and the highest that the derived limits accept."""
    case, tensor = task.case, task.case.output
    judge = Judge(case, None, precision=task.precision)
    layers = np.empty((3, *tensor.shape))
    with np.errstate(all="ignore"):
        for tile in case.expect(inputs, task.precision):
            if tile.output != "output":
                continue
            errors = judge.errors(tile, outputs)
            expected = errors.got - errors.error if tensor.dtype.is_integer else errors.closest
            parts = expected, *judge.rules(tile).accepted(errors.closest, tile.slack)
            for layer, part in zip(layers, parts, strict=True):
                tensor.planes(layer)[tile.region] = part
    return layers


def _stated_checks(rules: Tolerance, dtype: DType) -> Iterator[str]:
    relative = "(got - expected) / np.maximum(np.maximum(abs(got), abs(expected)), 1)"
    yield f"error = {'got - expected' if dtype.is_integer else relative}"
    yield 'assert np.isfinite(error).all(), "a NaN or an infinity"'
    for measure, most in (
        ("abs(error).max()", rules.epsilon),
        ("abs(error).mean()", rules.max_avg_error),
        ("abs(error.mean())", rules.max_avg_biased_error),
    ):
        if most is not None:
            yield f"assert {measure} <= {most!r}, {measure}"
    if rules.atol is not None or rules.rtol is not None:
        limits = f"rtol={rules.rtol or 0!r}, atol={rules.atol or 0!r}"
        yield f"np.testing.assert_allclose(got, expected, {limits})"


def _stored(stored: Array, dtype: DType) -> str:
    """bfloat16 is given as float32, which holds it exactly."""
    name = "float32" if dtype is DType.BFLOAT16 else dtype.storage
    return f'np.array({_numbers(stored if dtype.is_integer else dtype.unpack(stored))}, "{name}")'


def _numbers(values: Array) -> str:
    return json.dumps(values.tolist()).replace("NaN", "np.nan").replace("Infinity", "np.inf")
