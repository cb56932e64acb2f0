"""Small steps from a recipe that took a rare path, which mostly stay on that path."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from math import ceil, floor, prod

from ..model import HEADLINE
from ..model.strides import StrideClass, StridePattern
from .drawing import Drawer
from .lengths import Ratio
from .recipe import Recipe
from .sizes import elements, resized, trimmed, with_axis, with_lengths, with_planes

# A variation may have this many elements, or twice as many as its parent.
_VARIED_ELEMENTS = 16_000
_TWEAKED_VALUES, _DRAWS_FOR_ANOTHER = 9, 4
_SLIGHT, _NEAR_MISS_SHARE = 1 / 64, 0.25
_WIDEST_VECTOR = 64
_LONGEST_AIMED, _LARGEST_AIMED_FACTOR = 1 << 18, 1 << 12


def mutated(drawer: Drawer, parent: Recipe) -> Recipe:
    random, recipe = drawer.random, replace(parent, positions={})
    if parent.holds_positions and random.random() < _NEAR_MISS_SHARE:
        return _near_miss(drawer, parent)
    rarer = (_redrawn, _replaned, _reseeded, Drawer.refilled, Drawer.restrided)
    steps = (*[_rescaled] * 4, *[_nudged, _reset] * 2, *rarer)
    for step in random.choices(steps, k=random.choice((1, 2, 2, 3))):
        recipe = step(drawer, recipe)
    if random.random() < 0.3:
        recipe = _reseeded(drawer, recipe)
    if not recipe.is_image:
        return recipe
    return trimmed(recipe, max(_VARIED_ELEMENTS, 2 * elements(parent)))


def sibling(drawer: Drawer, recipe: Recipe) -> Recipe:
    """It differs in one thing, so a cache whose key lacks that serves it the other's data."""
    steps = (_reset, _reset, _nudged, _nudged, _replaned, _reseeded, _turned, Drawer.restrided)
    return drawer.random.choice(steps)(drawer, recipe.pinned())


