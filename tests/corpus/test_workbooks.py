import datetime

import pytest
from openpyxl import Workbook

from nearword import InvalidFile, read_ratings
from nearword.files import find_source, is_table, open_table
from nearword.files.wordlists import read_named_lists, read_pairs, read_words


@pytest.fixture
def book(tmp_path):
    def write(**sheets):
        made = Workbook()
        for title, rows in sheets.items():
            sheet = made.create_sheet(title)
            for row in rows:
                sheet.append(row)
        made.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write


def test_the_sheet_with_the_columns_is_read_as_its_csv_would_be(book, caplog):
    letters = [
        ["Letters, 1850 to 1860"],
        [],
        [None, "Text", "Date", "Pages"],
        [None, 'a "b";\nc,\td', datetime.datetime(1953, 5, 3), 2.0],
        [],
        [None, "café", "undated"],
    ]
    source, columns = (
        find_source(book(notes=[["About"]], letters=letters)),
        ["text", "date", "pages"],
    )
    assert is_table(source)
    rows = open_table(source, needs=columns, encoding="cp1252").rows(columns)
    assert list(rows) == [('a "b"; c, d', "1953-05-03", "2"), ("café", "undated", "")]
    assert not caplog.text


def test_lists_and_ratings(book, caplog):
    assert read_words(book(a=[["Word"], ["new york"], ["a;b"]], b=[["x"]])) == ["new york", "a;b"]
    assert "read the sheet a and not b" in caplog.text
    assert read_pairs(book(a=[["she", "he"], ["her", "his"]])) == [("she", "he"), ("her", "his")]
    assert read_named_lists(book(a=[["x", "y"], ["a", "b"], [None, "c"]]))["y"] == ["b", "c"]
    assert read_ratings(book(a=[["x", "y", "r"], ["cat", "dog", 7.5]]))[0].rating == 7.5


def test_an_empty_or_broken_workbook_is_named(book):
    with pytest.raises(InvalidFile, match=r"book\.xlsx is empty"):
        open_table(find_source(path := book()))
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InvalidFile, match=r"book\.xlsx cannot be read as an Excel workbook"):
        read_words(path)
