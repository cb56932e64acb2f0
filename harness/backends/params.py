"""What a Python kernel or an adapter is given, and what it may give back."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

from ..model.case import Case
from ..model.dtypes import Array, DType
from ..model.layouts import Layout
from ..model.rules import Quant
from ..model.words import Border, Coordinates, Mode, NearestRounding, Op, Rounding


@dataclass(kw_only=True)
class Params:
    """The case's fields. Enumerations equal their YAML strings.

    A field that the operator lacks has its default, so any kernel may read any of them.
    """

    op: Op
    name: str
    mode: Mode
    dtype: DType
    layout: Layout
    # The output's height and width.
    size: tuple[int, int]
    scale: tuple[float, float] | None = None
    coordinates: Coordinates = Coordinates.HALF_PIXEL
    nearest_rounding: NearestRounding = NearestRounding.ROUND_PREFER_CEIL
    cubic_a: float = -0.75
    antialias: bool = False
    exclude_outside: bool = False
    rounding: Rounding = Rounding.NEAREST
    border: Border = Border.CONSTANT
    border_value: float = 0.0
    quant: Quant = field(default_factory=Quant)
    threads: int = 1
    seed: int = 0
    tags: tuple[str, ...] = ()
    # A kernel may store its own timing here, for benchmarks.
    elapsed_us: float | None = None


_FIELD_NAMES = frozenset(each.name for each in fields(Params))


def params_of(case: Case) -> Params:
    held = {key: getattr(case, key) for key in _FIELD_NAMES & vars(case).keys()}
    return Params(op=case.op, size=case.output_extent[2:], **held)


@dataclass(frozen=True)
class Prepared:
    """A call whose set-up is done. Benchmarks time `run` alone.

    `finish` gets what `run` returned, and gives the output array, or None once `dst` is filled.
    `via` names any copy or change of layout that stood between the case and the library.
    `call` shows the library call. `script` gives Python source that needs only the library: it
    finds `np`, `src` and any `matrix` defined, and leaves the output's elements in `got`.
    `deterministic` is False for a call that may round differently each time, as atomics do.
    """

    run: Callable[[], Any]
    finish: Callable[[Any], Array | None] = lambda result: result
    via: str | None = None
    call: str | None = None
    script: Callable[[], str] | None = None
    deterministic: bool = True
