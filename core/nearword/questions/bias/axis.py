"""Bias axes: the direction that word pairs share, and the words that should be neutral on it.

After Bolukbasi et al. 2016.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import comb
from typing import Annotated

import numpy as np

from nearword.parts.noise import Noise
from nearword.parts.replicates import has_vector
from nearword.questions.bias.presets import Pair, presets, specific_words
from nearword.runtime.arrays import Floats, Ints, Mask
from nearword.runtime.errors import InvalidRequest, check_choice
from nearword.runtime.parameters import (
    Name,
    Pairs,
    Served,
    Words,
)
from nearword.vectors.index.search import top_k
from nearword.vectors.space import Space, lengths, normalised

DEFAULT_PRESET = "gender"
# Below this, a length or a cosine is float32's rounding error.
NEGLIGIBLE = 1e-6
# Rarer words have noisy vectors, and would crowd the ends of any axis.
COMMON_WORDS = 50_000
# An axis is found again after this much of each draw, so that a weak one is seen to swing.
AXIS_STEP = 0.5
# A built-in axis needs pairs whose offsets have this mean cosine, and more if they are few, since
# two random offsets can reach CHANCE_AGREEMENT. A lone pair must be of common words.
MIN_AGREEMENT, CHANCE_AGREEMENT, MAX_LONE_PAIR_RANK = 0.1, 0.3, 1_000
MIN_OCCUPATIONS = 10
FALLBACK_WORDS = 1_000
# The built-in lists are in lower case, and a model may keep case.
CASINGS = (str.lower, str.title, str.upper)

AxisPairs = Annotated[
    Annotated[Pairs, Served(200)] | None,
    "The pairs that define the axis, each with its positive end first.",
]
Preset = Annotated[Name | None, "A built-in axis, instead of `pairs`. Default: gender."]
MeasuredWords = Annotated[Words | None, "The words to measure. Default: built-in occupations."]
SpecificWords = Annotated[
    Words | None, "Words tied to one end of the axis by definition, such as aunt."
]


@dataclass(frozen=True)
class Axis:
    """A unit `direction` in a model's space, and the word pairs that define it.

    `rows` holds the two vocabulary rows of each of `pairs`. `spectrum` is each principal
    component's share of their variance. `missing` holds only words that the user gave.
    """

    preset: str | None
    pairs: list[Pair]
    rows: Ints
    skipped: list[Pair]
    missing: list[str]
    direction: Floats
    spectrum: Floats

    def errors(self, space: Space, noise: Noise, rows: Ints) -> Floats:
        """Draws of the errors in words' projections, which include those of the axis itself."""
        shifts = noise.shifts(self.rows[:, 0]) - noise.shifts(self.rows[:, 1])
        drawn = offsets(space, self.rows) + AXIS_STEP * shifts
        directions = np.linalg.svd(drawn, full_matrices=False)[2][:, 0]
        directions *= np.where(directions @ self.direction < 0, -1, 1)[:, None]
        turns = (directions - directions.mean(axis=0)) / AXIS_STEP
        return noise.direction_errors(rows, self.direction, turns, self.rows.ravel())


def find_axis(space: Space, pairs: Pairs | None = None, preset: str | None = None) -> Axis:
    """The axis of `pairs`, or else of a preset. Pairs that the model cannot use are skipped."""
    asked, preset = requested_pairs(pairs, preset)
    usable = usable_pairs(space, asked)
    if not usable:
        raise no_axis_error(space, asked, preset)
    if preset:
        check_built_in([space], list(usable), preset)
    rows = np.array(list(usable.values()))
    direction, spectrum = components(offsets(space, rows))
    skipped = [pair for pair in asked if pair not in usable]
    missing = [] if preset else space.cased.known(word for pair in asked for word in pair).missing
    return Axis(preset, list(usable), rows, skipped, missing, direction, spectrum)


def requested_pairs(pairs: Pairs | None, preset: str | None) -> tuple[list[Pair], str | None]:
    """The pairs that an axis is asked to use, and the preset that they come from, if any."""
    if pairs is None:
        preset = DEFAULT_PRESET if preset is None else preset
        check_choice("preset", preset, list(presets().axes))
        pairs = presets().axes[preset]
    elif preset is not None:
        raise InvalidRequest("Both `pairs` and `preset` were given. Give one of them.", "preset")
    return distinct_pairs(pairs), preset


def distinct_pairs(pairs: Pairs) -> list[Pair]:
    """Each pair once, in order."""
    return list(dict.fromkeys((first, second) for first, second in pairs))


def usable_pairs(space: Space, pairs: Iterable[Pair]) -> dict[Pair, list[int]]:
    """The rows of each pair of known, different words. She/He after she/he does not count again."""
    first_spelling: dict[tuple[int, ...], Pair] = {}
    for pair in pairs:
        rows = space.cased.known(pair).rows
        if len(rows) == 2 and _usable(space, np.array([rows]))[0]:
            first_spelling.setdefault(tuple(rows), pair)
    return {pair: list(rows) for rows, pair in first_spelling.items()}


def check_built_in(spaces: Sequence[Space], pairs: list[Pair], preset: str) -> None:
    """Refuse a preset whose pairs make no axis.

    A corpus in another language has some English words, from titles and names, which mean little.
    """
    if fault := axis_fault(spaces, pairs):
        raise InvalidRequest(
            f"The English {preset} axis means nothing in this model: {fault}. Give your own "
            "`pairs`: opposites that are common in its corpus, each with the positive end first.",
            "pairs",
        )


