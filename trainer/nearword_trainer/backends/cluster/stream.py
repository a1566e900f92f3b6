"""An encoded corpus in the working store, and how tasks read it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from nearword.runtime.arrays import Ints
from nearword.vectors.phrases import NO_PHRASES, Phrases
from nearword_trainer.backends.cluster.store import Range, Store, as_array, from_array
from nearword_trainer.backends.cluster.task import Task
from nearword_trainer.corpus.encode import IngestedCorpus, write_stream
from nearword_trainer.corpus.encoded import LINE_END, TOKEN, EncodedCorpus
from nearword_trainer.corpus.summary import Summary
from nearword_trainer.kernels.chunks import ENDS_DOCUMENT

BLOCK = 1 << 22


@dataclass(frozen=True)
class Stream:
    """The token stream, in pieces end to end. A document's last line ends in ENDS_DOCUMENT."""

    pieces: tuple[Range, ...]

    @cached_property
    def _starts(self) -> Ints:
        return np.cumsum([0, *(piece.stop // TOKEN.itemsize for piece in self.pieces)])

    def __len__(self) -> int:
        return int(self._starts[-1])

    def read(self, store: Store, start: int, stop: int) -> Ints:
        cuts = (self._starts.clip(start, stop) - self._starts) * TOKEN.itemsize
        sizes = np.diff(self._starts.clip(start, stop)) * TOKEN.itemsize
        ranges = [
            Range(self.pieces[at].name, int(cuts[at]), int(cuts[at] + sizes[at]))
            for at in np.flatnonzero(sizes)
        ]
        return np.concatenate([np.empty(0, np.uint8), *store.read(ranges)]).view(TOKEN)

    def lines(self, store: Store, start: int, stop: int) -> Ints:
        """Read entries as algorithms see them, with LINE_END after every line."""
        entries = self.read(store, start, stop)
        return np.maximum(entries, LINE_END, out=entries)

    def blocks(self, store: Store, span: range) -> Iterator[Ints]:
        for start in span[::BLOCK]:
            yield self.read(store, start, min(start + BLOCK, span.stop))


@dataclass(frozen=True)
class StoredCorpus:
    """A reference to an encoded corpus in the working store.

    Small enough to go with every task. `metadata` has a record for each run of documents.
    """

    stream: Stream
    vocabulary: Range
    summary: Summary
    metadata: tuple[Range, ...] = ()


def put_vocabulary(
    store: Store, words: list[str], counts: Ints, phrases: Phrases = NO_PHRASES
) -> Range:
    return store.put_one(as_array(words), counts, as_array(list(phrases.pairs)))


def get_vocabulary(vocabulary: Range, task: Task) -> tuple[list[str], Ints, Phrases]:
    words, counts, pairs = task.store.get_one(vocabulary)
    return from_array(words), counts, Phrases(list(map(tuple, from_array(pairs))))


def put_piece(store: Store, blocks: Iterable[Ints]) -> Range:
    """Store blocks of tokens as one piece of a stream."""
    return store.write(block.view(np.uint8).data for block in blocks)


@dataclass(frozen=True)
class StreamedCorpus(EncodedCorpus):
    """A corpus read straight from the store, as one document, by a task that needs only part."""

    stream: Stream
    store: Store

    def read(self, start: int, stop: int) -> Ints:
        return self.stream.lines(self.store, start, stop)


def streamed(corpus: StoredCorpus, task: Task) -> StreamedCorpus:
    words, counts, _ = get_vocabulary(corpus.vocabulary, task)
    ends = np.array([0, len(corpus.stream)])
    return StreamedCorpus(task.scratch, words, counts, ends, corpus.stream, task.store)


def fetch(corpus: StoredCorpus, task: Task) -> IngestedCorpus:
    """Copy the corpus, without metadata, to this worker's disk, where its tasks share it."""

    def fill(folder: Path) -> None:
        blocks = corpus.stream.blocks(task.store, range(len(corpus.stream)))
        starts, _ = write_stream(blocks, folder / "tokens.bin", len(corpus.stream), task.progress)
        np.save(folder / "documents.npy", starts)

    folder = task.cached(corpus.vocabulary.name, fill)
    words, counts, phrases = get_vocabulary(corpus.vocabulary, task)
    starts = np.load(folder / "documents.npy")
    encoded = EncodedCorpus(folder / "tokens.bin", words, counts, starts)
    return IngestedCorpus(encoded, corpus.summary, {}, None, phrases)


def get_metadata(corpus: StoredCorpus, task: Task) -> dict[str, list[str]]:
    metadata: dict[str, list[str]] = {}
    for record in corpus.metadata:
        for column, values in from_array(*task.store.get_one(record)).items():
            metadata.setdefault(column, []).extend(values)
    return metadata


def put_corpus(ingested: IngestedCorpus, store: Store) -> StoredCorpus:
    """Copy a corpus from this worker's disk into the store."""
    corpus = ingested.corpus

    def blocks() -> Iterator[Ints]:
        for start in range(0, corpus.length, BLOCK):
            stop = min(start + BLOCK, corpus.length)
            here = slice(*np.searchsorted(corpus.document_starts, [start, stop], side="right"))
            block = corpus.read(start, stop)
            block[corpus.document_starts[here] - start - 1] = ENDS_DOCUMENT
            yield block

    vocabulary = put_vocabulary(store, corpus.words, corpus.counts, ingested.phrases)
    return StoredCorpus(Stream((put_piece(store, blocks()),)), vocabulary, ingested.summary)
