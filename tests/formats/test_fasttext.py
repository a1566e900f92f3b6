"""Importing fastText's `.bin`, against fastText's own program and gensim's reader."""

import gzip
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import datapath
from hypothesis import given, settings
from hypothesis import strategies as st

import nearword
from nearword import import_vectors
from support.needs import lacking

UNSEEN = ["governmentt", "Xylophonez", "přílišžluťoučký", "хозяюшка", "日本語", "🙂x", "qz"]
# In gensim's own test data: with and without the magic number, and beyond ASCII.
SAMPLES = ["lee_fasttext_new.bin", "lee_fasttext.bin", "crime-and-punishment.bin"]
SMALL = Path(datapath("crime-and-punishment.bin")).read_bytes()


def fasttext(*arguments, text=""):
    if shutil.which("fasttext") is None:
        lacking("the fasttext program is not installed")
    command = ["fasttext", *map(str, arguments)]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    "how",
    [["skipgram"], ["cbow", "-minn", 1, "-maxn", 2], ["skipgram", "-maxn", 0], ["supervised"]],
    ids=str,
)
def test_vectors_equal_fasttexts_own(topic_corpus, tmp_path, how):
    lines = topic_corpus.read_text().replace("cat", "kočka").splitlines()[:200]
    (tmp_path / "c.txt").write_text("".join(f"__label__a {line}\n" for line in lines), "utf-8")
    common = ["-dim", 8, "-bucket", 500, "-epoch", 1, "-thread", 1]
    fasttext(*how, "-input", tmp_path / "c.txt", "-output", tmp_path / "ft", *common)
    model = import_vectors(tmp_path / "ft.bin", tmp_path / "m")
    composes = "subwords" in model.info().parts
    assert composes == (how in (["skipgram"], ["cbow", "-minn", 1, "-maxn", 2]))
    assert "</s>" in model and "kočka" in model and "__label__a" not in model
    words = model.words() + (UNSEEN if composes else [])
    printed = fasttext("print-word-vectors", tmp_path / "ft.bin", text="\n".join(words))
    theirs = np.array([line.split()[1:] for line in printed.splitlines()], np.float32)
    np.testing.assert_allclose(list(map(model.vector, words)), theirs, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("name", SAMPLES)
def test_vectors_and_counts_equal_gensims(tmp_path, name):
    theirs = load_facebook_vectors(datapath(name))
    model = import_vectors(datapath(name), tmp_path / "m")
    assert model.words() == theirs.index_to_key
    assert model.space.counts.tolist() == [theirs.get_vecattr(w, "count") for w in model.words()]
    # gensim gives the end of a line n-grams, and fastText does not.
    words = [word for word in model.words() + UNSEEN if word != "</s>"]
    np.testing.assert_allclose(list(map(model.vector, words)), theirs[words], atol=1e-5)
    assert model.neighbors("Xylophonez").composed == ["Xylophonez"]


def test_a_compressed_file_with_a_limit_keeps_its_ngrams(tmp_path):
    (tmp_path / "ft.bin.gz").write_bytes(gzip.compress(SMALL))
    whole = import_vectors(datapath("crime-and-punishment.bin"), tmp_path / "whole")
    cut = import_vectors(tmp_path / "ft.bin.gz", tmp_path / "cut", limit=5)
    assert cut.words() == whole.words(5)
    for word in [*cut.words(), *UNSEEN]:
        assert (cut.vector(word) == whole.vector(word)).all()


def test_another_encoding_is_hashed_as_its_own_bytes(tmp_path):
    path = datapath("cp852_fasttext.bin")
    model = import_vectors(path, tmp_path / "m", encoding="cp852")
    assert "který" in model and model.space.subwords.scheme.encode_word("ý") == b"\xec"


def patched(at, layout, value):
    return SMALL[:at] + struct.pack(layout, value) + SMALL[at + struct.calcsize(layout) :]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SMALL[:50], "truncated"),
        (SMALL[: len(SMALL) // 2], "truncated"),
        (patched(4, "<i", 13), "format 13"),
        (patched(8, "<i", -5), "settings make no sense"),
        (patched(40, "<i", 2**31 - 1), "does not match"),
        (patched(48, "<i", 10**6), "1,000,000 characters"),
        (patched(84, "<q", 0), "quantized"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, content, message):
    (tmp_path / "ft.bin").write_bytes(content)
    with pytest.raises(nearword.InvalidFile, match=message):
        import_vectors(tmp_path / "ft.bin", tmp_path / "m")
    assert not (tmp_path / "m").exists()


@settings(max_examples=25)
@given(st.integers(0, 150) | st.integers(0, len(SMALL) - 1), st.binary(min_size=1, max_size=4))
def test_a_damaged_file_is_refused_or_makes_a_sound_model(at, noise):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "ft.bin").write_bytes(SMALL[:at] + noise + SMALL[at + len(noise) :])
        try:
            model = import_vectors(Path(folder, "ft.bin"), Path(folder, "m"), limit=20)
        except nearword.InvalidFile:
            assert not Path(folder, "m").exists()
        else:
            assert np.isfinite(model.space.vectors).all()
