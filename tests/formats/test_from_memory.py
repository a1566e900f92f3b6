import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import gensim
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import nearword
from nearword import DamagedModel, InvalidRequest, WriteRefused
from nearword.store.privacy import located_meta

WORDS = ["cat", "New York", "", "a\nb", "Cat"]
MATRIX = np.random.default_rng(0).normal(size=(5, 4)).astype("f4")


@pytest.mark.parametrize(
    "matrix", [MATRIX, MATRIX.tolist(), pd.DataFrame(MATRIX), pd.Series(list(MATRIX))]
)
def test_a_matrix_becomes_a_model(matrix):
    model = nearword.from_vectors(pd.Index(WORDS), matrix)
    assert model.words() == WORDS
    np.testing.assert_array_equal(model.space.vectors, MATRIX)


def test_counts_put_the_commonest_first():
    model = nearword.from_vectors(np.arange(3), MATRIX[:3], counts=[1, 9, 5])
    assert (model.words(), model.space.counts.tolist()) == (["1", "2", "0"], [9, 5, 1])
    np.testing.assert_array_equal(model.vector("0"), MATRIX[0])


@pytest.mark.parametrize(
    ("words", "matrix", "message"),
    [
        (["a", "b"], MATRIX, r"shape \(5, 4\), and there are 2 words"),
        (["a", "a"], MATRIX[:2], "'a' is among the words 2 times"),
        (["a", "b"], [[1, 2], [np.nan, 1]], "'b' holds a NaN"),
        (["a", "b"], [[1, 2], [1]], "rows of one length"),
        (["a", "b"], [["x"], ["y"]], "array of numbers"),
        (["a", "b"], sparse.eye(2), "dense"),
        (iter(["a", None]), MATRIX[:2], r"words\[1\] is None"),
        (["\ud800"], MATRIX[:1], "not a character"),
        ([], MATRIX[:0], "no words"),
    ],
)
def test_bad_arrays_are_named_and_leave_nothing(tmp_path, words, matrix, message):
    with pytest.raises(InvalidRequest, match=message):
        nearword.from_vectors(words, matrix, tmp_path / "m")
    assert not (tmp_path / "m").exists()


def test_gensim_gets_a_copy_and_gives_it_back():
    model = nearword.from_vectors(WORDS, MATRIX, counts=[50, 9, 9, 2, 1])
    kv = model.to_gensim()
    assert type(kv) is gensim.models.KeyedVectors and kv.get_vecattr("cat", "count") == 50
    assert kv.most_similar("cat")[0][0] == model.neighbors("cat").neighbors[0].word
    back = nearword.from_gensim(kv)
    assert (back.words(), back.space.counts.tolist()) == (WORDS, [50, 9, 9, 2, 1])
    kv.unit_normalize_all()
    np.testing.assert_array_equal(back.space.vectors, model.space.vectors)


def test_the_counts_that_gensim_makes_up_are_not_kept():
    assert (
        nearword.from_gensim(nearword.from_vectors(WORDS, MATRIX).to_gensim()).space.counts is None
    )


@pytest.fixture
def stored(tmp_path):
    """A model with every kind of part."""
    with zipfile.ZipFile(Path(__file__).parents[1] / "store" / "formats" / "1.zip") as archive:
        archive.extractall(tmp_path / "old")
    models = [nearword.load(path.parent) for path in (tmp_path / "old").rglob("manifest.json")]
    return max(models, key=lambda model: len(model.info().parts))


def test_a_saved_model_has_every_part_even_if_the_original_is_gone(stored, tmp_path):
    shutil.rmtree(tmp_path / "old", ignore_errors=True)
    stored.save(tmp_path / "copy")
    copy = nearword.load(tmp_path / "copy").snapshot.manifest
    assert len(copy.parts) > 3 and nearword.verify(tmp_path / "copy").ok
    original = stored.snapshot.manifest
    located = {name: replace(part, meta=located_meta(part)) for name, part in copy.parts.items()}
    assert (located, copy.origin) == (original.parts, original.origin)


def test_saving_replaces_a_model_only_on_request(stored, tmp_path):
    nearword.from_vectors(WORDS, MATRIX, tmp_path / "m")
    with pytest.raises(WriteRefused, match="already holds a model"):
        stored.save(tmp_path / "m")
    stored.save(tmp_path / "m", overwrite=True)
    assert nearword.load(tmp_path / "m").words() == stored.words()
    assert nearword.rollback(tmp_path / "m").words() == WORDS


def test_damage_is_not_copied(tmp_path):
    nearword.from_vectors(WORDS, MATRIX, tmp_path / "m")
    (values,) = (tmp_path / "m").glob("vectors.values.*")
    with values.open("rb+") as file:
        file.seek(-4, 2)
        file.write(bytes(4))
    with pytest.raises(DamagedModel, match="checksum"):
        nearword.load(tmp_path / "m").save(tmp_path / "copy")
