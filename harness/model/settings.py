"""How an operator declares a setting: a field of its cases that is not a tensor."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")
# A case's values by dotted path, such as `input.shape`.
Fields: TypeAlias = Mapping[str, Any]


class Reach(Enum):
    """Which kernels get a value other than the default, when no `supports` names the setting."""

    ALL = auto()
    # Those that have no `supports` at all.
    UNDECLARED = auto()
    NONE = auto()


@dataclass(frozen=True)
class Setting:
    default: Any
    description: str
    # The default of None marks a setting that may be left out. It then needs its type.
    kind: type | None = None
    # pydantic's ge, gt, le and lt.
    bounds: Mapping[str, float] = field(default_factory=dict)
    # The words that may be written, where that is not all of them.
    among: tuple[str, ...] = ()
    # It has a value for each axis of space.
    per_axis: bool = False
    # It is a list of numbers. One that is `per_channel` is as long as there are channels.
    is_list: bool = False
    per_channel: bool = False
    # A known deviation may change it on one axis alone.
    splits_by_axis: bool = False
    # It can stand in for `size`, so writing one of the two clears the other.
    sizes_output: bool = False
    # It counts elements, so random cases draw it as they draw a size.
    is_length: bool = False
    # Whether it has an effect, and the default where that follows from the fields before it.
    applies: Callable[[Fields], bool] = lambda fields: True
    default_for: Callable[[Fields], Any] | None = None

    reach: Reach = Reach.NONE
    # Values that reach only a kernel whose `supports` spells them out, whatever `reach` says.
    opt_in_values: tuple[Any, ...] = ()
    # Naming this other setting in `supports` admits every value of this one.
    comes_with: str | None = None
    # It is a number that a caller passes, and no convention that a kernel may have built in.
    is_argument: bool = False
    # A case that does not write it takes the backend's own, where `supports` lacks the default.
    follows_backend: bool = False
    # The members of kg_params that get it, where that is not the one with its own name.
    # Fewer values go to the last members.
    c_members: tuple[str, ...] = ()

    # Values for random cases, in which a repeated one is likelier, and the share that gets one.
    draws: Sequence[Any] | None = None
    draw_rate: float = 0.25
    # It stands for a pixel, so many kernels hold it in the dtype.
    is_pixel: bool = False
    # The plainer value is the default. This says so, after "it passes".
    plainly: str | None = None
    # What any other value amounts to, after "every failure has".
    fact: str | None = None

    @property
    def is_optional(self) -> bool:
        return self.default is None

    @property
    def type(self) -> Any:
        return self.kind or type(self.default)

    @property
    def drawn(self) -> Sequence[Any]:
        """By default every word, or else that a flag is set or an optional setting is given."""
        if self.draws is not None:
            return self.draws
        if issubclass(self.type, Enum):
            return list(self.among or self.type)
        return (True,) if self.type is bool or self.is_optional else ()


def setting(default: T, description: str, **details: Any) -> T:
    """Declare a field of a Case. `details` are those of Setting."""
    return field(default=default, metadata={Setting: Setting(default, description, **details)})


def convention(default: T, description: str, **details: Any) -> T:
    """A setting that every kernel without a `supports` has always been given."""
    return setting(default, description, reach=Reach.UNDECLARED, **details)


def redeclared(inherited: Setting, **changes: Any) -> Any:
    """Declare a setting of a base class again, with other details."""
    changed = replace(inherited, **changes)
    return field(default=changed.default, metadata={Setting: changed})


@dataclass(frozen=True)
class Trait:
    """Something beside its settings that `supports` and `when` can ask about a case."""

    kind: type
    measure: Callable[[Any], Any]
    # It makes the case's data, so it is asked last.
    is_costly: bool = False
