"""New corpora from an encoded one, without tokenizing again."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from nearword.runtime.arrays import Ints
from nearword_trainer.corpus.encoded import LINE_END, TOKEN, EncodedCorpus
from nearword_trainer.corpus.vocabulary import rank_words

BLOCK = 1 << 21
DROPPED = -2


def select_documents(corpus: EncodedCorpus, documents: Ints, path: Path) -> EncodedCorpus:
    """A corpus of these documents in this order, repeats included. Words keep their rows."""
    documents = np.asarray(documents, np.int64)
    starts, stops = corpus.document_starts[documents], corpus.document_starts[documents + 1]
    counts = np.zeros(len(corpus.words), np.int64)
    with path.open("wb") as file:
        for block in _gather(corpus, starts, stops):
            file.write(block.data)
            counts += np.bincount(block[block != LINE_END], minlength=len(counts))
    new_starts = np.concatenate([[0], np.cumsum(stops - starts, dtype=np.int64)])
    return EncodedCorpus(path, corpus.words, counts, new_starts)


def drop_rare(corpus: EncodedCorpus, min_count: int, path: Path) -> EncodedCorpus:
    """A corpus without the words below `min_count`, whose vocabulary is ranked afresh."""
    kept = rank_words(corpus.words, corpus.counts, max(1, min_count))
    new_rows = np.full(len(corpus.words) + 1, DROPPED, TOKEN)
    new_rows[kept], new_rows[LINE_END] = np.arange(len(kept)), LINE_END
    starts, length = np.zeros(corpus.documents + 1, np.int64), 0
    with path.open("wb") as file:
        for start in range(0, corpus.length, BLOCK):
            stop = min(start + BLOCK, corpus.length)
            block = new_rows[corpus.read(start, stop)]
            survivors = np.flatnonzero(block != DROPPED)
            file.write(block[survivors].data)
            here = slice(*np.searchsorted(corpus.document_starts, [start, stop], side="right"))
            starts[here] = length + np.searchsorted(survivors, corpus.document_starts[here] - start)
            length += len(survivors)
    words = [corpus.words[row] for row in kept.tolist()]
    return EncodedCorpus(path, words, corpus.counts[kept], starts)


def _gather(corpus: EncodedCorpus, starts: Ints, stops: Ints) -> Iterator[Ints]:
    """The stream's ranges end to end, in blocks that are valid until the next is taken."""
    block = np.empty(BLOCK, TOKEN)
    filled = 0
    with corpus.path.open("rb") as file:
        for start, length in zip(map(int, starts), map(int, stops - starts), strict=True):
            file.seek(start * TOKEN.itemsize)
            while length:
                step = min(length, BLOCK - filled)
                file.readinto(block[filled : filled + step].data)
                filled, length = filled + step, length - step
                if filled == BLOCK:
                    yield block
                    filled = 0
    yield block[:filled]
