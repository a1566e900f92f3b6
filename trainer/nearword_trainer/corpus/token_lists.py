"""Recognising a corpus of ready-made tokens that was saved as lists in a table's cells."""

import logging
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from nearword.files import find_sources, open_table
from nearword.files.saved_lists import are_tokens, saved_list
from nearword.files.source import DamagedFile
from nearword_trainer.corpus.options import CorpusOptions
from nearword_trainer.documents.formats import FORMATS

SAMPLED_ROWS = 20
SAMPLED_BYTES = 1 << 16
# How a list of strings starts in a CSV or TSV file.
LIST_STARTS = (b"['", b'[""', b"[u'", b"[np.str_(", b'\t["')

log = logging.getLogger("nearword")


def holds_token_lists(paths: Sequence[str], reading: CorpusOptions) -> bool:
    """Whether the corpus's first table has saved lists of tokens, which need no tokenizer."""
    found = bool(paths) and _can_be_read_twice(paths[0]) and _starts_with_lists(paths[0], reading)
    if found:
        log.info(f"Column {reading.text_column} holds lists of tokens, which are kept as they are.")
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
        if source.suffix in FORMATS or (source.listed and source.suffix not in (".csv", ".tsv")):
            continue
        try:
            with source.open() as stream:
                start = stream.read(SAMPLED_BYTES)
        except DamagedFile:  # Which reading the corpus reports.
            continue
        if not any(mark in start for mark in LIST_STARTS):  # Spares most tables a second pass.
            return False
        needs = [reading.text_column]
        table = open_table(source, needs=needs, header=reading.header, **reading.decoding)
        cells = islice((cell for (cell,) in table.rows(needs) if cell), SAMPLED_ROWS)
        lists = [saved_list(cell, source.name) for cell in cells]
        return any(lists) and all(cell is not None and are_tokens(cell.items) for cell in lists)
    return False
