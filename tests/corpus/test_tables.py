import csv
import datetime
import io
import json

import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from nearword.files import find_source, open_table
from nearword.runtime.errors import InvalidFile

ROWS = [("a, b", "1990"), ("café", "007"), ("NA", "")]
CLEAN = 'text,year\n"a, b",1990\ncafé,007\nNA,\n'
SEMICOLONS = "text;year\na, b;1990\ncafé;007\nNA;\n"
RECORDS = [{"text": text, "year": year} for text, year in ROWS]
JSON_LINES = "\n".join(map(json.dumps, RECORDS))
SAVED = {
    "clean.csv": CLEAN,
    "windows.CSV": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old-mac.csv": CLEAN.replace("\n", "\r").rstrip(),
    "semicolons.csv": SEMICOLONS,
    "hint.csv": "sep=;\n" + SEMICOLONS,
    "tabs.csv": SEMICOLONS.replace(";", "\t"),
    "pipes.txt": SEMICOLONS.replace(";", "|"),
    "title.csv": "Reviews\n\n" + CLEAN,
    "padded-title.csv": "Text,\n,\n" + CLEAN,
    "comma-title.csv": "Reviews, 2020\n" + SEMICOLONS,
    "open-quote-title.csv": '"Reviews\n' + SEMICOLONS,
    "notes.csv": "Exported,today\nBy,me\n\n" + CLEAN,
    "empty-rows.csv": "\n" + CLEAN.replace("\nc", "\n\n,\n  \n,,,\nc") + "\n\n",
    "header.csv": CLEAN.replace("text,year", " TEXT , Year"),
    "trailing.csv": 'text,year\n"a, b",1990,\ncafé,007,\nNA,,\n',
    "trailing-header.csv": CLEAN.replace("year", "year,"),
    "index.csv": ',year,text\n0,1990,"a, b"\n1,007,café\n2,,NA\n',
    "spaced.csv": 'year, text\n1990, "a, b"\n007, café\n, NA\n',
    "repeated-header.csv": CLEAN.replace("\nc", "\ntext,year\nc"),
    "clean.jsonl": JSON_LINES,
    "unnamed": "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n"),
    "array.json": json.dumps(RECORDS, indent=2),
    "mixed.jsonl": '{"text":"a, b","year":1990}\n{"Text":"café","year":"007"}\n{"text":"NA"}',
}


def rows_of(path, columns=("text", "year")):
    return list(open_table(find_source(path), needs=columns).rows(columns))


@pytest.mark.parametrize("name", SAVED)
def test_a_table_saved_another_way(write, name):
    assert rows_of(write(name, SAVED[name])) == ROWS


@pytest.mark.parametrize("name", ["semicolons.csv", "title.csv", "padded-title.csv", "clean.jsonl"])
def test_a_missing_column_lists_the_others(write, name):
    with pytest.raises(InvalidFile, match=r"no column 'body'. Its columns are: text, year\.$"):
        rows_of(write(name, SAVED[name]), ["body"])


def test_a_row_of_data_is_not_taken_for_the_header(write):
    with pytest.raises(InvalidFile, match="columns are: kind, body"):
        rows_of(write("a.csv", "kind,body\nimage,a\ntext,b\nimage,c\n"), ["text"])


@pytest.mark.parametrize("title", ["Details,Values", "Exported in 2024, by Ann"])
def test_a_title_as_wide_as_the_table(write, title):
    rows = rows_of(write("a.csv", f"{title}\ntext,year\na,1990\nb,1991\n"))
    assert rows == [("a", "1990"), ("b", "1991")]


def test_one_column_keeps_its_commas(write):
    rows = rows_of(write("a.csv", 'text\na, b\n"c, d"\ne; f\n'), ["text"])
    assert rows == [("a, b",), ("c, d",), ("e; f",)]


@pytest.mark.parametrize(
    "texts", [['"Open', "b", "c"], ['"Open', "b", 'close"'], ['"Hi," he said', '5" disk']]
)
def test_stray_quotes_in_a_tsv_swallow_no_rows(write, texts):
    rows = [("plain", "0")] * 300 + [(text, "1") for text in texts]
    assert rows_of(write("a.tsv", "\n".join(map("\t".join, [("text", "year"), *rows])))) == rows


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CLEAN + "x,y,1\n", "line 5: the header has 2 cells and this row 3"),
        ("a.csv", "Title\n" + CLEAN + "x\n", "line 6: the header has 2 cells and this row 1"),
        ("a.csv", CLEAN + '"x,1\ny,2\n"z",3\n', "line 5: a quote"),
        ("a.csv", CLEAN + '"cut, sh', "line 5: a quote"),
        ("a.csv", "text,year,text\na,1,b\n", "2 columns named 'text'"),
        ("a.csv", "\n\n", "is empty"),
        ("a.jsonl", JSON_LINES + '\n{"text": "cut', "line 4: invalid JSON"),
        ("a.jsonl", JSON_LINES + "\n3", "line 4: a record is not an object"),
        ("a.jsonl", '{"text": [{"a": 1}], "year": 1}', "holds objects"),
        ("a.parquet", "PAR1 cut", "cannot be read as Parquet"),
    ],
)
def test_a_fault_is_named(write, name, content, message):
    with pytest.raises(InvalidFile, match=f"{name}.*{message}"):
        rows_of(write(name, content))


def test_a_very_long_cell(write):
    cell = "word, word\n" * 300_000 + "end"
    assert rows_of(write("a.csv", f'text,year\n"{cell}",1\nb,2\n')) == [(cell, "1"), ("b", "2")]


def test_parquet_and_nested_fields(tmp_path, write):
    records = [
        {"Text": ["a", "b"], "about": {"year": 1990.0, "day": datetime.date(1990, 1, 2)}},
        {"Text": None, "about": None},
    ]
    parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / "a.parquet")
    columns = ["text", "about.year", "about.day"]
    assert rows_of(tmp_path / "a.parquet", columns) == [("a b", "1990", "1990-01-02"), ("", "", "")]
    path = write("a.jsonl", json.dumps(records[0], default=str))
    assert rows_of(path, columns) == [("a b", "1990.0", "1990-01-02")]


cells = st.text('ab ,;|"\né\ufeff', max_size=6)


@given(st.lists(st.tuples(cells, cells), max_size=12), st.sampled_from(",;\t|"), st.booleans())
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator, quote_all):
    text = io.StringIO()
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("text", "year"), *rows])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode())
    stripped = [tuple(map(str.strip, row)) for row in rows]
    assert rows_of(path) == [row for row in stripped if any(row)]


def test_a_file_without_quoting_keeps_its_quotes(write):
    rows = rows_of(write("a.csv", 'text,year\n"Hi" he said,1\n5" disk,2\n'))
    assert rows == [('"Hi" he said', "1"), ('5" disk', "2")]


def test_a_cell_of_several_lines_in_a_tsv(write):
    cell = "def f():\n\treturn 1\nf()"
    assert rows_of(write("a.tsv", f'year\ttext\n1\t"{cell}"\n2\tb\n')) == [(cell, "1"), ("b", "2")]
