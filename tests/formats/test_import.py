import bz2
import gzip
import lzma
import pickle
import zipfile

import numpy as np
import pytest
from gensim.models import KeyedVectors

import nearword
from nearword import InvalidFile
from nearword.formats import binary, text
from nearword.lifecycle.importing import import_vectors

WORDS = ["the", "cat", "naïve", "dog"]
VECTORS = np.random.default_rng(0).normal(size=(4, 3)).astype("f4")


def as_text(words=WORDS, vectors=VECTORS, count=None, gap=" ", end="\n"):
    rows = [gap.join([w, *map(str, v)]) for w, v in zip(words, vectors, strict=True)]
    header = [] if count == "none" else [f"{count or len(words)} {vectors.shape[1]}"]
    return "".join(row + end for row in header + rows).encode(errors="surrogateescape")


def as_binary(words=WORDS, vectors=VECTORS, count=None, end=b"\n"):
    spellings = [word.encode(errors="surrogateescape") for word in words]
    records = [w + b" " + v.tobytes() + end for w, v in zip(spellings, vectors, strict=True)]
    return b"%d %d\n" % (count or len(words), vectors.shape[1]) + b"".join(records)


def as_glove(words=WORDS, vectors=VECTORS):
    return as_text(words, vectors, "none")


def as_gensim_binary(words=WORDS, vectors=VECTORS, count=None):
    return as_binary(words, vectors, count, b"")


WITH_HEADER = [as_text, as_binary, as_gensim_binary]
every_format = pytest.mark.parametrize("write", [*WITH_HEADER, as_glove])


@pytest.fixture
def imported(tmp_path):
    def run(content, name="vectors", **options):
        (tmp_path / name).write_bytes(content)
        return import_vectors(tmp_path / name, tmp_path / "model", **options)

    return run


def assert_holds(model, words=WORDS, vectors=VECTORS):
    assert model.words() == list(words)
    np.testing.assert_array_equal(model.space.vectors, vectors)


@pytest.mark.parametrize(
    "name",
    [
        "formats/crime-and-punishment.vec",
        "formats/euclidean_vectors.bin",
        "formats/high_precision.kv.bin",
        "formats/high_precision.kv.txt",
        "formats/lee_fasttext.vec",
        "formats/pang_lee_polarity_fasttext.vec",
        "formats/test_glove.txt",
        "vectors/googlenews-weat.txt",
        "vectors/googlenews-26k.bin",
    ],
)
def test_published_files_read_as_gensim_reads_them(data, tmp_path, name):
    theirs = KeyedVectors.load_word2vec_format(
        data / name,
        binary=name.endswith(".bin"),
        no_header="glove" in name,
        unicode_errors="backslashreplace",
    )
    assert_holds(import_vectors(data / name, tmp_path / "m"), theirs.index_to_key, theirs.vectors)


@pytest.mark.parametrize(
    "content",
    [
        as_text(end=" \n"),
        as_text(end="\r\n"),
        as_text(end="\n\n"),
        as_text(gap="\t"),
        as_text(gap="  "),
        as_text()[:-1],
        b"\xef\xbb\xbf" + as_text(),
        b"\xef\xbb\xbf" + as_glove(),
        as_binary() + b"\n",
    ],
)
def test_a_file_saved_another_way_reads_the_same(imported, content):
    assert_holds(imported(content))


@every_format
@pytest.mark.parametrize(
    "odd", ["new york", "a car", "at . com", "a\xa0b", "\x85", "#", "42", "nan"]
)
@pytest.mark.parametrize("row", [0, 2, 3])
def test_an_odd_word_keeps_its_own_vector(imported, write, odd, row):
    words = [*WORDS[:row], odd, *WORDS[row + 1 :]]
    assert_holds(imported(write(words)), words)


@every_format
def test_words_cut_inside_a_character_stay_distinct(imported, write, caplog):
    model = imported(write(["a", "caf\udcc3", "caf\udcc4", "z"]))
    assert_holds(model, ["a", "caf\\xc3", "caf\\xc4", "z"])
    assert "`encoding`" in caplog.text


def test_another_encoding(imported):
    assert_holds(imported(as_text().decode().encode("cp1252"), encoding="cp1252"))


