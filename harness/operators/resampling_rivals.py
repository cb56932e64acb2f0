"""The conventions that a resize or its backward may follow in place of a case's own."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..model.rival import Rival, case_rival, field_rival
from ..model.words import Coordinates, Mode, NearestRounding
from .axis import default_coordinates, default_nearest_rounding
from .filters import PILLOW_STYLE, RADIUS
from .rivals import cubic_rivals

if TYPE_CHECKING:
    from .resampling import Resampling


def resampling_rivals(case: "Resampling") -> Iterator[Rival]:
    for family in (_positions, _filters, _scales, _modes):
        yield from family(case)


def _positions(case: "Resampling") -> Iterator[Rival]:
    for rounding in NearestRounding:
        if case.mode is Mode.NEAREST and rounding is not case.nearest_rounding:
            yield field_rival(f"picks the nearest pixel by {rounding}", nearest_rounding=rounding)
    for coordinates in Coordinates:
        if case.mode is not Mode.AREA and coordinates is not case.coordinates:
            yield field_rival(f"uses {coordinates} coordinates", coordinates=coordinates)


def _filters(case: "Resampling") -> Iterator[Rival]:
    if case.mode not in RADIUS:
        return
    yield from cubic_rivals(case.mode, case.cubic_a)
    deed = "does not antialias" if case.antialias else "antialiases"
    yield field_rival(deed, antialias=not case.antialias)
    deed = "repeats the edge pixel" if case.exclude_outside else "drops taps outside the image"
    yield field_rival(deed, exclude_outside=not case.exclude_outside)
    all_differ = all(getattr(case, key) != value for key, value in PILLOW_STYLE.items())
    if case.mode is Mode.CUBIC and all_differ:
        yield field_rival("filters as Pillow does", **PILLOW_STYLE)


def _scales(case: "Resampling") -> Iterator[Rival]:
    before, after = case.forward_extents
    by_height, by_width = after.h / before.h, after.w / before.w
    down, across = case.scale or (by_height, by_width)
    scales = {}
    if case.scale:
        yield field_rival("ignores the scale, and steps by the ratio of the sizes", scale=None)
        scales = {
            "ignores scale_h, and steps down by the ratio of the heights": (by_height, across),
            "ignores scale_w, and steps across by the ratio of the widths": (down, by_width),
        }
    scales |= {
        "swaps the axes, stepping each by the other's ratio": (across, down),
        "steps both axes by the height's ratio": (down, down),
        "steps both axes by the width's ratio": (across, across),
        "inverts the ratio of the sizes": (1 / down, 1 / across),
    }
    for deed, scale in scales.items():
        yield case_rival("scale", deed, scale=scale)


def _modes(case: "Resampling") -> Iterator[Rival]:
    """Another mode may keep the case's coordinates, or bring its own default."""
    unwritten = case.coordinates is default_coordinates(case.mode)
    for mode in Mode:
        if mode is case.mode:
            continue
        usual = default_coordinates(mode) if unwritten or mode is Mode.AREA else case.coordinates
        yield field_rival(f"computes {mode}", _implied_by(usual), mode=mode)
        if (kept := case.coordinates) is not usual and mode is not Mode.AREA:
            deed = f"computes {kept} {mode}"
            yield field_rival(deed, _implied_by(kept), mode=mode, coordinates=kept)


def _implied_by(coordinates: Coordinates) -> dict[str, object]:
    return {"coordinates": coordinates, "nearest_rounding": default_nearest_rounding(coordinates)}
