"""The units in which a corpus is resampled, and the drawing of a sample.

A unit is a document together with its copies. In a corpus of few documents it is a block of one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.corpus.encoded import LINE_END, EncodedCorpus
from nearword_trainer.corpus.subsets import select_documents

# A corpus that weighs as fewer documents than this is cut into about BLOCKS blocks.
MIN_DOCUMENTS, BLOCKS = 20, 50
# How often each of eight units is drawn: a bootstrap's mean, variance and share left out.
DRAWS = np.array([0, 0, 0, 1, 1, 1, 2, 3])
CHUNK = 1 << 21

Unit = Literal["documents", "blocks"]


@dataclass(frozen=True)
class Spread:
    """Over how many units each word is spread: (Σ c)² / Σ c², for its count c in each."""

    unit: Unit
    documents: Floats


@dataclass(frozen=True)
class Units:
    """A corpus whose documents are the pieces to draw, and the unit that each belongs to."""

    unit: Unit
    pieces: EncodedCorpus
    unit_of: Ints

    @classmethod
    def of(cls, corpus: EncodedCorpus) -> "Units":
        """The corpus's documents, or blocks of them if they are too few."""
        whole = cls("documents", corpus, _same_words(corpus))
        if whole.effective_number() >= MIN_DOCUMENTS:
            return whole
        _, originals = np.unique(whole.unit_of, return_index=True)
        size = -(-int(np.diff(corpus.document_starts)[originals].sum()) // BLOCKS)
        ends = zip(corpus.document_starts, corpus.document_starts[1:], strict=False)
        starts = np.concatenate([*(np.arange(*span, size) for span in ends), [corpus.length]])
        blocks = replace(corpus, document_starts=starts)
        return cls("blocks", blocks, _same_words(blocks))

    def sizes(self) -> Floats:
        return np.bincount(self.unit_of, np.diff(self.pieces.document_starts)).astype(np.float64)

    def effective_number(self) -> float:
        """Kish's effective size: a few long units count as few, whatever surrounds them."""
        sizes = self.sizes()
        return float(sizes.sum() ** 2 / (sizes @ sizes))

    def sample(self, random: np.random.Generator, path: Path) -> EncodedCorpus:
        """Write a bootstrap sample to `path`.

        Units of like length share out DRAWS. Every sample then has about the same size and leaves
        out about as much, which matters when a single one sets the width of every interval.
        """
        sizes = self.sizes()
        rounds = np.tile(DRAWS, (-(-len(sizes) // len(DRAWS)), 1))
        draws = np.empty(len(sizes), np.int64)
        longest_first = np.lexsort((random.random(len(sizes)), -sizes))
        draws[longest_first] = random.permuted(rounds, axis=1).ravel()[: len(sizes)]
        drawn = np.repeat(np.arange(len(self.unit_of)), draws[self.unit_of])
        return select_documents(self.pieces, drawn, path)

    def spread(self) -> Spread:
        """Each word's effective number of units."""
        from scipy import sparse

        shape = (int(self.unit_of.max()) + 1, len(self.pieces.words))
        counts = sparse.csr_array(shape, dtype=np.float32)
        for pieces, words in _tokens(self.pieces):
            cells = (self.unit_of[pieces], words)
            counts += sparse.csr_array((np.ones(len(words), np.float32), cells), shape)
        squares = np.bincount(counts.indices, np.square(counts.data, dtype=float), shape[1])
        effective = np.square(self.pieces.counts, dtype=float) / squares.clip(min=1)
        return Spread(self.unit, effective.astype(np.float32))


def _same_words(corpus: EncodedCorpus) -> Ints:
    """A number for each document, which those with the same words as often share."""
    codes = np.random.default_rng(0).integers(2**64, size=len(corpus.words), dtype=np.uint64)
    sums = np.zeros(corpus.documents, np.uint64)
    for documents, words in _tokens(corpus):
        np.add.at(sums, documents, codes[words])
    return np.unique(sums, return_inverse=True)[1]


def _tokens(corpus: EncodedCorpus) -> Iterator[tuple[Ints, Ints]]:
    """The document and the word of every token, a chunk at a time."""
    for start in range(0, corpus.length, CHUNK):
        words = corpus.read(start, min(start + CHUNK, corpus.length))
        within = np.diff((corpus.document_starts - start).clip(0, len(words)))
        documents = np.repeat(np.arange(corpus.documents, dtype=np.int32), within)
        yield documents[words != LINE_END], words[words != LINE_END]
