"""Training over n-grams, and the queries that compose a vector for an unseen word."""

from dataclasses import replace

import numpy as np
import pytest
from gensim.models.fasttext_inner import compute_ngrams_bytes, ft_hash_bytes
from hypothesis import given
from hypothesis import strategies as st

import nearword
from nearword.lifecycle.integrity import check_contents
from nearword.store.writer import amended_model
from nearword.text.ngrams import NgramScheme
from nearword_trainer import train
from nearword_trainer.algorithms import subword
from support.models import random_model
from support.service import client
from support.streams import fit_stream, topic_gap, topic_lines, write_stream
from support.topics import QUICK, TOPICS, topic_purity

MISSPELT = {"rabit": "animals", "cheeses": "food", "guitarr": "music", "thunders": "weather"}


@pytest.fixture(scope="module")
def model(topic_corpus, tmp_path_factory):
    options = {"algorithm": "subword", "subsample": 0, "replicates": 2, "threads": 1}
    return train(topic_corpus, tmp_path_factory.mktemp("subword") / "m", **options, **QUICK)


@given(st.lists(st.text(max_size=12), max_size=5), st.integers(1, 4), st.integers(0, 4))
def test_ngrams_are_hashed_as_gensim_hashes_them(words, shortest, more):
    bags = NgramScheme(shortest, shortest + more, 1009).hashed([word.encode() for word in words])
    ngrams = [compute_ngrams_bytes(word, shortest, shortest + more) for word in words]
    assert bags.sizes.tolist() == list(map(len, ngrams))
    assert bags.members.tolist() == [ft_hash_bytes(n) % 1009 for bag in ngrams for n in bag]


def test_past_the_limit_the_least_shared_ngrams_have_no_row(monkeypatch):
    monkeypatch.setattr(subword, "MAX_NGRAMS", 2)
    keys, bags = subword.input_rows(["sing", "ring", "cat"], NgramScheme(3, 3))
    assert keys.tolist() == sorted(map(ft_hash_bytes, [b"ing", b"ng>"]))
    assert [sorted(bag) for bag in np.split(bags.members, bags.starts[1:-1])] == [
        [0, 3, 4],
        [1, 3, 4],
        [2],
    ]


@pytest.mark.parametrize("deterministic", [False, True])
def test_words_that_share_most_of_their_ngrams_still_learn(tmp_path, deterministic):
    codes = [f"warehouse_product_{row}" for row in range(200)]
    corpus = replace(write_stream(tmp_path, topic_lines()), words=codes)
    assert topic_gap(fit_stream("subword", corpus, deterministic=deterministic).vectors) > 0.3


def test_a_misspelt_word_lands_in_its_topic_and_is_marked(model):
    assert topic_purity(model) > 0.9
    for word, topic in MISSPELT.items():
        found = model.neighbors(word.upper(), 3)
        assert (found.word, found.composed, word in model) == (word, [word], False)
        assert {neighbor.word for neighbor in found.neighbors} <= set(TOPICS[topic])
    assert model.neighbors("rabbit").composed == []


def test_every_query_uses_the_same_composed_vector(model):
    unit = {w: model.vector(w) / np.linalg.norm(model.vector(w)) for w in ["rabit", *model.words()]}
    similar = model.similarity("rabit", "cat")
    assert similar.score == pytest.approx(unit["rabit"] @ unit["cat"], abs=1e-6)
    assert (similar.composed, similar.interval) == (["rabit"], None)
    assert model.similarity("rabbit", "cat").interval.n == 2

    analogy = model.analogy("rain", "snow", "rabit", controls=True)
    target = unit["snow"] - unit["rain"] + unit["rabit"]
    best = max(set(model.words()) - {"rain", "snow"}, key=lambda word: unit[word] @ target)
    assert (analogy.answers[0].word, analogy.composed) == (best, ["rabit"])

    many = model.neighbors_of_each(["rabit", "cat", "ЖЖЖ", "rabit"], 4)
    assert [one.word for one in many.results] == ["rabit", "cat", "rabit"]
    assert many.results[0] == model.neighbors("rabit", 4)
    assert (many.composed, many.missing) == (["rabit"], ["ЖЖЖ"])
    stable = model.neighbors("rabit", 2, stability=True, among=["cat", "dog", "rain"])
    assert {(n.word, n.stability, n.n) for n in stable.neighbors} == {
        ("cat", None, 0),
        ("dog", None, 0),
    }

    embedded = model.embed(["Rabit ЖЖЖ", "cat"])
    np.testing.assert_allclose(embedded.vectors[0], unit["rabit"], atol=1e-6)
    assert (embedded.composed, embedded.coverage) == ([["rabit"], []], [0, 1])


@pytest.mark.parametrize("word", ["ЖЖЖ", " ", "", "\ud800"], ids=ascii)
def test_a_word_with_no_known_ngram_is_unknown(model, word):
    with pytest.raises(nearword.UnknownWord):
        model.neighbors(word)


def test_the_front_doors_mark_a_composed_word(model, cli):
    ran = cli("neighbors", model.snapshot.directory, "rabit", "--json")
    assert "composed" in ran.err
    with client(model) as http:
        assert http.get("/v1/neighbors?word=rabit").json() == ran.json()
        assert http.get("/v1/similarity?a=rabit&b=cat").json()["composed"] == ["rabit"]
        embedded = http.post("/v1/embeddings", json={"input": "a rabit"}).json()
        assert embedded["data"][0]["composed"] == ["rabit"]


def test_ngram_lengths_are_checked(topic_corpus, tmp_path):
    with pytest.raises(nearword.InvalidRequest, match="min_ngram is 7"):
        train(topic_corpus, tmp_path / "m", algorithm="subword", min_ngram=7)
    with pytest.raises(nearword.InvalidRequest, match="sgns does not use `max_ngram`"):
        train(topic_corpus, tmp_path / "m", max_ngram=4)


@pytest.mark.parametrize(
    "change",
    [
        {"scheme": {"shortest": 3, "longest": 10**9}},
        {"scheme": {"shortest": 3, "longest": 6, "encoding": "rot13"}},
        {"scheme": []},
        {"keys": np.arange(3, dtype=np.uint32)},
        {"values": np.full((2, 16), np.nan, np.float32)},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_part_that_makes_no_sense_is_damage(tmp_path, change):
    files = {"scheme": {"shortest": 3, "longest": 6}, "keys": np.arange(2, dtype=np.uint32)}
    random_model(tmp_path / "m", 10)
    with amended_model(tmp_path / "m", "test") as draft:
        draft.put("subwords", files | {"values": np.ones((2, 16), np.float32)} | change)
    with pytest.raises(nearword.DamagedModel, match="n-grams"):
        check_contents(nearword.load(tmp_path / "m"))
