"""Joining text into batches of UTF-8 for the kernels, and keeping a copy for `keep_text`."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nearword.runtime.arrays import Ints
from nearword_trainer.corpus.normalizing import DOCUMENT_END
from nearword_trainer.corpus.reader import CorpusReader
from nearword_trainer.corpus.summary import TextSample
from nearword_trainer.runtime.threads import ThreadPool

BATCH = 1 << 21


@dataclass(frozen=True)
class KeptText:
    """The corpus's text on disk, with the offsets of its lines and documents.

    `path` is UTF-8, with one line for each LINE_END of the token stream. Line `i` is the bytes from
    `line_starts[i]` to `line_starts[i + 1]`, its newline included. Document `d` is the lines from
    `document_lines[d]` to `document_lines[d + 1]`.
    """

    path: Path
    line_starts: Ints
    document_lines: Ints


class KeptTextWriter:
    """Appends batches to the kept text, and records where its lines and documents start."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._size = 0
        self._line_starts, self._document_lines = array("q", [0]), array("q", [0])
        path.write_bytes(b"")

    def add(self, batch: bytes) -> None:
        lines = batch.replace(DOCUMENT_END.encode(), b"\n")
        with self._path.open("ab") as file:
            file.write(lines)
        ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n"))
        last = np.flatnonzero(np.frombuffer(batch, np.uint8)[ends] == ord(DOCUMENT_END))
        self._document_lines.frombytes((len(self._line_starts) + last).tobytes())
        self._line_starts.frombytes((self._size + ends + 1).tobytes())
        self._size += len(batch)

    def finish(self) -> KeptText:
        return KeptText(self._path, np.asarray(self._line_starts), np.asarray(self._document_lines))


class Batches:
    """A corpus's text as batches of bytes, each a short task for a kernel.

    Iterating also gathers each document's metadata, a sample and, if asked, the text.
    """

    def __init__(
        self, reader: CorpusReader, text_writer: KeptTextWriter | None, workers: ThreadPool
    ) -> None:
        self._passages, self._text_writer = reader.passages(workers), text_writer
        self._values: dict[str, str] = {}
        self.metadata: dict[str, list[str]] = {column: [] for column in reader.columns}
        self.sample = TextSample()

    def __iter__(self) -> Iterator[bytes]:
        pieces: list[bytes] = []
        size = 0
        for text, values in self._passages:
            if values:
                self._record(values, text.count(DOCUMENT_END))
            # JSON can hold half of a surrogate pair, which has no encoding.
            pieces.append(text.encode(errors="replace"))
            size += len(pieces[-1])
            if size >= BATCH:
                yield self._join(pieces)
                pieces, size = [], 0
        if pieces:
            yield self._join(pieces)

    def _record(self, values: tuple[str, ...], documents: int) -> None:
        for column, value in zip(self.metadata.values(), values, strict=True):
            if value not in self._values:
                self._values[value] = value.encode(errors="replace").decode()
            column += [self._values[value]] * documents

    def _join(self, pieces: list[bytes]) -> bytes:
        batch = b"".join(pieces)
        self.sample.add(batch)
        if self._text_writer:
            self._text_writer.add(batch)
        return batch
