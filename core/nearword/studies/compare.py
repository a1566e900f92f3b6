"""The words whose use differs most between two models."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nearword.arrays import Floats, Ints
from nearword.errors import InvalidRequest, check_at_least
from nearword.evaluation.intervals import ranks
from nearword.index.scan import best
from nearword.queries.neighbors import Neighbor, rank_limit
from nearword.replicates import replicates_of
from nearword.space import Space
from nearword.studies.profiles import profile_distances, replicate_noise

if TYPE_CHECKING:
    from nearword.model import Model

FEWEST_SHARED = 10
REPLICATES_USED = 10
SMALLEST_BAND, MOST_BANDS = 50, 40
# The median absolute deviation of a normal distribution, in standard deviations.
NORMAL_MAD = 0.6745
LEAST_SPREAD = 1e-3


@dataclass(frozen=True)
class Difference:
    """`distance` is 1 minus the correlation of the word's cosines with common words on each side.

    `noise` is the same distance between replicates of one corpus, or null. `score` says by how
    many standard deviations the word stands out among words of like frequency, less its noise.
    """

    word: str
    score: float
    distance: float
    noise: float | None
    count_a: int | None
    count_b: int | None
    neighbors_a: list[Neighbor]
    neighbors_b: list[Neighbor]


@dataclass(frozen=True)
class Comparison:
    """`compared` counts the words that were scored. `missing` are words asked for that were not."""

    a: str
    b: str
    words: list[Difference]
    compared: int
    median_distance: float
    median_noise: float | None
    missing: list[str]


def compare(
    a: Model,
    b: Model,
    *,
    k: int = 20,
    words: Sequence[str] | None = None,
    neighbors: int = 5,
    max_rank: int = 30_000,
    min_count: int | None = None,
) -> Comparison:
    """The `k` words that differ most, among those common in both; or else the `words` given."""
    check_at_least("k", k, 1)
    check_at_least("neighbors", neighbors, 1)
    listed = () if words is None else words
    asked = _asked(a.space, b.space, listed)
    shared = _shared(a.space, b.space, max_rank, min_count)
    rows = np.array(list(dict.fromkeys([*shared, *asked.values()])), np.int64).reshape(-1, 2)
    distance = profile_distances(a.space, rows[:, 0], b.space, rows[:, 1])
    noise = _noise(a, b, rows)
    # A distance is a squared angle, and its root is spread far more evenly.
    excess = np.sqrt(distance) - (0 if noise is None else np.sqrt(noise))
    usable = np.isfinite(excess)
    _check_enough(a, b, int(usable.sum()))
    rows, distance, noise = (
        rows[usable],
        distance[usable],
        noise if noise is None else noise[usable],
    )
    scores = standardised(excess[usable], _rarity(a.space, b.space, rows))
    places = {(row_a, row_b): at for at, (row_a, row_b) in enumerate(rows.tolist())}
    found = {word: places[pair] for word, pair in asked.items() if pair in places}
    chosen = best(scores, k).tolist() if words is None else dict.fromkeys(found.values())
    differences = [
        Difference(
            a.space.vocabulary[rows[at, 0]],
            float(scores[at]),
            float(distance[at]),
            None if noise is None else float(noise[at]),
            _count(a.space, rows[at, 0]),
            _count(b.space, rows[at, 1]),
            neighbors_a=a.neighbors(a.space.vocabulary[rows[at, 0]], neighbors).neighbors,
            neighbors_b=b.neighbors(b.space.vocabulary[rows[at, 1]], neighbors).neighbors,
        )
        for at in chosen
    ]
    medians = float(np.median(distance)), None if noise is None else float(np.median(noise))
    missing = [word for word in dict.fromkeys(listed) if word not in found]
    return Comparison(a.name, b.name, differences, len(rows), *medians, missing)


def standardised(values: Floats, rarity: Floats) -> Floats:
    """Robust z-scores against a median and a spread that follow `rarity`."""
    count = min(max(1, len(values) // SMALLEST_BAND), MOST_BANDS)
    bands = np.array_split(np.argsort(rarity, kind="stable"), count)
    # Ties share a rank, so equally rare words meet the same standard.
    place = ranks(rarity)
    centres = [place[band].mean() for band in bands]
    residuals = values - np.interp(place, centres, [np.median(values[band]) for band in bands])
    spreads = [np.median(abs(residuals[band])) / NORMAL_MAD for band in bands]
    return residuals / np.interp(place, centres, spreads).clip(min=LEAST_SPREAD)


def _shared(a: Space, b: Space, max_rank: int, min_count: int | None) -> list[tuple[int, int]]:
    """Each word's two rows, the words common on both sides first."""
    words_a, words_b = (
        space.vocabulary.first(rank_limit(space, max_rank, min_count)) for space in (a, b)
    )
    in_b = {word: row for row, word in enumerate(words_b)}
    pairs = [(row, in_b[word]) for row, word in enumerate(words_a) if word in in_b]
    return sorted(pairs, key=max)


def _asked(a: Space, b: Space, words: Sequence[str]) -> dict[str, tuple[int, int]]:
    known = a.known(words)
    found = zip(known.words, known.rows, map(b.find, known.words), strict=True)
    return {word: (row_a, row_b) for word, row_a, row_b in found if row_b is not None}


def _noise(a: Model, b: Model, rows: Ints) -> Floats | None:
    sides = [replicates_of(model)[:REPLICATES_USED] for model in (a, b)]
    if min(map(len, sides)) < 2:
        return None
    return (replicate_noise(sides[0], rows[:, 0]) + replicate_noise(sides[1], rows[:, 1])) / 2


def _rarity(a: Space, b: Space, rows: Ints) -> Floats:
    """The errors of the two vectors add up, and each falls as its word's count grows."""
    if a.counts is None or b.counts is None:
        return rows.sum(axis=1, dtype=np.float64)
    return 1 / a.counts[rows[:, 0]].clip(min=1) + 1 / b.counts[rows[:, 1]].clip(min=1)


def _count(space: Space, row: int) -> int | None:
    return None if space.counts is None else int(space.counts[row])


def _check_enough(a: Model, b: Model, shared: int) -> None:
    if shared < FEWEST_SHARED:
        raise InvalidRequest(
            f"{a.name} and {b.name} have {shared} words that can be compared, and "
            f"{FEWEST_SHARED} are needed. Loosen max_rank or min_count; "
            "for two languages, use `nearword translatability`."
        )
