"""What an operator supplies so that `identify` can find out how a black box computes it."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple, Protocol

from .case import Case
from .dtypes import Array
from .layouts import Shape
from .rival import Rival
from .rules import Precision
from .settings import Fields
from .words import Mode


class Model(NamedTuple):
    """A way to compute an operator: its settings, and any mistakes on top of them."""

    settings: Fields
    quirks: Sequence[Rival] = ()


class ExactModel(Protocol):
    @property
    def precision(self) -> Precision: ...

    def output(self, case: Case, inputs: Mapping[str, Array]) -> Array:
        """The planes of the stored output."""


class Identifiable(Case):
    # The fields in which its probes differ. With none, they differ in their sizes.
    probe_variations: ClassVar[Sequence[Fields]] = ()
    # Whether a kernel may find each position by adding a step to the one before.
    may_step: ClassVar[bool] = True

    @abstractmethod
    def models(self, inputs: Mapping[str, Array], output: Array) -> Iterator[Model]:
        """Every known way to compute it, the usual ones first. One may be fitted to `output`."""

    def exact_models(self, measured: Precision) -> Iterator[ExactModel]:
        """Ways to compute it bit for bit in fixed point, of about the measured precision."""
        return iter(())

    @classmethod
    def second_request(cls, mode: Mode) -> Fields:
        """The conventions to ask for when a backend declines the defaults."""
        return {}

    @classmethod
    def stretching(cls, source: Shape, size: Shape) -> Fields:
        """The fields, beside these sizes, that stretch each row of the input over an output row."""
        return {}

    @classmethod
    def implied_by(cls, settings: Fields) -> Fields:
        """What a model amounts to in the conventions that only other operators have."""
        return {}
