"""Tables as R, APIs and office programs export them, and the limits on their size."""

import gzip
import json
import zipfile

import pyarrow
import pytest
from openpyxl import Workbook
from pyarrow import parquet

from nearword import InvalidFile
from nearword.files import find_source, open_table
from nearword.files.source import zstd
from nearword.files.workbooks import as_delimited
from nearword.runtime.errors import TooLarge

PAGES = [
    {"data": [{"id": 1, "text": "a b"}, {"id": 2, "text": "c"}], "meta": {"page": 1}},
    {"data": [], "meta": {"page": 2}},
    {"data": [{"id": 3, "text": "d"}], "meta": {"page": 3}},
]


def rows(path, *columns, **options):
    return list(open_table(find_source(path), needs=columns, **options).rows(columns))


def test_only_a_bare_na_among_quoted_texts_is_missing(write):
    path = write("r.csv", '"","text","land"\n"1",NA,"NA"\n"2","a,NA,\n""b""",NA\n')
    assert rows(path, "text", "land") == [("", "NA"), ('a,NA,\n"b"', "")]
    assert rows(write("plain.csv", "text,land\na,NA\n"), "land") == [("NA",)]


def test_the_objects_on_a_page_are_rows(write, tmp_path):
    parquet.write_table(pyarrow.Table.from_pylist(PAGES), tmp_path / "d.parquet")
    assert rows(tmp_path / "d.parquet", "data.text") == [("a b",), ("c",), ("d",)]
    for path in (
        write("a.jsonl", "\n".join(map(json.dumps, PAGES))),
        write("b.json", "\n".join(json.dumps(page, indent=2) for page in PAGES)),
        write("c.json", json.dumps(PAGES)),
    ):
        found = rows(path, "data.text", "data.id", "meta.page")
        assert found == [("a b", "1", "1"), ("c", "2", "1"), ("d", "3", "3")]
        with pytest.raises(InvalidFile, match=r"columns are: .*data\.text"):
            rows(path, "text")


def test_zstandard_with_a_long_window(write):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
    content = packer.compress(b'{"body": "a b"}\n') + packer.flush()
    assert rows(write("a.jsonl.zst", content * 2), "body") == [("a b",)] * 2
    with pytest.raises(InvalidFile, match="truncated"):
        rows(write("b.jsonl.zst", content[:-4]), "body")


def test_every_sheet_with_the_columns_is_read(tmp_path, encode):
    book, path = Workbook(), tmp_path / "a.xlsx"
    for title, content in {
        "codebook": [["variable", "meaning"], ["text", "What was said"]],
        "1990": [["id", "text"], [1, "a b"], [2, "c d"]],
        "1991": [["Answers"], [], ["Text", "id"], ["e f", 3]],
    }.items():
        sheet = book.create_sheet(title)
        for row in content:
            sheet.append(row)
    book.save(path)
    assert rows(path, "text") == [("a b",), ("c d",), ("e f",)]
    assert rows(path, "text", "id", sheet="1991") == [("e f", "3")]
    assert encode(path, text_column="text").summary.cleaned == {"workbooks of several sheets": 1}
    with pytest.raises(InvalidFile, match=r"no sheet '1992'\. It has codebook"):
        rows(path, "text", sheet="1992")


def test_a_note_in_a_far_column_adds_one_column(tmp_path):
    book, path = Workbook(), tmp_path / "a.xlsx"
    for row in [["id", "text"], *([n, "a b"] for n in range(100))]:
        book.active.append(row)
    book.active["XFD7"] = "note"
    book.save(path)
    assert rows(path, "text") == [("a b",)] * 100
    assert as_delimited(find_source(path)).size < 2000


def test_opendocument_cells(tmp_path):
    def row(cells, repeats=1):
        return f'<table:table-row table:number-rows-repeated="{repeats}">{cells}</table:table-row>'

    def cell(content, attributes=""):
        return f"<table:table-cell {attributes}>{content}</table:table-cell>"

    gap = cell("", 'table:number-columns-repeated="2"')
    note = "<office:annotation><text:p>check</text:p></office:annotation>"
    text = note + "<text:p>a<text:s/><text:span>b</text:span>c</text:p><text:p>d</text:p>"
    body = (
        row(cell("<text:p>text</text:p>") + gap + cell("<text:p>pay</text:p>"))
        + row(cell(text) + gap + cell("<text:p>1.500 €</text:p>", 'office:value="1500"'), 2)
        + row(cell("", 'table:number-columns-repeated="16384"'), 1_048_000)
    )
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path := tmp_path / "a.ods", "w") as archive:
        table = f'<table:table table:name="a">{body}</table:table>'
        archive.writestr("content.xml", f"<office:body {names}>{table}</office:body>")
    assert rows(path, "text", "pay") == [("a bc d", "1500")] * 2


@pytest.mark.parametrize(
    ("name", "start", "filler"),
    [
        ("a.csv.gz", "id,text\n1,", "word "),
        ("a.csv.gz", 'id,text\n1,"', "word " * 20 + "\n"),
        ("a.jsonl.gz", '{"text": "', "word "),
    ],
)
def test_a_huge_cell_is_refused(write, name, start, filler):
    megabyte = gzip.compress((filler * (10**6 // len(filler))).encode())
    with pytest.raises(TooLarge, match="a row has over 50,000,000 characters"):
        rows(write(name, gzip.compress(start.encode()) + megabyte * 3000), "text")
