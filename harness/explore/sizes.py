"""Gives a recipe sizes that `supports` admits."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from math import ceil, prod

from ..config.selector import Range
from ..model import LANES, LENGTH_NAMES
from .admitted import snapped
from .lengths import Lengths, Ratio
from .recipe import Recipe

# The elements of an ordinary case, beyond which its short axes are cut down.
_ORDINARY_ELEMENTS = (*[12_000] * 5, 60_000)
_BATCHES = (1, 1, 1, 1, 2, 2, 3, 5)
_SQUARE_SHARE, _TRIES = 0.08, 20

Draw = Callable[[], int]


def resized(lengths: Lengths, recipe: Recipe) -> Recipe:
    """Every size anew."""
    random = lengths.random
    tiny, small, medium, long = lengths.tiny, lengths.small, lengths.medium, lengths.long
    for key, setting in recipe.operator.settings().items():
        if setting.is_length:
            draw = random.choice((small, small, medium))
            recipe = recipe.but(sizes={key: _admitted(lengths, recipe, key, draw)})
    if not recipe.operator.operands()["input"].free_axes:
        return recipe
    shapes = [(small, small)] * 9 + [(small, medium), (tiny, long)] * 3
    shapes += [(medium, small), (long, tiny), (medium, medium), (small, long)]
    rows, columns = random.choice(shapes)
    channels = medium if columns == small and random.random() < 0.1 else lengths.channels
    recipe = with_planes(lengths, recipe, channels, lambda: random.choice(_BATCHES))
    if recipe.space == "dhw" and random.random() < 0.3:
        rows = columns = tiny
    depths = small if rows == tiny else tiny
    shared_ratio, is_shared = lengths.ratio(), random.random() < 0.6
    for axis in recipe.space:
        ratio = shared_ratio if is_shared else lengths.ratio()
        recipe = with_axis(
            lengths, recipe, axis, {"h": rows, "w": columns}.get(axis, depths), ratio
        )
    if random.random() < _SQUARE_SHARE and "h" in recipe.space:
        recipe = with_lengths(recipe, "w", *min(map(recipe.lengths, "hw"), key=sum))
        recipe = with_lengths(recipe, "h", *recipe.lengths("w"))
    return trimmed(recipe, random.choice(_ORDINARY_ELEMENTS))


def with_planes(lengths: Lengths, recipe: Recipe, channels: Draw, batch: Draw) -> Recipe:
    count = _admitted(lengths, recipe, "channels", channels)
    if recipe.choices["layout"].is_packed:
        is_named = "channels" in recipe.supports.accepted
        count = LANES * ceil(count / (LANES if is_named else 2))
    items = _admitted(lengths, recipe, "batch", batch)
    return recipe.but(sizes={"input.shape.n": items, "input.shape.c": count})


def with_axis(
    lengths: Lengths, recipe: Recipe, axis: str, length: Draw, ratio: Ratio | None
) -> Recipe:
    """New lengths for one axis, with this ratio if `supports` allows it."""
    random, trait = lengths.random, f"{LENGTH_NAMES[axis]}_ratio"
    ratios = recipe.supports.accepted.get(trait)
    for attempt in range(_TRIES):
        pair = lengths.pair(length(), ratio)
        is_reversed = ratios and recipe.operator.forward and random.random() < 0.5
        recipe = with_lengths(recipe, axis, *(pair[::-1] if is_reversed else pair))
        before, after = recipe.lengths(axis)
        # A gradient's ratio is that of the forward step.
        actual = before / after if recipe.operator.forward else after / before
        if not ratios or recipe.supports.accepts(trait, actual):
            break
        if ratio and not attempt:  # many kernels only shrink, or only grow
            ratio = replace(ratio, value=1 / ratio.value)
            continue
        option = random.choice(ratios)
        is_range = isinstance(option, Range)
        ratio = lengths.ratio() if is_range else Ratio(Fraction(option).limit_denominator(999))
    return recipe


def with_lengths(recipe: Recipe, axis: str, before: int, after: int) -> Recipe:
    """These for the input and the output, or the nearest that `supports` admits."""
    if axis not in recipe.space:
        return recipe
    sizes = {
        f"{name}.shape.{axis}": snapped(recipe.supports, f"{name}_{LENGTH_NAMES[axis]}", length)
        for name, length in (("input", before), ("output", after))
    }
    return recipe.but(sizes=sizes)


def elements(recipe: Recipe) -> int:
    """Of the input or of the output, whichever has more."""
    areas = map(prod, zip(*map(recipe.lengths, recipe.space), strict=True))
    return int(recipe.sizes["input.shape.n"] * recipe.sizes["input.shape.c"] * max(areas))


def trimmed(recipe: Recipe, most: int) -> Recipe:
    """Cut the batch and the shorter axes, at their ratios, until it has `most` elements."""
    if elements(recipe) > most and recipe.sizes["input.shape.n"] < 8:
        recipe = recipe.but(sizes={"input.shape.n": snapped(recipe.supports, "batch", 1)})
    for axis in sorted(recipe.space, key=lambda axis: sum(recipe.lengths(axis)))[:-1]:
        excess, (before, after) = elements(recipe) / most, recipe.lengths(axis)
        if excess <= 1:
            break
        shorter = Ratio(Fraction(after, before)).lengths(int(before / excess), of_output=False)
        if shorter == (before, after):  # the ratio has no smaller form
            shorter = ceil(before / excess), ceil(after / excess)
        recipe = with_lengths(recipe, axis, *shorter)
    return recipe


def shortened(recipe: Recipe, most: int) -> Recipe:
    """No axis is longer than this, and each keeps its ratio."""
    for axis in recipe.space:
        lengths = recipe.lengths(axis)
        factor = min(most / max(lengths), 1)
        recipe = with_lengths(recipe, axis, *(ceil(factor * each) for each in lengths))
    return recipe


def _admitted(lengths: Lengths, recipe: Recipe, trait: str, draw: Draw) -> int:
    options = recipe.supports.accepted.get(trait)
    if options and not isinstance(option := lengths.random.choice(options), Range):
        return int(option)
    return snapped(recipe.supports, trait, draw())
