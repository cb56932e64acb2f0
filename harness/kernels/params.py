"""What a Python kernel or an adapter is given, and what it may give back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..model import HEADLINE, Array, Case, DType, Layout, Mode, Quant, Rounding
from ..operators import SETTINGS, Op
from ..operators.sampling.axis import Coordinates, NearestRounding
from ..operators.sampling.borders import Border, Edge


@dataclass(kw_only=True)
class Params:
    """The case's fields. Enumerations equal their YAML strings.

    A field that the operator lacks has its default, so any kernel may read any of them.
    """

    op: str
    name: str
    mode: Mode
    dtype: DType
    layout: Layout
    # The output's height and width. A line has only a width, and a volume a depth too.
    size: tuple[int, ...]
    scale: tuple[float, ...] | None = None
    coordinates: Coordinates = Coordinates.HALF_PIXEL
    nearest_rounding: NearestRounding = NearestRounding.ROUND_PREFER_CEIL
    cubic_a: float = -0.75
    antialias: bool = False
    exclude_outside: bool = False
    edge: Edge = Edge.REPLICATE
    rounding: Rounding = Rounding.NEAREST
    border: Border = Border.CONSTANT
    border_value: float = 0.0
    border_values: tuple[float, ...] | None = None
    quant: Quant = field(default_factory=Quant)
    threads: int = 1
    seed: int = 0
    tags: tuple[str, ...] = ()
    # A kernel may store its own timing here, for benchmarks.
    elapsed_us: float | None = None

    def __getattr__(self, name: str) -> Any:
        """Every declared setting is a field, whether or not it is listed above."""
        if name not in SETTINGS:
            raise AttributeError(f"'Params' object has no attribute '{name}'")
        return SETTINGS[name].default


def params_of(case: Case) -> Params:
    headline = {key: getattr(case, key) for key in ("name", *HEADLINE, "quant", "tags")}
    size = case.output.extent.size
    size = size[-len(case.layout.space) :] if case.is_function else size
    params = Params(op=Op(case.op), size=size, **headline)
    vars(params).update({key: getattr(case, key) for key in case.settings()})
    return params


@dataclass(frozen=True)
class Prepared:
    """A call whose set-up is done. Benchmarks time `run` alone.

    `finish` gets what `run` returned, and gives the output array, or None once `dst` is filled.
    For an operator with several outputs, it gives a tuple of them.
    `via` names any copy or change of layout that stood between the case and the library.
    `call` shows the library call. `script` gives Python source that needs only the library: it
    finds `np`, `src` and any other inputs defined, and leaves the output's elements in `got`.
    `deterministic` is False for a call that may round differently each time, as atomics do.
    """

    run: Callable[[], Any]
    finish: Callable[[Any], Array | tuple[Array, ...] | None] = lambda result: result
    via: str | None = None
    call: str | None = None
    script: Callable[[], str] | None = None
    deterministic: bool = True
