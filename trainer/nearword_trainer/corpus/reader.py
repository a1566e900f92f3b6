"""Reading a corpus's files as one stream of text, filtered and deduplicated."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from tempfile import SpooledTemporaryFile

from nearword.files import Table
from nearword.files.columns import ListCell
from nearword.files.finding import InMemory
from nearword.files.saved_lists import are_tokens, saved_list
from nearword.files.source import DamagedFile
from nearword.files.workbooks import WorkbookTable
from nearword.runtime.environment import usable_cores
from nearword.runtime.errors import InvalidFile, InvalidRequest, NearwordError, abridged
from nearword.text.markup import strip_certain_markup, strip_markup
from nearword.text.tokenizer import VERBATIM, Tokenizer, token_line
from nearword_trainer.corpus.inputs import Input, find_inputs, with_citations
from nearword_trainer.corpus.metadata import WhereFilter, clean_value
from nearword_trainer.corpus.normalizing import (
    DOCUMENT_END,
    PIECE,
    TextPiece,
    cell_pieces,
    paragraph_line,
    prose_pieces,
    text_blocks,
)
from nearword_trainer.corpus.options import CorpusOptions
from nearword_trainer.corpus.stripping import strip_blocks
from nearword_trainer.corpus.summary import MARKUP, SHEETS, WRAPPED, Cleaning, SkipCounts
from nearword_trainer.corpus.wrapping import looks_wrapped
from nearword_trainer.documents.extraction import Extracted, extract_all
from nearword_trainer.documents.interface import Paragraph
from nearword_trainer.runtime.threads import ThreadPool

log = logging.getLogger("nearword")

PIECES_AHEAD = 8


@dataclass
class ReadStats:
    """Statistics of what has been read. Those of a corpus's shards add up to the whole's."""

    conditions: WhereFilter
    skipped: SkipCounts = field(default_factory=SkipCounts)
    cleaning: Cleaning = field(default_factory=Cleaning)
    files: int = 0
    found_text: bool = False

    def merge(self, share: "ReadStats") -> None:
        """Add a shard's statistics."""
        self.conditions.merge(share.conditions)
        self.skipped.counts.update(share.skipped.counts)
        self.skipped.unreadable_files.update(share.skipped.unreadable_files)
        self.skipped.undecodable_files.update(share.skipped.undecodable_files)
        self.cleaning.merge(share.cleaning)
        self.files += share.files
        self.found_text |= share.found_text

    def check_conditions(self, reading: CorpusOptions) -> None:
        """Refuse a `where` that matched no text, a wrong `encoding`, or no readable file.

        Values of `where` that matched nothing get a warning, and any cleaning is reported.
        """
        self.skipped.check_encoding(
            self.files + len(self.skipped.unreadable_files), skip=reading.encoding_errors == "skip"
        )
        if reading.where and not self.found_text:
            raise InvalidRequest(
                f"No text matches `where` {' and '.join(reading.where)}. "
                f"In the corpus, {self.conditions.values_seen()}.",
                "where",
            )
        if not self.found_text and (causes := [*self.skipped.unreadable_files.values()]):
            raise InvalidFile(f"No text could be read. {causes[0]}")
        if unmatched := self.conditions.unmatched():
            log.warning(f"No document has {abridged(unmatched)}. Check `where`.")
        self.cleaning.report()


