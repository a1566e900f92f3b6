"""Text embeddings: one vector for a whole text, by smooth inverse frequency (SIF) weighting."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from nearword.parts.loaded import LoadedModel
from nearword.runtime.arguments import type_checked
from nearword.runtime.arrays import Floats, Ints
from nearword.text.tokenizer import Tokenizer
from nearword.vectors.space import composed_words, normalised

# A word of frequency p weighs SMOOTHING / (SMOOTHING + p), after Arora, Liang and Ma 2017.
SMOOTHING = 1e-3


@dataclass(frozen=True)
class Embeddings:
    """The vectors of some texts.

    A row of `vectors` for each text. `coverage` is the share of its `tokens` that are known.

    `composed` lists each text's unknown words whose vectors were made from their n-grams.
    """

    vectors: Floats
    coverage: list[float]
    tokens: list[int]
    composed: list[list[str]]


@type_checked
def embed(model: LoadedModel, texts: Sequence[str]) -> Embeddings:
    """The frequency-weighted mean of each text's word vectors, scaled to length 1.

    Common words weigh less, and word order is ignored. With no known word the vector is zero.
    """
    space = model.space
    find = cache(space.find)
    means = np.zeros((len(texts), space.dim), np.float32)
    coverage, lengths, composed = [], [], []
    for at, text in enumerate(texts):
        tokens = _words(model, text, find)
        known = [row for row in map(find, tokens) if row is not None]
        rows, repeats = np.unique(np.array(known, np.int64), return_counts=True)
        weights = repeats * SMOOTHING / (SMOOTHING + _frequencies(model, rows))
        unseen = Counter(token for token in tokens if find(token) is None)
        from_ngrams = space.composed(list(unseen))
        # A word that was never seen has frequency 0, and so the full weight.
        weights = np.append(weights, [unseen[word] for word in from_ngrams])
        vectors = np.vstack([space.vectors[rows], *(term.vector for term in from_ngrams.values())])
        means[at] = weights / weights.sum() @ vectors
        composed.append(composed_words(from_ngrams.values()))
        coverage.append(len(known) / len(tokens) if tokens else 0.0)
        lengths.append(len(tokens))
    return Embeddings(normalised(means), coverage, lengths, composed)


def _words(model: LoadedModel, text: str, find: Callable[[str], int | None]) -> list[str]:
    """Tokenize a text and join its phrases.

    As in training, no phrase crosses a line. One too rare to have a vector stays two words.
    """
    tokenizer, phrases = model.opened(_tokenizer), model.space.phrases
    if not phrases.pairs:
        return tokenizer.tokenize(text)
    return [
        word
        for tokens in filter(None, map(tokenizer.tokenize, text.split("\n")))
        for joined, first, last in phrases.spans(tokens)
        for word in (tokens[first : last + 1] if find(joined) is None else [joined])
    ]


def _tokenizer(model: LoadedModel) -> Tokenizer:
    """The tokenizer for texts to embed.

    An imported vocabulary may be cased, so its words are tried as typed before being folded.
    """
    space = model.space
    return replace(space.tokenizer, keep_case=True) if space.imported else space.tokenizer


def _frequencies(model: LoadedModel, rows: Ints) -> Floats:
    """The rows' relative frequencies, from the counts or else from the ranks by Zipf's law."""
    if model.space.counts is None:
        return 1 / ((rows + 1) * (math.log(len(model)) + np.euler_gamma))
    return model.space.counts[rows] / model.opened(_total_count)


def _total_count(model: LoadedModel) -> int:
    return max(1, int(np.sum(model.space.counts)))  # type: ignore[arg-type]
