"""The enumerations of the case format that no single operator owns."""

import re
from collections.abc import Collection
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Self

from ..base import nearest, suggest

LIBRARY_PREFIX = r"^(cv2?\.|cv::|torch\.|np\.|numpy\.)?(inter_|border_|kg_)?"


def _folded(text: str) -> str:
    return re.sub(r"[-_ ]", "", re.sub(LIBRARY_PREFIX, "", text.strip().lower()))


class Word(StrEnum):
    """Members equal their YAML strings. Their aliases are the other spellings that are read."""

    def __repr__(self) -> str:
        return repr(self.value)

    @cached_property
    def c_name(self) -> str:
        """The constant of kernelgate.h that stands for it."""
        return f"KG_{self.name}"

    @classmethod
    def spellings(cls, among: Collection[str] = ()) -> dict[str, Self]:
        return {
            member.value if name == member.name else name.lower(): member
            for name, member in cls.__members__.items()
            if member in (among or cls)
        }

    @classmethod
    @lru_cache(maxsize=1024)
    def read(cls, text: str, among: tuple[str, ...] = ()) -> Self:
        spellings = cls.spellings(among)
        for spelling, member in spellings.items():
            if _folded(spelling) == _folded(text):
                return member
        if nearest(text, spellings):
            hint = suggest(text, spellings)
        else:
            hint = suggest(re.sub(LIBRARY_PREFIX, "", text.lower()), among or cls)
        raise ValueError(f"unknown value '{text}'; {hint}")


class Mode(Word):
    NEAREST = NEAREST_NEIGHBOR = NEAREST_NEIGHBOUR = "nearest"
    LINEAR = BILINEAR = "linear"
    CUBIC = BICUBIC = "cubic"
    AREA = "area"
    LANCZOS4 = "lanczos4"
    LANCZOS3 = "lanczos3"


class Rounding(Word):
    NEAREST = NEAREST_NEIGHBOR = NEAREST_NEIGHBOUR = "nearest"
    HALF_UP = "half_up"
    HALF_EVEN = "half_even"
    HALF_AWAY = "half_away"
    TRUNCATE = TRUNC = "truncate"
    FLOOR = DOWN = "floor"

    @cached_property
    def c_name(self) -> str:
        irregular = {Rounding.NEAREST: "KG_EITHER_WAY", Rounding.FLOOR: "KG_ROUND_DOWN"}
        return irregular.get(self, f"KG_{self.name}")

    @property
    def is_to_nearest(self) -> bool:
        return self not in (Rounding.TRUNCATE, Rounding.FLOOR)


class Fill(Word):
    UNIFORM = RANDOM = "uniform"
    NORMAL = "normal"
    RAMP = "ramp"
    CHECKER = CHECKERBOARD = "checker"
    EXTREMES = "extremes"
    IMPULSE = "impulse"
    CONSTANT = "constant"