class CorpusReader:
    """Streams a corpus's text with its metadata.

    `columns` names each piece's values. `read_stats` is updated as the text is read. With `cite`,
    documents such as PDFs also have their file and page among the columns.
    """

    def __init__(
        self,
        paths: Sequence[str],
        tokenizer: Tokenizer,
        reading: CorpusOptions,
        *,
        cite: bool = False,
    ) -> None:
        reading = reading.for_tokenizer(tokenizer)
        self._tokenizer, self._reading, self._checks_conditions = tokenizer, reading, True
        self.paths = ["the data" if isinstance(path, InMemory) else str(path) for path in paths]
        self.read_stats = ReadStats(WhereFilter(reading))
        self._has_seen_list = False
        self._filters = self.read_stats.conditions.columns
        inputs, self.columns = find_inputs(paths, reading, self._filters, self.skipped)
        self._page_column = None
        if cite:
            inputs, self.columns, self._page_column = with_citations(
                inputs, self.columns, self._filters
            )
        if self._page_column and reading.document == "file":
            log.warning('With `document="file"`, evidence cannot name a PDF\'s page.')
        self.inputs = [file for file in inputs if file.table or self._accept(file.known, "files")]
        self.read_stats.files = len(self.inputs)

    @property
    def skipped(self) -> SkipCounts:
        return self.read_stats.skipped

    def share(self, inputs: list[Input]) -> "CorpusReader":
        """A reader of one shard's inputs. Whoever adds up the statistics checks the conditions."""
        share = copy(self)
        share.inputs, share.read_stats, share._checks_conditions = (
            inputs,
            ReadStats(WhereFilter(self._reading)),
            False,
        )
        return share

    def passages(self, workers: ThreadPool | None = None) -> Iterator[TextPiece]:
        """The corpus's text in order. `workers` decompress the next files meanwhile."""
        passages = self._counted(chain.from_iterable(self._by_file(workers)))
        if self._reading.dedupe:
            return _without_duplicates(passages, self._tokenizer, self.skipped.counts)
        return passages

    def _by_file(self, workers: ThreadPool | None) -> Iterator[Iterator[TextPiece]]:
        reading = self._reading
        prose = (file for file in self.inputs if not file.table and not file.format)
        compressed = (self._prose(file) for file in prose if file.source.compression)
        started = workers.map(_prefetch, compressed) if workers else compressed
        extracted = extract_all(
            [file.source for file in self.inputs if file.format],
            reading.decoding,
            lemmas=reading.lemmas,
            processes=workers.threads if workers else usable_cores(),
        )
        with closing(extracted):
            for file in self.inputs:
                if file.table:
                    yield self._until_damage(file, self._rows(file, file.table))
                elif file.format:
                    yield self._document(file, next(extracted))
                else:
                    pieces = next(started) if file.source.compression else self._prose(file)
                    yield self._until_damage(file, pieces)

    def _until_damage(self, file: Input, pieces: Iterator[TextPiece]) -> Iterator[TextPiece]:
        """A file's text. Damage may show only after some of a large file has been passed on."""
        last = None
        try:
            for last in pieces:
                yield last
        except DamagedFile as error:
            if last is None or not file.source.listed:
                self._skip(file, error)
                return
            self.skipped.add_damaged_end(file.source, error)
            if not last.text.endswith(DOCUMENT_END):
                yield TextPiece(DOCUMENT_END, last.values)

    def _skip(self, file: Input, error: NearwordError) -> None:
        """Report a file that cannot be read, or raise the error if the user named it."""
        if not file.source.listed:
            raise error
        self.skipped.add_unreadable(file.source, error)
        self.read_stats.files -= 1

    def _counted(self, passages: Iterator[TextPiece]) -> Iterator[TextPiece]:
        for passage in passages:
            self.read_stats.found_text = True
            if self._reading.encoding_errors == "replace":
                self.skipped.counts["undecodable characters"] += passage.text.count("\ufffd")
            yield passage
        if self._checks_conditions:
            self.read_stats.check_conditions(self._reading)

    def _accept(self, known: dict[str, str], unit: str) -> bool:
        if self.read_stats.conditions.accept(known):
            return True
        self.skipped.counts[f"{unit} filtered out"] += 1
        return False

    def _prose(self, file: Input) -> Iterator[TextPiece]:
        reading, values = self._reading, self._values(file, "")
        with file.source.open_text(**reading.decoding) as text:
            blocks, cleaned = text_blocks(text), partial(self.read_stats.cleaning.add, file.source)
            if reading.strip_markup is not False:
                changed = partial(cleaned, MARKUP)
                blocks = strip_blocks(blocks, certain=not reading.strip_markup, on_change=changed)
            first, unwrap = "".join(islice(blocks, 2)), bool(reading.unwrap)
            # Only a file that is not wrapped is ever divided among workers.
            if reading.unwrap is None and file.last and not file.continued:
                unwrap = looks_wrapped(first)
            if unwrap:
                cleaned(WRAPPED)
            blocks = chain([first], blocks)
            for piece in prose_pieces(
                blocks, reading, unwrap=unwrap, started=file.continued, last=file.last
            ):
                yield TextPiece(piece, values)

    def _document(self, file: Input, extracted: Extracted) -> Iterator[TextPiece]:
        if isinstance(extracted, NearwordError):
            self._skip(file, extracted)
            return
        paragraphs, omissions = extracted
        for omission in omissions:
            self.skipped.add_omission(file.source, omission)
        lines = (line for paragraph in paragraphs if (line := self._line(file, paragraph)).text)
        if (first := next(lines, None)) is None:
            self.skipped.counts["empty files"] += 1
            self.read_stats.files -= 1
        elif self._reading.document == "file":
            values = self._values(file, "")
            yield TextPiece(first.text, values)
            yield from (TextPiece("\n" + line.text, values) for line in lines)
            yield TextPiece(DOCUMENT_END, values)
        else:
            for text, page in chain([first], lines):
                yield TextPiece(text + DOCUMENT_END, self._values(file, page))

    def _line(self, file: Input, paragraph: Paragraph) -> Paragraph:
        assert file.format
        text = strip_markup(paragraph.text) if self._reading.strip_markup else paragraph.text
        dehyphenate = self._reading.dehyphenate or file.format.hyphenated
        return Paragraph(paragraph_line(text, dehyphenate=dehyphenate), paragraph.page)

    def _values(self, file: Input, page: str) -> tuple[str, ...]:
        return tuple(page if c == self._page_column else file.known[c] for c in self.columns)

    def _rows(self, file: Input, table: Table) -> Iterator[TextPiece]:
        if isinstance(table, WorkbookTable) and len(table.sheets) > 1:
            self.read_stats.cleaning.add(file.source, SHEETS)
        known = dict(file.known)
        names = [name for name in self.columns + self._filters if name not in known]
        values = tuple(known.get(name, "") for name in self.columns)
        for text, *cells in table.rows([self._reading.text_column or "", *names]):
            if names:
                known.update(zip(names, map(clean_value, cells), strict=True))
                values = tuple([known[name] for name in self.columns])
            if self._reading.where and not self._accept(known, "rows"):
                continue
            if not (text := self._cell(text, file)):
                self.skipped.counts["rows without text"] += 1
                continue
            for piece in cell_pieces(text, dehyphenate=self._reading.dehyphenate):
                yield TextPiece(piece, values)

    def _cell(self, cell: str, file: Input) -> str:
        """The text of a cell, which may be a list or hold markup."""
        if cell.startswith("[") and not isinstance(cell, ListCell):
            cell = cell if (listed := saved_list(cell, file.source.name)) is None else listed
        if cell and isinstance(cell, ListCell):
            cell = self._listed(cell)
        if self._reading.strip_markup is False:
            return cell
        shown = (strip_markup if self._reading.strip_markup else strip_certain_markup)(cell)
        if shown != cell:
            self.read_stats.cleaning.add(file.source, MARKUP)
        return shown.strip()

    def _listed(self, cell: ListCell) -> str:
        """The text of a cell that holds a list, whose items may be tokens or paragraphs."""
        if self._tokenizer.kind == VERBATIM:
            return token_line(cell.items)
        if not self._has_seen_list:
            self._has_seen_list = True
            if are_tokens(cell.items):
                log.warning(
                    f"The text is lists such as {abridged(cell.items, 3)}, which "
                    'are being tokenized again. To keep each item whole, give `tokenizer="none"`.'
                )
        return cell


