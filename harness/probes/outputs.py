"""Makes small cases in code, and gets a backend's raw outputs for them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..casefile.expand import build_case
from ..model.case import Case
from ..model.dtypes import Array
from ..runner.batching import Cut, batches
from ..runner.checking import Checking
from ..runner.tasks import Produce, Produced


def probe_case(fields: Mapping[str, Any], source: Sequence[int], size: Sequence[int]) -> Case:
    shape = {"input.shape.h": source[0], "input.shape.w": source[1], "size": tuple(size)}
    return build_case({"name": "probe", **fields, **shape})[0]


def produce(checking: Checking, cases: Sequence[Case], cut: Cut = batches) -> list[Produced | None]:
    """None where the backend gives no output."""
    outputs: list[Produced | None] = [None] * len(cases)
    tasks = {n: Produce(case) for n, case in enumerate(cases) if not checking.why_not_run(case)}
    for place, done in checking.pool.map(tasks, cut):
        if isinstance(done.answer, Produced):
            outputs[place] = done.answer
    return outputs


def as_array(produced: Produced, case: Case) -> Array:
    return np.frombuffer(produced.data, case.dtype.storage).reshape(case.output.shape)