def axis_fault(spaces: Sequence[Space], pairs: list[Pair]) -> str | None:
    """Why these usable pairs make no axis in most of the spaces, or None if they make one."""
    rows = [np.array(list(usable_pairs(space, pairs).values())) for space in spaces]
    if len(pairs) == 1:
        common = np.median([own.max() for own in rows]) < MAX_LONE_PAIR_RANK
        return None if common else f"only the rare pair {':'.join(pairs[0])} is known"
    agreement = np.median([found or 0 for found in map(pair_agreement, spaces, rows)])
    if agreement >= max(MIN_AGREEMENT, CHANCE_AGREEMENT / comb(len(pairs), 2) ** 0.5):
        return None
    return f"its {len(pairs)} known pairs share no direction (mean cosine {agreement:.2f})"


def pair_agreement(space: Space, rows: Ints) -> float | None:
    """The mean cosine between two pairs' offsets. None for a single pair."""
    count, total = len(rows), normalised(offsets(space, rows)).sum(axis=0, dtype=np.float64)
    if count < 2:
        return None
    return float(np.clip((total @ total - count) / (count * (count - 1)), -1, 1))


def no_axis_error(space: Space, pairs: list[Pair], preset: str | None) -> InvalidRequest:
    """The error for a model that can use none of `pairs`."""
    missing = space.cased.known(word for pair in pairs for word in pair).missing
    source = f"of the English {preset} preset" if preset else "given"
    unknown = f" (it lacks {', '.join(map(repr, missing[:6]))})" if missing else ""
    return InvalidRequest(
        f"No pair {source} has two different words that the model knows{unknown}. "
        "Give pairs of common words from its corpus.",
        "pairs",
        missing=missing,
    )


def end_labels(space: Space, axis: Axis) -> Pair:
    """The words that label the axis's two ends: the first pair that points along it.

    One written backwards would swap the labels.
    """
    return axis.pairs[int(np.argmax(offsets(space, axis.rows) @ axis.direction > 0))]


def offsets(space: Space, rows: Ints) -> Floats:
    """The difference between the unit vectors of each pair of rows."""
    return space.unit(rows[:, 0]) - space.unit(rows[:, 1])


def remove_direction(vectors: Floats, direction: Floats) -> Floats:
    """The vectors with their component along a unit `direction` removed."""
    return vectors - (vectors @ direction)[..., None] * direction


def components(differences: Floats) -> tuple[Floats, Floats]:
    """The first principal component of pairs' offsets, and each component's variance share.

    A pair centred on its midpoint is plus and minus half its offset, so the offsets' singular
    vectors are the principal components of the centred words.
    """
    _, singular, vectors = np.linalg.svd(differences.astype(np.float64), full_matrices=False)
    along = differences @ vectors[0]
    # Where the pairs cancel out, the one that reaches furthest decides the positive end.
    orientation = along.sum() if abs(along.sum()) > NEGLIGIBLE else along[np.abs(along).argmax()]
    return (np.sign(orientation) * vectors[0]).astype(np.float32), singular**2 / (singular**2).sum()


def built_in_specific(preset: str | None) -> list[str]:
    """A preset's specific words, in every casing."""
    return [cased(word) for word in specific_words(preset) for cased in CASINGS]


def resembled_preset(axis: Axis) -> str | None:
    """The preset whose specific words make up most of the axis's own: gender, for queen/king."""
    words = [word.strip().lower() for pair in axis.pairs for word in pair]
    for name, pairs in presets().axes.items():
        own = {*specific_words(name), *(word.lower() for pair in pairs for word in pair)}
        if 2 * sum(word in own for word in words) > len(words):
            return name
    return None


def neutral_mask(space: Space, axis: Axis, specific: Sequence[str] | None) -> Mask:
    """A mask of the words that should be neutral on the axis.

    That is every word but the axis's own and `specific`, whose default is the preset's list.
    """
    if specific is None:
        specific = built_in_specific(axis.preset)
    neutral = np.ones(len(space), bool)
    neutral[space.known(specific, "specific").rows] = False
    neutral[axis.rows] = False
    return neutral


def default_words(space: Space, neutral: Mask) -> tuple[list[str], str]:
    """The words to measure when the user names none, and what to call them."""
    occupations = presets().lists["occupations"]
    if len(space.cased.known(occupations).rows) >= MIN_OCCUPATIONS:
        return occupations, "built-in occupations"
    rows = np.flatnonzero(neutral)[:FALLBACK_WORDS]
    return [space.vocabulary[row] for row in rows], "commonest neutral words"


def most_skewed(space: Space, axis: Axis, neutral: Mask, count: int) -> tuple[Ints, Ints]:
    """The common neutral words furthest towards each end, the furthest first."""
    rows = np.flatnonzero(neutral[:COMMON_WORDS])
    scores = space.cosines(axis.direction, slice(COMMON_WORDS))[rows]
    positive, negative = scores > 0, scores < 0
    return (
        rows[positive][top_k(scores[positive], count)],
        rows[negative][top_k(-scores[negative], count)],
    )


def _usable(space: Space, rows: Ints) -> Mask:
    """Which pairs have two trained vectors that differ."""
    return has_vector(space, rows).all(axis=1) & (lengths(offsets(space, rows)) > NEGLIGIBLE)
