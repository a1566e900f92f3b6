"""One vector for a whole text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from nearword.arrays import Floats, Ints
from nearword.errors import InvalidRequest
from nearword.space import normalised
from nearword.tokenizer import Tokenizer

if TYPE_CHECKING:
    from nearword.model import Model

# A word of frequency p weighs SMOOTHING / (SMOOTHING + p), after Arora, Liang and Ma 2017.
SMOOTHING = 1e-3


@dataclass(frozen=True)
class Embeddings:
    """A row of `vectors` for each text. `coverage` is the share of its `tokens` that are known."""

    vectors: Floats
    coverage: list[float]
    tokens: list[int]


def embed(model: Model, texts: Sequence[str]) -> Embeddings:
    """The frequency-weighted mean of each text's word vectors, scaled to length 1.

    Common words weigh less, and word order is ignored. With no known word the vector is zero.
    """
    if isinstance(texts, str):
        raise InvalidRequest("texts is one string; give a list of texts.", "texts")
    space, tokenizer = model.space, model.opened(_tokenizer)
    find = cache(space.find)
    means = np.zeros((len(texts), space.dim), np.float32)
    coverage, lengths = [], []
    for at, text in enumerate(texts):
        tokens = tokenizer.tokenize(text)
        known = [row for row in map(find, tokens) if row is not None]
        rows, repeats = np.unique(np.array(known, np.int64), return_counts=True)
        weights = repeats * SMOOTHING / (SMOOTHING + _frequencies(model, rows))
        means[at] = weights / weights.sum() @ space.vectors[rows]
        coverage.append(len(known) / len(tokens) if tokens else 0.0)
        lengths.append(len(tokens))
    return Embeddings(normalised(means), coverage, lengths)


def _tokenizer(model: Model) -> Tokenizer:
    """An imported vocabulary may be cased, so its words are tried as typed before being folded."""
    imported = model.snapshot.manifest.origin.algorithm == "imported"
    return replace(model.space.tokenizer, keep_case=True) if imported else model.space.tokenizer


def _frequencies(model: Model, rows: Ints) -> Floats:
    """Without counts, by Zipf's law from the ranks."""
    if model.space.counts is None:
        return 1 / ((rows + 1) * (math.log(len(model)) + np.euler_gamma))
    return model.space.counts[rows] / model.opened(_total_count)


def _total_count(model: Model) -> int:
    return max(1, int(np.sum(model.space.counts)))  # type: ignore[arg-type]
