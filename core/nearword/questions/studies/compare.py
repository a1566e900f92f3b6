"""The words whose use differs most between two models, found without aligning the two."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge

from nearword.parts.loaded import LoadedModel
from nearword.parts.replicates import replicates_of
from nearword.questions.studies.profiles import (
    MIN_SHARED_WORDS,
    mean_of_present,
    profile_distances,
    shared_rows,
    standard_scores,
)
from nearword.questions.words.neighbors import Neighbor
from nearword.questions.words.neighbors import neighbors as nearest
from nearword.runtime.arrays import Floats, Ints, Mask
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Count, Served, Words
from nearword.runtime.tabular import Tabular
from nearword.vectors.index.search import top_k
from nearword.vectors.space import Space

MAX_REPLICATES = 10
RANKING_ONLY = (
    "This is only a ranking, not a test: some words come first even between random halves of one "
    "corpus, and most exceed the noise of replicates. For p-values, run `nearword differences` on "
    "one model of all the text."
)


@dataclass(frozen=True)
class Difference:
    """How differently two models use one word.

    `distance` is 1 minus the correlation of the word's cosines with common words on each side.

    `noise` is the same distance between a model's replicates, or null without them. It is too
    small to judge a change by. `score` says by how many standard deviations the word stands out
    among words of like frequency, less its noise.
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

    `compared` counts the words common in both models, which set the standard for every score.
    `missing` are words asked for that could not be scored. `note` says that this is a ranking
    and names the test.
    """

    a: str
    b: str
    words: list[Difference]
    compared: int
    median_distance: float
    median_noise: float | None
    missing: list[str]
    note: str


@operation
def compare(
    a: Annotated[LoadedModel, "The first model."],
    b: Annotated[LoadedModel, "The second model."],
    *,
    k: Annotated[Count, Served(200)] = 20,
    words: Annotated[
        Words | None, "Report on these words instead of those that differ most.", Served(200)
    ] = None,
    neighbors: Annotated[Count, "How many neighbours to give on each side.", Served(50)] = 5,
    max_rank: Annotated[
        Count, "Compare the words that are among this many of the commonest in both models."
    ] = 30_000,
    min_count: Annotated[
        float | None, "Compare only the words seen this often in both models.", Ge(0)
    ] = None,
) -> Comparison:
    """Rank the words whose use differs most between two models, with their neighbours in each.

    This is a ranking. `differences` tests whether groups of documents use a word differently.

    Example:
        >>> result = speeches.compare(speeches, k=3)
        >>> len(result.words), round(result.median_distance, 3)
        (3, 0.0)
    """
    listed = () if words is None else words
    asked = _requested_rows(a.space, b.space, listed)
    shared = shared_rows(a.space, b.space, max_rank, min_count)
    rows = np.array(list(dict.fromkeys([*shared, *asked.values()])), np.int64).reshape(-1, 2)
    common = np.arange(len(rows)) < len(shared)
    distance = profile_distances(a.space, b.space, rows, common)
    noise = _replicate_noise(a, b, rows, common)
    # A distance is a squared angle, and its root is spread far more evenly.
    excess = np.sqrt(distance) - (0 if noise is None else np.sqrt(noise))
    scores = standard_scores(a.space, b.space, rows, common, excess)
    usable = np.isfinite(scores)
    ranked = common & usable
    _check_enough(a, b, int(ranked.sum()))
    index_of = {(row_a, row_b): at for at, (row_a, row_b) in enumerate(rows.tolist()) if usable[at]}
    found = {word: index_of[pair] for word, pair in asked.items() if pair in index_of}
    highest = np.flatnonzero(ranked)[top_k(scores[ranked], k)].tolist()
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
        for at in (highest if words is None else dict.fromkeys(found.values()))
    ]
    return Comparison(
        a.name,
        b.name,
        differences,
        compared=int(ranked.sum()),
        median_distance=float(np.median(distance[ranked])),
        median_noise=None if noise is None else float(np.median(noise[ranked])),
        missing=[word for word in dict.fromkeys(listed) if word not in found],
        note=RANKING_ONLY,
    )


def _requested_rows(a: Space, b: Space, words: Sequence[str]) -> dict[str, tuple[int, int]]:
    """The row in each model of those `words` that both know."""
    known = a.known(words)
    found = zip(known.words, known.rows, map(b.find, known.words), strict=True)
    return {word: (row_a, row_b) for word, row_a, row_b in found if row_b is not None}


def _replicate_noise(a: LoadedModel, b: LoadedModel, rows: Ints, common: Mask) -> Floats | None:
    """Each word's distance between replicates, averaged over both models. None without them."""
    sides = [replicates_of(model)[:MAX_REPLICATES] for model in (a, b)]
    if min(map(len, sides)) < 2:
        return None
    means = []
    for side, replicates in enumerate(sides):
        ring = zip(replicates, replicates[1:] + replicates[: len(replicates) > 2], strict=False)
        distances = [profile_distances(*pair, rows[:, [side, side]], common) for pair in ring]
        means.append(mean_of_present(np.array(distances)))
    return np.mean(means, axis=0)


def _count(space: Space, row: int) -> int | None:
    return None if space.counts is None else int(space.counts[row])


def _check_enough(a: LoadedModel, b: LoadedModel, shared: int) -> None:
    if shared < MIN_SHARED_WORDS:
        raise InvalidRequest(
            f"{a.name} and {b.name} have fewer than {MIN_SHARED_WORDS} words that can be compared. "
            "Loosen `max_rank` or `min_count`; for two languages, use `nearword translatability`."
        )
