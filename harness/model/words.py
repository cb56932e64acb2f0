"""The enumerations of the case format.

Members compare equal to their YAML strings. Those that kernelgate.h also defines are listed in
the order of their C values.
"""

import re
from enum import StrEnum
from functools import lru_cache
from typing import Self

from ..errors import suggest

LIBRARY_PREFIX = r"^(cv2?\.|cv::|torch\.|np\.|numpy\.)?(inter_|border_|kg_)?"

_SYNONYMS = {
    "float32": "f32 fp32 float single",
    "float64": "f64 fp64 double",
    "float16": "f16 fp16 half",
    "bfloat16": "bf16",
    "uint8": "u8",
    "int8": "i8 s8",
    "uint16": "u16",
    "int16": "i16 s16",
    "quint8": "qu8",
    "qint8": "qi8 qs8",
    "NCHW": "channels_first",
    "NHWC": "channels_last",
    "nearest": "nearest_neighbor nearest_neighbour",
    "linear": "bilinear",
    "cubic": "bicubic",
    "warp_perspective": "warp",
    "resize_backward": "backward",
    "replicate": "edge clamp",
    "round_prefer_floor": "prefer_floor",
    "round_prefer_ceil": "prefer_ceil",
    "truncate": "trunc",
    "uniform": "random",
    "checker": "checkerboard",
}


def _folded(text: str) -> str:
    return re.sub(r"[-_ ]", "", re.sub(LIBRARY_PREFIX, "", text.strip().lower()))


class Word(StrEnum):
    """An enumeration that also reads the spellings people use."""

    def __repr__(self) -> str:
        return repr(self.value)

    @classmethod
    def spellings(cls) -> dict[str, Self]:
        return {
            spelling: member
            for member in cls
            for spelling in (member.value, *_SYNONYMS.get(member, "").split())
        }

    @classmethod
    @lru_cache(maxsize=1024)
    def read(cls, text: str) -> Self:
        spellings = cls.spellings()
        for spelling, member in spellings.items():
            if _folded(spelling) == _folded(text):
                return member
        hint = suggest(text, spellings)
        if not hint.endswith("?"):
            hint = suggest(re.sub(LIBRARY_PREFIX, "", text.lower()), cls)
        raise ValueError(f"unknown value '{text}'; {hint}")


class Op(Word):
    RESIZE = "resize"
    RESIZE_BACKWARD = "resize_backward"
    WARP_PERSPECTIVE = "warp_perspective"
    IBILINEAR = "ibilinear"


class Mode(Word):
    NEAREST = "nearest"
    LINEAR = "linear"
    CUBIC = "cubic"
    AREA = "area"
    LANCZOS4 = "lanczos4"
    LANCZOS3 = "lanczos3"


class Coordinates(Word):
    HALF_PIXEL = "half_pixel"
    ALIGN_CORNERS = "align_corners"
    ASYMMETRIC = "asymmetric"
    PYTORCH_HALF_PIXEL = "pytorch_half_pixel"
    HALF_PIXEL_SYMMETRIC = "half_pixel_symmetric"


class NearestRounding(Word):
    FLOOR = "floor"
    CEIL = "ceil"
    ROUND_PREFER_FLOOR = "round_prefer_floor"
    ROUND_PREFER_CEIL = "round_prefer_ceil"


class Rounding(Word):
    NEAREST = "nearest"
    HALF_UP = "half_up"
    HALF_EVEN = "half_even"
    HALF_AWAY = "half_away"
    TRUNCATE = "truncate"


class Border(Word):
    CONSTANT = "constant"
    REPLICATE = "replicate"
    REFLECT = "reflect"
    REFLECT_101 = "reflect_101"
    WRAP = "wrap"


class Fill(Word):
    UNIFORM = "uniform"
    NORMAL = "normal"
    RAMP = "ramp"
    CHECKER = "checker"
    EXTREMES = "extremes"
    IMPULSE = "impulse"
    CONSTANT = "constant"


class MatrixFill(Word):
    PERSPECTIVE = "perspective"
    AFFINE = "affine"
    WILD = "wild"
    POLE = "pole"
    ZEROS = "zeros"
    IDENTITY = "identity"
