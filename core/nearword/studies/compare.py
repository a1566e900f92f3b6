"""The words whose use differs most between two models, found without aligning the two.

A word's profile is its cosine with each of a set of anchor words. Profiles from different spaces
can be correlated, whatever their axes and sizes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nearword.index.search import top_k
from nearword.parts.loaded import LoadedModel
from nearword.parts.replicates import has_vector, replicates_of
from nearword.queries.filters import rank_limit
from nearword.queries.neighbors import Neighbor
from nearword.queries.neighbors import neighbors as nearest
from nearword.runtime.arguments import type_checked
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidRequest, check_at_least
from nearword.runtime.tabular import Tabular
from nearword.stats.correlation import ranks
from nearword.vectors.space import Space

MIN_SHARED_WORDS = 10
REPLICATES_USED = 10
MIN_BAND_SIZE, MAX_BANDS = 50, 40
# The median absolute deviation of a normal distribution, in standard deviations.
NORMAL_MAD = 0.6745
MIN_SPREAD = 1e-3
# A rare anchor's own noise enters every word's distance, so only the commonest fifth serve.
MIN_ANCHORS, MAX_ANCHORS, WORDS_PER_ANCHOR = 200, 5000, 5
# Below this a profile's variance is rounding error.
MIN_VARIANCE = 1e-12


@dataclass(frozen=True)
class Difference:
    """How differently two models use one word.

    `distance` is 1 minus the correlation of the word's cosines with common words on each side.

    `noise` is the same distance between replicates of one corpus, or null. `score` says by how many
    standard deviations the word stands out among words of like frequency, less its noise.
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
class Comparison(Tabular):
    """The words that two models use most differently, or those that were asked for.

    `compared` counts the words that were scored. `missing` are words asked for that were not.
    """

    a: str
    b: str
    words: list[Difference]
    compared: int
    median_distance: float
    median_noise: float | None
    missing: list[str]


@type_checked
def compare(
    a: LoadedModel,
    b: LoadedModel,
    *,
    k: int = 20,
    words: Sequence[str] | None = None,
    neighbors: int = 5,
    max_rank: int = 30_000,
    min_count: float | None = None,
) -> Comparison:
    """The `k` words that differ most, among those common in both; or else the `words` given."""
    check_at_least("k", k, 1)
    check_at_least("neighbors", neighbors, 1)
    listed = () if words is None else words
    asked = _requested_rows(a.space, b.space, listed)
    shared = _shared_rows(a.space, b.space, max_rank, min_count)
    rows = np.array(list(dict.fromkeys([*shared, *asked.values()])), np.int64).reshape(-1, 2)
    distance = _profile_distances(a.space, rows[:, 0], b.space, rows[:, 1])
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
    scores = _robust_z_scores(excess[usable], _rarity(a.space, b.space, rows))
    index_of = {(row_a, row_b): at for at, (row_a, row_b) in enumerate(rows.tolist())}
    found = {word: index_of[pair] for word, pair in asked.items() if pair in index_of}
    chosen = top_k(scores, k).tolist() if words is None else dict.fromkeys(found.values())
    differences = [
        Difference(
            a.space.vocabulary[rows[at, 0]],
            float(scores[at]),
            float(distance[at]),
            None if noise is None else float(noise[at]),
            _count(a.space, rows[at, 0]),
            _count(b.space, rows[at, 1]),
            neighbors_a=nearest(a, a.space.vocabulary[rows[at, 0]], neighbors).neighbors,
            neighbors_b=nearest(b, b.space.vocabulary[rows[at, 1]], neighbors).neighbors,
        )
        for at in chosen
    ]
    medians = float(np.median(distance)), None if noise is None else float(np.median(noise))
    missing = [word for word in dict.fromkeys(listed) if word not in found]
    return Comparison(a.name, b.name, differences, len(rows), *medians, missing)


