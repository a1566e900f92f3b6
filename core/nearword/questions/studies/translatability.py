"""Semantic alignment: whether a word and its translation have the same neighbours.

After Thompson, Roberts and Lupyan 2020.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Ge

from nearword.parts.loaded import AskedModel, LoadedModel
from nearword.questions.bias.axis import distinct_pairs
from nearword.questions.bias.presets import Pair
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidRequest, check_limit
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Pairs, Served, Word
from nearword.runtime.progress import Progress, Step
from nearword.runtime.progress_bar import in_notebook
from nearword.runtime.tabular import Tabular
from nearword.stats.correlation import finite_or_none, pearson

MIN_PAIRS, MAX_PAIRS = 4, 200_000
MIN_NEIGHBORS = 3
MAX_EXPLAINED = 20
BATCH_ELEMENTS = 1 << 22
# Below this, cosines differ only by rounding.
COSINE_TOLERANCE = 1e-5


@dataclass(frozen=True)
class ScoredPair:
    """A word, its translation, and how well their neighbourhoods agree.

    `score` is the mean of the two correlations, or null where either cannot be taken.
    """

    a: str
    b: str
    score: float | None


@dataclass(frozen=True)
class NeighborPair:
    """Another pair of the dictionary, and its cosine with the scored pair in each language."""

    a: str
    b: str
    cosine_a: float
    cosine_b: float


@dataclass(frozen=True)
class Direction:
    """The nearest pairs in one language, and Pearson's r of their two cosines."""

    neighbors: list[NeighborPair]
    correlation: float | None


@dataclass(frozen=True)
class ExplainedPair(ScoredPair):
    """A scored pair, with the neighbours and the correlation from each language."""

    from_a: Direction
    from_b: Direction


@dataclass(frozen=True)
class Translatability(Tabular):
    """The scores of a dictionary's pairs, and their mean.

    `pairs` are those that both models know; `skipped` counts the others.

    `steps` shows the working for each pair that holds the word asked about.
    """

    mean: float | None
    pairs: list[ScoredPair]
    steps: list[ExplainedPair]
    skipped: int
    missing: list[str]


class _NearestPairs(NamedTuple):
    """The nearest other pairs in one language, and their cosines in that one and the other.

    There is a row for each scored pair. Where there are too few others, cosines are NaN.
    """

    indices: Ints
    own: Floats
    translated: Floats


@operation
def translatability(
    a: AskedModel,
    b: Annotated[LoadedModel, "A second model, of another language."],
    pairs: Annotated[
        Pairs, "A dictionary: each pair is a word of the first model and of the second."
    ],
    *,
    k: Annotated[int, "How many nearest pairs to correlate.", Ge(MIN_NEIGHBORS), Served(200)] = 100,
    word: Annotated[Word | None, "Also show how this word's scores are computed."] = None,
    progress: Progress = in_notebook,
) -> Translatability:
    """Score how well each word and its translation keep the same neighbours."""
    given = distinct_pairs(pairs)
    known, skipped, missing = _known_pairs(a, b, given)
    words, rows = list(known.values()), np.array(list(known))
    explained = [] if word is None else _pairs_containing(a, b, rows, word)
    units = a.space.unit(rows[:, 0]), b.space.unit(rows[:, 1])
    step = max(
        1, BATCH_ELEMENTS // max(len(rows), min(k, len(rows)) * max(a.space.dim, b.space.dim))
    )
    scores = np.empty(len(rows))
    for start in range(0, len(rows), step):
        indices = np.arange(start, min(start + step, len(rows)))
        from_a, from_b = _nearest_in_each_language(units, rows, indices, k)
        scores[indices] = (_correlations(from_a) + _correlations(from_b)) / 2
        progress(Step("Scoring", start + len(indices), len(rows), "pairs"))
    scored = [
        ScoredPair(*pair, finite_or_none(score)) for pair, score in zip(words, scores, strict=True)
    ]
    steps = []
    for at in explained:
        from_a, from_b = _nearest_in_each_language(units, rows, np.array([at]), k)
        directions = _direction(words, from_a, False), _direction(words, from_b, True)
        steps.append(ExplainedPair(*words[at], scored[at].score, *directions))
    mean = float(np.nanmean(scores)) if np.isfinite(scores).any() else None
    return Translatability(mean, scored, steps, skipped, missing)


def _known_pairs(
    a: LoadedModel, b: LoadedModel, given: list[Pair]
) -> tuple[dict[tuple[int, int], Pair], int, list[str]]:
    """The pairs that both models know, by rows; the number skipped; and the unknown words."""
    known: dict[tuple[int, int], Pair] = {}
    skipped, missing = 0, []
    for pair in given:
        rows = row_a, row_b = a.space.find(pair[0]), b.space.find(pair[1])
        if row_a is None or row_b is None:
            skipped += 1
            missing += [word for word, row in zip(pair, rows, strict=True) if row is None]
        else:
            known.setdefault((row_a, row_b), pair)
    check_limit("pairs", len(known), MAX_PAIRS, "known pairs")
    if len(known) < MIN_PAIRS:
        raise InvalidRequest(
            f"Both models know {len(known)} of the {len(given):,} pairs, and {MIN_PAIRS} are "
            f"needed. Each pair is a word of {a.name}, then its translation in {b.name}.",
            "pairs",
        )
    return known, skipped, list(dict.fromkeys(missing))


def _pairs_containing(a: LoadedModel, b: LoadedModel, rows: Ints, word: str) -> list[int]:
    for model, side in zip((a, b), rows.T, strict=True):
        if indices := np.flatnonzero(side == model.space.find(word)).tolist():
            return indices[:MAX_EXPLAINED]
    raise InvalidRequest(
        f"{word!r} is in no pair that both models know. Choose a word of the dictionary.", "word"
    )


def _nearest_in_each_language(
    units: tuple[Floats, Floats], rows: Ints, indices: Ints, k: int
) -> tuple[_NearestPairs, _NearestPairs]:
    """The `k` nearest pairs to each of `indices`, leaving out any that share a word with it."""
    related = (rows[indices, :1] == rows[:, 0]) | (rows[indices, 1:] == rows[:, 1])
    found = []
    for own, other in (units, units[::-1]):
        cosines = own[indices] @ own.T
        cosines[related] = -np.inf
        nearest = np.argpartition(cosines, -min(k, len(rows)), axis=1)[:, -k:]
        near = np.take_along_axis(cosines, nearest, axis=1)
        translated = np.einsum("ikd,id->ik", other[nearest], other[indices])
        found.append(_NearestPairs(nearest, *np.where(np.isinf(near), np.nan, [near, translated])))
    return found[0], found[1]


def _correlations(nearest: _NearestPairs) -> Floats:
    r = pearson(nearest.own, nearest.translated, tolerance=COSINE_TOLERANCE)
    return np.where(np.isfinite(nearest.own).sum(axis=1) >= MIN_NEIGHBORS, r, np.nan)


def _direction(words: list[Pair], nearest: _NearestPairs, from_b: bool) -> Direction:
    (indices,), (own,), (translated,) = nearest
    in_a, in_b = (translated, own) if from_b else (own, translated)
    neighbors = [
        NeighborPair(*words[int(indices[at])], float(in_a[at]), float(in_b[at]))
        for at in np.argsort(-own)[: np.isfinite(own).sum()]
    ]
    return Direction(neighbors, finite_or_none(_correlations(nearest)[0]))
