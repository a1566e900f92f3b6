import csv
import zipfile

import numpy as np
import pandas as pd
import pytest

import nearword
from nearword import InvalidFile, InvalidRequest
from support.models import build_model

WORDS = ["1990", "NA", 'say "hi"', ",", "new york", " the", "naïve", '"', "a;b", "\\"]
VECTORS = np.random.default_rng(0).normal(size=(10, 30)).astype("f4")
FRAME = pd.DataFrame(VECTORS, index=WORDS)
SMALL = [[0.1, 0.25, 0], [-2, 1e-04, 0]]
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:2d71\nsize 171350079\n"


@pytest.fixture
def imported(tmp_path):
    def run(content, name="v.csv", **options):
        if callable(content):
            content(tmp_path / name)
        else:
            (tmp_path / name).write_bytes(content.encode())
        return nearword.import_vectors(tmp_path / name, tmp_path / "m", overwrite=True, **options)

    return run


def assert_holds(model, words=WORDS, vectors=VECTORS):
    assert model.words() == list(words)
    np.testing.assert_array_equal(model.space.vectors, np.float32(vectors))


FRAMES = {
    "index": FRAME,
    "named index": FRAME.rename_axis("vocab").add_prefix("dim_"),
    "column beside row numbers": FRAME.reset_index(),
    "column last": FRAME.reset_index(drop=True).assign(token=WORDS),
    "counts too": FRAME.assign(count=range(20, 10, -1), pos="noun"),
    "lists": pd.DataFrame({"word": WORDS, "embedding": VECTORS.tolist()}),
}


@pytest.mark.parametrize("shape", FRAMES)
@pytest.mark.parametrize("method", ["to_csv", "to_parquet"])
def test_a_data_frame_as_pandas_saves_it(imported, shape, method):
    assert_holds(imported(getattr(FRAMES[shape].rename(columns=str), method), "saved"))


@pytest.mark.parametrize(
    "options",
    [
        {"header": False},
        {"sep": "\t"},
        {"sep": " "},
        {"sep": ";", "decimal": ","},
        {"quoting": csv.QUOTE_ALL, "lineterminator": "\r\n", "encoding": "utf-8-sig"},
    ],
)
def test_the_options_of_to_csv(imported, options):
    assert_holds(imported(lambda path: FRAME.to_csv(path, **options), "v.csv.gz"))


def test_arrays_that_pandas_printed_over_several_lines(imported):
    model = imported(pd.DataFrame({"word": WORDS, "vector": list(VECTORS)}).to_csv)
    assert model.words() == WORDS
    np.testing.assert_allclose(model.space.vectors, VECTORS, atol=1e-7)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('"","V1","V2","V3"\n"a""b",0.1,0.25,0\n"NA",-2,1e-04,0\n', ['a"b', "NA"]),
        ('"";"V1";"V2";"V3"\n"a";0,1;0,25;0\n"b";-2;1e-04;0\n', "ab"),
        ('"V1" "V2" "V3"\n"a\\" b" 0.1 0.25 0\n"\\" -2 1e-04 0\n', ['a" b', "\\"]),
        ('"V1","V2","V3"\n"a\\"",0.1,0.25,0\n"b",-2,1e-04,0\n', ['a"', "b"]),
        ('V1 V2 V3\n" 0.1 0.25 0\n"b -2 1e-04 0\n', ['"', '"b']),
        ('"word" "X1" "X2" "X3"\n"1" "a" 0.1 0.25 0\n"2" "b" -2 1e-04 0\n', "ab"),
        ('"","V1","V2","V3"\n"00",0.1,0.25,0\n"007",-2,1e-04,0\n', ["00", "007"]),
        (",sku,x,y,z\n0,a,0.1,0.25,0\n1,b,-2,1e-04,0\n", "ab"),
        (",node,0,1,2\n0,17,0.1,0.25,0\n1,4,-2,1e-04,0\n", ["17", "4"]),
        ("V1,V2,V3,\n0.1,0.25,0,a\n-2,1e-04,0,b\n# The end\n", "ab"),
        ("17,0.1,0.25,0\n4,-2,1e-04,0\n", ["17", "4"]),
        ("0,1,2,3\na,0.1,0.25,0\nb,-2,1e-04,0\n", "ab"),
        ("My vectors,,,\n\nword, x, y, z,\na , 0.1, 0.25, 0,\n,,,\nb, -2, 1e-04, 0,\n", "ab"),
    ],
)
def test_tables_as_r_and_people_write_them(imported, content, words):
    assert_holds(imported(content), words, SMALL)


@pytest.mark.parametrize("method", ["to_csv", "to_parquet", "to_excel"])
def test_a_row_of_totals_is_told_by_its_values(imported, caplog, method):
    frame = FRAME.set_axis([*"abcdefghi", "total"])
    name = {"to_excel": "v.xlsx"}.get(method, "v")
    assert imported(getattr(frame, method), name).words() == list(frame.index)
    frame = pd.concat([frame, frame.sum().to_frame("Summe").T]).round(2)
    assert imported(getattr(frame, method), name).words() == list(frame.index[:-1])
    assert "left out the last row, 'Summe', which is the sum" in caplog.text


