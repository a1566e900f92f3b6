import io
import json
from dataclasses import asdict

import pytest

from nearword.runtime.errors import InvalidFile, InvalidRequest
from nearword_trainer.corpus.options import CorpusOptions
from nearword_trainer.pipeline.operations import preview

SPEECHES = (
    "Speech,Party,Year\nTax less,Blue,1990.0\n,Blue,1990\nSpend,Red,1990\nBuild,red,2000\n"
    "Plant,Green,2000\n"
)
PICTURE = b"\xff\xd8\xff\xe0\0\x10JFIF\0\x01\x01\0"


@pytest.fixture
def archive(write):
    write("scans/a.txt", "one\n\ntwo")
    write("scans/a.jpg", PICTURE)
    write("scans/later/Cafe\u0301.txt", "three")
    return write("scans/empty.txt", "").parent


def test_a_quoted_line_break_gives_the_same_corpus(write, read):
    path = write("a.csv", 'id,text\r\n1,"one\r\n\r\ntwo"\r\n2,three\r\n')
    assert read(path, text_column="text") == ["one two", "three"]


def test_half_a_surrogate_pair_in_json(write, encode):
    path = write("a.jsonl", r'{"text": "cut \ud83d", "by": "\ud83d"}')
    ingested = encode(path, text_column="text", metadata=["by"], dedupe=True)
    assert (ingested.corpus.words, ingested.metadata) == (["cut"], {"by": ["?"]})


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", SPEECHES), ("export", SPEECHES), ("a.txt", '{"Speech":"a","Party":1,"Year":1}')],
)
def test_a_table_is_never_read_as_prose(write, encode, name, content):
    with pytest.raises(InvalidFile, match=r"`text_column`.*Speech, Party, Year"):
        encode(write(name, content))


def test_a_text_file_that_looks_like_a_table_warns(write, encode, caplog):
    encode(write("a.txt", "Well, yes\nOh, no\nSo, then\nAnd, now\nBut, why\n"))
    assert "looks like a table" not in caplog.text
    encode(write("a.txt", SPEECHES))
    assert "looks like a table" in caplog.text


def test_a_table_on_standard_input(monkeypatch, read):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"id;text\n1;a b\n")))
    assert read("-", text_column="text") == ["a b"]


def test_metadata_and_where(write, encode, read, caplog):
    path, column = write("a.csv", SPEECHES), {"text_column": "speech"}
    ingested = encode(path, **column, metadata=["year"], where=["party=RED", "Party=blue"])
    assert ingested.metadata == {"year": ["1990", "1990", "2000"]}
    assert ingested.summary.skipped == {"rows without text": 1, "rows filtered out": 1}
    assert read(path, **column, where=["party=red", "party=rde", "year=1990"]) == ["spend"]
    assert "No document has party=rde" in caplog.text
    with pytest.raises(InvalidRequest, match="year has 1990, 2000"):
        encode(path, **column, where=["year=1980"])


@pytest.mark.parametrize(
    "names", [("a.txt", "Café.txt"), ("A", "café"), ("./a.txt", "later\\Café.txt")]
)
def test_a_folder_with_its_table_inside(archive, write, encode, read, names):
    table = write("scans/dates.csv", "Letters\nyear;file\n1850;{}\n1860;{}\n".format(*names))
    ingested = encode(archive, metadata_table=table, metadata=["Year"])
    assert ingested.metadata == {"Year": ["1850", "1850", "1860"]}
    assert ingested.summary.skipped == {"empty files": 1, "binary files": 1}
    assert "a.jpg" in ingested.summary.describe()
    assert list(encode(archive, metadata_table=table).metadata) == ["year", "file"]
    assert read(archive, metadata_table=table, where=["year=1860"]) == ["three"]


def test_a_file_without_a_row_warns(archive, write, encode, caplog):
    table = write("dates.csv", "file,year\na.txt,1850\n")
    ingested = encode(archive, metadata_table=table, metadata=["year"], document="file")
    assert ingested.metadata == {"year": ["1850", ""]}
    assert "no row for" in caplog.text


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("x.txt,1", "No column"),
        ("a.txt,1\na.txt,2", "2 different rows"),
        ("b.txt,1", "could be"),
    ],
)
def test_an_ambiguous_metadata_table(archive, write, encode, rows, message):
    write("scans/1/b.txt", "four")
    write("scans/2/b.txt", "five")
    with pytest.raises(InvalidFile, match=message):
        encode(archive, metadata_table=write("dates.csv", f"file,year\n{rows}"))


def test_metadata_of_prose_needs_a_table(archive, encode):
    with pytest.raises(InvalidFile, match="`metadata_table`"):
        encode(archive, metadata=["year"])


def test_binary_files_alone_are_refused(write, encode):
    picture = write("scans/a.jpg", PICTURE)
    for path in (picture, picture.parent):
        with pytest.raises(InvalidFile, match="binary"):
            encode(path)


def test_replaced_bytes_are_reported(write, encode):
    path = write("a.txt", b"caf\xe9 au lait")
    summary = encode(path, encoding_errors="replace").summary
    assert summary.skipped == {"undecodable characters": 1}


def test_dedupe(tiny_blocks, write, encode, read):
    long = " ".join(f"w{number}" for number in range(100))
    path = write("a.txt", f"a b\n\n{long}\n\nA  b\n\nab\n\n{long}\n\n{long} more")
    assert read(path, dedupe=True) == ["a b", long, "ab", f"{long} more"]
    table = write("a.csv", "text,id\na,1\na,2\nb,3\n")
    ingested = encode(table, text_column="text", metadata=["id"], dedupe=True)
    assert ingested.metadata == {"id": ["1", "3"]}
    assert ingested.summary.skipped == {"repeated documents": 1}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the govern-\nment of", "the government of"),
        ("govern- \r\n  ment, Re¬\ngierung, co\xad\noperate", "government regierung cooperate"),
        ("GOVERN-\nMENT", "government"),
        ("cafe\u0301-\nteria", "caféteria"),
        ("Anglo-\nSaxon", "anglo|saxon"),
        ("1850-\n1860 well-known -\nso", "1850|1860 well known|so"),
    ],
)
def test_dehyphenate(tiny_blocks, write, read, text, expected):
    path = write("a.txt", "\n\n".join([text] * 40))
    assert read(path, dehyphenate=True) == [expected] * 40
    table = write("a.csv", f'id,text\n1,"{text}"')
    assert read(table, text_column="text", dehyphenate=True) == [expected.replace("|", " ")]


@pytest.mark.parametrize(
    "options",
    [
        {"encoding": "klingon"},
        {"encoding_errors": "ignore"},
        {"document": "page"},
        {"where": ["year"]},
        {"where": ["year>=1990"]},
        {"min_count": 0},
        {"max_vocab": 0},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InvalidRequest, match=next(iter(options))):
        preview(["absent.txt"], **options)


def test_options_survive_json():
    reading = CorpusOptions(metadata=("year",), where=("a=b=c",))
    assert CorpusOptions(**json.loads(json.dumps(asdict(reading)))) == reading
