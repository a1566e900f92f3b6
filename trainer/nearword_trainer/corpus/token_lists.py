"""Recognising a corpus of ready-made tokens that was saved as lists in a table's cells."""

import logging
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import regex

from nearword.files import Source, find_sources, is_table, open_table
from nearword.files.columns import ListCell
from nearword.files.saved_lists import are_tokens, saved_list
from nearword.files.tables import is_typed_table
from nearword.runtime.errors import InvalidFile
from nearword_trainer.corpus.options import CorpusOptions
from nearword_trainer.documents.formats import FORMATS

SAMPLED_ROWS = 100
# Some products have long names, and some sentences are short.
MAX_SENTENCE_SHARE = 0.4
SENTENCE_END = regex.compile(r"(?:\w\s.*[.!?]|\w[。！？])\W*$")
SAMPLED_BYTES = 1 << 16
# How a list of strings starts in a CSV or TSV file.
LIST_STARTS = (b"['", b'[""', b"[u'", b"[np.str_(", b'\t["')

log = logging.getLogger("nearword")


def holds_token_lists(paths: Sequence[str], reading: CorpusOptions) -> bool:
    """Whether the corpus's first table has saved lists of tokens, which need no tokenizer."""
    found = bool(paths) and _can_be_read_twice(paths[0]) and _starts_with_lists(paths[0], reading)
    if found:
        log.info(
            f"Column {reading.text_column} holds lists of tokens, which are kept as they are; "
            '`tokenizer="standard"` splits them.'
        )
    return found


def _can_be_read_twice(path: str) -> bool:
    return (
        path != "-"
        and "://" not in path
        and not path.startswith("/dev/")
        and not Path(path).is_fifo()
    )


def _starts_with_lists(path: str, reading: CorpusOptions) -> bool:
    if reading.text_column is None:
        return False
    for source in find_sources([path], on_damage=lambda *_: None):
        try:
            if (
                source.size == 0
                or source.suffix in FORMATS
                or (source.listed and not is_table(source))
            ):
                continue
            return _may_hold_lists(source) and _holds_tokens(source, reading.text_column, reading)
        except InvalidFile:  # Reading the corpus reports it, unless it is the metadata table.
            continue
    return False


def _may_hold_lists(source: Source) -> bool:
    """A quick look, which spares most CSV files and workbooks a second pass."""
    with source.open() as stream:
        start = stream.read(SAMPLED_BYTES)
    return is_typed_table(source) or any(mark in start for mark in LIST_STARTS)


def _holds_tokens(source: Source, column: str, reading: CorpusOptions) -> bool:
    table = open_table(source, needs=[column], header=reading.header, **reading.decoding)
    items: list[str] = []
    for cell in islice((cell for (cell,) in table.rows([column]) if cell), SAMPLED_ROWS):
        listed = cell if isinstance(cell, ListCell) else saved_list(cell, source.name)
        if listed is None:
            return False
        items += listed.items
    sentences = sum(
        not are_tokens([item]) or bool(SENTENCE_END.search(item[-200:])) for item in items
    )
    return sentences < MAX_SENTENCE_SHARE * len(items)