@every_format
@pytest.mark.parametrize(("odd", "warning"), [("the", "duplicate"), ("", "no word")])
def test_a_duplicate_or_blank_word_is_left_out(imported, write, odd, warning, caplog):
    model = imported(write(["the", "cat", odd, "dog"]))
    assert_holds(model, ["the", "cat", "dog"], VECTORS[[0, 1, 3]])
    assert warning in caplog.text


@pytest.mark.parametrize("write", [as_binary, as_gensim_binary])
@pytest.mark.parametrize("filler", [b" ", b"\n", b"\r", b"a b\n", b"1.5 2.5 3.5\n"])
@pytest.mark.parametrize("row", [0, 3])
def test_vector_bytes_that_look_like_separators(imported, write, filler, row):
    vectors = VECTORS.copy()
    vectors[row] = np.frombuffer((filler * 12)[:12], "<f4")
    assert_holds(imported(write(WORDS, vectors)), WORDS, vectors)


@every_format
def test_rows_that_straddle_reads(imported, write, monkeypatch):
    monkeypatch.setattr(binary, "BATCH_BYTES", 997)
    monkeypatch.setattr(text, "BATCH_BYTES", 997)
    words = [f"w{row}" if row % 50 else f"w {row}x" for row in range(3000)]
    vectors = np.random.default_rng(1).normal(size=(3000, 20)).astype("f4")
    assert_holds(imported(write(words, vectors)), words, vectors)


@pytest.mark.parametrize("write", WITH_HEADER)
@pytest.mark.parametrize("count", [3, 5])
def test_a_header_that_is_off_by_one(imported, write, count, caplog):
    assert_holds(imported(write(count=count)))
    assert f"claims {count} words and it holds 4" in caplog.text


@every_format
def test_limit_reads_the_start_of_even_a_truncated_file(imported, write):
    assert_holds(imported(write()[:-9], limit=2), WORDS[:2], VECTORS[:2])


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_compressed(imported, suffix, module):
    assert_holds(imported(module.compress(as_binary()), "vectors" + suffix))


