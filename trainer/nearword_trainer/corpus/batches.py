"""Passages joined into batches of UTF-8, each a short task for a kernel."""

from collections.abc import Iterator

from nearword_trainer.corpus.kept_text import TextKeeper
from nearword_trainer.corpus.passages import DOCUMENT_END
from nearword_trainer.corpus.reader import CorpusReader
from nearword_trainer.corpus.summary import Sample
from nearword_trainer.runtime.threads import Workers

BATCH = 1 << 21


class Batches:
    """Iterating also gathers each document's metadata, a sample and, if asked, the text."""

    def __init__(self, reader: CorpusReader, keeper: TextKeeper | None, workers: Workers) -> None:
        self._passages, self._keeper = reader.passages(workers), keeper
        self._values: dict[str, str] = {}
        self.metadata: dict[str, list[str]] = {column: [] for column in reader.columns}
        self.sample = Sample()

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
        if self._keeper:
            self._keeper.add(batch)
        return batch
