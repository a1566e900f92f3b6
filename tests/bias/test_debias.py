import json

import numpy as np
import pytest

import nearword
from nearword.lifecycle.debiasing import debias
from support.models import build_model


def scores(model, words):
    return [found.score for found in model.projection(words).scores]


def test_neutral_words_lose_the_axis_and_pairs_become_equidistant(planted, tmp_path):
    old = planted.model
    result = debias(old, tmp_path / "new", specific=["nanny"], words=["nurse", "pilot", "spy"])
    new = nearword.load(tmp_path / "new")
    assert scores(new, ["nurse", "pilot", "w5"]) == pytest.approx([0, 0, 0], abs=1e-5)
    assert scores(new, ["nanny"]) == pytest.approx(scores(old, ["nanny"]), abs=1e-5)
    for first, second in [("she", "he"), ("queen", "king"), ("aunt", "uncle")]:
        assert scores(new, [first])[0] > 0.3
        distances = [new.similarity("nurse", word).score for word in (first, second)]
        assert distances[0] == pytest.approx(distances[1], abs=1e-5)
    assert np.linalg.norm(new.space.vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert result.direct_bias.before == pytest.approx(
        old.projection(["nurse", "pilot"]).direct_bias
    )
    assert result.direct_bias.after < 1e-5
    assert (result.neutralized, result.pairs_equalized) == (len(old) - 11, 5)
    assert (result.missing, result.parts_dropped) == (["spy"], ["replicates"])
    assert (new.words(), list(new.space.counts)) == (old.words(), list(old.space.counts))
    assert new.similarity("she", "he").interval is None
    assert new.info().settings["debiased"]["version"] == old.version


def test_the_report_is_the_written_models_and_needs_no_writing(planted, tmp_path):
    options = {"specific": ["nanny"], "words": ["nanny", "pilot", "queen", "queen"]}
    report = debias(planted.model, **options)
    assert report == debias(planted.model, tmp_path / "new", **options)
    written = nearword.load(tmp_path / "new").projection(options["words"])
    assert report.direct_bias.after == pytest.approx(written.direct_bias, abs=1e-6)
    with pytest.raises(nearword.InvalidRequest, match="`out`"):
        debias(planted.model, benchmarks=["rated.txt"])


def test_built_in_lists_cover_a_model_that_keeps_case(tmp_path):
    words = ["she", "he", "She", "He", "Actress", "Nurse"]
    old = build_model(tmp_path / "old", words, np.random.default_rng(0).normal(size=(6, 5)))
    result = debias(old, tmp_path / "new")
    assert (result.neutralized, result.pairs_equalized) == (1, 2)


def test_degenerate_vectors_stay_finite(degenerate, tmp_path):
    debias(degenerate, tmp_path / "new", equalize=[["she", "also"], ["across", "also"]])
    new = nearword.load(tmp_path / "new")
    assert np.isfinite(new.space.vectors).all()
    assert not new.vector("along").any() and not new.vector("zero").any()
    assert new.similarity("she", "he").score == pytest.approx(0, abs=1e-6)


def test_a_refusal_leaves_nothing(planted, tmp_path):
    with pytest.raises(nearword.InvalidFile):
        debias(planted.model, tmp_path / "new", benchmarks=[tmp_path / "absent.txt"])
    assert not (tmp_path / "new").exists()
    with pytest.raises(nearword.WriteRefused, match="`overwrite=True`"):
        debias(planted.model, planted.directory)


def test_on_google_news_the_bias_is_hidden_more_than_removed(news, data, tmp_path):
    specific, equalize = (
        json.loads((data / "bias" / name).read_text())
        for name in ("gender_specific_full.json", "equalize_pairs.json")
    )
    rated = data / "eval/wordsim353.tsv"
    result = debias(news, tmp_path / "m", specific=specific, equalize=equalize, benchmarks=[rated])
    assert result.direct_bias.after < 0.01 < 0.07 < result.direct_bias.before
    assert result.clustering.before > 0.98 and result.clustering.after > 0.7
    change = result.benchmarks[str(rated)]
    assert change.before == pytest.approx(0.6883, abs=1e-4)
    assert 0 < abs(change.after - change.before) < 0.01


def test_a_pair_that_cannot_be_equalised_is_reported(planted):
    assert debias(planted.model, equalize=[("aunt", "unkle")]).missing == ["unkle"]