def test_a_member_of_a_zip(cli, tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("small.txt", as_glove())
        archive.writestr("large.txt", as_glove(vectors=VECTORS * 2))
    command = ["import", tmp_path / "all.zip", "--out", tmp_path / "m"]
    assert "--member" in cli(*command).err
    assert cli(*command, "--member", "small.txt").status == 0
    assert_holds(nearword.load(tmp_path / "m"))


def test_a_zero_vector_scores_zero(imported):
    model = imported(as_text(vectors=VECTORS * [[1], [0], [1], [1]]))
    assert [found.score for found in model.neighbors("cat").neighbors] == [0, 0, 0]


def test_words_may_all_be_numeric_codes(imported):
    codes = ["250.01", "401.9", "0", "17"]
    assert_holds(imported(as_glove(codes)), codes)


def test_a_glove_word_that_looks_like_a_header(imported):
    assert_holds(imported(b"1990 5\ncat 2\ndog 3\n"), ["1990", "cat", "dog"], [[5], [2], [3]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (as_text()[:-15], "line 5: .*truncated"),
        (as_text(count=7), "truncated after line 5"),
        (as_binary()[:-5], "truncated in record 4"),
        (as_text(count=2), "claims 2 words and it holds 4"),
        (as_text(count=9_000_000), "line 1: .* has room for"),
        (as_binary(count=10**15), "line 1: the header claims"),
        (as_binary().replace(b"4 3", b"4 2", 1), "record"),
        (as_text(vectors=VECTORS * [[1], [np.nan], [1], [1]]), "line 3: .*'cat' holds a NaN"),
        (as_binary(vectors=VECTORS * np.float32([[1], [np.inf], [1], [1]])), "record 2"),
        (b"a 0.1 0.2\nb 1e99 0.2\n", "line 2: .*too large"),
        (b"a 0.1 0.2\nb 0.1\nc 0.1 0.2\n", "line 2: .*2 numbers, but found 1"),
        (b"a 0.1 0.2\nb 0.1 0.2 0.3\nc 0.1 0.2\n", "line 2: .*2 numbers, but found 3"),
        (b"a 0.1 0.2 0.3\nb 0.1 0.2\nc 0.1 0.2\n", "line 1: .*2 numbers, but found 3"),
        (b"0.5\t0.1\t0.2\n-0.3\t0.1\t0.4\n", "numbers but no words"),
        (as_text(end="\r"), "line 1: it holds several rows"),
        (b"a 0.1 0.2\nb 0.3 0.4 c 0.5 0.6\nd 0.7 0.8\n", "line 2: it holds several rows"),
        (b"a 1 2\nb 4 5 6\nc 1 2\n", "line 2: .*found 3"),
        (b"2 2\na 0.1 0.2 0.3\nb 0.1 0.2 0.3\n", "line 2: .*found 3"),
        (b"a 0.1 0.2\nb 0.1 x\nc 0.1 0.2\n", "line 2: 'x' is not a number"),
        (b"a 0,1 0,2\nb 0,1 0,3\n", "line 1: .*commas"),
        (pickle.dumps({"a": 1}), "pickle.*save_word2vec_format"),
        (gzip.compress(as_text()), "is compressed"),
        (as_text().decode().encode("utf-16"), "UTF-16"),
        (b"It was the best of times.\nIt was the worst of times.\n", "not a vector file"),
        (b"1 3\n", "truncated"),
        (b"", "empty"),
    ],
)
def test_a_bad_file_names_its_fault_and_leaves_nothing(imported, tmp_path, content, message):
    with pytest.raises(InvalidFile, match=message):
        imported(content)
    assert not (tmp_path / "model").exists()


def test_a_failed_overwrite_keeps_the_model(imported, tmp_path):
    imported(as_text())
    with pytest.raises(nearword.WriteRefused, match="overwrite=True"):
        imported(as_text())
    with pytest.raises(InvalidFile):
        imported(as_text()[:-15], overwrite=True)
    assert_holds(nearword.load(tmp_path / "model"))


@pytest.mark.parametrize("matrix", [VECTORS, VECTORS.astype(">f8"), np.asfortranarray(VECTORS)])
@pytest.mark.parametrize(
    ("name", "listed"),
    [
        ("w.txt", "\ufeffthe\r\ncat\r\nnaïve\r\ndog\r\n\r\n"),
        ("w.txt", "the 9\ncat 8\nnaïve 7\ndog 6"),
        ("w.json", '{"dog": 3, "the": 0, "cat": 1, "naïve": 2}'),
    ],
)
def test_npy_with_a_word_list(tmp_path, matrix, name, listed):
    np.save(tmp_path / "v.npy", matrix)
    (tmp_path / name).write_bytes(listed.encode())
    assert_holds(import_vectors(tmp_path / "v.npy", tmp_path / "m", words=tmp_path / name))


@pytest.mark.parametrize(
    ("matrix", "listed", "message"),
    [
        (VECTORS, None, "`words`"),
        (VECTORS, "word\na\nb\nc\nd\n", "4 rows and .* 5 words"),
        (VECTORS[0], "a\n", "shape"),
        (np.array([{}]), "a\n", "pickle"),
    ],
)
def test_npy_that_does_not_fit(tmp_path, matrix, listed, message):
    np.save(tmp_path / "v.npy", matrix)
    if listed:
        (tmp_path / "v.words.txt").write_text(listed)
    with pytest.raises(InvalidFile, match=message):
        import_vectors(tmp_path / "v.npy", tmp_path / "m")


@pytest.mark.parametrize("corner", [b"word", b""])
def test_a_row_of_column_numbers_is_no_vector(imported, caplog, corner):
    assert_holds(imported(corner + b"\t0\t1\t2\n" + as_glove()))
    assert "for a header" in caplog.text


def test_words_that_are_all_in_quotes_lose_them(imported):
    assert_holds(imported(as_glove([f'"{word}"' for word in WORDS])))


def test_prose_in_which_a_line_ends_with_a_number_is_sent_to_train(imported):
    with pytest.raises(InvalidFile, match="nearword train"):
        imported(b"It began in 1850\n" + b"and it went on.\n" * 9)
