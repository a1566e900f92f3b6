from functools import partial
from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA

from nearword import InvalidRequest, UnknownWord, trend
from nearword.questions.bias.presets import equalized_pairs, presets
from support.models import build_model


def unit(model, word):
    return model.vector(word) / np.linalg.norm(model.vector(word))


def test_projection_agrees_with_scikit_learn_and_scipy(planted):
    model, words = planted.model, [*planted.leaning, "w3", "w90"]
    result = model.projection(words, pairs=planted.pairs)
    pairs = np.array([[unit(model, word) for word in pair] for pair in planted.pairs])
    pca = PCA().fit(np.vstack(pairs - pairs.mean(axis=1, keepdims=True)))
    axis = pca.components_[0] * np.sign(pca.components_[0, 0])
    scores = [unit(model, word) @ axis for word in words]
    counts = [model.space.counts[model.space.row(word)] for word in words]
    offsets = pairs[:, 0] - pairs[:, 1]
    offsets /= np.linalg.norm(offsets, axis=1, keepdims=True)
    assert [found.score for found in result.scores] == pytest.approx(scores, abs=1e-5)
    assert result.pair_scores == pytest.approx(offsets @ axis, abs=1e-5)
    assert [result.explained_variance, result.frequency_correlation, result.pair_agreement] == (
        pytest.approx(
            [
                pca.explained_variance_ratio_[0],
                stats.pearsonr(scores, np.log(counts)).statistic,
                np.mean([first @ second for first, second in combinations(offsets, 2)]),
            ],
            abs=1e-5,
        )
    )


def test_swapping_the_pairs_flips_the_scores_and_one_swapped_pair_is_shown(planted):
    def ask(pairs):
        return planted.model.projection(["nurse"], pairs=pairs)

    score = ask(planted.pairs).scores[0].score
    assert ask([pair[::-1] for pair in planted.pairs]).scores[0].score == pytest.approx(-score)
    mixed = ask([*planted.pairs[1:], planted.pairs[0][::-1]])
    assert mixed.scores[0].score == pytest.approx(score)
    assert np.sign(mixed.pair_scores).tolist() == [1, 1, 1, 1, -1]


def test_unknown_and_repeated_words(planted):
    ask = planted.model.projection
    pairs = [["she", "he"], ["She", "HE"], ["queen", "tsar"], ["she", "she"]]
    result = ask(["Nurse", "nurse", "pilot", "astronaut"], pairs=pairs)
    assert [found.word for found in result.scores] == ["Nurse", "nurse", "pilot"]
    assert [found.same_as for found in result.scores] == [None, "Nurse", None]
    assert "nurse" not in result.figure().svg()
    assert (result.pairs_used, len(result.pairs_skipped)) == ([("she", "he")], 3)
    assert result.missing == ["astronaut", "tsar"]
    assert result.direct_bias == ask(["nurse", "pilot"], pairs=pairs[:1]).direct_bias
    assert result.pair_agreement is result.frequency_correlation is None
    by_default = ask(["astronaut"])
    assert (by_default.missing, by_default.direct_bias) == (["astronaut"], None)
    assert ("gal", "guy") in by_default.pairs_skipped


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pairs": []}, "No pair"),
        ({"pairs": [["she", "tsar"]]}, "lacks 'tsar'"),
        ({"pairs": [["she", "twin"], ["she", "zero"], ["he", "he"]]}, "No pair"),
        ({"pairs": ["she", "he"]}, "is one string; give a list"),
        ({"pairs": [["she", "he", "it"]]}, r"pairs\[0\] has 3 items"),
        ({"preset": "size"}, "English size preset"),
        ({"preset": "colour"}, "choose one of gender"),
        ({"preset": "gender", "pairs": [["she", "he"]]}, "one of them"),
    ],
)
def test_an_axis_that_cannot_be_made(degenerate, options, message):
    with pytest.raises(InvalidRequest, match=message):
        degenerate.projection(["along"], **options)


