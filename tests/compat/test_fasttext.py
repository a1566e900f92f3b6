import numpy as np
import pytest

import nearword
from nearword_trainer.compat import FastText, KeyedVectors

RANDOM = np.random.default_rng(0)
STEMS = ["walk", "cook", "sing", "read"]
ENDINGS = ["", "s", "ed", "er", "ers"]
TEXT = [[STEMS[n % 4] + ending for ending in RANDOM.choice(ENDINGS, 5)] for n in range(400)]
SMALL = {"vector_size": 16, "min_count": 1, "workers": 1, "sample": 0, "epochs": 5}


@pytest.fixture
def model():
    return FastText(TEXT, **SMALL)


def test_an_unseen_word_gets_a_vector_from_its_ngrams(model):
    wv = model.wv
    assert "cooking" in wv and not wv.has_index_for("cooking")
    assert all(word.startswith("cook") for word, _ in wv.most_similar("cooking", topn=5))
    assert wv.similarity("cooking", "cooks") > wv.similarity("cooking", "sings")
    assert "cooking" not in FastText(TEXT[:8], max_n=0, **SMALL).wv


def test_it_is_saved_with_its_ngrams_and_trains_on_as_before(model, tmp_path):
    for _ in range(2):
        model.train(TEXT, total_examples=len(TEXT), epochs=1)
        model.save(tmp_path / "m")
    loaded = FastText.load(tmp_path / "m")
    for vectors in loaded.wv, KeyedVectors.load(tmp_path / "m"), nearword.load(tmp_path / "m"):
        np.testing.assert_array_equal(vectors["cooking"], model.wv["cooking"])
    more = [["oven", "cooks", "cooked"]] * 50
    for each in model, loaded:
        each.build_vocab(more, update=True)
        each.train(more, total_examples=50, epochs=3)
    np.testing.assert_array_equal(loaded.wv["ovens"], model.wv["ovens"])
    assert model.wv.most_similar("oven")[0][0].startswith("cook")


def test_training_on_starts_from_the_same_vectors(model):
    before = model.wv[["cooks", "cooking"]]
    model.train(TEXT, total_examples=len(TEXT), epochs=1, start_alpha=1e-9, end_alpha=1e-9)
    np.testing.assert_allclose(model.wv[["cooks", "cooking"]], before, atol=1e-4)
