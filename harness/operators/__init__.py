"""The operators. Each is a Case subclass with its fields, inputs, reference and rivals."""

from ..model.case import Case
from ..model.words import Op
from .ibilinear import Ibilinear
from .resize import Resize
from .resize_backward import ResizeBackward
from .warp import WarpPerspective

OPERATORS: dict[Op, type[Case]] = {
    operator.op: operator for operator in (Resize, ResizeBackward, WarpPerspective, Ibilinear)
}
