"""A sample of the pairs that never occur, for GloVe to push apart.

Plain GloVe skips them, so on little text nothing tells a rare word where it does not belong.
Swivel (Shazeer et al. 2016) fits them all, at a cost of the vocabulary's square.
"""

import numpy as np

from nearword.runtime.arrays import Ints
from nearword_trainer.cooccurrence.bands import Band
from nearword_trainer.kernels.glove import add_unseen


class UnseenPairs:
    """Draws `per_token` pairs for each token, and keeps those that the counts lack.

    A word is drawn in proportion to the square root of its count, so a word that a resample lacks
    is never drawn. The pairs lie in the same triangle as those of `count_cooccurrences`.
    """

    def __init__(self, counts: Ints, groups: int, per_token: float) -> None:
        self._shares = np.rint(np.sqrt(counts)).astype(np.int32)
        order = np.argsort(np.arange(len(counts)) % groups, kind="stable").astype(np.int32)
        # Each word as often as its share, in the triangle's order: a row's columns are a suffix.
        self._pool = np.repeat(order, self._shares[order])
        self._firsts = np.empty(len(counts), np.int64)
        self._firsts[order] = np.cumsum(self._shares[order])
        self._chance = 2 * per_token * float(counts.sum()) / max(1, len(self._pool)) ** 2

    def added_to(self, band: Band, seed: int) -> Band:
        """The band with a cell whose sum is 0 for each pair that was drawn and kept."""
        shares, size = self._shares[band.words], len(self._pool)
        firsts = np.where(shares > 0, self._firsts[band.words], size)
        strides = 1 / np.clip(self._chance * shares, 1e-12, 1)
        draws = np.minimum((size - firsts) / strides + 2, len(self._shares)).astype(np.int64)
        out = Band.with_room(band.words, len(band.columns) + int(draws.sum()))
        last_rows = np.full(len(self._shares), -1, np.int32)
        add_unseen(tuple(band), self._pool, firsts, strides, seed, last_rows, out[1:])
        return out.trimmed()
