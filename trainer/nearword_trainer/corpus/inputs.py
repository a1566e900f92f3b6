"""Finding a corpus's files, telling tables from prose, and checking them before reading."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nearword.files import Source, Table, find_sources, is_table, open_table
from nearword.files.columns import find_column, has_columns, list_columns
from nearword.files.finding import abridged
from nearword.files.tables import looks_delimited
from nearword.runtime.errors import InvalidFile, InvalidRequest
from nearword_trainer.corpus.metadata import MetadataTable
from nearword_trainer.corpus.options import CorpusOptions
from nearword_trainer.corpus.summary import SkipCounts

log = logging.getLogger("nearword")


@dataclass(frozen=True)
class Input:
    """One file of a corpus, ready to read.

    Prose has no `table`. `known` is the file's row of the metadata table. Where `source` is only a
    block of a file, its text may be `continued` from the block before, and may go on in the next
    unless it is the `last`.
    """

    source: Source
    table: Table | None
    known: dict[str, str]
    continued: bool = False
    last: bool = True


def find_inputs(
    paths: Sequence[str], reading: CorpusOptions, filters: list[str], skipped: SkipCounts
) -> tuple[list[Input], list[str]]:
    """A corpus's files, and the metadata columns to keep. `filters` are other columns needed."""
    if not paths:
        raise InvalidRequest("No corpus was given. Name at least one file or folder.", "corpus")
    sources = [source for source in find_sources(paths) if not _is_metadata_table(source, reading)]
    are_tables = _classify(sources, reading, skipped)
    columns = list(reading.metadata)
    known: dict[Source, dict[str, str]] = {source: {} for source in are_tables}
    if reading.metadata_table is not None and are_tables:
        needs = [] if any(are_tables.values()) else columns + filters
        metadata = MetadataTable(reading.metadata_table, needs, reading)
        columns = columns or metadata.columns
        known = _look_up(metadata, list(are_tables), columns + filters)
    inputs = [
        open_input(source, table, known[source], columns + filters, reading)
        for source, table in are_tables.items()
    ]
    if reading.document and inputs and all(are_tables.values()):
        log.warning("--document is for plain text. In a table, each row is a document.")
    return inputs, columns


def _is_metadata_table(source: Source, reading: CorpusOptions) -> bool:
    path = reading.metadata_table
    if path is None or Path(path).name != Path(source.name).name:
        return False
    return Path(path).resolve() == Path(source.name).resolve()


def _classify(
    sources: list[Source], reading: CorpusOptions, skipped: SkipCounts
) -> dict[Source, bool]:
    """Whether each source is a table. Empty files and a folder's binary files are left out."""
    tables = {}
    for source in sources:
        if source.size == 0:
            skipped.counts["empty files"] += 1
        elif is_table(source):
            tables[source] = True
        elif not source.is_binary(encoding=reading.encoding):
            tables[source] = not source.listed and _is_unnamed_table(source, reading)
        elif source.listed:
            skipped.binary_files.append(source.name)
        else:
            raise source.not_text()
    if skipped.binary_files and not tables:
        raise InvalidFile(
            f"The corpus has only binary files ({abridged(skipped.binary_files, 3)}). "
            "Save them as plain text or CSV."
        )
    if reading.text_column is not None and not any(tables.values()):
        return dict.fromkeys(tables, True)
    return tables


def _is_unnamed_table(source: Source, reading: CorpusOptions) -> bool:
    """Whether to read as a table a file whose extension does not say that it is one."""
    if not looks_delimited(source, encoding=reading.encoding):
        return False
    if source.suffix and reading.text_column is None:
        log.warning(f"{source.name} looks like a table. If it is one, give --text-column.")
        return False
    return True


def _look_up(
    metadata: MetadataTable, sources: list[Source], names: list[str]
) -> dict[Source, dict[str, str]]:
    """Each file's values in the metadata table's columns `names`."""
    places = {
        name: find_column(metadata.source.name, metadata.columns, name)
        for name in names
        if has_columns(metadata.columns, [name])
    }
    return {
        source: {name: row[at] for name, at in places.items()}
        for source, row in metadata.match(sources).items()
    }


def open_input(
    source: Source, tabular: bool, known: dict[str, str], columns: list[str], reading: CorpusOptions
) -> Input:
    """Open one file, and check that it or its `known` metadata has every one of `columns`."""
    needs = [name for name in columns if name not in known]
    return Input(source, _open(source, tabular, needs, reading), known)


def _open(source: Source, tabular: bool, needs: list[str], reading: CorpusOptions) -> Table | None:
    if not tabular:
        if needs:
            raise InvalidFile(
                f"{source.name} is plain text, so it has no column {needs[0]!r}. "
                "Give --metadata-table, a table with a row for each file."
            )
        return None
    needs = [] if reading.text_column is None else [reading.text_column, *needs]
    table = open_table(source, needs=needs, **reading.decoding)
    if reading.text_column is None:
        other = " If it describes the other files, give it as --metadata-table."
        raise InvalidFile(
            f"{source.name} is a table: choose its text with --text-column. Its columns are: "
            f"{list_columns(table.columns)}.{other if source.listed else ''}",
            "text_column",
        )
    return table
