"""The half of a classifier that counts: TF-IDF of terms and pairs, and the texts' mean vectors."""

from typing import Any, NamedTuple

import numpy as np

from nearword.classifiers.encoding import UNKNOWN, Encoded
from nearword.runtime.arrays import Floats, Ints

Sparse = Any


class Linear(NamedTuple):
    """`grams` are sorted keys, as `grams_in` makes them, in step with `idf` and `gram_weights`."""

    grams: Ints
    idf: Floats
    gram_weights: Floats
    vector_weights: Floats
    bias: Floats

    def logits(self, texts: Encoded) -> Floats:
        counted = tf_idf(texts, self.grams, self.idf) @ self.gram_weights
        return counted + averaging(texts) @ (texts.vectors @ self.vector_weights) + self.bias


def grams_in(texts: Encoded) -> tuple[Ints, Ints]:
    """The text and the key of every known term, and of every pair of known neighbours."""
    own, text_of = texts.own[texts.ids], texts.text_of
    known = own != UNKNOWN
    paired = known[:-1] & known[1:] & (text_of[:-1] == text_of[1:])
    pairs = own[:-1][paired] << 32 | own[1:][paired]
    return np.append(text_of[known], text_of[1:][paired]), np.append(own[known], pairs)


def tf_idf(texts: Encoded, grams: Ints, idf: Floats) -> Sparse:
    """One row of unit length for each text, with counts damped by their logarithm."""
    rows, keys = grams_in(texts)
    columns = np.searchsorted(grams, keys).clip(max=len(grams) - 1)
    found = grams[columns] == keys
    matrix = _counts(rows[found], columns[found], (len(texts), len(grams)))
    matrix.data = (1 + np.log(matrix.data)) * idf[matrix.indices]
    matrix.data /= np.repeat(np.sqrt(matrix.power(2).sum(axis=1)), np.diff(matrix.indptr))
    return matrix


def averaging(texts: Encoded) -> Sparse:
    """The matrix that sums each text's vectors, scaled so that any length spreads about alike."""
    matrix = _counts(texts.text_of, texts.ids, (len(texts), len(texts.own)))
    matrix.data = 1 + np.log(matrix.data)
    matrix.data /= np.repeat(np.sqrt(matrix.power(2).sum(axis=1)), np.diff(matrix.indptr))
    return matrix


def _counts(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Sparse:
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)