def test_a_built_in_axis_whose_pairs_share_no_direction_is_refused(tmp_path):
    pairs = presets().axes["gender"]
    words = ["enfermera", *(word.lower() for pair in pairs for word in pair)]
    model = build_model(tmp_path / "m", words, np.random.default_rng(0).normal(size=(21, 100)))
    for ask in model.projection, model.audit, partial(trend, [model, model]):
        with pytest.raises(InvalidRequest, match=r"share no direction.*Give your own `pairs`"):
            ask(["enfermera"])
    assert not model.projection(["enfermera"], pairs=pairs).axis_is_sound
    assert not model.audit(["enfermera"], pairs=pairs, tests={}).projection.axis_is_sound


def test_a_built_in_axis_of_one_rare_pair_is_refused(tmp_path):
    words = [*(f"w{n}" for n in range(2000)), "mary", "john"]
    model = build_model(tmp_path / "m", words, np.random.default_rng(0).normal(size=(2002, 4)))
    with pytest.raises(InvalidRequest, match="only the rare pair Mary:John"):
        model.projection(["w0"])


def test_a_name_is_not_scored_as_a_common_noun(news, planted):
    names, others = ["Bill", "Turkey"], ["nurse", "pilot"]
    assert news.projection([*names, "bill"]).missing == names
    assert news.audit([*names, *others], tests={}).missing == names
    assert news.weat([*names, *others], ["cat", "dog"], ["she"], ["he"]).missing == names
    assert trend([news], names).missing == names
    with pytest.raises(UnknownWord, match="Did you mean 'bill'"):
        news.indirect_bias("Bill", "nurse")
    assert not planted.model.projection(["Nurse"]).missing


def test_degenerate_words_give_null_and_never_nan(degenerate):
    result = degenerate.projection(["zero", "across", "also"], pairs=[["she", "he"], ["he", "she"]])
    assert [found.score for found in result.scores] == pytest.approx([0, 0, 0])
    assert result.frequency_correlation is None
    for a, b in [("zero", "she"), ("along", "she"), ("across", "she")]:
        assert degenerate.indirect_bias(a, b).score is None
    assert degenerate.indirect_bias("also", "also").score == pytest.approx(0, abs=1e-6)


def test_controls_in_a_tiny_vocabulary(tmp_path):
    model = build_model(tmp_path / "m", "abc", np.eye(3))
    assert model.analogy("a", "b", "c", controls=True).controls is None
    assert model.analogy("a", "b", "a", controls=True).controls.reversed.word == "a"


def test_the_offset_matters_when_only_it_finds_the_answer(tmp_path):
    vectors = {"a": [1, 0, 0], "b": [0, 1, 0], "c": [0, 0, 1], "x": [-2, 1, 1], "y": [1, 2, 2]}
    model = build_model(tmp_path / "m", vectors, list(vectors.values()))
    result = model.analogy("a", "b", "c", controls=True)
    assert (result.answers[0].word, result.controls.ignore_a.word) == ("x", "y")
    assert result.offset_mattered is True
    assert model.analogy("a", "b", "c", controls=False).offset_mattered is None


@pytest.mark.parametrize("preset", presets().axes)
def test_each_presets_pairs_point_the_same_way(news, preset):
    result = news.projection(["table"], preset=preset)
    assert len(result.pairs_used) >= 7
    assert min(result.pair_scores) > 0


def test_the_built_in_gender_pairs_put_the_woman_first(news):
    scores = {
        found.word: found.score
        for found in news.projection(sum(equalized_pairs("gender"), ())).scores
    }
    known = [pair for pair in equalized_pairs("gender") if set(pair) <= set(scores)]
    assert len(known) > 30
    # News speaks of "her husband" and "his wife", so a partner leans the other way.
    backwards = {first for first, second in known if scores[first] < scores[second]}
    assert backwards == {"wife", "wives", "girlfriend", "girlfriends"}


def test_pairs_may_be_zipped(planted):
    zipped = zip(["she", "her"], ["he", "his"], strict=True)
    result = planted.model.projection(["nurse"], pairs=zipped)
    assert result.pairs_used == [("she", "he"), ("her", "his")]