def test_columns_that_are_left_out_are_reported(imported, caplog):
    imported(FRAMES["counts too"].to_csv)
    assert "not a dimension: count, pos" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",V1,V2\na,0.1,0.2\nb,NA,0.2\nc,0.1,0.3\n", "line 3: 'NA' is not a number"),
        (",V1,V2\na,0.1,0.2\nb,,0.2\nc,0.1,0.3\n", "line 3: a value is missing"),
        (",V1,V2\na,0.1,0.2\nb,0.1,0.2\nc,0.", "line 4: it has 2 cells .* truncated"),
        ('w,v\na,"[0.1, 0.2]"\nb,"[0.1, 0.2, 0.3]"\n', "line 3: .*not as long"),
        ("x,y,V1,V2\na,b,0.1,0.2\nc,d,0.1,0.2\n", "no one column of words among: x, y"),
        ("cat,dog\n0.1,0.2\n0.3,0.4\n", "Transpose it"),
        ("V1,V2\n0.1,0.2\n0.3,0.4\n", "numbers but no words"),
        ("word,V1,V2\n,0.1,0.2\n,0.3,0.4\n", "no word in any row"),
        ("text,stars\ngood,5\nbad,1\n", "not a vector file.*nearword train"),
        ("It was 1850 then\nand by 1860 not\n", "not a vector file.*nearword train"),
        ("3 12\ncat 9:0.02 3:0.5\ndog 1:0.3\ncar 0:0.1\n", "is a sparse file"),
        ("+1 1:0.5 7:1e-3\n-1 2:1\n", "is a sparse file"),
    ],
)
def test_a_bad_table_names_its_fault(imported, content, message):
    with pytest.raises(InvalidFile, match=message):
        imported(content)


@pytest.mark.parametrize("name", ["v.txt", "v.bin.gz", "v.parquet", "v.zip"])
def test_a_git_lfs_pointer_is_named_whatever_it_stands_for(imported, name):
    with pytest.raises(InvalidFile, match=r"Git LFS .*`git lfs pull`"):
        imported(POINTER, name)


@pytest.mark.parametrize("method", ["to_csv", "to_parquet"])
def test_limit_reads_the_first_rows(imported, method):
    assert_holds(imported(getattr(FRAME, method), limit=3), WORDS[:3], VECTORS[:3])


@pytest.mark.parametrize("counts", [None, range(10, 0, -1)])
def test_the_projectors_pair_is_read_back(tmp_path, counts):
    folder = tmp_path / "pair"
    files = nearword.export(
        build_model(tmp_path / "a", WORDS, VECTORS, counts), folder, format="projector"
    )
    with zipfile.ZipFile(tmp_path / "pair.zip", "w") as archive:
        for file in files:
            archive.write(file, file.name)
    for path in folder, folder / "vectors.tsv", tmp_path / "pair.zip":
        assert_holds(nearword.import_vectors(path, tmp_path / "b", overwrite=True))


def test_a_bare_matrix_takes_its_words_from_a_list(imported, tmp_path):
    matrix, labels = "0.1\t0.25\t0\n-2\t1e-04\t0\n", tmp_path / "labels.tsv"
    labels.write_text("Class\tWord\nx\ta\ny\tb\n")
    assert_holds(imported(matrix, words=labels), "ab", SMALL)
    with pytest.raises(InvalidRequest, match="has its own words"):
        imported(FRAME.to_csv, words=labels)
    labels.write_text("word\na\nb\n")
    with pytest.raises(InvalidFile, match=r"2 rows and .* 3 words"):
        imported(matrix, words=labels)


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_pandas_reads_an_exported_table(cli, tmp_path, monkeypatch, kind):
    monkeypatch.setattr("nearword.formats.writers.ROW_GROUP_VALUES", 100)
    build_model(tmp_path / "m", WORDS, VECTORS)
    assert cli("export", tmp_path / "m", "--format", kind, "--out", tmp_path / "out").status == 0
    options = {"keep_default_na": False} if kind == "csv" else {}
    frame = getattr(pd, f"read_{kind}")(tmp_path / "out", **options).set_index("word")
    assert frame.index.tolist() == WORDS
    np.testing.assert_array_equal(frame.to_numpy("f4"), VECTORS)


def test_a_word_is_no_formula_in_a_spreadsheet_and_reads_back_whole(tmp_path, caplog):
    words = ["=1+1", "'=a", "'tis", "@b"]
    nearword.export(build_model(tmp_path / "a", words, VECTORS[:4]), tmp_path / "v", format="csv")
    assert pd.read_csv(tmp_path / "v").word.tolist() == ["'=1+1", "''=a", "'tis", "'@b"]
    assert "apostrophe" in caplog.text
    assert_holds(nearword.import_vectors(tmp_path / "v", tmp_path / "b"), words, VECTORS[:4])


@pytest.mark.parametrize("labels", [['"",', "1,", "2,"], [",", "V1,", "V2,"], ["", "", ""]])
def test_a_table_with_a_column_for_each_word_is_refused(tmp_path, labels):
    rows = ["oak,elm,ash\n", "0.1,0.2,0.3\n", "0.4,0.5,0.6\n"]
    (tmp_path / "t.csv").write_text("".join(map(str.__add__, labels, rows)))
    with pytest.raises(InvalidFile, match=r"oak, elm, ash\. Transpose it"):
        nearword.import_vectors(tmp_path / "t.csv", tmp_path / "m")
