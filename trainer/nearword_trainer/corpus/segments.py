"""The corpus as chunk numbers on disk, while the vocabulary is still unknown.

A segment is a stretch of the corpus with a numbering of its own. A new one starts when the
chunk table is full, which bounds the table's memory.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from nearword.runtime.arrays import Ints
from nearword_trainer.corpus.chunks import ChunkedBatch, Chunker, ChunkTable
from nearword_trainer.corpus.encoded import TOKEN
from nearword_trainer.kernels import chunks as kernels

MAX_CHUNKS = 1 << 20
MAX_BYTES = 1 << 25
BATCH_CHUNKS = 1 << 15
BATCH_NUMBERS = 1 << 18


@dataclass(frozen=True)
class ChunkRows:
    """The map from a segment's chunks to their words' vocabulary rows.

    Chunk `c` is the `rows` from `starts[c]` to `starts[c + 1]`.
    """

    starts: Ints
    rows: Ints

    def to_rows(self, numbers: Ints) -> Ints:
        out = np.empty(kernels.expanded_length(numbers, self.starts), TOKEN)
        kernels.expand_chunks(numbers, self.starts, self.rows, out)
        return out


@dataclass(frozen=True)
class Segment:
    """A file of chunk numbers, beside a file of each distinct chunk's words and count."""

    path: Path

    def word_counts(self) -> Iterator[tuple[list[str], Ints]]:
        """Batches of words and counts. A word appears once for each chunk that holds it."""
        for words, lengths, counts in self._word_batches():
            yield words, np.repeat(counts, lengths)

    def chunk_rows(self, row_of: Mapping[str, int]) -> ChunkRows:
        lengths: list[Ints] = [np.zeros(1, np.int64)]
        rows: list[Ints] = [np.zeros(0, TOKEN)]
        for words, sizes, _ in self._word_batches():
            lengths.append(sizes)
            rows.append(np.fromiter(map(row_of.get, words, repeat(-1)), TOKEN, len(words)))
        every = np.concatenate(rows)
        kept_before = np.concatenate([[0], np.cumsum(every >= 0)]).astype(np.int32)
        return ChunkRows(kept_before[np.cumsum(np.concatenate(lengths))], every[every >= 0])

    def numbers(self) -> Iterator[Ints]:
        with self.path.open("rb") as file:
            while len(numbers := np.fromfile(file, TOKEN, BATCH_NUMBERS)):
                yield numbers

    def save_words(self, table: ChunkTable, counts: Ints, chunker: Chunker) -> None:
        """Tokenize the table's chunks, and save their words with the chunks' counts."""
        with self._words.open("wb") as file:
            for index, chunks in enumerate(table.chunks(BATCH_CHUNKS)):
                words, lengths = chunker.words(chunks)
                text = "\n".join([*words, ""]).encode()
                np.save(file, np.frombuffer(text, np.uint8))
                np.save(file, lengths)
                np.save(file, counts[index * BATCH_CHUNKS :][: len(chunks)])

    def files(self) -> tuple[Path, Path]:
        return self.path, self._words

    def remove(self) -> None:
        for file in self.files():
            file.unlink()

    @property
    def _words(self) -> Path:
        return self.path.with_suffix(".words")

    def _word_batches(self) -> Iterator[tuple[list[str], Ints, Ints]]:
        with self._words.open("rb") as file:
            while file.peek(1):
                words = np.load(file).tobytes().decode().split("\n")[:-1]
                yield words, np.load(file), np.load(file)


def write_segments(
    batches: Iterable[ChunkedBatch], folder: Path, chunker: Chunker
) -> list[Segment]:
    """Renumber batches into segments, in order, so that the numbers do not depend on threads."""
    segments: list[Segment] = []
    remaining = iter(batches)
    for first in remaining:
        segments.append(Segment(folder / f"{len(segments)}.chunks"))
        table, counts = ChunkTable(chunker.roles), np.zeros(0, np.int64)
        with segments[-1].path.open("wb") as file:
            for batch in chain([first], remaining):
                shared = table.number(batch.distinct)[::2]
                counts = np.pad(counts, (0, table.size - len(counts)))
                counts[shared] += batch.counts
                # The two ends are negative, so they index the last two entries.
                ends = np.array([kernels.ENDS_DOCUMENT, kernels.ENDS_LINE], TOKEN)
                file.write(np.concatenate([shared, ends]).take(batch.numbers).data)
                if table.size > MAX_CHUNKS or len(table.distinct) > MAX_BYTES:
                    break
        segments[-1].save_words(table, counts, chunker)
    return segments
