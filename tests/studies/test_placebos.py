import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import nearword
from nearword.parts.placebos import placebos_of
from nearword.stats.pooled_permutation import pooled_test
from nearword_trainer import train_split
from nearword_trainer.pipeline.placebos import deal
from support.topics import topic_documents

SWAP = {"cat": "piano", "piano": "cat"}
OPTIONS = {"split_by": "side", "text_column": "text", "algorithm": "ppmi", "dim": 8, "threads": 1}


def write_table(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("side", "text"), *rows])
    return path


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    texts = [text for _, text in topic_documents(300)]
    swapped = [" ".join(SWAP.get(word, word) for word in text.split()) for text in texts[200:]]
    rows = [("a", text) for text in texts[:200]] + [("b", text) for text in swapped]
    return write_table(tmp_path_factory.mktemp("placebos") / "corpus.csv", rows)


@pytest.fixture(scope="module")
def sides(table):
    return list(train_split(table, table.with_name("models"), replicates=2, **OPTIONS).values())


def test_a_planted_swap_is_discovered(sides):
    result = sides[0].compare(sides[1], k=100)
    assert (result.placebos, result.note) == (20, None)
    assert {found.word for found in result.words[:2]} == set(SWAP)
    assert result.words[1].q_value < 0.05 < result.words[10].q_value
    p_values = [found.p_value for found in result.words]
    assert p_values == sorted(p_values)
    (cat,) = sides[1].compare(sides[0], words=["cat"]).words
    assert cat.p_value in p_values[:2]


def test_each_deal_shares_out_all_the_text_in_the_real_proportions(sides):
    totals = [model.space.counts.sum() for model in sides]
    dealt = np.array([[one.counts.sum() for one in placebos_of(model)] for model in sides]).T
    assert dealt == pytest.approx(np.tile(totals, (20, 1)), rel=0.01)
    assert len({one.counts.tobytes() for one in placebos_of(sides[0])}) == 20


def test_without_placebos_of_one_split_it_is_only_a_ranking(sides, halves, table, tmp_path):
    reseeded = train_split(table, tmp_path, placebos=10, seed=2, **OPTIONS)["b"]
    for a, b in [halves.values(), (sides[0], sides[0]), (sides[0], reseeded)]:
        result = a.compare(b)
        assert "only a ranking" in result.note and "nearword differences" in result.note
        assert (result.placebos, result.words[0].p_value, result.words[0].q_value) == (
            0,
            None,
            None,
        )


def test_resuming_keeps_a_model_only_if_it_has_the_placebos_asked_for(sides, table):
    options = OPTIONS | {"replicates": 2, "resume": True}
    assert train_split(table, table.with_name("models"), **options)["a"].version == sides[0].version
    with pytest.raises(nearword.WriteRefused, match="--overwrite"):
        train_split(table, table.with_name("models"), placebos=10, **options)


def test_too_few_placebos_or_documents(tmp_path, caplog):
    rows = zip("abab", (text for _, text in topic_documents(4)), strict=True)
    table = write_table(tmp_path / "few.csv", rows)
    with pytest.raises(nearword.InvalidRequest, match="from 10 to 100"):
        train_split(table, tmp_path / "out", placebos=3, **OPTIONS)
    a, b = train_split(table, tmp_path / "out", placebos=10, min_count=1, **OPTIONS).values()
    assert "No placebos" in caplog.text and a.compare(b).note


@given(st.lists(st.lists(st.integers(1, 500), min_size=1, max_size=6), min_size=2, max_size=5))
def test_a_deal_uses_each_document_once_and_leaves_no_group_empty(groups):
    lengths, sizes = np.concatenate(groups), np.array([sum(group) for group in groups])
    dealt = deal(lengths, sizes, np.random.default_rng(0))
    assert sorted(np.concatenate(dealt)) == list(range(len(lengths)))
    assert len(dealt) == len(groups) and all(map(len, dealt))


def test_the_pooled_test_finds_nothing_in_heavy_tailed_noise_of_unequal_spread():
    random, family, p_values, discoveries = np.random.default_rng(0), np.ones(300, bool), [], 0
    means, spreads = random.normal(size=300), random.lognormal(0, 0.3, 300)
    for _ in range(200):
        values = means + spreads * random.standard_t(4, (21, 300))
        values[1:][random.random((20, 300)) < 0.1] = np.nan
        found = pooled_test(values[0], values[1:], family)
        p_values.append(found.p_values)
        discoveries += found.q_values.min() < 0.05
    assert np.mean(np.array(p_values) < 0.05) == pytest.approx(0.05, abs=0.005)
    assert discoveries <= 20
    assert found.q_values == pytest.approx(stats.false_discovery_control(found.p_values))


def test_the_command_shows_q_values_or_says_that_it_only_ranks(sides, cli):
    a, b = (model.snapshot.directory for model in sides)
    tested = cli("compare", a, b).out
    assert "q_value" in tested.splitlines()[0] and "only a ranking" not in tested
    assert "only a ranking" in cli("compare", a, a).out
    assert "only a ranking" in cli("compare", a, a, "--csv").err
    assert cli("verify", a).status == 0
