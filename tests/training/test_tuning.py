"""Settings that are chosen from the corpus, and the check of the result."""

import logging

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearword
from nearword_trainer import train, train_split
from nearword_trainer.algorithms import find_algorithm
from nearword_trainer.algorithms.tuning import CorpusSize
from nearword_trainer.pipeline.collapse import main_axis_share
from support.settings import RANGES
from support.topics import topic_documents, topic_purity

TUNED = ["sgns", "cbow", "subword", "glove"]
RUN = {"dim": 16, "deterministic": True, "threads": 1}


@given(st.sampled_from(TUNED), st.integers(1, 10**7), st.integers(1, 10**5))
def test_every_choice_is_a_valid_setting(name, words, each):
    algorithm = find_algorithm(name)
    for setting, value in algorithm.tune(CorpusSize(words * each, words), {}).items():
        assert setting in algorithm.defaults
        assert RANGES[setting][0] <= value <= RANGES[setting][1]


@pytest.mark.parametrize("algorithm", TUNED)
def test_the_printed_flags_repeat_the_run(topic_corpus, tmp_path, cli, algorithm):
    flags = ["--algorithm", algorithm, "--dim", 16, "--deterministic", "--window", 3]
    printed = cli("train", topic_corpus, "--out", tmp_path / "a", *flags).err
    chosen = printed.split("Chosen for this corpus:")[1].splitlines()[0].split()
    assert "--window" not in chosen
    cli("train", topic_corpus, "--out", tmp_path / "b", *flags, "--textbook", *chosen)
    a, b = (nearword.load(tmp_path / name) for name in "ab")
    assert np.array_equal(a.space.vectors, b.space.vectors)
    assert a.info().settings == b.info().settings | {"textbook": False}
    assert a.info().settings["window"] == 3


@pytest.mark.parametrize("algorithm", ["sgns", "cbow", "glove"])
def test_shopping_baskets_need_no_flags(caplog, algorithm):
    random = np.random.default_rng(0)
    baskets = [
        [f"{category}-{item}" for item in random.choice(20, random.integers(2, 7), replace=False)]
        for category in random.integers(10, size=3000)
    ]
    model = train(baskets, algorithm=algorithm, dim=16)
    found = model.neighbors_of_each(model.words()).results
    assert np.mean([n.word[0] == of.word[0] for of in found for n in of.neighbors]) >= 0.98
    assert "collapsed" not in caplog.text


def test_the_textbook_collapses_on_little_text_and_says_so(topic_corpus, caplog):
    caplog.set_level(logging.WARNING)
    assert topic_purity(train(topic_corpus, **RUN)) == 1
    assert "collapsed" not in caplog.text
    train(topic_corpus, textbook=True, **RUN)
    assert "Leave out `textbook`" in caplog.text


def test_the_main_axis_is_the_first_singular_vector():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(500, 20)) + np.outer(random.choice([-1, 1], 500), np.ones(20))
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    expected = np.linalg.svd(units, compute_uv=False)[0] ** 2 / 500
    assert main_axis_share(vectors.astype(np.float32)) == pytest.approx(expected, abs=1e-4)


def test_unseen_words_are_centred_with_the_rest(topic_corpus):
    plain, centred = (
        train(topic_corpus, algorithm="subword", textbook=True, center=center, **RUN)
        for center in (False, True)
    )
    mean = plain.space.vectors.mean(axis=0)
    for word in "cat", "thundery":
        assert centred.vector(word) == pytest.approx(plain.vector(word) - mean, abs=1e-5)


def test_the_models_of_a_split_share_their_settings(tmp_path):
    rows = [f'{n < 20},"{text}"\n' for n, (_, text) in enumerate(topic_documents(100))]
    (tmp_path / "t.csv").write_text("few,text\n" + "".join(rows))
    options = {"split_by": "few", "text_column": "text", **RUN}
    a, b = (model.info().settings for model in train_split(tmp_path / "t.csv", **options).values())
    assert a["center"]
    assert a | {"where": None} == b | {"where": None}
