"""A corpus's files as one stream of passages. Making a reader checks all that is quick to check."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from nearword.errors import InvalidFile, InvalidRequest
from nearword.files import Source, Table, find_sources, is_table, open_table
from nearword.files.columns import find_column, has_columns, list_columns
from nearword.files.finding import some
from nearword.tokenizer import Tokenizer
from nearword_trainer.corpus.duplicates import without_duplicates
from nearword_trainer.corpus.metadata import Conditions, FileMetadata, clean_value
from nearword_trainer.corpus.options import Reading
from nearword_trainer.corpus.passages import Passage, cell_pieces, prose_pieces
from nearword_trainer.workers import Workers

log = logging.getLogger("nearword")

MARKUP_SUFFIXES = (".html", ".htm", ".xml")
PIECES_AHEAD = 8


class CorpusReader:
    """`columns` names each passage's values. `files` and `skipped` fill as the passages pass."""

    def __init__(self, paths: Sequence[str], tokenizer: Tokenizer, reading: Reading) -> None:
        if not paths:
            raise InvalidRequest("No corpus was given. Name at least one file or folder.", "corpus")
        self._tokenizer, self._reading = tokenizer, reading
        self._conditions = Conditions(reading)
        self.files = 0
        self.skipped: Counter[str] = Counter()
        self.skipped_files: list[str] = []
        self.columns = list(reading.metadata)
        sources = [source for source in find_sources(paths) if not self._is_metadata_table(source)]
        self._are_tables = self._classify(sources)
        self._file_values = self._read_metadata_table()
        self._tables = {source: self._open(source) for source in self._are_tables}

    def passages(self, workers: Workers | None = None) -> Iterator[Passage]:
        """`workers` decompress the next files while this one is read."""
        passages = self._passages(workers)
        if self._reading.dedupe:
            return without_duplicates(passages, self._tokenizer, self.skipped)
        return passages

    def _is_metadata_table(self, source: Source) -> bool:
        path = self._reading.metadata_table
        if path is None or Path(path).name != Path(source.name).name:
            return False
        return Path(path).resolve() == Path(source.name).resolve()

    def _classify(self, sources: list[Source]) -> dict[Source, bool]:
        """Whether each is a table. A folder's images and the like are left out."""
        tables = {}
        for source in sources:
            if source.size == 0:
                self.skipped["empty files"] += 1
            elif (table := is_table(source)) or not source.is_binary(
                encoding=self._reading.encoding
            ):
                tables[source] = table
            elif source.listed:
                self.skipped_files.append(source.name)
            else:
                raise source.not_text()
        self.skipped["binary files"] = len(self.skipped_files)
        if not tables and self.skipped_files:
            raise InvalidFile(
                f"The corpus has only binary files ({some(self.skipped_files, 3)}). "
                "Save them as plain text or CSV."
            )
        if self._reading.text_column is not None and not any(tables.values()):
            return dict.fromkeys(tables, True)
        return tables

    def _read_metadata_table(self) -> dict[Source, dict[str, str]]:
        if self._reading.metadata_table is None or not self._are_tables:
            return {source: {} for source in self._are_tables}
        asked = self.columns + self._conditions.columns
        needs = [] if any(self._are_tables.values()) else asked
        table = FileMetadata(self._reading.metadata_table, needs, self._reading)
        self.columns = self.columns or table.columns
        places = {
            name: find_column(table.source.name, table.columns, name)
            for name in self.columns + self._conditions.columns
            if has_columns(table.columns, [name])
        }
        return {
            source: {name: row[at] for name, at in places.items()}
            for source, row in table.match(list(self._are_tables)).items()
        }

    def _row_columns(self, source: Source) -> list[str]:
        """The columns that must come from the file itself."""
        asked = self.columns + self._conditions.columns
        return [name for name in asked if name not in self._file_values[source]]

    def _open(self, source: Source) -> Table | None:
        reading, needs = self._reading, self._row_columns(source)
        if not self._are_tables[source]:
            if needs:
                raise InvalidFile(
                    f"{source.name} is plain text, so it has no column {needs[0]!r}. "
                    "Give --metadata-table, a table with a row for each file."
                )
            return None
        needs = [] if reading.text_column is None else [reading.text_column, *needs]
        errors = reading.encoding_errors
        table = open_table(source, needs=needs, encoding=reading.encoding, errors=errors)
        if reading.text_column is None:
            other = " If it describes the other files, give it as --metadata-table."
            raise InvalidFile(
                f"{source.name} is a table: choose its text with --text-column. Its columns are: "
                f"{list_columns(table.columns)}.{other if source.listed else ''}",
                "text_column",
            )
        return table

    def _passages(self, workers: Workers | None) -> Iterator[Passage]:
        if markup := [source.name for source in self._tables if source.suffix in MARKUP_SUFFIXES]:
            log.warning(f"The tags in {some(markup, 3)} will be read as words. Strip them first.")
        passed = False
        sources = [s for s, table in self._tables.items() if table or self._accept_file(s)]
        self.files = len(sources)
        texts = {source: self._prose(source) for source in sources if not self._tables[source]}
        packed = [text for source, text in texts.items() if source.compression]
        started = workers.map(_start_reading, packed) if workers else iter(packed)
        for source in sources:
            if table := self._tables[source]:
                passages: Iterable[Passage] = self._rows(source, table)
            else:
                passages = next(started) if source.compression else texts[source]
            for passage in passages:
                passed = True
                if self._reading.encoding_errors == "replace":
                    self.skipped["undecodable characters"] += passage.text.count("\ufffd")
                yield passage
        if self._reading.where and self._tables and not passed:
            raise InvalidRequest(
                f"No text matches --where {' --where '.join(self._reading.where)}. "
                f"In the corpus, {self._conditions.values_seen()}.",
                "where",
            )
        if unmatched := self._conditions.unmatched():
            log.warning(f"No document has {some(unmatched)}. Check --where.")

    def _accept_file(self, source: Source) -> bool:
        known = self._file_values[source]
        accepted = self._conditions.accept([known[name] for name in self._conditions.columns])
        self.skipped["files outside --where"] += not accepted
        return accepted

    def _prose(self, source: Source) -> Iterator[Passage]:
        reading, known = self._reading, self._file_values[source]
        values = tuple(known[name] for name in self.columns)
        document = reading.document or "paragraph"
        with source.open_text(encoding=reading.encoding, errors=reading.encoding_errors) as file:
            for piece in prose_pieces(file, document, dehyphenate=reading.dehyphenate):
                yield Passage(piece, values)

    def _rows(self, source: Source, table: Table) -> Iterator[Passage]:
        names, known = self._row_columns(source), dict(self._file_values[source])
        values: tuple[str, ...] = tuple(known.get(name, "") for name in self.columns)
        filters = self._conditions.columns
        for text, *cells in table.rows([self._reading.text_column or "", *names]):
            if names:
                known.update(zip(names, map(clean_value, cells), strict=True))
                values = tuple([known[name] for name in self.columns])
            if filters and not self._conditions.accept([known[name] for name in filters]):
                self.skipped["rows outside --where"] += 1
            elif not text:
                self.skipped["rows without text"] += 1
            else:
                for piece in cell_pieces(text, dehyphenate=self._reading.dehyphenate):
                    yield Passage(piece, values)


def _start_reading(_: int, passages: Iterator[Passage]) -> Iterator[Passage]:
    return chain(iter(list(islice(passages, PIECES_AHEAD))), passages)
