"""The words closest to a word."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from nearword.arrays import Floats, Ints
from nearword.errors import MissingPart, check_at_least
from nearword.index.scan import scan
from nearword.queries.stability import votes
from nearword.replicates import required_replicates
from nearword.space import Space

if TYPE_CHECKING:
    from nearword.model import Model


@dataclass(frozen=True)
class Neighbor:
    """`score` is the cosine. `count` is the word's count in the corpus, null for imported files.

    `stability`, where it was asked for, is the share of replicates that also have this word in
    their top k, out of the `n` that saw both words.
    """

    word: str
    score: float
    count: int | None
    stability: float | None = None
    n: int | None = None


@dataclass(frozen=True)
class Neighbors:
    """`word` is spelt as the model spells it. `missing` lists the unknown words of `among`."""

    word: str
    neighbors: list[Neighbor]
    missing: list[str]


@dataclass(frozen=True)
class ManyNeighbors:
    """One result for each known word, in the order asked."""

    results: list[Neighbors]
    missing: list[str]


def neighbors(
    model: Model,
    word: str,
    k: int = 10,
    *,
    exact: bool = False,
    max_rank: int | None = None,
    min_count: int | None = None,
    among: Sequence[str] | None = None,
    stability: bool = False,
) -> Neighbors:
    """The `k` closest words, optionally only from the commonest words or from a list."""
    check_at_least("k", k, 1)
    row = model.space.row(word)
    candidates, missing = _candidates(model.space, exact, max_rank, min_count, among)
    if candidates is None:
        rows, scores = model.index.neighbors(row, k)
    else:
        (rows,), (scores,) = scan(model.space, model.space.unit([row]), k + 1, candidates)
    result = _describe(model.space, row, rows, scores, k, missing)
    return _with_stability(model, result, candidates) if stability else result


def neighbors_of_each(
    model: Model,
    words: Sequence[str],
    k: int = 10,
    *,
    exact: bool = False,
    max_rank: int | None = None,
    min_count: int | None = None,
    among: Sequence[str] | None = None,
    stability: bool = False,
) -> ManyNeighbors:
    """`neighbors` for a list of words, in one search."""
    check_at_least("k", k, 1)
    known = model.space.known(words)
    candidates, missing = _candidates(model.space, exact, max_rank, min_count, among)
    if candidates is None:
        found = model.index.neighbors_of_each(np.array(known.rows, np.int64), k)
    else:
        found = scan(model.space, model.space.unit(known.rows), k + 1, candidates)
    results = [
        _describe(model.space, row, rows, scores, k, [])
        for row, rows, scores in zip(known.rows, *found, strict=True)
    ]
    if stability:
        results = [_with_stability(model, result, candidates) for result in results]
    return ManyNeighbors(results, list(dict.fromkeys(known.missing + missing)))


def rank_limit(space: Space, max_rank: int | None, min_count: int | None) -> int:
    """How many of the leading rows pass both frequency filters."""
    limit = len(space)
    if max_rank is not None:
        check_at_least("max_rank", max_rank, 1)
        limit = min(limit, max_rank)
    if min_count is not None:
        check_at_least("min_count", min_count, 0)
        if space.counts is None:
            raise MissingPart(
                "min_count needs word counts, which an imported model lacks. "
                "Use max_rank instead, or make the model with `nearword train`.",
                "min_count",
            )
        limit = min(limit, int(np.count_nonzero(space.counts >= min_count)))
    return limit


def _candidates(
    space: Space,
    exact: bool,
    max_rank: int | None,
    min_count: int | None,
    among: Sequence[str] | None,
) -> tuple[slice | Ints | None, list[str]]:
    """The rows to scan, or None to ask the index. Scanning is why a filter never falls short."""
    limit = rank_limit(space, max_rank, min_count)
    if among is None:
        return slice(limit) if exact or limit < len(space) else None, []
    known = space.known(among, "among")
    rows = np.unique(np.array(known.rows, np.int64))
    return rows[rows < limit], known.missing


def _describe(
    space: Space, own_row: int, rows: Ints, scores: Floats, k: int, missing: list[str]
) -> Neighbors:
    counts = [None] * len(rows) if space.counts is None else space.counts[rows].tolist()
    found = [
        Neighbor(space.vocabulary[row], score, count)
        for row, score, count in zip(rows.tolist(), scores.tolist(), counts, strict=True)
        if row != own_row
    ]
    return Neighbors(space.vocabulary[own_row], found[:k], missing)


def _with_stability(model: Model, result: Neighbors, candidates: slice | Ints | None) -> Neighbors:
    replicates = required_replicates(model, "stability")
    row, *found = model.space.known([result.word, *(n.word for n in result.neighbors)]).rows
    among = slice(None) if candidates is None else candidates
    agreeing, voting = votes(replicates, row, np.array(found, np.int64), among)
    rated = [
        replace(neighbor, stability=agreed / n if n else None, n=n)
        for neighbor, agreed, n in zip(
            result.neighbors, agreeing.tolist(), voting.tolist(), strict=True
        )
    ]
    return replace(result, neighbors=rated)
