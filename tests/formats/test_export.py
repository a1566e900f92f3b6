import re
import tempfile
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from nearword import InvalidRequest, WriteRefused
from nearword.formats import writers
from nearword.lifecycle.exporting import export
from nearword.lifecycle.importing import import_vectors
from support.models import build_model, random_model

WORDS = ["the", "Zürich", "a\xa0b", "=sum", "c#", '"', "3.5", "日本"]
VECTORS = np.random.default_rng(0).normal(size=(8, 5)).astype("f4") * 7
VECTORS[1] = [0, 1, -0.0, 1e-30, 3e20]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return build_model(tmp_path_factory.mktemp("export") / "m", WORDS, VECTORS, range(8, 0, -1))


@pytest.mark.parametrize("name", ["out", "out.gz"])
@pytest.mark.parametrize("kind", ["word2vec", "word2vec-binary", "glove"])
def test_gensim_reads_the_same_words_and_raw_vectors(cli, model, tmp_path, kind, name):
    ran = cli("export", model.snapshot.directory, "--format", kind, "--out", tmp_path / name)
    assert ran.status == 0
    theirs = KeyedVectors.load_word2vec_format(
        str(tmp_path / name), binary="binary" in kind, no_header=kind == "glove"
    )
    assert theirs.index_to_key == WORDS
    np.testing.assert_array_equal(theirs.vectors, VECTORS)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_numpy_reads_the_commonest_words(model, tmp_path):
    export(model, tmp_path / "v.npy", format="npy", max_rank=3)
    np.testing.assert_array_equal(np.load(tmp_path / "v.npy"), VECTORS[:3])
    assert (tmp_path / "v.words.txt").read_text("utf-8").split("\n") == [*WORDS[:3], ""]


def test_projector_has_a_header_only_over_several_columns(model, tmp_path):
    labels, vectors = export(model, tmp_path / "counted", format="projector")
    np.testing.assert_array_equal(np.loadtxt(vectors, "f4", delimiter="\t"), VECTORS)
    assert labels.read_text("utf-8").split("\n")[:2] == ["word\tcount", "the\t8"]
    plain = build_model(tmp_path / "m", WORDS, VECTORS)
    labels, _ = export(plain, tmp_path / "plain", format="projector")
    assert labels.read_text("utf-8").split("\n") == [*WORDS, ""]


AWKWARD = st.text(" \t\n\r\xa0\x85\u2028\ufeff\0#\"'\\.-e012aé日😀", min_size=1, max_size=5)
FLOATS = st.floats(width=32, min_value=-(2.0**100), max_value=2.0**100)


@pytest.mark.parametrize("kind", ["word2vec", "word2vec-binary", "glove", "npy", "csv", "parquet"])
@settings(max_examples=10)
@given(
    words=st.lists(AWKWARD | st.text(min_size=1), min_size=1, max_size=3, unique=True),
    vectors=st.integers(1, 4).flatmap(lambda dim: arrays("f4", (3, dim), elements=FLOATS)),
)
@example(words=["route 66", "a 22"], vectors=np.ones((3, 2), "f4"))
@example(words=["\ufeffa"], vectors=np.ones((3, 2), "f4"))
@example(words=["\0", "\x01"], vectors=np.ones((3, 1), "f4"))
def test_import_after_export_is_lossless_or_the_export_is_refused(kind, words, vectors):
    vectors = vectors[: len(words)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        try:
            export(build_model(folder / "a", words, vectors), folder / "out", format=kind)
        except InvalidRequest:
            unsafe = r"[\s\0-\x1f]" if kind == "csv" else "[ \t\n\r\v\f\0]"
            assert re.search(unsafe, "".join(words))
            assert not (folder / "out").exists()
            return
        back = import_vectors(folder / "out", folder / "b")
        assert back.words() == words
        assert back.space.vectors.tobytes() == vectors.tobytes()


@pytest.mark.parametrize(
    ("kind", "word"),
    [("word2vec-binary", "a b"), ("glove", "web 2.0"), ("projector", "\xa0"), ("npy", "a\nb")],
)
def test_a_word_that_would_shift_the_rows_is_refused(tmp_path, kind, word):
    model = build_model(tmp_path / "m", ["a", word], np.eye(2))
    with pytest.raises(InvalidRequest, match="cannot hold 1 of these words"):
        export(model, tmp_path / "out", format=kind)


def test_nothing_is_replaced_unasked_or_by_half_a_file(tmp_path, monkeypatch):
    model, out = random_model(tmp_path / "m"), tmp_path / "out.txt"
    out.write_text("mine")
    with pytest.raises(WriteRefused, match="`overwrite=True`"):
        export(model, out, format="glove")
    with pytest.raises(WriteRefused, match="part of a model"):
        export(model, tmp_path / "m" / "manifest.json", format="glove", overwrite=True)

    def full_disk(step):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(writers, "BLOCK_VALUES", 100)
    with pytest.raises(WriteRefused, match="No space"):
        export(model, out, format="glove", overwrite=True, progress=full_disk)
    assert out.read_text() == "mine"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m", "out.txt"]
    export(model, out, format="glove", overwrite=True)
    assert len(out.read_text().splitlines()) == len(model)


def test_solr_flags_are_refused_with_other_formats(model, tmp_path):
    with pytest.raises(InvalidRequest, match=r"^threshold goes with"):
        export(model, tmp_path / "out", format="glove", threshold=0.5)


@pytest.mark.parametrize("out", ["-", "memory://folder/vectors.txt"])
def test_a_stream_or_an_address_does_not_become_a_local_file(cli, tmp_path, monkeypatch, out):
    build_model(tmp_path / "m", ["a", "b"], [[1, 0], [0, 1]])
    monkeypatch.chdir(tmp_path)
    assert "local file" in cli("export", "m", "--format", "glove", "--out", out).err
    assert [path.name for path in tmp_path.iterdir()] == ["m"]
