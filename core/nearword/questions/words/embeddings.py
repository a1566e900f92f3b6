"""Vectors as answers: words' own, and one for a whole text, as a mean of its words'."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from nearword.parts.loaded import AskedModel, LoadedModel
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    Texts,
    Words,
)
from nearword.runtime.tabular import Columns, Tabular
from nearword.vectors.segmenting import Segmenter
from nearword.vectors.space import composed_words, normalised

Weighting = Annotated[
    Literal["sif", "uniform"], "In a text, sif weighs common words less, and uniform all alike."
]
# A word of frequency p weighs SMOOTHING / (SMOOTHING + p), after Arora, Liang and Ma 2017.
SMOOTHING = 1e-3


@dataclass(frozen=True)
class Embeddings(Tabular):
    """The vectors of some texts.

    A row of `vectors` for each text. `coverage` is the share of its `tokens` that are known.

    `composed` lists each text's unknown words whose vectors were made from their n-grams.
    """

    vectors: Floats
    coverage: list[float]
    tokens: list[int]
    composed: list[list[str]]

    def _columns(self) -> Columns:
        return {"vector": self.vectors.tolist(), "coverage": self.coverage, "tokens": self.tokens}

    def _main_field(self) -> str:
        return "vectors"


@dataclass(frozen=True)
class TextVector:
    """The direction of a text or a set of words, and the words that it was made from.

    `rows` has the row of each known token, of `tokens` in all.
    """

    unit: Floats
    rows: Sequence[int] = ()
    tokens: int = 0
    missing: Sequence[str] = ()
    composed: Sequence[str] = ()


@operation
def embed(model: AskedModel, texts: Texts, *, weighting: Weighting = "sif") -> Embeddings:
    """The mean of each text's word vectors, scaled to length 1. A stored phrase is used whole.

    Word order is ignored. With no known word the vector is zero. A model of word pieces splits
    the text with its own tokenizer, and has its own weights.

    Example:
        >>> model.embed(["a king", "a queen"]).vectors.shape
        (2, 3)
    """
    segmenter = Segmenter(model.space)
    answer = Embeddings(np.zeros((len(texts), model.space.dim), np.float32), [], [], [])
    for at, text in enumerate(texts):
        found = _text_vector(model, segmenter, text, weighting)
        answer.vectors[at] = found.unit
        answer.coverage.append(len(found.rows) / found.tokens if found.tokens else 0.0)
        answer.tokens.append(found.tokens)
        answer.composed.append(list(found.composed))
    return answer


def known_text_vector(
    model: LoadedModel, segmenter: Segmenter, text: str, param: str, weighting: str = "sif"
) -> TextVector:
    """A text's vector, or `UnknownWord` if none of its words has one."""
    found = _text_vector(model, segmenter, text, weighting)
    if found.rows or found.composed:
        return found
    if not text.strip():
        raise InvalidRequest(f"{param} has an empty text. Give a word or more.", param)
    raise model.space.unknown(found.missing[0] if found.missing else text, param)


def _text_vector(model: LoadedModel, segmenter: Segmenter, text: str, weighting: str) -> TextVector:
    space, find = model.space, segmenter.find
    if space.pieces:
        known, count, missing = space.pieces.split(text)
        rows, repeats = np.unique(np.array(known, np.int64), return_counts=True)
        # A piece's weight is the length of its vector.
        vectors = space.vectors[rows] if weighting == "sif" else space.unit(rows)
        return TextVector(normalised(repeats.astype(np.float32) @ vectors), known, count, missing)
    tokens = segmenter.words(text)
    known = [row for row in map(find, tokens) if row is not None]
    rows, repeats = np.unique(np.array(known, np.int64), return_counts=True)
    discounts = SMOOTHING / (SMOOTHING + _frequencies(model, rows)) if weighting == "sif" else 1.0
    unseen = Counter(token for token in tokens if find(token) is None)
    from_ngrams = space.composed(list(unseen))
    # A word that was never seen has frequency 0, and so the full weight.
    weights = np.append(repeats * discounts, [unseen[word] for word in from_ngrams])
    vectors = np.vstack([space.vectors[rows], *(term.vector for term in from_ngrams.values())])
    mean = (weights / weights.sum() @ vectors).astype(np.float32)
    missing = [word for word in unseen if word not in from_ngrams]
    composed = composed_words(from_ngrams.values())
    return TextVector(normalised(mean), known, len(tokens), missing, composed)


def _frequencies(model: LoadedModel, rows: Ints) -> Floats:
    """The rows' relative frequencies, from the counts or else from the ranks by Zipf's law."""
    if model.space.counts is None:
        return 1 / ((rows + 1) * (math.log(len(model)) + np.euler_gamma))
    return model.space.counts[rows] / model.opened(_total_count)


def _total_count(model: LoadedModel) -> int:
    return max(1, int(np.sum(model.space.counts)))  # type: ignore[arg-type]


@dataclass(frozen=True)
class WordVector:
    """A word, as the model spells it, and its vector at its raw length."""

    word: str
    vector: list[float]


@dataclass(frozen=True)
class WordVectors(Tabular):
    """The vectors of some words: one for each known or `composed` word, in order."""

    vectors: list[WordVector]
    missing: list[str]
    composed: list[str]


@operation
def word_vectors(model: AskedModel, words: Words) -> WordVectors:
    """The words' vectors, at their raw lengths. Unknown words are listed in `missing`."""
    terms = model.space.terms(words)
    return WordVectors(
        [WordVector(terms[w].word, terms[w].vector.tolist()) for w in words if w in terms],
        list(dict.fromkeys(word for word in words if word not in terms)),
        composed_words(terms.values()),
    )
