"""Makes small cases in code, and gets a backend's raw outputs for them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..casefile.expand import build_case
from ..model.case import Case
from ..model.dtypes import Array
from ..runner.checking import Checking, batches
from ..runner.tasks import Produce, Produced


def probe_case(fields: Mapping[str, Any], source: Sequence[int], size: Sequence[int]) -> Case:
    shape = {"input.shape.h": source[0], "input.shape.w": source[1], "size": tuple(size)}
    return build_case({"name": "probe", **fields, **shape})[0]


def produce(
    checking: Checking, cases: Sequence[Case], *, alone: bool = False
) -> list[Produced | None]:
    """None where the backend gives no output."""
    tasks = [None if checking.why_not_run(case, case.traits()) else Produce(case) for case in cases]
    runnable = list(filter(None, tasks))
    cut = [[task] for task in runnable] if alone else batches(runnable, lambda task: task.case)
    answers = {id(done.task): done.answer for done in checking.pool.stream(cut)}
    return [
        answer if isinstance(answer := answers.get(id(task)), Produced) else None for task in tasks
    ]


def as_array(produced: Produced, case: Case) -> Array:
    return np.frombuffer(produced.data, case.dtype.storage).reshape(case.output.shape)
