"""Models' scores on a list of evaluation files."""

import os
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge

from nearword.parts.loaded import AskedModel, LoadedModel, model_labels
from nearword.questions.evaluation.analogies import METHODS, answered_correctly, canonical_rows
from nearword.questions.evaluation.reading import Analogies, RatedPairs, read_test
from nearword.runtime.arrays import Ints, Mask
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Encoding, File
from nearword.runtime.tabular import Tabular
from nearword.stats.correlation import finite_or_none, pearson, spearman
from nearword.stats.intervals import Interval, accuracy_interval, spearman_interval
from nearword.vectors.phrases import JOINER
from nearword.vectors.space import Space

MAX_RANK = 300_000

Files = Annotated[File | Sequence[File], "Files of analogies, or of rated word pairs."]
MaxRank = Annotated[int, "Skip a question with a word outside this many of the commonest.", Ge(1)]

# The rows of a question's words, or None if it is not to be asked.
Lookup = Callable[[Sequence[str]], list[int] | None]


@dataclass(frozen=True)
class BaselineScore:
    """The accuracy of a simpler method than 3CosAdd on the same analogies."""

    score: float
    interval: Interval


@dataclass(frozen=True, kw_only=True)
class Score:
    """A score on a set of questions, and how many of them could be asked.

    `score` is None when nothing could be asked. The interval's `n` counts the word pairs behind the
    score. Only analogies have `baselines`.
    """

    score: float | None
    asked: int
    skipped: int
    interval: Interval | None = None
    baselines: dict[str, BaselineScore] | None = None


@dataclass(frozen=True, kw_only=True)
class CategoryScore(Score):
    """The score on one category of an analogy file."""

    name: str


@dataclass(frozen=True, kw_only=True)
class FileScore(Score):
    """One model's score on one file.

    `kind` is `analogy`, scored by accuracy, or `pairs`, scored by Spearman's correlation.
    """

    model: str
    file: str
    kind: str
    pearson: float | None = None
    categories: list[CategoryScore] | None = None


@dataclass(frozen=True)
class Evaluation(Tabular):
    """The score of each model on each file."""

    results: list[FileScore]


class _CaselessVocabulary:
    """The `max_rank` commonest words, with those that differ only in case taken as one.

    `canonical[row]` is the row of that word's commonest variant, which stands for them all.
    """

    def __init__(self, space: Space, max_rank: int) -> None:
        words = map(str.upper, space.vocabulary.first(max_rank))
        self._rows, self.canonical = canonical_rows(words)
        self._find = cache(self._row)

    def rows(self, words: Sequence[str]) -> list[int] | None:
        """The words' canonical rows, or None unless every word is known."""
        found = list(map(self._find, words))
        return None if min(found) < 0 else found

    def _row(self, word: str) -> int:
        composed = unicodedata.normalize("NFC", word.upper())
        spellings = word.upper(), composed, JOINER.join(composed.split())
        return next((self._rows[s] for s in spellings if s in self._rows), -1)


@operation
def evaluate(
    model: AskedModel,
    files: Files,
    *,
    max_rank: MaxRank = MAX_RANK,
    encoding: Encoding = "utf-8",
) -> Evaluation:
    """Score the model on analogies (accuracy) and rated pairs (Spearman). Case is ignored."""
    return evaluate_models([model], files, max_rank=max_rank, encoding=encoding)


@operation
def evaluate_models(
    models: Annotated[Sequence[LoadedModel], "The models to score."],
    files: Files,
    *,
    shared: Annotated[bool, "Ask only the questions whose words every model knows."] = False,
    max_rank: MaxRank = MAX_RANK,
    encoding: Encoding = "utf-8",
) -> Evaluation:
    """Score models on analogies (accuracy) and rated pairs (Spearman), with 95% intervals."""
    paths = [files] if isinstance(files, str | os.PathLike) else files
    tests = [(os.fspath(path), read_test(path, encoding=encoding)) for path in paths]
    vocabularies = [_CaselessVocabulary(model.space, max_rank) for model in models]
    results = []
    for name, model, words in zip(model_labels(models), models, vocabularies, strict=True):
        rows = partial(_question_rows, words, vocabularies if shared else [])
        for file, test in tests:
            if isinstance(test, Analogies):
                scores = _score_analogies(test, model.space, words.canonical, rows)
            else:
                scores = _score_pairs(test, model.space, rows)
            results.append(FileScore(model=name, file=file, **scores))
    return Evaluation(results)


def _question_rows(
    words: _CaselessVocabulary, others: Sequence[_CaselessVocabulary], question: Sequence[str]
) -> list[int] | None:
    """The rows of a question's words, or None if this vocabulary or one of `others` lacks any."""
    return words.rows(question) if all(other.rows(question) for other in others) else None


def _score_analogies(
    test: Analogies, space: Space, canonical: Ints, rows: Lookup
) -> dict[str, Any]:
    asked = [
        np.array([*filter(None, map(rows, questions))], np.int64).reshape(-1, 4)
        for questions in test.categories.values()
    ]
    correct = answered_correctly(space, canonical, asked)
    categories = [
        CategoryScore(name=name, **_accuracy(hits, known, len(questions)))
        for (name, questions), known, hits in zip(
            test.categories.items(), asked, correct, strict=True
        )
    ]
    total = _accuracy(np.hstack(correct), np.vstack(asked), sum(map(len, test.categories.values())))
    return {"kind": "analogy", "categories": categories, **total}


def _accuracy(correct: Mask, asked: Ints, questions: int) -> dict[str, Any]:
    counts = {"asked": len(asked), "skipped": questions - len(asked)}
    if not len(asked):
        return counts | {"score": None}
    methods = {
        method: BaselineScore(float(hits.mean()), accuracy_interval(hits, asked))
        for method, hits in zip(METHODS, correct, strict=True)
    }
    main = methods.pop("add")
    return counts | {"score": main.score, "interval": main.interval, "baselines": methods}


def _score_pairs(test: RatedPairs, space: Space, lookup: Lookup) -> dict[str, Any]:
    known = [(rows, rating) for *pair, rating in test.pairs if (rows := lookup(pair))]
    firsts, seconds = np.array([rows for rows, _ in known], np.int64).reshape(-1, 2).T
    cosines = np.einsum("ij,ij->i", space.unit(firsts), space.unit(seconds))
    ratings = np.array([rating for _, rating in known])
    rho = finite_or_none(spearman(np.column_stack([ratings, cosines])))
    return {
        "kind": "pairs",
        "score": rho,
        "asked": len(known),
        "skipped": len(test.pairs) - len(known),
        "interval": None if rho is None else spearman_interval(rho, len(known)),
        "pearson": finite_or_none(pearson(ratings, cosines)),
    }
