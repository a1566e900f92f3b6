"""A classifier's linear model, over TF-IDF of unigrams and bigrams and pooled word vectors."""

from typing import Any, NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.text_models.classifiers.encoding import UNKNOWN, EncodedTexts

Sparse = Any


class LinearModel(NamedTuple):
    """The weights of a logistic regression. The field names are stored.

    `grams` are sorted keys, as `ngram_keys` makes them, in step with `idf` and `gram_weights`.
    """

    grams: Ints
    idf: Floats
    gram_weights: Floats
    vector_weights: Floats
    bias: Floats

    def logits(self, texts: EncodedTexts) -> Floats:
        from_ngrams = tf_idf(texts, self.grams, self.idf) @ self.gram_weights
        return (
            from_ngrams + pooling_matrix(texts) @ (texts.vectors @ self.vector_weights) + self.bias
        )


def ngram_keys(texts: EncodedTexts) -> tuple[Ints, Ints]:
    """The text index and integer key of every unigram and bigram of known terms."""
    term_ids, text_index = texts.term_ids[texts.ids], texts.text_index
    known = term_ids != UNKNOWN
    paired = known[:-1] & known[1:] & (text_index[:-1] == text_index[1:])
    pairs = term_ids[:-1][paired] << 32 | term_ids[1:][paired]
    return np.append(text_index[known], text_index[1:][paired]), np.append(term_ids[known], pairs)


def tf_idf(texts: EncodedTexts, grams: Ints, idf: Floats) -> Sparse:
    """The TF-IDF matrix: a row of unit length for each text, with sublinear term frequency."""
    rows, keys = ngram_keys(texts)
    columns = np.searchsorted(grams, keys).clip(max=len(grams) - 1)
    found = grams[columns] == keys
    matrix = _counts(rows[found], columns[found], (len(texts), len(grams)))
    matrix.data = (1 + np.log(matrix.data)) * idf[matrix.indices]
    return _normalise_rows(matrix)


def pooling_matrix(texts: EncodedTexts) -> Sparse:
    """The matrix that sums each text's vectors, scaled so that any length spreads about alike."""
    matrix = _counts(texts.text_index, texts.ids, (len(texts), len(texts.term_ids)))
    matrix.data = 1 + np.log(matrix.data)
    return _normalise_rows(matrix)


def _normalise_rows(matrix: Sparse) -> Sparse:
    matrix.data /= np.repeat(np.sqrt(matrix.power(2).sum(axis=1)), np.diff(matrix.indptr))
    return matrix


def _counts(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Sparse:
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)
