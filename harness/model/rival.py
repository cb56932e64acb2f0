"""A rival is another reading of a case: something that a kernel might compute by mistake."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from .dtypes import Array

if TYPE_CHECKING:
    from ..checker.expected import Tile
    from .case import Case


@dataclass(frozen=True)
class Scene:
    """All that the reference works from."""

    case: "Case"
    inputs: Mapping[str, Array]
    # Changes each tile after the reference has made it.
    adjust: "Callable[[Iterator[Tile]], Iterator[Tile]]" = iter


@dataclass(frozen=True)
class Rival:
    # Rivals on one topic exclude each other. It is a field's name where there is one.
    topic: str
    # What the kernel does, as in "it truncates instead of rounding". This identifies the rival.
    deed: str
    apply: Callable[[Scene], Scene]
    # The changed case fields under which the output is right.
    explains: Mapping[str, Any] = field(default_factory=dict)


def field_rival(deed: str, implied: Mapping[str, Any] | None = None, **changes: Any) -> Rival:
    """`implied` holds defaults that move with the changed fields."""

    def apply(scene: Scene) -> Scene:
        return replace(scene, case=scene.case.but(**{**(implied or {}), **changes}))

    return Rival(next(iter(changes)), deed, apply, changes)


def case_rival(topic: str, deed: str, **changes: Any) -> Rival:
    """A change that holds for this case alone, and so is not reported as fields."""
    return Rival(topic, deed, field_rival(deed, **changes).apply)


def data_rival(topic: str, deed: str, operand: str, change: Callable[[Array], Array]) -> Rival:
    def apply(scene: Scene) -> Scene:
        return replace(scene, inputs={**scene.inputs, operand: change(scene.inputs[operand])})

    return Rival(topic, deed, apply)
