"""A model's scores on a list of evaluation files."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from nearword.arrays import Ints, Mask
from nearword.errors import check_at_least
from nearword.evaluation.answering import METHODS, answered_right
from nearword.evaluation.folding import FoldedWords
from nearword.evaluation.intervals import (
    ScoreInterval,
    accuracy_interval,
    pearson,
    ranks,
    spearman_interval,
)
from nearword.evaluation.reading import Analogies, RatedPairs, read_test
from nearword.files.finding import StrPath
from nearword.space import Space

if TYPE_CHECKING:
    from nearword.model import Model

MAX_RANK = 300_000


@dataclass(frozen=True)
class Baseline:
    score: float
    interval: ScoreInterval


@dataclass(frozen=True, kw_only=True)
class Score:
    """`score` is None when nothing could be asked. Only analogies have `baselines`."""

    score: float | None
    asked: int
    skipped: int
    interval: ScoreInterval | None = None
    baselines: dict[str, Baseline] | None = None


@dataclass(frozen=True, kw_only=True)
class CategoryScore(Score):
    name: str


@dataclass(frozen=True, kw_only=True)
class FileScore(Score):
    """`kind` is `analogy`, scored by accuracy, or `pairs`, scored by Spearman's correlation."""

    file: str
    kind: str
    pearson: float | None = None
    categories: list[CategoryScore] | None = None


@dataclass(frozen=True)
class Evaluation:
    results: list[FileScore]


def evaluate(
    model: Model,
    files: StrPath | Sequence[StrPath],
    *,
    max_rank: int = MAX_RANK,
    encoding: str = "utf-8",
) -> Evaluation:
    """Case is ignored, and a question with a word outside the `max_rank` commonest is skipped."""
    check_at_least("max_rank", max_rank, 1)
    paths = [files] if isinstance(files, str | os.PathLike) else files
    tests = [(os.fspath(path), read_test(path, encoding=encoding)) for path in paths]
    words = FoldedWords(model.space, max_rank)
    return Evaluation(
        [
            _score_analogies(file, test, model.space, words)
            if isinstance(test, Analogies)
            else _score_pairs(file, test, model.space, words)
            for file, test in tests
        ]
    )


def _score_analogies(file: str, test: Analogies, space: Space, words: FoldedWords) -> FileScore:
    categories, asked, right = [], [], []
    for name, questions in test.categories.items():
        known = np.array([*filter(None, map(words.rows, questions))], np.int64).reshape(-1, 4)
        asked.append(known)
        nothing = np.empty((len(METHODS), 0), bool)
        right.append(answered_right(space, words.first, known) if len(known) else nothing)
        categories.append(CategoryScore(name=name, **_accuracy(right[-1], known, len(questions))))
    total = _accuracy(np.hstack(right), np.vstack(asked), sum(map(len, test.categories.values())))
    return FileScore(file=file, kind="analogy", categories=categories, **total)


def _accuracy(right: Mask, asked: Ints, questions: int) -> dict[str, Any]:
    counts = {"asked": len(asked), "skipped": questions - len(asked)}
    if not len(asked):
        return counts | {"score": None}
    methods = {
        method: Baseline(float(hits.mean()), accuracy_interval(hits, asked))
        for method, hits in zip(METHODS, right, strict=True)
    }
    main = methods.pop("add")
    return counts | {"score": main.score, "interval": main.interval, "baselines": methods}


def _score_pairs(file: str, test: RatedPairs, space: Space, words: FoldedWords) -> FileScore:
    known = [(rows, rating) for *pair, rating in test.pairs if (rows := words.rows(pair))]
    firsts, seconds = np.array([rows for rows, _ in known], np.int64).reshape(-1, 2).T
    cosines = np.einsum("ij,ij->i", space.unit(firsts), space.unit(seconds))
    ratings = np.array([rating for _, rating in known])
    rho = pearson(ranks(ratings), ranks(cosines))
    return FileScore(
        file=file,
        kind="pairs",
        score=rho,
        asked=len(known),
        skipped=len(test.pairs) - len(known),
        interval=None if rho is None else spearman_interval(rho, len(known)),
        pearson=pearson(ratings, cosines),
    )
