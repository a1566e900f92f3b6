"""The evaluation methods of a `KeyedVectors`, which answer in gensim's shapes."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from nearword.compat.arguments import find_file
from nearword.compat.similarity import VectorSimilarity
from nearword.files.finding import StrPath
from nearword.questions.evaluation.analogies import MAX_TRIES, answered_correctly, canonical_rows
from nearword.questions.evaluation.reading import Analogies, read_test
from nearword.questions.evaluation.scoring import MAX_RANK
from nearword.runtime.arrays import Ints
from nearword.runtime.errors import InvalidFile, check_choice
from nearword.vectors.space import Matrix, lengths

METHODS = ("most_similar", "most_similar_cosmul")

log = logging.getLogger("nearword")


def evaluate_word_analogies(
    vectors: VectorSimilarity,
    analogies: StrPath,
    restrict_vocab: int | None = MAX_RANK,
    case_insensitive: bool = True,
    dummy4unknown: bool = False,
    similarity_function: str = "most_similar",
) -> tuple[float, list[dict[str, Any]]]:
    """The accuracy on a file of analogies, and each section's correct and incorrect questions.

    A question with a word outside the first `restrict_vocab` is skipped or, with `dummy4unknown`,
    incorrect. `similarity_function` is "most_similar" or "most_similar_cosmul".
    """
    check_choice("similarity_function", similarity_function, METHODS)
    find_file(analogies)
    if not isinstance(test := read_test(analogies), Analogies):
        raise InvalidFile(f"{analogies} holds rated pairs. Use evaluate_word_pairs.")
    fold: Callable[[str], str] = str.upper if case_insensitive else str
    row_of, canonical = canonical_rows(fold(str(k)) for k in vectors.index_to_key[:restrict_vocab])
    folded = [[tuple(map(fold, q)) for q in section] for section in test.categories.values()]
    known = [[q for q in section if all(word in row_of for word in q)] for section in folded]
    rows = [np.array([[row_of[w] for w in q] for q in qs], int).reshape(-1, 4) for qs in known]
    if similarity_function == "most_similar":
        matrix = vectors.vectors[: len(canonical)].astype(np.float32, copy=False)
        scored = Matrix(matrix, lengths(matrix))
        hits = [methods[0].tolist() for methods in answered_correctly(scored, canonical, rows)]
    else:
        hits = [[_cosmul_is_right(vectors, canonical, q) for q in asked] for asked in rows]
    sections: list[dict[str, Any]] = []
    for name, every, asked, right in zip(test.categories, folded, known, hits, strict=True):
        correct = [question for question, hit in zip(asked, right, strict=True) if hit]
        solved = set(correct)
        incorrect = [q for q in (every if dummy4unknown else asked) if q not in solved]
        sections.append({"section": name, "correct": correct, "incorrect": incorrect})
    total = {kind: [q for s in sections for q in s[kind]] for kind in ("correct", "incorrect")}
    sections.append({"section": "Total accuracy", **total})
    return [log_accuracy(section) for section in sections][-1], sections


def evaluate_word_pairs(
    vectors: VectorSimilarity,
    pairs: StrPath,
    delimiter: str = "\t",
    encoding: str = "utf8",
    restrict_vocab: int | None = MAX_RANK,
    case_insensitive: bool = True,
    dummy4unknown: bool = False,
) -> tuple[Any, Any, float]:
    """scipy's Pearson and Spearman results on rated pairs, and the percentage that is unknown.

    A line holds two words and a rating, separated by `delimiter`. A pair with a word outside the
    first `restrict_vocab` is skipped or, with `dummy4unknown`, has a cosine of 0.
    """
    from scipy import stats

    fold: Callable[[str], str] = str.upper if case_insensitive else str
    row_of, _ = canonical_rows(fold(str(k)) for k in vectors.index_to_key[:restrict_vocab])
    rated = list(_rated_pairs(pairs, delimiter, encoding))
    scored, unknown = [], 0
    for *pair, rating in rated:
        rows = [row_of.get(fold(word), -1) for word in pair]
        if min(rows) >= 0:
            cosine = vectors.similarity(*(vectors.index_to_key[row] for row in rows))
            scored.append((rating, float(cosine)))
        else:
            unknown += 1
            scored += [(rating, 0.0)] * bool(dummy4unknown)
    if not scored:
        raise ValueError(
            f"{pairs} has no line of two known words and a rating, separated by {delimiter!r}."
        )
    ratings, cosines = zip(*scored, strict=True)
    pearson, spearman = stats.pearsonr(ratings, cosines), stats.spearmanr(ratings, cosines)
    result = pearson, spearman, 100 * unknown / len(rated)
    log_evaluate_word_pairs(*result, pairs)
    return result


def _rated_pairs(path: StrPath, delimiter: str, encoding: str) -> Iterator[tuple[Any, ...]]:
    """The lines of two words and a rating. The caller names the delimiter."""
    with find_file(path).open_text(encoding=encoding) as lines:
        for line in lines:
            with suppress(ValueError):
                first, second, rating = line.split(delimiter)
                if not line.startswith("#"):
                    yield first, second, float(rating)


def _cosmul_is_right(vectors: VectorSimilarity, canonical: Ints, question: Ints) -> bool:
    a, b, c = (vectors.index_to_key[row] for row in question[:3])
    best = vectors.most_similar_cosmul([b, c], [a], MAX_TRIES, len(canonical))
    answers = (canonical[vectors.get_index(key)] for key, _ in best)
    return bool(next((row for row in answers if row not in question[:3]), -1) == question[3])


def log_evaluate_word_pairs(pearson: Any, spearman: Any, oov: float, pairs: StrPath) -> None:
    """Log what `evaluate_word_pairs` returned."""
    log.info(f"{pairs}: Pearson {pearson[0]:.4f}, Spearman {spearman[0]:.4f}, {oov:.1f}% unknown.")


def log_accuracy(section: dict[str, Any]) -> float:
    """Log and return the accuracy in one of the sections of `evaluate_word_analogies`."""
    right = len(section["correct"])
    if not (asked := right + len(section["incorrect"])):
        return 0.0
    log.info(f"{section['section']}: {right / asked:.1%} ({right}/{asked})")
    return right / asked
