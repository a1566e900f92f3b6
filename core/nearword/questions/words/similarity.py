"""Cosine similarity: of two words, of many pairs, of two sets or texts, and the odd one out."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np

from nearword.parts.loaded import AskedModel, LoadedModel
from nearword.parts.noise import pair_intervals
from nearword.questions.figures.figure import Figure, truncated
from nearword.questions.groups.options import Grouping
from nearword.questions.groups.scores import ByGroup, GroupedUses, groups_figure
from nearword.questions.scored_word import ScoredWord
from nearword.questions.words.embeddings import TextVector, Weighting, known_text_vector
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    Pairs,
    Text,
    Word,
    Words,
)
from nearword.runtime.tabular import Columns, Tabular
from nearword.stats.intervals import Interval
from nearword.vectors.segmenting import Segmenter
from nearword.vectors.space import composed_words, normalised, unit_vectors

MIN_ODD_ONE_WORDS = 3


@dataclass(frozen=True)
class Similarity:
    """The similarity of two words.

    `score` is the cosine, from -1 to 1. `interval` is null for a model without replicates.

    `composed` lists the words outside the vocabulary, whose vectors were made from their n-grams.
    """

    score: float
    interval: Interval | None
    composed: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class GroupedSimilarity(ByGroup, Similarity, Tabular, rows="groups"):
    """Two words' similarity, and the cosine of their uses in each of `groups`."""

    def figure(self) -> Figure:
        """A dot plot of the groups' cosines."""
        return groups_figure(self, f"Cosine of {truncated(self.tests[0].word)}")


@operation(options=[Grouping])
def similarity(
    model: AskedModel, a: Word, b: Annotated[Word, "A second word."], **options: Any
) -> Similarity:
    """The cosine of two words, with a 95% interval if the model has replicates.

    Example:
        >>> round(model.similarity("king", "queen").score, 2)
        0.8
    """
    grouping = Grouping(**options)
    source = grouping.source(model)
    plain = word_similarity(source, a, b)
    if grouping.by is None:
        return plain
    uses = GroupedUses(model, source, [a, b], grouping)
    uses.check_occurs(a=a, b=b)
    uses.add_similarities({f"{a} and {b}": a}, b)
    return GroupedSimilarity(**vars(plain), **vars(uses.result()))


def word_similarity(model: LoadedModel, a: str, b: str) -> Similarity:
    """The cosine of two words' own vectors."""
    terms = [model.space.term(a, "a"), model.space.term(b, "b")]
    score = _cosine(*unit_vectors(terms))
    if composed := composed_words(terms):
        return Similarity(score, None, composed)
    first, second = (term.row for term in terms if term.row is not None)
    return Similarity(score, pair_intervals(model, first, [second], [score])[0])


@dataclass(frozen=True)
class Similarities(Tabular):
    """The cosines of some pairs of words.

    `scores` is in step with `pairs`, and has null where a word is `missing`. `composed` lists the
    words outside the vocabulary, whose vectors were made from their n-grams.
    """

    pairs: list[tuple[str, str]]
    scores: list[float | None]
    missing: list[str]
    composed: list[str]

    def _columns(self) -> Columns:
        a, b = ([pair[side] for pair in self.pairs] for side in (0, 1))
        return {"a": a, "b": b, "score": self.scores}

    def _main_field(self) -> str:
        return "pairs"


@operation
def similarity_of_each(
    model: AskedModel, pairs: Annotated[Pairs, "The pairs to score."]
) -> Similarities:
    """The cosine of each pair of words, in order. It is null where a word is unknown."""
    words = dict.fromkeys(word for pair in pairs for word in pair)
    terms = model.space.terms(words)
    units = dict(zip(terms, unit_vectors(terms.values()), strict=True)) if terms else {}
    return Similarities(
        [(a, b) for a, b in pairs],
        [_cosine(units[a], units[b]) if a in units and b in units else None for a, b in pairs],
        [word for word in words if word not in terms],
        composed_words(terms.values()),
    )


@dataclass(frozen=True)
class SetSimilarity:
    """The cosine of two sets' or texts' mean vectors.

    `missing` lists the unknown words, which were left out. `composed` lists those whose vectors
    were made from their n-grams.
    """

    score: float
    missing: list[str]
    composed: list[str]


@operation
def set_similarity(
    model: AskedModel,
    a: Annotated[Words | Text, "A list of words, or a text."],
    b: Annotated[Words | Text, "Another."],
    *,
    weighting: Weighting = "sif",
) -> SetSimilarity:
    """The cosine of two sets of words, or two texts, or one of each.

    A set's vector is the plain mean of its words'. A text's is its embedding.
    """
    segmenter = Segmenter(model.space)
    first, second = (
        known_text_vector(model, segmenter, side, param, weighting)
        if isinstance(side, str)
        else _set_vector(model, list(side), param)
        for param, side in (("a", a), ("b", b))
    )
    return SetSimilarity(
        _cosine(first.unit, second.unit),
        list(dict.fromkeys([*first.missing, *second.missing])),
        list(dict.fromkeys([*first.composed, *second.composed])),
    )


def _set_vector(model: LoadedModel, words: list[str], param: str) -> TextVector:
    if not words:
        raise InvalidRequest(f"{param} is empty. Give some words, or a text.", param)
    if not (terms := model.space.terms(words)):
        raise model.space.unknown(words[0], param)
    mean = np.mean([terms[word].vector for word in words if word in terms], axis=0)
    missing = [word for word in words if word not in terms]
    return TextVector(normalised(mean), missing=missing, composed=composed_words(terms.values()))


@dataclass(frozen=True)
class OddOneOut(Tabular):
    """The `word` that fits a list least.

    `scores` has each word's cosine with the mean of them all, the lowest first. `missing` lists the
    unknown words, which were left out, and `composed` those made from their n-grams.
    """

    word: str
    scores: list[ScoredWord]
    missing: list[str]
    composed: list[str]


@operation
def odd_one_out(model: AskedModel, words: Annotated[Words, "Three words or more."]) -> OddOneOut:
    """The word that is furthest from the mean of the words' unit vectors."""
    words = list(dict.fromkeys(words))
    found = model.space.terms(words)
    missing = [word for word in words if word not in found]
    terms = {term.word: term for term in found.values()}
    if len(terms) < MIN_ODD_ONE_WORDS:
        if missing:
            raise model.space.unknown(missing[0], "words")
        raise InvalidRequest(f"Give at least {MIN_ODD_ONE_WORDS} different words.", "words")
    units = unit_vectors(terms.values())
    cosines = (units @ normalised(units.mean(axis=0))).clip(-1, 1)
    scores = sorted(map(ScoredWord, terms, cosines.tolist()), key=lambda scored: scored.score)
    return OddOneOut(scores[0].word, scores, missing, composed_words(terms.values()))


def _cosine(first: Floats, second: Floats) -> float:
    return float((first @ second).clip(-1, 1))
