"""Reading a corpus's files as one stream of text, filtered and deduplicated."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import chain, islice
from tempfile import SpooledTemporaryFile

from nearword.files import Table
from nearword.files.columns import ListCell
from nearword.files.finding import abridged
from nearword.runtime.errors import InvalidRequest
from nearword.text.tokenizer import VERBATIM, Tokenizer, token_line
from nearword_trainer.corpus.inputs import Input, find_inputs
from nearword_trainer.corpus.metadata import WhereFilter, clean_value
from nearword_trainer.corpus.normalizing import (
    DOCUMENT_END,
    PIECE,
    TextPiece,
    cell_pieces,
    prose_pieces,
)
from nearword_trainer.corpus.options import CorpusOptions
from nearword_trainer.corpus.summary import SkipCounts
from nearword_trainer.runtime.threads import ThreadPool

log = logging.getLogger("nearword")

PIECES_AHEAD = 8
MAX_WORDS_IN_A_TOKEN = 6


@dataclass
class ReadStats:
    """Statistics of what has been read. Those of a corpus's shards add up to the whole's."""

    conditions: WhereFilter
    skipped: SkipCounts = field(default_factory=SkipCounts)
    files: int = 0
    found_text: bool = False

    def merge(self, share: "ReadStats") -> None:
        """Add a shard's statistics."""
        self.conditions.merge(share.conditions)
        self.skipped.counts.update(share.skipped.counts)
        self.found_text |= share.found_text

    def check_conditions(self, reading: CorpusOptions) -> None:
        """Refuse a --where that matched no text, and warn of values that matched none."""
        if reading.where and not self.found_text:
            raise InvalidRequest(
                f"No text matches --where {' --where '.join(reading.where)}. "
                f"In the corpus, {self.conditions.values_seen()}.",
                "where",
            )
        if unmatched := self.conditions.unmatched():
            log.warning(f"No document has {abridged(unmatched)}. Check --where.")


class CorpusReader:
    """Streams a corpus's text with its metadata.

    `columns` names each piece's values. `read_stats` is updated as the text is read.
    """

    def __init__(self, paths: Sequence[str], tokenizer: Tokenizer, reading: CorpusOptions) -> None:
        self._tokenizer, self._reading, self._checks_conditions = tokenizer, reading, True
        self.paths, self.read_stats = list(map(str, paths)), ReadStats(WhereFilter(reading))
        self._has_seen_list = False
        self._filters = self.read_stats.conditions.columns
        inputs, self.columns = find_inputs(paths, reading, self._filters, self.skipped)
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
        compressed = (self._prose(f) for f in self.inputs if f.source.compression and not f.table)
        started = workers.map(_prefetch, compressed) if workers else compressed
        for file in self.inputs:
            if file.table:
                yield self._rows(file, file.table)
            else:
                yield next(started) if file.source.compression else self._prose(file)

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
        self.skipped.counts[f"{unit} outside --where"] += 1
        return False

    def _prose(self, file: Input) -> Iterator[TextPiece]:
        reading, values = self._reading, tuple(file.known[name] for name in self.columns)
        document, joined = reading.document or "paragraph", reading.dehyphenate
        with file.source.open_text(**reading.decoding) as text:
            for piece in prose_pieces(
                text, document, dehyphenate=joined, started=file.continued, last=file.last
            ):
                yield TextPiece(piece, values)

    def _rows(self, file: Input, table: Table) -> Iterator[TextPiece]:
        known = dict(file.known)
        names = [name for name in self.columns + self._filters if name not in known]
        values = tuple(known.get(name, "") for name in self.columns)
        for text, *cells in table.rows([self._reading.text_column or "", *names]):
            if names:
                known.update(zip(names, map(clean_value, cells), strict=True))
                values = tuple([known[name] for name in self.columns])
            if self._reading.where and not self._accept(known, "rows"):
                continue
            if not text:
                self.skipped.counts["rows without text"] += 1
                continue
            if isinstance(text, ListCell):
                text = self._listed(text, file)
            for piece in cell_pieces(text, dehyphenate=self._reading.dehyphenate):
                yield TextPiece(piece, values)

    def _listed(self, cell: ListCell, file: Input) -> str:
        """The text of a cell that holds a list, whose items may be tokens or paragraphs."""
        if self._tokenizer.kind == VERBATIM:
            return token_line(cell.items)
        if not self._has_seen_list:
            self._has_seen_list = True
            if max(len(item.split()) for item in cell.items) <= MAX_WORDS_IN_A_TOKEN:
                log.warning(
                    f"{file.source.name} holds lists such as {abridged(cell.items, 3)}, which "
                    "are being tokenized again. To keep each item whole, give --tokenizer none."
                )
        return cell


def _prefetch(_: int, passages: Iterator[TextPiece]) -> Iterator[TextPiece]:
    """Read a file's first pieces now, on a worker thread."""
    return chain(iter(list(islice(passages, PIECES_AHEAD))), passages)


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
