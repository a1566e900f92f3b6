"""Finding a corpus's files, telling tables from prose and documents, and checking them."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from nearword.files import Source, Table, find_source, find_sources, is_table, open_table
from nearword.files.columns import find_column, has_columns, list_columns, split_names
from nearword.files.delimited import DelimitedTable
from nearword.files.source import DamagedFile
from nearword.files.tables import looks_delimited
from nearword.runtime.environment import require
from nearword.runtime.errors import InvalidFile, InvalidRequest, abridged
from nearword_trainer.corpus.metadata import MetadataTable
from nearword_trainer.corpus.options import CorpusOptions
from nearword_trainer.corpus.summary import SkipCounts
from nearword_trainer.documents.formats import CONLLU, FORMATS, PDF, Format, check_readable

FILE, PAGE = "file", "page"
NO_HEADER_ADVICE = " If it has no header, give the column's number, from 1."

log = logging.getLogger("nearword")


@dataclass(frozen=True)
class Input:
    """One file of a corpus, ready to read.

    Prose and documents have no `table`. `known` is the file's row of the metadata table. Where
    `source` is only a block of a file, its text may be `continued` from the block before, and may
    go on in the next unless it is the `last`.
    """

    source: Source
    table: Table | None
    known: dict[str, str]
    continued: bool = False
    last: bool = True

    @property
    def format(self) -> Format | None:
        """The kind of document that it is, if its text has to be extracted."""
        return FORMATS.get(self.source.suffix)


def find_inputs(
    paths: Sequence[str], reading: CorpusOptions, filters: list[str], skipped: SkipCounts
) -> tuple[list[Input], list[str]]:
    """A corpus's files, and the metadata columns to keep. `filters` are other columns needed."""
    if not paths:
        raise InvalidRequest("No corpus was given. Name at least one file or folder.", "corpus")
    found = find_sources(paths, on_damage=skipped.add_unreadable)
    sources = [source for source in found if not _is_metadata_table(source, reading)]
    are_tables = _classify(sources, reading, skipped)
    columns = _metadata_names([s for s in are_tables if are_tables[s]], reading)
    known: dict[Source, dict[str, str]] = {source: {} for source in are_tables}
    if reading.metadata_table is not None and are_tables:
        needs = [] if any(are_tables.values()) else columns + filters
        metadata = MetadataTable(str(reading.metadata_table), needs, reading)
        columns = columns or metadata.columns
        known = _look_up(metadata, list(are_tables), columns + filters)
    inputs = []
    for source, table in are_tables.items():
        with _skipping_damage(source, skipped):
            inputs.append(open_input(source, table, known[source], columns + filters, reading))
    if reading.document and inputs and all(are_tables.values()):
        log.warning("`document` is for plain text. In a table, each row is a document.")
    _check_formats({file.format for file in inputs if file.format}, reading)
    return inputs, columns


def _metadata_names(tables: list[Source], reading: CorpusOptions) -> list[str]:
    """The columns that `metadata` names, where `a,b` is two unless a table has it as one."""
    columns: list[str] = []
    for name in (name for name in reading.metadata if "," in name):
        for source in [*tables[:1], *map(find_source, filter(None, [reading.metadata_table]))]:
            with suppress(InvalidFile):
                columns += open_table(source, needs=[name], **reading.decoding).columns
    return split_names(reading.metadata, columns)


def with_citations(
    inputs: list[Input], columns: list[str], filters: list[str]
) -> tuple[list[Input], list[str], str | None]:
    """Give a corpus that has documents a column for the file, and one for a PDF's page.

    Returns the inputs, all the columns, and the name of the page's column if there is one.
    """
    formats = {file.format for file in inputs if file.format}
    if not formats:
        return inputs, columns, None
    # Only what tells the files apart, so that a model does not reveal the rest of a path.
    paths = [file.source.name.split("/") for file in inputs]
    shared = len(os.path.commonprefix([path[:-1] for path in paths]))  # noqa: RUF071
    names = ["/".join(path[shared:]) for path in paths]
    added: dict[str, list[str]] = {}
    if [file.known.get(FILE) for file in inputs] != names or FILE not in columns:
        added[_unused(FILE, columns + filters)] = names
    page = _unused(PAGE, columns + filters) if PDF in formats else None
    if page:
        added[page] = [""] * len(inputs)
    cited = [
        replace(file, known=file.known | {name: values[at] for name, values in added.items()})
        for at, file in enumerate(inputs)
    ]
    return cited, [*columns, *added], page


def _unused(name: str, columns: list[str]) -> str:
    while has_columns(columns, [name]):
        name = f"source_{name}"
    return name


def _check_formats(formats: set[Format], reading: CorpusOptions) -> None:
    for kind in formats:
        for module in kind.needs:
            require(module, f"Reading {kind.name}")
    if reading.lemmas and CONLLU not in formats:
        raise InvalidRequest(
            "`lemmas` reads the lemmas of .conllu files, and the corpus has none. Leave it out.",
            "lemmas",
        )


@contextmanager
def _skipping_damage(source: Source, skipped: SkipCounts) -> Iterator[None]:
    """Report a damaged file and go on, unless the user named it."""
    try:
        yield
    except DamagedFile as error:
        if not source.listed:
            raise
        skipped.add_unreadable(source, error)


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
        with _skipping_damage(source, skipped):
            check_readable(source)
            if source.size == 0:
                skipped.counts["empty files"] += 1
            elif source.suffix in FORMATS:
                source.check_not_pointer()
                tables[source] = False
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
            "Save them as plain text, CSV, PDF or .docx."
        )
    if reading.text_column is not None and not any(tables.values()):
        return {source: source.suffix not in FORMATS for source in tables}
    return tables


def _is_unnamed_table(source: Source, reading: CorpusOptions) -> bool:
    """Whether to read as a table a file whose extension does not say that it is one."""
    if not looks_delimited(source, encoding=reading.encoding):
        return False
    if source.suffix and reading.text_column is None:
        log.warning(f"{source.name} looks like a table. If it is one, give `text_column`.")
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
            kind = "a document" if source.suffix in FORMATS else "plain text"
            raise InvalidFile(
                f"{source.name} is {kind}, so it has no column {needs[0]!r}. "
                "Give `metadata_table`, a table with a row for each file."
            )
        return None
    needs = [] if reading.text_column is None else [reading.text_column, *needs]
    table = open_table(
        source, needs=needs, header=reading.header, sheet=reading.sheet, **reading.decoding
    )
    if reading.text_column is None:
        other = " If it describes the other files, give it as `metadata_table`."
        number = NO_HEADER_ADVICE if isinstance(table, DelimitedTable) else ""
        raise InvalidFile(
            f"{source.name} is a table: choose its text with `text_column`. Its columns are: "
            f"{list_columns(table.columns)}.{other if source.listed else number}",
            "text_column",
        )
    return table
