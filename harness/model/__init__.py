"""What a case is made of. Workers import this package, so it needs only NumPy."""

from .case import HEADLINE, Case, id_text
from .dtypes import SAMPLE_DTYPES, Amount, Array, DType, bits_of
from .fills import filled
from .identifiable import ExactModel, Identifiable, Model
from .layouts import (
    IMAGE_LAYOUTS,
    LANES,
    LENGTH_NAMES,
    LINE_LAYOUTS,
    SPACE,
    STEP_NAMES,
    VOLUME_LAYOUTS,
    Extent,
    Layout,
    Shape,
    arranged,
    extent_of,
    from_nchw,
    shape_of,
    space_of,
    to_nchw,
    unarranged,
)
from .operands import INPUT_KEYS, Operand, Role, input_operand, output_operand
from .random import Stream
from .rival import Rival, choice_rivals, field_rival
from .rules import EXACT, Bench, Precision, Quant, Tolerance
from .settings import Fields, Reach, Setting, Trait, convention, redeclared, setting
from .tensor import Given, Literal, Tensor
from .tiles import Region, Tile
from .traits import Traits, traits_of
from .words import LIBRARY_PREFIX, Fill, Mode, Rounding, Word
