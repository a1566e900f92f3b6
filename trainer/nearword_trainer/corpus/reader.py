"""A corpus's files as one stream of passages."""

import logging
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from nearword.errors import InvalidRequest
from nearword.files import Table
from nearword.files.finding import some
from nearword.tokenizer import Tokenizer
from nearword_trainer.corpus.duplicates import without_duplicates
from nearword_trainer.corpus.inputs import Input, find_inputs
from nearword_trainer.corpus.metadata import Conditions, clean_value
from nearword_trainer.corpus.options import Reading
from nearword_trainer.corpus.passages import Passage, cell_pieces, prose_pieces
from nearword_trainer.corpus.summary import Skipped
from nearword_trainer.workers import Workers

log = logging.getLogger("nearword")

PIECES_AHEAD = 8


class CorpusReader:
    """`columns` names each passage's values. `skipped` fills as the passages pass."""

    def __init__(self, paths: Sequence[str], tokenizer: Tokenizer, reading: Reading) -> None:
        self._tokenizer, self._reading = tokenizer, reading
        self._conditions = Conditions(reading)
        self.paths, self.skipped = list(map(str, paths)), Skipped()
        inputs, self.columns = find_inputs(paths, reading, self._conditions.columns, self.skipped)
        self._inputs = [file for file in inputs if file.table or self._accept(file.known, "files")]
        self.files = len(self._inputs)

    def passages(self, workers: Workers | None = None) -> Iterator[Passage]:
        """`workers` decompress the next files while this one is read."""
        passages = self._checked(chain.from_iterable(self._by_file(workers)))
        if self._reading.dedupe:
            return without_duplicates(passages, self._tokenizer, self.skipped.counts)
        return passages

    def _by_file(self, workers: Workers | None) -> Iterator[Iterator[Passage]]:
        packed = (self._prose(f) for f in self._inputs if f.source.compression and not f.table)
        started = workers.map(_start_reading, packed) if workers else packed
        for file in self._inputs:
            if file.table:
                yield self._rows(file, file.table)
            else:
                yield next(started) if file.source.compression else self._prose(file)

    def _checked(self, passages: Iterator[Passage]) -> Iterator[Passage]:
        passage = None
        for passage in passages:
            if self._reading.encoding_errors == "replace":
                self.skipped.counts["undecodable characters"] += passage.text.count("\ufffd")
            yield passage
        if self._reading.where and passage is None:
            raise InvalidRequest(
                f"No text matches --where {' --where '.join(self._reading.where)}. "
                f"In the corpus, {self._conditions.values_seen()}.",
                "where",
            )
        if unmatched := self._conditions.unmatched():
            log.warning(f"No document has {some(unmatched)}. Check --where.")

    def _accept(self, known: dict[str, str], things: str) -> bool:
        if self._conditions.accept(known):
            return True
        self.skipped.counts[f"{things} outside --where"] += 1
        return False

    def _prose(self, file: Input) -> Iterator[Passage]:
        reading, values = self._reading, tuple(file.known[name] for name in self.columns)
        document, errors = reading.document or "paragraph", reading.encoding_errors
        with file.source.open_text(encoding=reading.encoding, errors=errors) as text:
            for piece in prose_pieces(text, document, dehyphenate=reading.dehyphenate):
                yield Passage(piece, values)

    def _rows(self, file: Input, table: Table) -> Iterator[Passage]:
        known = dict(file.known)
        names = [name for name in self.columns + self._conditions.columns if name not in known]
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
            for piece in cell_pieces(text, dehyphenate=self._reading.dehyphenate):
                yield Passage(piece, values)


def _start_reading(_: int, passages: Iterator[Passage]) -> Iterator[Passage]:
    return chain(iter(list(islice(passages, PIECES_AHEAD))), passages)
