"""The report of `compare`: pairs of outputs, with their difference."""

import base64
import io
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..model import Array
from ..reports.html import page_template
from .agreement import Gap, Study, difference
from .calls import Call

_WINDOW = 256
_NEUTRAL, _HOT = np.array([247, 247, 247]), np.array([200, 70, 20])
# So that the least difference still shows beside the largest.
_FAINTEST = 0.15


@dataclass(frozen=True)
class _Card:
    calls: list[Call]
    other: Call
    gap: Gap
    # The window's top left corner, unless it holds the whole output.
    corner: tuple[int, int] | None
    # As data URLs: the other call's output, this one's, and their difference.
    images: tuple[str, ...]


def render_differences(study: Study) -> str:
    """Each match stands beside the anchor, or each group beside the nearest one."""
    pairs: list[tuple[list[Call], Call | None]]
    if study.anchor:
        pairs = [([call], study.anchor) for call, _ in study.ranking()]
    else:
        groups = study.groups()
        pairs = [(group, study.nearest(group[0], [g[0] for g in groups])) for group in groups]
    cards = [_card(study, calls, other) for calls, other in pairs if other]
    template = page_template("compare.html")
    return template.render(title="Comparison", study=study, cards=cards, window=_WINDOW)


def _card(study: Study, calls: list[Call], other: Call) -> _Card:
    gap = study.gap(calls[0], other)
    theirs, ours = study.outputs(gap.picture, [other, calls[0]]).values()
    apart = difference(theirs, ours).max(axis=2)
    worst = np.array(np.unravel_index(apart.argmax(), apart.shape))
    y, x = map(int, np.minimum(worst - _WINDOW // 2, np.array(apart.shape) - _WINDOW).clip(0))
    window = np.s_[y : y + _WINDOW, x : x + _WINDOW]
    images = *_on_one_scale(np.stack([theirs[window], ours[window]])), _heat(apart[window])
    corner = (y, x) if max(apart.shape) > _WINDOW else None
    return _Card(calls, other, gap, corner, tuple(map(_data_url, images)))


def _on_one_scale(outputs: Array) -> Array:
    """The first three channels are colours. Of fewer, the first is grey."""
    shown = outputs[..., :3] if outputs.shape[-1] >= 3 else outputs[..., 0]
    if shown.dtype == np.uint8:
        return shown
    finite = np.nan_to_num(shown.astype(np.float64), posinf=0, neginf=0)
    scaled: Array = 255 * (finite - finite.min()) / (np.ptp(finite) or 1)
    return scaled


def _heat(apart: Array) -> Array:
    largest = apart[np.isfinite(apart)].max(initial=0) or 1
    share = np.where(apart > 0, _FAINTEST + (1 - _FAINTEST) * np.minimum(apart / largest, 1), 0)
    colours: Array = _NEUTRAL + share[..., None] * (_HOT - _NEUTRAL)
    return colours


def _data_url(pixels: Array) -> str:
    file = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
