"""The pictures that `compare` is given, and the cases that resize one in every usual way."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ..base import InputError
from ..casefile.data import read_file
from ..casefile.loader import DEFAULT_MAX_BYTES
from ..casefile.revise import probe_case
from ..model import SAMPLE_DTYPES, Array, Case, DType, Fields, Given, Layout, Mode, id_text
from ..operators.sampling.axis import Coordinates, NearestRounding
from ..operators.sampling.filters import PILLOW_STYLE

_SUFFIXES = ".png .jpg .jpeg .bmp .gif .webp .avif .jp2 .tif .tiff .ppm .pgm .pnm .npy"


def picture_files(places: Sequence[Path]) -> list[Path]:
    """A folder stands for the pictures in it, at any depth."""
    files = []
    for place in places:
        inside = _pictures_in(place) if place.is_dir() else [place]
        if not inside:
            raise InputError(f"{place} holds no file that ends in any of {_SUFFIXES}")
        files += inside
    return list(dict.fromkeys(files))


def _pictures_in(folder: Path) -> list[Path]:
    def is_picture(path: Path) -> bool:
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        return path.suffix.lower() in _SUFFIXES.split() and path.is_file() and not is_hidden

    return sorted(filter(is_picture, folder.rglob("*")))


def read_pixels(path: Path) -> Array:
    try:
        pixels = read_file(str(path), Path(), DEFAULT_MAX_BYTES).array
    except ValueError as error:
        raise InputError(str(error)) from None
    if pixels.ndim not in (2, 3):
        raise InputError(f"{path} has shape {list(pixels.shape)}, not [H, W] or [H, W, C]")
    return pixels


def picture_cases(image: Array, size: Sequence[int]) -> dict[str, Case]:
    """By the words for their settings, the plainest first."""
    pixels = np.atleast_3d(image)
    dtype = DType(pixels.dtype.name) if pixels.dtype.name in SAMPLE_DTYPES else DType.FLOAT32
    shared = {"dtype": dtype, "layout": Layout.NHWC, "input.shape.c": pixels.shape[2]}
    first = probe_case(shared | {"input.values": Given(pixels[None])}, pixels.shape[:2], size)
    first.check(DEFAULT_MAX_BYTES)
    # The data is converted once, and shared.
    cases = (probe_case({**shared, **each}, pixels.shape[:2], size) for each in _settings())
    return {_label(case): case.but(input=first.input) for case in cases}


def _settings() -> Iterator[Fields]:
    placements = (Coordinates.HALF_PIXEL, Coordinates.ALIGN_CORNERS, Coordinates.ASYMMETRIC)
    for mode in (Mode.LINEAR, Mode.CUBIC):
        yield from ({"mode": mode, "coordinates": coordinates} for coordinates in placements)
        yield from ({"mode": mode, **each} for each in (PILLOW_STYLE, {"antialias": True}))
    yield {"mode": Mode.CUBIC, "cubic_a": -0.5}
    yield from ({"mode": mode} for mode in (Mode.AREA, Mode.LANCZOS4))
    yield {"mode": Mode.LANCZOS3, **PILLOW_STYLE}
    yield from ({"mode": Mode.NEAREST, "coordinates": coordinates} for coordinates in placements)
    halves_down = {"nearest_rounding": NearestRounding.ROUND_PREFER_FLOOR}
    yield {"mode": Mode.NEAREST, "coordinates": Coordinates.HALF_PIXEL, **halves_down}


def _label(case: Case) -> str:
    chosen = (f"{key} {id_text(value)}" for key, value in case.stated().items())
    return ", ".join([case.mode, *chosen])
