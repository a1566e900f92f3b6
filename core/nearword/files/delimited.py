"""Streaming a CSV or TSV table.

pyarrow lets an unclosed quote swallow the rows after it and cannot name a line, so a strict
validating pass comes first. It also tells pyarrow where it may cut, however long a cell is.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TextIO

from nearword.files.columns import find_column, has_columns
from nearword.files.header import find_start, numbered_header, report_title
from nearword.files.rows import MAX_TITLE_ROWS, Row, find_separator, parse_leniently
from nearword.files.source import Decoding, Source
from nearword.runtime.errors import InvalidFile

HEAD_LINES = 200
HEAD_CHARACTERS = 1 << 20
BLOCK_CHARACTERS = 1 << 20
MAX_CELL_LENGTH = (1 << 31) - 1
# A table of one column has no separator, so a comma in it is text.
NO_SEPARATOR = "\x1f"


@dataclass
class _LineBlock:
    """Consecutive lines that hold whole rows of one width. Empty rows have width 0."""

    width: int
    lines: int = 0
    characters: int = 0


class _StrayQuote(InvalidFile):
    """A quote that does not enclose a cell."""


def _find_table(head: list[str], needs: Sequence[str], skip: int = 0) -> tuple[str, list[Row], int]:
    """The separator, the rows of `head`, and the place of the table's first after `skip` lines."""
    separator = find_separator(head[skip:], needs) or NO_SEPARATOR
    rows = list(parse_leniently(head, separator))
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


