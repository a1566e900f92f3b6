"""A tiny random BERT, against transformers' own pipelines."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

from nearword import InvalidRequest, TooLarge
from nearword.lifecycle.distilling import remove_common
from nearword.vectors.space import normalised
from support.models import build_model
from support.transformers import LAYERS, LONGEST

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def filler(bert_folder):
    from transformers import pipeline

    return pipeline("fill-mask", str(bert_folder))


@pytest.fixture(scope="module")
def states(filler):
    def read(text, layer=-1):
        output = filler.model(
            **filler.tokenizer(text, return_tensors="pt"), output_hidden_states=True
        )
        return output.hidden_states[layer][0].detach().numpy()

    return read


def cosines(*vectors):
    units = normalised(np.array(vectors))
    return units @ units.T


@pytest.mark.parametrize("layer", [None, 0, 1])
def test_each_use_is_the_mean_of_its_pieces(bert, states, layer):
    sentences = ["Banking on the river", "a bank is banking, and banking is in a bank account"]
    found = bert.similarity("banking", sentences, layer=layer)
    first, second = (states(text, -1 if layer is None else layer) for text in sentences)
    expected = cosines(first[1:3].mean(0), second[4:6].mean(0), second[8:10].mean(0))
    np.testing.assert_allclose(found.scores, expected, atol=1e-5)
    assert found.layer == (LAYERS if layer is None else layer)
    assert [(use.sentence, use.start, use.text) for use in found.uses] == [
        (0, 0, "Banking"),
        (1, 10, "banking"),
        (1, 23, "banking"),
    ]
    assert all(use.pieces == ["bank", "##ing"] and not use.cut for use in found.uses)
    assert all(u.before + u.text + u.after == sentences[u.sentence] for u in found.uses)


def test_a_use_past_the_models_length_is_read_in_its_own_context(bert, states):
    room = LONGEST - 2
    words = ["bank", *np.random.default_rng(0).choice(["cat", "dog", "rain"], 500), "bank", "."]
    found = bert.similarity("bank", [" ".join(words)])
    opening, closing = states(" ".join(words[:room])), states(" ".join(words[-room:]))
    np.testing.assert_allclose(found.scores, cosines(opening[1], closing[-3]), atol=1e-5)
    assert [use.cut for use in found.uses] == [True, True]


def test_a_special_piece_in_a_sentence_is_plain_text(bert):
    found = bert.similarity("bank", ["a [SEP] bank", "a [ sep ] bank"])
    assert found.scores[0][1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("word", "sentences", "layer", "error", "cause"),
    [
        ("bank", ["a bank", "two banks"], None, InvalidRequest, "Sentence 2 does not have 'bank'"),
        ("bank", ["a bank"], None, InvalidRequest, "at least two uses"),
        ("bank", "bank bank", None, InvalidRequest, "one string"),
        (" ", ["a b", "b a"], None, InvalidRequest, "blank"),
        ("bank", ["bank bank \udcff"], None, InvalidRequest, "not valid Unicode"),
        ("\0", ["a \0 b \0"], None, InvalidRequest, "ignores"),
        ("bank", ["bank bank"], 3, InvalidRequest, "layers 0 to 2"),
        ("bank", ["bank bank"], -1, InvalidRequest, "at least 0"),
        ("bank", ["bank " * 257], None, TooLarge, "257 uses"),
        ("z" * 70, ["z" * 70] * 2, None, TooLarge, "70 pieces"),
    ],
)
def test_similarity_names_what_is_wrong(bert, word, sentences, layer, error, cause):
    with pytest.raises(error, match=cause):
        bert.similarity(word, sentences, layer=layer)


def assert_same(mask, expected):
    got = [(one.token, one.word, one.sequence) for one in mask.candidates]
    assert got == [(one["token"], one["token_str"], one["sequence"]) for one in expected]
    scores = [one["score"] for one in expected]
    assert [one.score for one in mask.candidates] == pytest.approx(scores, rel=1e-4)


def test_masks_are_filled_as_the_pipeline_fills_them(bert, filler):
    text = "Paris is the [MASK] of France."
    assert_same(*bert.fill_mask(text).masks, filler(text))
    assert_same(*bert.fill_mask("Paris is the <mask> of France.").masks, filler(text))
    assert_same(*bert.fill_mask(text, k=10_000).masks, filler(text, top_k=len(filler.tokenizer)))
    targets = ["He", "she", "##ing", "cat", "dog", "rain"]
    expected = filler(text, targets=targets, top_k=6)
    assert_same(*bert.fill_mask(text, targets=targets).masks, expected)
    text = "[MASK] is the [MASK][MASK] [SEP] of France"
    for mask, expected in zip(bert.fill_mask(text, k=3).masks, filler(text, top_k=3), strict=True):
        assert_same(mask, expected)


def test_masks_past_the_models_length_are_filled_from_their_own_context(bert, filler):
    words = ["[MASK]", *np.random.default_rng(0).choice(["cat", "dog", "rain"], 500), "[MASK]"]
    found = bert.fill_mask(" ".join(words))
    assert found.cut
    assert_same(found.masks[0], filler(" ".join(words[: LONGEST - 2])))
    assert_same(found.masks[1], filler(" ".join(words[2 - LONGEST :])))


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("no gap", {}, r"has no \[MASK\]"),
        ("[MASK] " * 17, {}, "17 masks"),
        ("[MASK]", {"k": 0}, "at least 1"),
        ("[MASK]", {"targets": ["banking"]}, "reads 'banking' as bank ##ing"),
        ("[MASK]", {"targets": ["猫"]}, r"as \[UNK\]"),
        ("[MASK]", {"targets": [" "]}, "as nothing"),
        ("[MASK]", {"targets": "he"}, "is one string; give a list"),
    ],
)
def test_fill_mask_names_what_is_wrong(bert, text, options, cause):
    with pytest.raises((InvalidRequest, TooLarge), match=cause):
        bert.fill_mask(text, **options)


def test_distilled_vectors_are_the_centred_means_of_pieces(bert, states, tmp_path, caplog):
    words = ["cat", "猫", "banking", "river_bank", "_", "z" * 80, "dog", "rain"]
    source = build_model(tmp_path / "words", words, np.eye(8), range(8, 0, -1))
    model = bert.distil(source, tmp_path / "out", layer=1, limit=7)
    assert model.words() == ["cat", "banking", "river_bank", "_", "dog"]
    assert model.space.counts.tolist() == [8, 6, 5, 4, 2]
    assert "Left out 2" in caplog.text
    spelt = ["cat", "banking", "river bank", "_", "dog"]
    expected = np.array([states(word, 1)[1:-1].mean(0) for word in spelt])
    np.testing.assert_allclose(model.space.vectors, expected - expected.mean(0), atol=1e-5)
    assert model.info().settings["transformer"] == "tiny-bert"
    assert len(model.neighbors("Cat", 3).neighbors) == 3


def test_without_a_vocabulary_the_pieces_are_distilled(bert, tmp_path):
    model = bert.distil(out=tmp_path / "out")
    assert {"cat", "bank", "##ing"} <= {*model.words()} and "[CLS]" not in model.words()
    total = model["cat"] + model["bank"] + model["##ing"]
    found = model.embed(["Cat banking 猫"])
    np.testing.assert_allclose(found.vectors[0], total / np.linalg.norm(total), atol=1e-5)
    assert found.coverage == [0.75] and model.neighbors("banking", 3).composed == ["banking"]


def test_a_vocabulary_that_cannot_be_spelt_leaves_nothing(bert, tmp_path):
    source = build_model(tmp_path / "words", ["猫", "犬"], np.eye(2))
    with pytest.raises(InvalidRequest, match="can spell 0 of these 2"):
        bert.distil(source, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_what_is_removed_is_what_scikit_learns_pca_explains():
    vectors = (np.random.default_rng(0).normal(3, 1, (2500, 12)) * np.arange(1, 13)).astype("f4")
    pca = PCA(3, svd_solver="full").fit(vectors)
    expected = vectors - pca.inverse_transform(pca.transform(vectors))
    remove_common(vectors, 3)
    np.testing.assert_allclose(vectors, expected, atol=1e-2)
