"""Streaming a CSV or TSV table."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from nearword.files.columns import find_column
from nearword.files.header import find_start, numbered_header, report_title
from nearword.files.rows import MAX_TITLE_ROWS, QUOTED, Dialect, Row, find_separator
from nearword.files.source import Decoding, Source, table_lines
from nearword.runtime.errors import InvalidFile

HEAD_ROWS = 200
HEAD_CHARACTERS = 1 << 20
# A table of one column has no separator, so a comma in it is text.
NO_SEPARATOR = "\x1f"


class DelimitedTable:
    """A `Table` over a CSV or TSV file, whose separator and header are found from its start."""

    def __init__(
        self, source: Source, needs: Sequence[str], decoding: Decoding, header: bool | None = True
    ) -> None:
        self._name = source.name
        self._open = partial(source.open_text, **decoding)
        with self._open() as text:
            head = _head(table_lines(text, source.name))
        numbers: Sequence[str] = ()
        if header is False or (header is None and needs and all(map(str.isdecimal, needs))):
            # A number is no help in finding the header, since any row may hold it.
            numbers, needs = needs, ()
        found = _find_numbered_table(head, numbers[0]) if numbers else _find_table(head, needs)
        self._separator, rows, start = found
        if not any(row.filled for row in rows):
            raise InvalidFile(f"{source.name} is empty. A table needs a header and rows.")
        if not needs:  # Otherwise the header was found by its names, which is no guess.
            report_title(source.name, rows[:start])
        self._first = rows[start]
        unquoted = QUOTED.sub("", head[self._first.line - 1]).strip()
        self._quotes_all_text = not unquoted.strip(self._separator)
        self.columns, self._headed = self._first.cells, header is not False
        if header is None and numbers:
            self._headed = numbered_header(source.name, rows[start:], numbers[0])
        if not self._headed or (numbers and numbers[0] not in self.columns):
            self.columns = [str(number) for number in range(1, len(self.columns) + 1)]

    def rows(self, columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
        places = [find_column(self._name, self.columns, name) for name in columns]
        first, least, width = self._first, len(self._first.trimmed().cells), len(self.columns)
        # Files that were joined end to end repeat the header.
        header = first.cells if self._headed and width > 1 else None
        with self._open() as text:
            lines = islice(table_lines(text, self._name), first.line - 1, None)
            dialect = Dialect(self._separator, width, quotes_all_text=self._quotes_all_text)
            rows = dialect.rows(lines, first.line, self._name)
            for line, cells in islice(rows, self._headed, None):
                if cells == header or not any(map(str.strip, cells)):
                    continue
                if len(cells) != width:
                    if len(cells) < least or any(map(str.strip, cells[width:])):
                        raise self._ragged(line, len(cells))
                    cells.extend([""] * (width - len(cells)))
                yield tuple([cells[at].strip() for at in places])

    def _ragged(self, line: int, width: int) -> InvalidFile:
        first = "header" if self._headed else "first row"
        separator = self._separator.replace(NO_SEPARATOR, ",")
        return InvalidFile(
            f"{self._name}, line {line:,}: the {first} has {len(self.columns)} cells and this row "
            f"{width}. Mend or remove it; a cell that holds {separator!r} or a line break needs "
            "quotes."
        )


def _head(lines: Iterator[str]) -> list[str]:
    head, length = [], 0
    while length <= HEAD_CHARACTERS and (line := next(lines, "")):
        head.append(line)
        length += len(line)
    return head


def _find_table(head: list[str], needs: Sequence[str], skip: int = 0) -> tuple[str, list[Row], int]:
    """The separator, the rows of `head`, and the place of the table's first after `skip` lines."""
    separator = find_separator(head[skip:HEAD_ROWS], needs) or NO_SEPARATOR
    rows = Dialect(separator).sample(head, HEAD_ROWS)
    above = sum(row.line <= skip for row in rows)
    return separator, rows, above + find_start(rows[above:], needs)


def _find_numbered_table(head: list[str], column: str) -> tuple[str, list[Row], int]:
    """`_find_table` with no names to go by. A title lacks the column, or is narrower than a row."""
    filled = [at for at, line in enumerate(head) if line.strip()]
    for skip in filled[: MAX_TITLE_ROWS + 1]:
        _, rows, start = found = _find_table(head, (), skip)
        first, *below = [row for row in rows[start:] if row.filled] or [Row(0, [])]
        has_column = (
            column in first.cells or not column.isdecimal() or int(column) <= len(first.cells)
        )
        if has_column and not (below and all(row.filled > len(first.cells) for row in below)):
            return found
    return _find_table(head, ())
