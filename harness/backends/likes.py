"""The library signatures that `like` can name, and the cases that each can express."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..base import InputError, suggest
from ..config.entry import Entry
from ..config.selector import UNCONDITIONAL, Selector
from ..model import Fields

_FLOATS = {"dtype": ["float32", "float16", "bfloat16"]}
_LAYOUTS = {1: ["NCW", "NWC"], 2: ["NCHW", "NHWC"], 3: ["NCDHW", "NDHWC"]}
_BOTH_COORDINATES = {"coordinates": ["half_pixel", "align_corners"]}
_NEAREST = {"mode": "nearest"}
_EXACT = {**_NEAREST, "coordinates": "half_pixel", "nearest_rounding": "round_prefer_ceil"}
_LINEAR, _CUBIC = ({"mode": mode, **_BOTH_COORDINATES} for mode in ("linear", "cubic"))
_ANTIALIASED = {"antialias": True, "exclude_outside": True}
_UPSAMPLES: dict[str, tuple[int, Fields]] = {
    **{f"upsample_nearest{rank}d": (rank, _NEAREST) for rank in _LAYOUTS},
    **{f"_upsample_nearest_exact{rank}d": (rank, _EXACT) for rank in _LAYOUTS},
    "upsample_linear1d": (1, _LINEAR),
    "upsample_bilinear2d": (2, _LINEAR),
    "upsample_trilinear3d": (3, _LINEAR),
    "upsample_bicubic2d": (2, _CUBIC),
    "_upsample_bilinear2d_aa": (2, _LINEAR | _ANTIALIASED),
    "_upsample_bicubic2d_aa": (2, _CUBIC | _ANTIALIASED | {"cubic_a": -0.5}),
}
_RESIZES, _SAMPLERS = ["resize", "resize_backward"], ["grid_sample", "grid_sample_backward"]
_SPELLINGS = {"torch.ops.aten.": "aten.", "aten::": "aten.", "F.": "torch.nn.functional."}


@dataclass(frozen=True)
class Like:
    name: str
    # The adapter whose known deviations a kernel may share, and the module that calls the kernel.
    library: str
    supports: list[Fields]

    @property
    def module(self) -> str:
        return f"kernelgate.adapters.like_{self.library}"

    @property
    def usual_function(self) -> str:
        return self.name.removesuffix(".vec").rpartition(".")[2]

    def narrowed_by(self, written: list[Selector] | None) -> list[Selector]:
        """What `supports` names takes the place of the signature's own. The rest stays."""
        own = Entry.model_validate({"supports": self.supports}).supports or []
        merged = [
            Selector({**whole.accepted, **part.accepted, **_shared(whole, part)})
            for part in written or UNCONDITIONAL
            for whole in own
        ]
        if possible := [each for each in merged if [] not in each.accepted.values()]:
            return possible
        raise InputError(f"its `supports` leaves nothing that {self.name} can express")


def _shared(whole: Selector, part: Selector) -> dict[str, Any]:
    """A signature has no more operators, modes or layouts for being said to."""
    return {
        key: [value for value in whole.accepted[key] or () if part.accepts(key, value)]
        for key in ("op", "mode", "layout")
    }


def _upsampling(ops: list[str], rank: int, fields: Fields) -> Fields:
    return {"op": ops, "layout": _LAYOUTS[rank], "scale": "any", **_FLOATS, **fields}


def _sampling(ops: list[str], rank: int) -> Fields:
    return {
        "op": ops,
        "layout": _LAYOUTS[rank],
        "mode": ["nearest", "linear", "cubic"] if rank == 2 else ["nearest", "linear"],
        "border": ["zeros", "border", "reflection"],
        "border_value": 0,
        "grid_dtype": _FLOATS["dtype"],
        **_FLOATS,
        **_BOTH_COORDINATES,
    }


def _likes() -> list[Like]:
    supports: dict[str, list[Fields]] = {}
    for name, kind in _UPSAMPLES.items():
        supports[f"aten.{name}"] = supports[f"aten.{name}.vec"] = [_upsampling(_RESIZES, *kind)]
        supports[f"aten.{name}_backward"] = [_upsampling(_RESIZES[1:], *kind)]
    for rank in (2, 3):
        supports[f"aten.grid_sampler_{rank}d"] = [_sampling(_SAMPLERS, rank)]
        supports[f"aten.grid_sampler_{rank}d_backward"] = [_sampling(_SAMPLERS[1:], rank)]
    either = [_sampling(_SAMPLERS, rank) for rank in (2, 3)]
    supports["aten.grid_sampler"] = supports["torch.nn.functional.grid_sample"] = either
    kinds = [*_UPSAMPLES.values(), (2, {"mode": "area"})]
    supports["torch.nn.functional.interpolate"] = [_upsampling(_RESIZES, *each) for each in kinds]
    picture = {"op": "resize", "layout": "NHWC", "dtype": ["uint8", "float32"], "strides": "rows"}
    modes = {"mode": ["nearest", "linear", "cubic", "area", "lanczos4"], "scale": "any"}
    on_torch = (Like(name, "torch", each) for name, each in supports.items())
    return [*on_torch, Like("cv2.resize", "opencv", [{**picture, **modes, "batch": 1}])]


def like_named(written: str) -> Like:
    name, likes = written.removesuffix(".default"), {each.name: each for each in _likes()}
    for other, usual in _SPELLINGS.items():
        name = usual + name.removeprefix(other) if name.startswith(other) else name
    if name not in likes:
        raise InputError(f"there is no signature '{written}' for `like`; {suggest(name, likes)}")
    return likes[name]


def like_of_function(name: str, parameters: Sequence[str], *, is_torch: bool) -> Like | None:
    """The signature that a function's name and parameters suggest."""
    words, second = name.lower().replace("_", ""), "".join(parameters[1:2])
    if not is_torch:
        return like_named("cv2.resize") if "resize" in words and second == "dsize" else None
    by_words = {each.usual_function.replace("_", ""): each for each in _likes()[::-1]}
    if second == "grid":
        is_atens = "interpolation_mode" in parameters or words.startswith("gridsampler")
        usual = "aten.grid_sampler_2d" if is_atens else "F.grid_sample"
        return by_words[words] if is_atens and words in by_words else like_named(usual)
    if "size" not in second and not words.startswith("gridsampler"):
        return None
    if "scale_factor" in parameters or "mode" in parameters:
        return like_named("F.interpolate")
    modes = (mode for mode in ("nearest", "bilinear", "bicubic") if mode in words)
    ending = "backward" * ("backward" in words)
    return by_words.get(words) or by_words.get(f"upsample{next(modes, '')}2d{ending}")
