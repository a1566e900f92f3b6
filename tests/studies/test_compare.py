import json
import re
from dataclasses import asdict

import numpy as np
import pytest
from scipy import stats

import nearword
from nearword.files import find_sources
from nearword.questions.studies.compare import compare
from nearword_trainer import train
from support.models import build_model, random_model
from support.service import client
from support.topics import TOPICS

WORDS = [f"w{row}" for row in range(2000)]


def test_a_planted_swap_comes_first_and_stands_above_the_noise(halves):
    first, second, third = compare(*halves.values(), k=3).words
    assert {first.word, second.word} == {"cat", "piano"}
    assert second.distance > 10 * second.noise and second.score > 3 * third.score
    (cat,) = compare(*halves.values(), words=["CAT", "nothing"]).words
    assert {near.word for near in cat.neighbors_a} <= set(TOPICS["animals"])
    assert {near.word for near in cat.neighbors_b} <= set(TOPICS["music"])


def test_the_distance_is_scipys_correlation_of_cosines_whatever_the_dimensions(tmp_path):
    a, b = random_model(tmp_path / "a", 60, 8), random_model(tmp_path / "b", 50, 12, seed=1)
    result = compare(a, b, words=["w3", "w55"])
    profiles = [[model.similarity("w3", word).score for word in WORDS[:50]] for model in (a, b)]
    assert result.words[0].distance == pytest.approx(1 - stats.pearsonr(*profiles)[0], abs=1e-5)
    assert (result.compared, result.missing, result.median_noise) == (50, ["w55"], None)


def test_rare_words_are_noisier_but_do_not_crowd_out_a_common_word_that_moved(tmp_path):
    random, counts = np.random.default_rng(0), 1_000_000 // np.arange(1, 2001)
    true = random.normal(size=(2000, 30))
    a, b = (true + 20 * random.normal(size=true.shape) / np.sqrt(counts)[:, None] for _ in "ab")
    b[60] += 1.2 * random.normal(size=30)
    models = (
        build_model(tmp_path / "a", WORDS, a, counts),
        build_model(tmp_path / "b", WORDS, b, counts),
    )
    found = compare(*models, k=2000).words
    assert found[0].word == "w60" and found[0].distance < np.median([w.distance for w in found])
    assert stats.spearmanr([(w.distance, w.count_a) for w in found])[0] < -0.7
    assert abs(stats.spearmanr([(w.score, w.count_a) for w in found])[0]) < 0.05


def test_models_with_no_words_in_common_are_refused(halves, tmp_path):
    with pytest.raises(nearword.InvalidRequest, match="translatability"):
        compare(halves["1900"], random_model(tmp_path / "other"))


def test_the_library_the_command_and_the_route_agree(halves, cli):
    expected = json.loads(json.dumps(asdict(compare(*halves.values()))))
    folders = [model.snapshot.directory for model in halves.values()]
    assert cli("compare", *folders, "--json").json() == expected
    assert "Between replicates" in cli("compare", *folders).out
    with client(*folders) as http:
        assert http.post("/v1/compare", json={}).json() == expected
        same = http.post("/v1/compare", json={"model": "2000", "other": "2000"}).json()
        assert same["median_distance"] == pytest.approx(0, abs=1e-6)


@pytest.mark.slow
def test_a_swap_planted_in_wikipedia_is_found(data, tmp_path):
    articles = []
    for source in find_sources([data / "corpus" / "enwiki"])[:4]:
        with source.open_text() as file:
            articles += file.read().lower().split("\n\n")
    swap = {"river": "music", "music": "river"}
    texts = {"a": "\n\n".join(articles[::2]), "b": "\n\n".join(articles[1::2])}
    texts["b"] = re.sub(r"\b(river|music)\b", lambda match: swap[match[0]], texts["b"])
    models = []
    for name, text in texts.items():
        (tmp_path / f"{name}.txt").write_text(text, encoding="utf-8")
        models.append(train(tmp_path / f"{name}.txt", tmp_path / name, dim=50, index="exact"))
    assert {found.word for found in compare(*models, k=2).words} == set(swap)


@pytest.mark.parametrize("kind", [np.array, iter])
def test_words_may_be_any_iterable(halves, kind):
    result = compare(*halves.values(), words=kind(["cat", "nothing", "dog"]))
    assert [found.word for found in result.words] == ["cat", "dog"]
    assert result.missing == ["nothing"]


def test_the_answer_says_that_it_only_ranks_and_names_the_test(halves):
    note = compare(*halves.values()).note
    assert "only a ranking" in note and "nearword differences" in note


def test_the_command_says_when_a_difference_is_within_the_noise(halves, cli):
    early, late = (model.snapshot.directory for model in halves.values())
    assert "no evidence of a change: cat" in cli("compare", early, early, "--words", "cat").out
    assert "no evidence" not in cli("compare", early, late, "--words", "cat").out


def test_a_words_score_does_not_depend_on_which_words_are_asked_for(tmp_path):
    a, b = random_model(tmp_path / "a", 300), random_model(tmp_path / "b", 300, seed=1)
    listed = compare(a, b, max_rank=120)
    top = listed.words[0]
    asked = compare(a, b, max_rank=120, words=[top.word, *WORDS[200:300]])
    assert asked.words[0].score == pytest.approx(top.score, abs=1e-9)
    assert asked.compared == listed.compared == 120
    (alone,) = compare(a, b, max_rank=120, words=["w200"]).words
    assert alone.score == pytest.approx(asked.words[1].score, abs=1e-9)
