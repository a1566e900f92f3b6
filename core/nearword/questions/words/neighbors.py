"""The nearest neighbours of a word, or of each of several."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated

import numpy as np

from nearword.parts.loaded import AskedModel, LoadedModel
from nearword.parts.noise import pair_intervals
from nearword.parts.replicates import has_vector, required_replicates
from nearword.questions.words.filters import Among, Exact, MaxRank, MinCount, candidate_rows
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.cancellation import check_cancelled
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    Count,
    Word,
    Words,
)
from nearword.runtime.tabular import Tabular
from nearword.stats.intervals import Interval
from nearword.vectors.index.search import scan, top_k
from nearword.vectors.space import Space, Term, composed_words, unit_vectors

Stability = Annotated[bool, "Add the share of replicates that agree on each neighbour."]
Intervals = Annotated[bool, "Add a 95% interval to each neighbour's score."]


@dataclass(frozen=True)
class Neighbor:
    """One of a word's nearest neighbours.

    `score` is the cosine. `count` is the word's count in the corpus, null for imported files.

    `stability`, where it was asked for, is the share of replicates that also have this word in
    their top k, out of the `n` that saw both words. `interval`, where it was asked for, is
    that of `score`.
    """

    word: str
    score: float
    count: int | None
    stability: float | None = None
    n: int | None = None
    interval: Interval | None = None


@dataclass(frozen=True)
class Neighbors(Tabular):
    """A word's nearest neighbours, the closest first.

    `word` is spelt as the model spells it. `missing` lists the unknown words of `among`.

    `composed` holds the word if it is outside the vocabulary, and its vector was made from its
    n-grams.

    `count` is the word's own count in the corpus, null for imported files. A very rare word's
    neighbours mean little: if it may be a slip, `suggestions` has the far commoner spellings.
    """

    word: str
    neighbors: list[Neighbor]
    missing: list[str]
    composed: list[str] = field(default_factory=list)
    count: int | None = None
    suggestions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ManyNeighbors(Tabular, by="query"):
    """The neighbours of several words: a result for each known or `composed` one, in order."""

    results: list[Neighbors]
    missing: list[str]
    composed: list[str] = field(default_factory=list)


@operation
def neighbors(
    model: AskedModel,
    word: Word,
    k: Count = 10,
    *,
    exact: Exact = False,
    max_rank: MaxRank = None,
    min_count: MinCount = None,
    among: Among = None,
    stability: Stability = False,
    intervals: Intervals = False,
) -> Neighbors:
    """The words closest to a word, by cosine.

    Example:
        >>> [found.word for found in model.neighbors("king", k=2).neighbors]
        ['queen', 'man']
    """
    term = model.space.term(word)
    candidates, missing = _candidates(model.space, exact, max_rank, min_count, among)
    if candidates is None and term.row is not None:
        rows, scores = model.index.neighbors(term.row, k)
    else:
        ((rows, scores),) = _scanned(model.space, [term], k, candidates)
    result = _result(model.space, term, rows, scores, k, missing)
    result = _with_intervals(model, result) if intervals else result
    return _with_stability(model, result, candidates) if stability else result


@operation
def neighbors_of_each(
    model: AskedModel,
    words: Words,
    k: Count = 10,
    *,
    exact: Exact = False,
    max_rank: MaxRank = None,
    min_count: MinCount = None,
    among: Among = None,
    stability: Stability = False,
    intervals: Intervals = False,
) -> ManyNeighbors:
    """The words closest to each of several, in one search. Unknown words go in `missing`."""
    terms = model.space.terms(words)
    candidates, missing = _candidates(model.space, exact, max_rank, min_count, among)
    indexed = [word for word, term in terms.items() if candidates is None and term.row is not None]
    rows = np.array([terms[word].row for word in indexed], np.int64)
    searched = zip(*model.index.neighbors_of_each(rows, k), strict=True) if indexed else ()
    found = dict(zip(indexed, searched, strict=True))
    if others := {word: term for word, term in terms.items() if word not in found}:
        found |= zip(others, _scanned(model.space, others.values(), k, candidates), strict=True)
    results = [_result(model.space, terms[w], *found[w], k, []) for w in words if w in terms]
    if intervals:
        results = [_with_intervals(model, result) for result in results]
    if stability:
        results = [_with_stability(model, result, candidates) for result in results]
    missing = list(dict.fromkeys([word for word in words if word not in terms] + missing))
    return ManyNeighbors(results, missing, composed_words(terms.values()))


def neighbors_of_rows(own_rows: Sequence[int], model: LoadedModel, k: int) -> list[Neighbors]:
    """`neighbors` with no options for the words of these rows, in one search of the index."""
    space, index = model.space, model.index
    if len(own_rows) == 1:  # Quicker, where they are stored.
        found = [index.neighbors(own_rows[0], k)]
    else:
        found = list(zip(*index.neighbors_of_each(np.array(own_rows), k), strict=True))
    terms = (Term(space.vocabulary[row], row, space.vectors[row]) for row in own_rows)
    return [_result(space, term, *each, k, []) for term, each in zip(terms, found, strict=True)]


def listed_neighbors(
    space: Space, rows: Ints, scores: Floats, without: Container[int | None]
) -> list[Neighbor]:
    """A search's rows and scores as neighbours, less the query's own rows."""
    counts = [None] * len(rows) if space.counts is None else space.counts[rows].tolist()
    return [
        Neighbor(space.vocabulary[row], score, count)
        for row, score, count in zip(rows.tolist(), scores.tolist(), counts, strict=True)
        if row not in without
    ]


def _candidates(
    space: Space,
    exact: bool,
    max_rank: int | None,
    min_count: float | None,
    among: Sequence[str] | None,
) -> tuple[slice | Ints | None, list[str]]:
    """The rows to scan, or None to ask the index. Scanning is why a filter never falls short."""
    rows, missing = candidate_rows(space, max_rank, min_count, among)
    unfiltered = isinstance(rows, slice) and rows.stop == len(space)
    return None if unfiltered and not exact else rows, missing


def _scanned(
    space: Space, terms: Iterable[Term], k: int, candidates: slice | Ints | None
) -> Iterator[tuple[Ints, Floats]]:
    """Search exactly for each term's neighbours among the candidates.

    A composed word is always scanned for: the index's recall is measured on known words.
    """
    among = slice(None) if candidates is None else candidates
    return zip(*scan(space, unit_vectors(terms), k + 1, among), strict=True)


def _result(
    space: Space, term: Term, rows: Ints, scores: Floats, k: int, missing: list[str]
) -> Neighbors:
    check_cancelled()
    found = listed_neighbors(space, rows, scores, [term.row])[:k]
    if space.counts is None:
        return Neighbors(term.word, found, missing, composed_words([term]))
    count = 0 if term.row is None else int(space.counts[term.row])
    suggestions = space.suggester.commoner_spellings(term.word, count, space.counts)
    return Neighbors(term.word, found, missing, composed_words([term]), count, suggestions)


def _with_intervals(model: LoadedModel, result: Neighbors) -> Neighbors:
    """Add to each neighbour the interval that `similarity` gives for it."""
    required_replicates(model, "intervals")
    if result.composed:  # No replicate saw it.
        return result
    row, *found = model.space.known([result.word, *(n.word for n in result.neighbors)]).rows
    intervals = pair_intervals(model, row, found, [n.score for n in result.neighbors])
    paired = zip(result.neighbors, intervals, strict=True)
    return replace(result, neighbors=[replace(n, interval=interval) for n, interval in paired])


def _with_stability(
    model: LoadedModel, result: Neighbors, candidates: slice | Ints | None
) -> Neighbors:
    """Add to each neighbour the share of replicates that agree with it."""
    replicates = required_replicates(model, "stability")
    if result.composed:  # No replicate saw it.
        return replace(result, neighbors=[replace(found, n=0) for found in result.neighbors])
    row, *found = model.space.known([result.word, *(n.word for n in result.neighbors)]).rows
    among = slice(None) if candidates is None else candidates
    agreeing, eligible_replicates = _count_agreement(
        replicates, row, np.array(found, np.int64), among
    )
    rated = [
        replace(neighbor, stability=agreed / n if n else None, n=n)
        for neighbor, agreed, n in zip(
            result.neighbors, agreeing.tolist(), eligible_replicates.tolist(), strict=True
        )
    ]
    return replace(result, neighbors=rated)


def _count_agreement(
    replicates: Sequence[Space], row: int, found: Ints, candidates: slice | Ints
) -> tuple[Ints, Ints]:
    """For each of the k words `found`, count replicates with it in their top k, and that saw it."""
    agreeing, eligible_replicates = np.zeros((2, len(found)), np.int64)
    for replicate in replicates:
        check_cancelled()
        if not (len(found) and has_vector(replicate, row)):
            continue
        rows = np.arange(len(replicate))[candidates]
        eligible = has_vector(replicate, candidates) & (rows != row)
        scores = replicate.cosines(replicate.unit(row), candidates)
        agreeing += np.isin(found, rows[eligible][top_k(scores[eligible], len(found))])
        eligible_replicates += has_vector(replicate, found)
    return agreeing, eligible_replicates
