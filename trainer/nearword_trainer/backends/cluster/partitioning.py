"""Partitioning a corpus's files among tasks: small files together, large plain ones in blocks."""

import codecs
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any

import regex

from nearword.files import Source
from nearword.files.records import Record, RecordTable
from nearword.text.markup import strip_certain_markup
from nearword.text.tokenizer import Tokenizer
from nearword_trainer.backends.cluster.store import Range, Store, as_array, from_array
from nearword_trainer.corpus.inputs import Input, open_input
from nearword_trainer.corpus.normalizing import HYPHENS, PIECE
from nearword_trainer.corpus.options import CorpusOptions
from nearword_trainer.corpus.wrapping import looks_wrapped
from nearword_trainer.documents.formats import FORMATS

# Text is about this many times the size of its compressed file.
COMPRESSION = 3
BATCH_CHARACTERS = 1 << 23
WINDOW = 1 << 16
# A window may start inside a character.
BROKEN_BYTES = 3
LINE_END = regex.compile(rf"[^\s\x1c-\x1f{HYPHENS}](?=[ \t\r]*+\n)")
WORD_END = regex.compile(rf"[^\s\x1c-\x1f{HYPHENS}](?= )")


@dataclass(frozen=True)
class Piece:
    """A file, or the block of it between the first cuts that follow the ends of `span`.

    Unlike an `Input` it holds no open table, which may hold text.
    """

    source: Source
    tabular: bool
    known: dict[str, str]
    span: range | None = None

    @property
    def weight(self) -> int:
        if self.span is not None:
            return len(self.span)
        return (self.source.stored_size or 0) * (COMPRESSION if self.source.compression else 1)


def put_rows(file: Input, store: Store) -> Iterator[Input]:
    """Copy a table in memory to the store, in batches that workers can read. A file stays whole."""
    if not isinstance(table := file.source.table, RecordTable):
        yield file
        return
    records = iter(table.records())
    while batch := _next_batch(records):
        place = store.put_one(as_array(batch))
        stored = replace(table, records=partial(_get_rows, store.url, place))
        source = replace(file.source, table=stored, stored_size=place.stop - place.start)
        yield replace(file, source=source, table=stored)


def _next_batch(records: Iterator[Record]) -> list[Record]:
    batch, size = [], 0
    for record in records:
        batch.append(record)
        if (size := size + len(str(record))) > BATCH_CHARACTERS:
            break
    return batch


def _get_rows(store: str, place: Range) -> list[Record]:
    return from_array(Store(store).get_one(place)[0])


def divide(
    inputs: Sequence[Input], reading: CorpusOptions, tasks: int, sizes: tuple[int, int]
) -> list[list[Piece]]:
    """Make about `tasks` partitions, in order, each of a size within `sizes` if it can be."""
    files = [Piece(file.source, file.table is not None, file.known) for file in inputs]
    if reading.dedupe:  # Whether a document is a repeat depends on all that came before it.
        return [files]
    size = min(max(sizes[0], sum(file.weight for file in files) // tasks), sizes[1])
    partitions: list[list[Piece]] = [[]]
    filled = 0
    for piece in (piece for file in files for piece in _blocks(file, reading, size)):
        if filled and filled + piece.weight > size:
            partitions.append([])
            filled = 0
        partitions[-1].append(piece)
        filled += piece.weight
    return partitions


def open_pieces(
    pieces: Sequence[Piece], columns: list[str], tokenizer: Tokenizer, reading: CorpusOptions
) -> Iterator[Input]:
    """Open a partition's pieces on a worker."""
    for piece in pieces:
        file = open_input(piece.source, piece.tabular, piece.known, columns, reading)
        if piece.span is None:
            yield file
            continue
        size = piece.source.size or 0
        # A token pattern may match across a space, so its text is cut only at a line's end.
        cut = partial(_first_cut, piece.source, tokenizer.pattern is None)
        start = cut(piece.span) if piece.span.start else 0
        if start is not None:
            stop = cut(range(piece.span.stop, size)) or size
            block = _block(piece.source, start, stop)
            yield replace(file, source=block, continued=start > 0, last=stop == size)


def _blocks(file: Piece, reading: CorpusOptions, size: int) -> list[Piece]:
    """Cut a large file into pieces of about `size` bytes.

    Only plain UTF-8 can be read from the middle.
    """
    length, step = file.source.size or 0, max(1, size // WINDOW) * WINDOW
    whole = file.tabular or file.source.archived or file.source.suffix in FORMATS
    if whole or length <= size or codecs.lookup(reading.encoding).name != "utf-8":
        return [file]
    if _is_cleaned(file.source, reading):
        return [file]
    return [replace(file, span=range(at, min(at + step, length))) for at in range(0, length, step)]


def _is_cleaned(source: Source, reading: CorpusOptions) -> bool:
    """Whether a cut could fall inside a tag, or between two lines that are to be joined."""
    if reading.strip_markup or reading.unwrap:
        return True
    with source.open_text(errors="replace") as text:
        start = text.read(2 * PIECE)
    has_tags = reading.strip_markup is None and strip_certain_markup(start).count(
        "<"
    ) < start.count("<")
    return has_tags or (reading.unwrap is None and looks_wrapped(start))


def _first_cut(source: Source, inside_lines: bool, span: range) -> int | None:
    """The first offset in `span` at which the file may be cut.

    Just after a word, so that the gap that follows, which may end a document, stays whole.

    Every span starts on a multiple of WINDOW, so the tasks on each side of a cut find the same one.
    """
    with source.open() as file:
        for start in span[::WINDOW]:
            file.seek(start)
            text = file.read(WINDOW).decode(errors="surrogateescape")
            found = LINE_END.search(text, BROKEN_BYTES)
            if inside_lines:
                found = found or WORD_END.search(text, BROKEN_BYTES)
            if found:
                cut = start + len(text[: found.end()].encode(errors="surrogateescape"))
                # A block that began with a patch of noise would be refused as a binary file.
                if not _block(source, cut, source.size or 0).is_binary():
                    return cut
    return None


def _block(source: Source, start: int, stop: int) -> Source:
    def opened() -> Any:
        return _FileSlice(source.open_stored(), start, stop)

    return replace(source, open_stored=opened, stored_size=stop - start)


class _FileSlice(io.RawIOBase):
    """The bytes of a file from `start` to `stop`, as a file."""

    def __init__(self, file: IO[bytes], start: int, stop: int) -> None:
        self._file, self._start, self._stop = file, start, stop
        file.seek(start)

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(min(len(buffer), self._stop - self._file.tell()))
        buffer[: len(data)] = data
        return len(data)

    def tell(self) -> int:
        return self._file.tell() - self._start

    def close(self) -> None:
        self._file.close()
        super().close()
