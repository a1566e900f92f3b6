"""Document metadata: the table of `metadata_table`, and the filter of `where`."""

import logging
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from nearword.files import Source, find_source, open_table
from nearword.files.columns import column_key, list_columns
from nearword.runtime.errors import InvalidFile, abridged
from nearword_trainer.corpus.options import CorpusOptions

log = logging.getLogger("nearword")

# Not 12.000, whose dot may separate thousands.
WHOLE_NUMBER = re.compile(r"\A(?!-?[1-9]\d{0,2}\.000\Z)(-?\d+)\.0+\Z")
MAX_VALUES = 50


def clean_value(value: str) -> str:
    """Normalise a metadata value. A column of years with a gap is often saved as 1990.0."""
    value = value if value.isascii() else unicodedata.normalize("NFC", value)
    return WHOLE_NUMBER.sub(r"\1", value) if value.endswith("0") and "." in value else value


class WhereFilter:
    """The conditions of `where`, and the values that they have been tried on.

    A document must match in every column, and any of a column's values will do.
    """

    def __init__(self, reading: CorpusOptions) -> None:
        allowed: dict[str, tuple[str, set[str]]] = {}
        for column, values in reading.conditions().items():
            _, accepted = allowed.setdefault(column_key(column), (column, set()))
            accepted.update(clean_value(value).casefold() for value in values)
        self._allowed = dict(allowed.values())
        self._seen: dict[str, set[str]] = {column: set() for column in self._allowed}
        self.columns = list(self._allowed)

    def accept(self, values: Mapping[str, str]) -> bool:
        accepted = True
        for column in self.columns:
            value = values[column]
            matches = value.casefold() in self._allowed[column]
            accepted &= matches
            if matches or len(self._seen[column]) < MAX_VALUES:
                self._seen[column].add(value)
        return accepted

    def merge(self, other: "WhereFilter") -> None:
        """Add the values that the filter of another shard has seen."""
        for column, seen in other._seen.items():
            self._seen[column] |= seen

    def values_seen(self) -> str:
        return "; ".join(
            f"{name} has {abridged(sorted(seen))}" for name, seen in self._seen.items()
        )

    def unmatched(self) -> list[str]:
        """The conditions that no document has met."""
        return [
            f"{column}={value}"
            for column, allowed in self._allowed.items()
            for value in sorted(allowed - {seen.casefold() for seen in self._seen[column]})
        ]


class MetadataTable:
    """A table with a row for each corpus file. Its key is the column that names the most files."""

    def __init__(self, path: str, needs: Sequence[str], reading: CorpusOptions) -> None:
        self.source = find_source(path)
        table = open_table(self.source, needs=needs, **reading.decoding)
        self.columns = [column for column in table.columns if column]
        self._rows = [tuple(map(clean_value, row)) for row in table.rows(self.columns)]

    def match(self, sources: Sequence[Source]) -> dict[Source, tuple[str, ...]]:
        """Each file's row, or empty values for a file that has none."""
        names = {source: list(_name_variants(source)) for source in sources}
        keyed = [self._by_column(at) for at in range(len(self.columns))]
        rows = max(keyed, key=lambda rows: _match_score(names, rows))
        keys = _matching_keys(names, rows)
        if not keys:
            raise InvalidFile(
                f"No column of {self.source.name} holds the corpus's file names, such as "
                f"{PurePosixPath(sources[0].name).name}. Its columns are: "
                f"{list_columns(self.columns)}."
            )
        self._check_one_to_one(keys, rows)
        if absent := [source.name for source in sources if source not in keys]:
            log.warning(f"{self.source.name} has no row for {abridged(absent, 3)}.")
        empty = ("",) * len(self.columns)
        return {source: rows[keys[source]][0] if source in keys else empty for source in sources}

    def _by_column(self, at: int) -> dict[str, list[tuple[str, ...]]]:
        rows: dict[str, list[tuple[str, ...]]] = {}
        for row in dict.fromkeys(self._rows):
            rows.setdefault(_path_key(row[at]), []).append(row)
        return rows

    def _check_one_to_one(
        self, keys: dict[Source, str], rows: dict[str, list[tuple[str, ...]]]
    ) -> None:
        owners: dict[str, str] = {}
        for source, key in keys.items():
            if len(rows[key]) > 1:
                raise InvalidFile(
                    f"{self.source.name} has {len(rows[key])} different rows for {source.name}. "
                    "Keep one."
                )
            if owners.setdefault(key, source.name) != source.name:
                raise InvalidFile(
                    f"{key!r} in {self.source.name} could be {owners[key]} or {source.name}. "
                    "Write each file's folder and extension in the table."
                )


def metadata_columns(reading: CorpusOptions) -> list[str]:
    """The column names of `metadata_table`."""
    assert reading.metadata_table is not None
    return MetadataTable(str(reading.metadata_table), [], reading).columns


def _path_key(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold().replace("\\", "/").removeprefix("./")


def _name_variants(source: Source) -> Iterator[str]:
    """The variants to name a file, the most exact first."""
    whole = _path_key(source.name)
    plain = whole.removesuffix(source.compression or "")
    for depth in range(whole.count("/") + 1):
        for name in (whole, plain, plain.removesuffix(source.suffix)):
            yield name.split("/", depth)[-1]


def _matching_keys(
    names: dict[Source, list[str]], rows: dict[str, list[tuple[str, ...]]]
) -> dict[Source, str]:
    """For each file that has a row, the most exact of its names that is a key of `rows`."""
    found = ((source, next(filter(rows.get, variants), "")) for source, variants in names.items())
    return {source: key for source, key in found if key}


def _match_score(
    names: dict[Source, list[str]], rows: dict[str, list[tuple[str, ...]]]
) -> tuple[int, int]:
    """How well a column serves as the key: the files it names, then how fully."""
    keys = _matching_keys(names, rows).values()
    return len(keys), sum(map(len, keys))
