"""The same operation at a size that strains an index, a sum or a buffer."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import count
from math import ceil, gcd

from ..model import Fill
from .drawing import Drawer
from .lengths import Ratio, log_uniform
from .recipe import Recipe
from .sizes import with_axis, with_lengths, with_planes

Strain = Callable[[Drawer, Recipe], Recipe]


def extreme(drawer: Drawer, recipe: Recipe, strain: Strain) -> Recipe:
    lengths, random = drawer.lengths, drawer.random
    if not recipe.is_image:
        return recipe.but(sizes={random.choice([*recipe.sizes]): lengths.long()})
    channels = min(recipe.sizes["input.shape.c"], 4)
    plain = with_planes(lengths, replace(recipe, positions={}), lambda: channels, lambda: 1)
    if "d" in plain.space:
        plain = with_lengths(plain, "d", *random.choices((1, 2, 3), k=2))
    if recipe.holds_positions and strain is not _many_planes and random.random() < 0.5:
        strain = _vast_source
    return strain(drawer, plain)


def huge(drawer: Drawer, recipe: Recipe) -> Recipe:
    """A bright input with more elements than float32 can count, at ratios that do not reduce."""
    if not recipe.is_image:
        return recipe
    lengths = drawer.lengths
    recipe = with_planes(lengths, replace(recipe, positions={}), lambda: 1, lambda: 1)
    planes = recipe.sizes["input.shape.n"] * recipe.sizes["input.shape.c"]
    for axis, share in (("h", 0.75), ("w", 1.6)):
        after = lengths.medium()
        before = _coprime(int(share * (2**24 / planes) ** 0.5) + lengths.tiny(), after)
        recipe = with_lengths(recipe, axis, before, after)
    bright = drawer.saturated(recipe, Fill.UNIFORM)
    return replace(bright, strides={}).but(choices={"refilled": None})


def _coprime(length: int, other: int) -> int:
    return next(each for each in count(length) if gcd(each, other) == 1)


def _long(axis: str, drawer: Drawer, recipe: Recipe) -> Recipe:
    thin = _thin(drawer, recipe, axis)
    ratio = _simple_ratio(recipe, axis, 8) if drawer.random.random() < 0.8 else None
    return with_axis(drawer.lengths, thin, axis, drawer.lengths.very_long, ratio)


def _both_long(axis: str, drawer: Drawer, recipe: Recipe) -> Recipe:
    """The product of the lengths passes 31 or 32 bits, even once their ratio is reduced."""
    random, lengths = drawer.random, drawer.lengths
    shorter = random.choice((46_341, 65_536, 65_536)) + random.randint(1, 3000)
    longer = _coprime(shorter + random.randint(1, shorter // 4), shorter)
    ratio = Ratio(Fraction(*random.sample((shorter, longer), 2)))
    thin = _thin(drawer, with_planes(lengths, recipe, lambda: 1, lambda: 1), axis)
    if axis == "h" and random.random() < 0.4:  # with rows that fill a vector
        thin = with_axis(lengths, thin, "w", lambda: 17, Ratio(Fraction(1)))
    return with_axis(lengths, thin, axis, lambda: shorter, ratio)


def _steep(axis: str, drawer: Drawer, recipe: Recipe) -> Recipe:
    lengths, thin = drawer.lengths, _thin(drawer, recipe, axis)
    long, short = drawer.random.choice((lengths.long, lengths.very_long))(), lengths.tiny()
    pair = (long, short) if drawer.random.random() < 0.65 else (short, long)
    return drawer.saturated(with_lengths(thin, axis, *pair))


def _vast_source(drawer: Drawer, recipe: Recipe) -> Recipe:
    """Positions inside the image pass 15 or 16 bits. There are few of them, so it costs little."""
    random, lengths = drawer.random, drawer.lengths
    long_axis = random.choice(recipe.space + "w")
    for axis in recipe.space:
        pair = recipe.lengths(axis)
        sampled = min(pair[not recipe.operator.forward], lengths.small() if axis == "w" else 4)
        source = lengths.very_long() if axis == long_axis else sampled + random.randint(0, 2)
        pair = (sampled, source) if recipe.operator.forward else (source, sampled)
        recipe = with_lengths(recipe, axis, *pair)
    return recipe.but(choices={"input.fill": None})


def _flat(drawer: Drawer, recipe: Recipe) -> Recipe:
    """Each output sums a large box."""
    has_whole_boxes = drawer.random.random() < 0.5
    for axis in "hw":
        before, after = log_uniform(drawer.random, 16, 1500), drawer.lengths.tiny()
        before = ceil(before / after) * after if has_whole_boxes else before
        recipe = with_lengths(recipe, axis, before, after)
    return drawer.saturated(recipe)


def _deployed(drawer: Drawer, recipe: Recipe) -> Recipe:
    for axis, before, after in zip("hw", *drawer.lengths.deployed(), strict=True):
        recipe = with_lengths(recipe, axis, before, after)
    return recipe


def _many_planes(drawer: Drawer, recipe: Recipe) -> Recipe:
    lengths, axis = drawer.lengths, drawer.random.choice("wwh")
    small = with_axis(lengths, _thin(drawer, recipe, axis), axis, lengths.small, lengths.ratio())
    # Where each item has positions of its own, a large batch strains an index too.
    if drawer.random.random() < (0.4 if recipe.holds_positions else 0.7):
        return with_planes(lengths, small, lengths.long, lambda: 1)
    return with_planes(lengths, small, lengths.tiny, lengths.long)


def _thin(drawer: Drawer, recipe: Recipe, free: str) -> Recipe:
    """The other axis is made short, which leaves room for the free one."""
    short = "w" if free == "h" else "h"
    ratio = _simple_ratio(recipe, short, 4) or Ratio(Fraction(1))
    return with_axis(drawer.lengths, recipe, short, lambda: drawer.random.randint(1, 3), ratio)


def _simple_ratio(recipe: Recipe, axis: str, largest_term: int) -> Ratio | None:
    """Such a ratio may be what keeps the recipe on a fast path."""
    before, after = recipe.lengths(axis)
    ratio = Fraction(after, before)
    return Ratio(ratio) if max(ratio.as_integer_ratio()) <= largest_term else None


# The search takes these in turn, so that chance leaves none of them out.
STRAINS: tuple[Strain, ...] = (
    *(partial(_long, "w"), _flat, partial(_both_long, "h"), _many_planes, partial(_steep, "w")),
    *(partial(_long, "h"), _flat, partial(_both_long, "w"), _many_planes, partial(_steep, "h")),
    *(partial(_long, "w"), _flat, _deployed, _many_planes, partial(_steep, "w")),
)
