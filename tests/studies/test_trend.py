import json
from dataclasses import asdict

import numpy as np
import pytest

import nearword
from nearword.questions.bias import axis
from nearword.questions.studies.trend import trend
from support.models import build_model, random_model
from support.service import client


def test_a_similarity_is_followed_with_intervals_and_gaps(halves, tmp_path):
    models = [halves["1900"], random_model(tmp_path / "other"), halves["2000"]]
    result = trend(models, ["cat", "nowhere"], to="dog")
    before, gap, after = result.series[0].points
    assert before.score == halves["1900"].similarity("cat", "dog").score
    assert after.interval.high < before.interval.low
    assert (gap.score, gap.interval, gap.count, result.missing) == (None, None, None, ["nowhere"])
    assert "Bands are 95% intervals" in result.figure().svg()


@pytest.mark.parametrize("measure", [{"to": "w0"}, {"pairs": [("w0", "w1")]}])
def test_a_word_moves_only_if_it_leaves_its_controls(tmp_path, cli, measure):
    """Every cosine rises from model to model, and only w500 changes."""
    random, words = np.random.default_rng(0), [f"w{n}" for n in range(1000)]
    truth, counts = random.normal(size=(1000, 50)), np.geomspace(1000, 10, 1000)
    models = []
    for step, noise in enumerate([0.6, 0.4, 0.2]):
        vectors = truth + 0.4 * step + random.normal(size=truth.shape) * noise
        vectors[500] = vectors[0] if step == 2 else vectors[500]
        models.append(build_model(tmp_path / str(step), words, vectors, counts))
    result = trend(models, words[2::2], **measure)
    moved = [series.word for series in result.series if series.moved]
    assert "w500" in moved
    assert 0.01 < len(moved) / len(result.series) < 0.08
    assert trend(models[:1], ["w500"], **measure).series[0].moved is None
    folders = [model.snapshot.directory for model in models]
    assert "words do: w500" in cli("trend", *folders, "--words", "w500", "--to", "w0").out


def test_every_model_uses_the_same_axis(tmp_path):
    small, large = (
        random_model(tmp_path / "small", 50),
        random_model(tmp_path / "large", 99, seed=1),
    )
    result = trend({"s": small, "l": large}, ["w0", "w70"], pairs=[("w1", "w2"), ("w3", "w80")])
    assert (result.pairs_used, result.models) == ([("w1", "w2")], ["s", "l"])
    assert result.pairs_skipped == [("w3", "w80")]
    expected = large.projection(["w70"], pairs=[("w1", "w2")]).scores[0].score
    assert [point.score for point in result.series[1].points] == [None, pytest.approx(expected)]


def test_each_skipped_pair_has_its_reason(tmp_path):
    models = [random_model(tmp_path / "small", 50), random_model(tmp_path / "large", 99)]
    reasons = {
        ("w3", "w80"): "'w80' is not in small",
        ("ww", "w70"): "no model has 'ww'; 'w70' is not in small",
        ("W1", "w2"): "it repeats an earlier pair",
        ("w4", "w4"): "its two words do not have different vectors",
    }
    result = trend(models, ["w0"], pairs=[("w1", "w2"), *reasons])
    assert dict(zip(result.pairs_skipped, result.skip_reasons, strict=True)) == reasons


def test_each_models_axis_is_found_once_and_a_model_without_it_leaves_a_gap(tmp_path, monkeypatch):
    models = [random_model(tmp_path / str(size), size) for size in (20, 60, 70)]
    found, components = [], axis.components
    monkeypatch.setattr(axis, "components", lambda given: found.append(given) or components(given))
    result = trend(models, ["w0"], pairs=[("w40", "w41")])
    assert [point.score is None for point in result.series[0].points] == [True, False, False]
    assert (len(found), result.ends) == (2, ("w40", "w41"))


def test_mistakes_are_named(halves):
    with pytest.raises(nearword.UnknownWord, match="dog"):
        trend(halves, ["cat"], to="dogg")
    with pytest.raises(nearword.InvalidRequest, match="not both"):
        trend(halves, ["cat"], to="dog", preset="gender")
    with pytest.raises(nearword.InvalidRequest, match="gender preset"):
        trend(halves, ["cat"])


def test_the_library_the_command_and_the_route_agree(halves, cli, tmp_path):
    asked = {"words": ["cat", "piano"], "pairs": [["dog", "flute"]]}
    expected = json.loads(json.dumps(asdict(trend(halves, **asked))))
    folders = [model.snapshot.directory for model in halves.values()]
    command = ["trend", *folders, "--words", "cat,piano", "--pairs", "dog:flute"]
    assert cli(*command, "--out", tmp_path / "t.svg", "--json").json() == expected
    assert ">piano<" in (tmp_path / "t.svg").read_text()
    refused = cli(*command, "--out", tmp_path / "t.svg")
    assert (refused.status, refused.out) == (1, "")
    with client(*folders) as http:
        assert http.post("/v1/trend", json=asked).json() == expected
        assert http.post("/v1/trend", json=asked | {"models": ["1800"]}).status_code == 404


def test_another_spelling_is_marked_and_drawn_once(halves):
    result = trend(halves, ["cat", "CAT", "cow"], to="dog")
    assert [series.same_as for series in result.series] == [None, "cat", None]
    assert "CAT" not in result.figure().svg()