class DelimitedTable:
    """A `Table` over a CSV or TSV file, whose separator and header are found from its start."""

    def __init__(
        self, source: Source, needs: Sequence[str], decoding: Decoding, header: bool | None = True
    ) -> None:
        csv.field_size_limit(MAX_CELL_LENGTH)
        self._name = source.name
        self._open = partial(source.open_text, **decoding)
        with self._open() as text:
            head = text.readlines(HEAD_CHARACTERS)[:HEAD_LINES]
        numbers: Sequence[str] = ()
        if header is False or (header is None and needs and all(map(str.isdecimal, needs))):
            # A number is no help in finding the header, since any row may hold it.
            numbers, needs = needs, ()
        found = _find_numbered_table(head, numbers[0]) if numbers else _find_table(head, needs)
        self._separator, rows, start = found
        if not any(row.filled for row in rows):
            raise InvalidFile(f"{source.name} is empty. A table needs a header and rows.")
        if not has_columns(rows[start].cells, needs) or (len(rows) == 1 and not numbers):
            # A stray quote in a title may have swallowed the header.
            rows = [
                Row(number, next(parse_leniently([line], self._separator)).cells)
                for number, line in enumerate(head, 1)
            ]
            start = find_start(rows, needs)
        if not needs:  # Otherwise the header was found by its names, which is no guess.
            report_title(source.name, rows[:start])
        first = rows[start]
        self.columns, headed = first.cells, header is not False
        if header is None and numbers:
            headed = numbered_header(source.name, rows[start:], numbers[0])
        if not headed or (numbers and numbers[0] not in first.cells):
            self.columns = [str(number) for number in range(1, len(first.cells) + 1)]
        self._header = first.cells if headed else None
        self._named_width = len(first.trimmed().cells)
        end = rows[start + 1].line - 1 if rows[start + 1 :] else len(head)
        self._header_lines = end if headed else first.line - 1
        self._spaced = f"{self._separator} " in head[end - 1]
        self._spaced &= headed or f'{self._separator} "' in head[end - 1].partition('"')[0] + '"'

    def rows(self, columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
        places = [find_column(self._name, self.columns, name) for name in columns]
        try:
            return self._read(self._validate(quoted=True), places, quoted=True)
        except _StrayQuote as stray:
            # Many programs write no quoting at all, so that a quote is just a character.
            try:
                return self._read(self._validate(quoted=False), places, quoted=False)
            except InvalidFile:
                raise stray from None

    def _validate(self, *, quoted: bool) -> list[_LineBlock]:
        """Check every row, and divide the file into blocks that pyarrow can parse."""
        blocks = [_LineBlock(0)]
        for cells, lines in self._records(quoted=quoted):
            joined = "".join(cells)
            # Files that were joined end to end repeat the header.
            repeated = len(cells) > 1 and cells == self._header
            width = len(cells) if joined.strip() and not repeated else 0
            if (cells and width != blocks[-1].width) or blocks[-1].characters > BLOCK_CHARACTERS:
                blocks.append(_LineBlock(width))
            blocks[-1].lines += lines
            blocks[-1].characters += len(joined) + width
        return blocks

    def _records(self, *, quoted: bool) -> Iterator[tuple[list[str], int]]:
        """Each row's cells and how many lines it takes."""
        least, most, done = self._named_width, len(self.columns), 0
        with self._open() as text:
            reader = csv.reader(
                self._lines(text, self._header_lines, quoted=quoted),
                delimiter=self._separator,
                quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
                strict=True,
            )
            try:
                for cells in reader:
                    lines = reader.line_num - done
                    if lines > 1 and self._swallows_rows(cells):
                        raise csv.Error
                    ragged = len(cells) < least or "".join(cells[most:]).strip()
                    if ragged and "".join(cells).strip():
                        raise self._ragged(self._header_lines + done + 1, len(cells))
                    yield cells, lines
                    done += lines
            except csv.Error:
                raise _StrayQuote(
                    f"{self._name}, line {self._header_lines + done + 1:,}: a quote opens a cell "
                    'but does not end it. Close the quote, and write a quote inside a cell as "".'
                ) from None

    def _lines(self, text: TextIO, skip: int, *, quoted: bool) -> Iterator[str]:
        """The lines below the header, less the space in `a, "b"`, which would make quotes text."""
        lines = islice(text, skip, None)
        if not (quoted and self._spaced):
            return lines
        separator = self._separator
        opening = re.compile(rf'(?<={re.escape(separator)}) +"(?!")')
        return (opening.sub('"', line) for line in lines)

    def _swallows_rows(self, cells: list[str]) -> bool:
        """Whether two stray quotes have made one cell of several whole tab-separated rows."""
        lines = "\t".join(cells).split("\n")
        tabs = len(self.columns) - 1
        return self._separator == "\t" and all(line.count("\t") == tabs for line in lines)

    def _ragged(self, line: int, width: int) -> InvalidFile:
        first = "header" if self._header else "first row"
        separator = self._separator.replace(NO_SEPARATOR, ",")
        return InvalidFile(
            f"{self._name}, line {line:,}: the {first} has {len(self.columns)} cells and this row "
            f"{width}. Mend or remove it; a cell that holds {separator!r} or a line break needs "
            "quotes."
        )

    def _read(
        self, blocks: list[_LineBlock], places: list[int], *, quoted: bool
    ) -> Iterator[tuple[str, ...]]:
        import pyarrow
        from pyarrow import csv as arrow_csv

        names = [str(place) for place in places]
        parsing = arrow_csv.ParseOptions(
            delimiter=self._separator,
            quote_char='"' if quoted else False,
            newlines_in_values=quoted,
        )
        as_strings = dict.fromkeys(names, pyarrow.string())
        converting = arrow_csv.ConvertOptions(
            column_types=as_strings, include_columns=[*as_strings], include_missing_columns=True
        )
        with self._open() as text:
            lines = self._lines(text, self._header_lines, quoted=quoted)
            for block in blocks:
                # After a newline, or pyarrow would look for a byte-order mark in every block.
                data = "".join(["\n", *islice(lines, block.lines)]).encode()
                if not block.width:
                    continue
                reading = arrow_csv.ReadOptions(
                    use_threads=False,
                    block_size=len(data) + 1,
                    column_names=[str(place) for place in range(block.width)],
                )
                table = arrow_csv.read_csv(pyarrow.py_buffer(data), reading, parsing, converting)
                cells = ([(c or "").strip() for c in table[name].to_pylist()] for name in names)
                yield from zip(*cells, strict=True)
