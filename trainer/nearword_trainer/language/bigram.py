"""The baseline language model: interpolated bigrams with modified Kneser-Ney smoothing.

Chen and Goodman (1998): counts of one, two and more each lose a discount of their own, and what
they lose is shared among all tokens by the number of contexts that each was seen in.
"""

import numpy as np
from scipy.optimize import minimize

from nearword.runtime.arrays import Floats, Ints
from nearword.text_models.language.tokenizer import END

DISCOUNT_RANGES = [(0.01, 1), (0.01, 2), (0.01, 3)]


class Bigram:
    """A bigram model counted on `train`, with the discounts that minimise the loss on `dev`."""

    def __init__(self, train: Ints, dev: Ints, vocabulary: int) -> None:
        self._vocabulary = vocabulary
        self._pairs, self._counts = np.unique(self._pair_keys(train), return_counts=True)
        before, after = np.divmod(self._pairs, vocabulary)
        self._totals = np.bincount(before, self._counts, vocabulary)
        self._followers = np.zeros((vocabulary, len(DISCOUNT_RANGES)))
        np.add.at(self._followers, (before, np.minimum(self._counts, 3) - 1), 1)
        # Half a context more for each, so that no token is impossible.
        contexts = np.bincount(after, minlength=vocabulary) + 0.5
        self._continuation = contexts / contexts.sum()
        self.discounts: Floats = minimize(
            lambda discounts: self._losses(dev, discounts).mean(),
            [0.7, 1.1, 1.4],
            bounds=DISCOUNT_RANGES,
        ).x

    def losses(self, stream: Ints) -> Floats:
        """-ln P of each token."""
        return self._losses(stream, self.discounts)

    def _losses(self, stream: Ints, discounts: Floats) -> Floats:
        pairs = self._pair_keys(stream)
        indices = np.searchsorted(self._pairs, pairs).clip(max=len(self._pairs) - 1)
        counts = np.where(self._pairs[indices] == pairs, self._counts[indices], 0)
        kept = counts - np.r_[0, discounts][np.minimum(counts, 3)]
        totals = self._totals[pairs // self._vocabulary]
        freed = self._followers[pairs // self._vocabulary] @ discounts + (totals == 0)
        return -np.log((kept + freed * self._continuation[stream]) / np.maximum(totals, 1))

    def _pair_keys(self, stream: Ints) -> Ints:
        return np.r_[END, stream[:-1]].astype(np.int64) * self._vocabulary + stream