def _prefetch(_: int, passages: Iterator[TextPiece]) -> Iterator[TextPiece]:
    """Read a file's first pieces now, on a worker thread. Damage is raised in the file's turn."""
    first: list[TextPiece] = []
    try:
        first.extend(islice(passages, PIECES_AHEAD))
    except DamagedFile as error:
        passages = _raising(error)
    return chain(iter(first), passages)


def _raising(error: Exception) -> Iterator[TextPiece]:
    yield from ()
    raise error


def _without_duplicates(
    passages: Iterable[TextPiece], tokenizer: Tokenizer, skipped: Counter[str]
) -> Iterator[TextPiece]:
    """Drop documents that repeat an earlier one.

    Documents are the same when they differ only in white space and what the tokenizer folds.
    """
    seen: set[bytes] = set()
    digest = hashlib.blake2b(digest_size=12)
    # A document that spans passages waits here, since it may be too long for memory.
    held: list[int] = []
    with SpooledTemporaryFile(PIECE, "w+", encoding="utf-8", newline="", errors="replace") as spool:
        for text, values in passages:
            *endings, rest = text.split(DOCUMENT_END)
            for ending in endings:
                digest.update(_canonical(ending, tokenizer))
                key, digest = digest.digest(), hashlib.blake2b(digest_size=12)
                if key in seen:
                    skipped["repeated documents"] += 1
                else:
                    seen.add(key)
                    yield from (TextPiece(piece, values) for piece in _replay(spool, held))
                    yield TextPiece(ending + DOCUMENT_END, values)
                if held:
                    held.clear()
                    spool.seek(0)
                    spool.truncate()
            if rest:
                digest.update(_canonical(rest, tokenizer))
                held.append(len(rest))
                spool.write(rest)


def _canonical(text: str, tokenizer: Tokenizer) -> bytes:
    """The bytes by which documents are compared."""
    return " ".join([*tokenizer.fold(text).split(), ""]).encode(errors="replace")


def _replay(spool: "SpooledTemporaryFile[str]", lengths: list[int]) -> Iterator[str]:
    """The pieces of a document that were held in the spool."""
    if lengths:
        spool.seek(0)
        yield from map(spool.read, lengths)