def walk(drawer: Drawer, recipe: Recipe) -> Iterator[Recipe]:
    """Siblings in a row, which change each thing in turn that a cache's key may lack."""
    random, operator = drawer.random, recipe.operator
    fields = operator.completed(recipe.choices)
    applying = [key for key in operator.settings() if operator.applies(key, fields)]
    for key in random.sample(applying, len(applying)):
        if key not in HEADLINE:
            yield (recipe := _with_other(drawer, recipe, key) or recipe)
    if recipe.holds_positions:
        for place in random.sample(range(_TWEAKED_VALUES), 4):
            yield (recipe := recipe.tweaked(place, _SLIGHT))
    recipe = recipe.pinned()
    for key, length in recipe.sizes.items():
        if not key.endswith((".n", ".c")):
            for other in (length + 1, length // 2 + 1):
                yield (recipe := recipe.but(sizes={key: other}))


def amplified(recipe: Recipe) -> Iterator[Recipe]:
    """Where a small overrun did no harm, a larger one into junk may."""
    dirty = recipe.but(choices={"dirty": True, "input.fill": None})
    yield dirty
    for factor in (2, 3, 16):
        for key, length in dirty.sizes.items():
            yield dirty.but(sizes={key: factor * length})
        for axis in dirty.space if dirty.is_image else ():
            yield with_lengths(dirty, axis, *(factor * each for each in dirty.lengths(axis)))


def aimed(recipe: Recipe, seen: int, constant: int) -> Iterator[Recipe]:
    """The code compared `seen` with `constant`. Bring each size that may make up `seen` to that."""
    sizes = {key: length for key, length in recipe.sizes.items() if length > 1 or seen <= 8}
    products = (keys for count in (1, 2, 3) for keys in combinations(sizes, count))
    # The rest of the product may be an element's size, or the number of taps.
    factors = [keys for keys in products if seen / prod(sizes[key] for key in keys) in (1, 2, 4, 8)]
    for key in dict.fromkeys(key for keys in factors for key in keys):
        just_reaching = -(-sizes[key] * constant // seen)
        for length in (just_reaching, just_reaching + 1, just_reaching - 1, 2 * just_reaching + 3):
            if 1 <= length <= _LONGEST_AIMED:
                yield recipe.but(sizes={key: length})
                yield from _at_same_ratio(recipe, key, length)
    if recipe.is_image and constant <= _LARGEST_AIMED_FACTOR:
        yield from _aimed_by_ratio(recipe, seen, constant)


def counts_area(recipe: Recipe, seen: int) -> bool:
    """Whether a number looks like the pixels, elements or bytes of one of the images."""
    sides = zip(*map(recipe.lengths, "hw"), strict=True) if recipe.is_image else ()
    return any(min(h, w) > 2 and seen % (h * w) == 0 and seen <= 64 * h * w for h, w in sides)


def past_threshold(recipe: Recipe, growth: float) -> Iterator[Recipe]:
    """Its areas grown so many times, with whole and broken vectors in dense and padded rows."""
    (in_h, out_h), (in_w, out_w) = map(recipe.lengths, "hw")
    across = _WIDEST_VECTOR * ceil(growth**0.5 / _WIDEST_VECTOR)
    for wider in (across, across + 1):
        taller = floor(growth / wider) + 1
        grown = with_lengths(recipe, "h", taller * in_h, taller * out_h)
        grown = with_lengths(grown, "w", wider * in_w, wider * out_w).but(
            choices={"refilled": None}
        )
        for strides in (StridePattern.DENSE, StridePattern.PADDED_ROWS, StrideClass.ROWS):
            yield replace(grown, strides=dict.fromkeys(("input", "output"), strides))


def _aimed_by_ratio(recipe: Recipe, seen: int, constant: int) -> Iterator[Recipe]:
    for axis in recipe.space:
        before, after = recipe.lengths(axis)
        short, longer_side = min(before, after), "input" if before > after else "output"
        if abs(max(before, after) // short - seen) <= 1:
            for factor in (constant - 1, constant, constant + 1):
                yield recipe.but(sizes={f"{longer_side}.shape.{axis}": short * factor})


def _at_same_ratio(recipe: Recipe, key: str, length: int) -> Iterator[Recipe]:
    name, _, axis = key.partition(".shape.")
    if f"output.shape.{axis}" in recipe.sizes:
        pair = _ratio(recipe, axis).lengths(length, of_output=name == "output")
        yield with_lengths(recipe, axis, *pair)


def _ratio(recipe: Recipe, axis: str) -> Ratio:
    """The simplest way to describe the ratio that an axis has."""
    before, after = recipe.lengths(axis)
    ratios = [Ratio(Fraction(after, before))]
    if min(before, after) > 2:
        ratios.append(Ratio(Fraction(after - 1, before - 1), of_spans=True))
    return min(ratios, key=lambda ratio: min(ratio.value.as_integer_ratio()))


def _rescaled(drawer: Drawer, recipe: Recipe, *, keeps_ratio: bool = True) -> Recipe:
    lengths = drawer.lengths
    if not recipe.is_image:
        return resized(lengths, recipe)
    axis = drawer.random.choice(recipe.space + "w")
    draws = (lengths.tiny, lengths.small, lengths.small, lengths.medium, lengths.long)
    ratio = _ratio(recipe, axis) if keeps_ratio else lengths.ratio()
    return with_axis(lengths, recipe, axis, drawer.random.choice(draws), ratio)


def _near_miss(drawer: Drawer, recipe: Recipe) -> Recipe:
    """One number of its positions changes, so it stays on a shortcut whose test overlooks that."""
    random = drawer.random
    place = random.randrange(random.choice((_TWEAKED_VALUES, _TWEAKED_VALUES, 1 << 12)))
    # Such a test may also have a tolerance, which a long row outgrows.
    return recipe.tweaked(place, random.choice((1, -1)) * 2.0 ** -random.randint(0, 13))


def _redrawn(drawer: Drawer, recipe: Recipe) -> Recipe:
    return _rescaled(drawer, recipe, keeps_ratio=False)


def _nudged(drawer: Drawer, recipe: Recipe) -> Recipe:
    key = drawer.random.choice([key for key in recipe.sizes if not key.endswith((".n", ".c"))])
    return recipe.but(sizes={key: max(recipe.sizes[key] + drawer.random.choice((-1, 1, 1, 2)), 1)})


def _replaned(drawer: Drawer, recipe: Recipe) -> Recipe:
    if not recipe.is_image:
        return _nudged(drawer, recipe)
    lengths = drawer.lengths
    channels = drawer.random.choice((lengths.channels, lengths.channels, lengths.medium))
    other = with_planes(lengths, recipe, channels, lengths.tiny)
    key = drawer.random.choice(("input.shape.c", "input.shape.c", "input.shape.n"))
    return recipe.but(sizes={key: other.sizes[key]})


def _turned(drawer: Drawer, recipe: Recipe) -> Recipe:
    if not recipe.is_image:
        return recipe
    return with_lengths(with_lengths(recipe, "h", *recipe.lengths("w")), "w", *recipe.lengths("h"))


def _reset(drawer: Drawer, recipe: Recipe) -> Recipe:
    """Another value for one setting."""
    keys = list(recipe.operator.settings())
    others = (_with_other(drawer, recipe, key) for key in drawer.random.sample(keys, len(keys)))
    return next(filter(None, others), recipe)


def _with_other(drawer: Drawer, recipe: Recipe, key: str) -> Recipe | None:
    setting = recipe.operator.settings()[key]
    for _ in range(_DRAWS_FOR_ANOTHER if setting.drawn and not setting.is_length else 0):
        value = drawer.setting(recipe.supports, key, setting)
        if key == "layout" and value and value.space != recipe.space:
            continue  # its sizes would not fit
        if value != recipe.choices.get(key) and (value is not None or key not in HEADLINE):
            changed = recipe.but(choices={key: value})
            return drawer.refilled(changed) if key == "dtype" else changed
    return None


def _reseeded(drawer: Drawer, recipe: Recipe) -> Recipe:
    return replace(recipe, seed=drawer.random.randrange(1 << 20))