def _robust_z_scores(values: Floats, rarity: Floats) -> Floats:
    """Robust z-scores, against the median and spread of words of like `rarity`."""
    count = min(max(1, len(values) // MIN_BAND_SIZE), MAX_BANDS)
    bands = np.array_split(np.argsort(rarity, kind="stable"), count)
    # Ties share a rank, so equally rare words meet the same standard.
    rank = ranks(rarity)
    centres = [rank[band].mean() for band in bands]
    residuals = values - np.interp(rank, centres, [np.median(values[band]) for band in bands])
    spreads = [np.median(abs(residuals[band])) / NORMAL_MAD for band in bands]
    return residuals / np.interp(rank, centres, spreads).clip(min=MIN_SPREAD)


def _shared_rows(
    a: Space, b: Space, max_rank: int, min_count: float | None
) -> list[tuple[int, int]]:
    """The row in each model of every word common in both, the commonest first."""
    words_a, words_b = (
        space.vocabulary.first(rank_limit(space, max_rank, min_count)) for space in (a, b)
    )
    in_b = {word: row for row, word in enumerate(words_b)}
    pairs = [(row, in_b[word]) for row, word in enumerate(words_a) if word in in_b]
    return sorted(pairs, key=max)


def _requested_rows(a: Space, b: Space, words: Sequence[str]) -> dict[str, tuple[int, int]]:
    """The row in each model of those `words` that both know."""
    known = a.known(words)
    found = zip(known.words, known.rows, map(b.find, known.words), strict=True)
    return {word: (row_a, row_b) for word, row_a, row_b in found if row_b is not None}


def _noise(a: LoadedModel, b: LoadedModel, rows: Ints) -> Floats | None:
    """Each word's distance between replicates, averaged over both models. None without them."""
    sides = [replicates_of(model)[:REPLICATES_USED] for model in (a, b)]
    if min(map(len, sides)) < 2:
        return None
    return (_replicate_noise(sides[0], rows[:, 0]) + _replicate_noise(sides[1], rows[:, 1])) / 2


def _rarity(a: Space, b: Space, rows: Ints) -> Floats:
    """A measure that rises with the sampling error of each word's distance.

    The errors of the two vectors add up, and each falls as its word's count grows.
    """
    if a.counts is None or b.counts is None:
        return rows.sum(axis=1, dtype=np.float64)
    return 1 / a.counts[rows[:, 0]].clip(min=1) + 1 / b.counts[rows[:, 1]].clip(min=1)


def _count(space: Space, row: int) -> int | None:
    return None if space.counts is None else int(space.counts[row])


def _check_enough(a: LoadedModel, b: LoadedModel, shared: int) -> None:
    if shared < MIN_SHARED_WORDS:
        raise InvalidRequest(
            f"{a.name} and {b.name} have {shared} words that can be compared, and "
            f"{MIN_SHARED_WORDS} are needed. Loosen max_rank or min_count; "
            "for two languages, use `nearword translatability`."
        )


def _profile_distances(first: Space, rows_a: Ints, second: Space, rows_b: Ints) -> Floats:
    """1 - Pearson's r of each word's two profiles, or NaN. The leading words are the anchors."""
    seen = has_vector(first, rows_a) & has_vector(second, rows_b)
    distances = np.full(len(rows_a), np.nan)
    if not seen.any():
        return distances
    a, b = first.unit(rows_a[seen]).astype(np.float64), second.unit(rows_b[seen]).astype(np.float64)
    count = min(max(MIN_ANCHORS, len(a) // WORDS_PER_ANCHOR), MAX_ANCHORS)
    anchors_a, anchors_b = (unit[:count] - unit[:count].mean(0) for unit in (a, b))
    # A profile is anchors @ word, so its products need only the anchors' small Gram matrices.
    covariance = _bilinear_forms(a, anchors_a.T @ anchors_b, b)
    variances = _bilinear_forms(a, anchors_a.T @ anchors_a, a) * _bilinear_forms(
        b, anchors_b.T @ anchors_b, b
    )
    r = covariance / np.sqrt(np.where(variances > MIN_VARIANCE, variances, np.nan))
    distances[seen] = (1 - r).clip(0, 2)
    return distances


def _replicate_noise(replicates: list[Space], rows: Ints) -> Floats:
    """Each word's mean distance from one replicate to the next. NaN if no two in a row saw it."""
    ring = zip(replicates, replicates[1:] + replicates[: len(replicates) > 2], strict=False)
    distances = np.array([_profile_distances(one, rows, other, rows) for one, other in ring])
    measured = np.isfinite(distances).sum(axis=0)
    return np.nansum(distances, axis=0) / np.where(measured, measured, np.nan)


def _bilinear_forms(left: Floats, gram: Floats, right: Floats) -> Floats:
    """`left[i] @ gram @ right[i]` for each row `i`."""
    return np.einsum("ij,ij->i", left @ gram, right)
