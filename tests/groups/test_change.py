"""The size of a change, its place among control words, and its time."""

from dataclasses import asdict

import numpy as np
import pytest

import nearword
from nearword.stats.change import SHORT_MEAN, BreakSearch, change_size
from nearword.stats.cluster_tests import sequential_p_value
from nearword.stats.regression import Sample
from support import grouped
from support.service import client
from support.transformers import tiny_bert


def sample(outcomes, *columns):
    count = len(outcomes)
    design = np.column_stack([np.ones(count), *columns])
    return Sample(outcomes, design, np.ones(count, int), np.arange(count))


def size(outcomes, groups):
    columns = [groups == level for level in np.unique(groups)[1:]]
    return change_size(sample(outcomes, *columns), range(1, len(columns) + 1), groups)


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """`bank` moves from money to rivers in 1968, and nothing else changes."""
    rows = list(grouped.speeches(120))
    rows = [row for at, row in enumerate(rows) if (row["party"] == "R") == (at >= 36)]
    rows = [{name: row[name] for name in ("text", "year", "date")} for row in rows]
    return grouped.grouped_model(tmp_path_factory.mktemp("history"), rows)


def test_the_size_is_a_cosine_distance_that_noise_and_a_thin_group_hardly_move():
    random, groups = np.random.default_rng(0), np.arange(400) % 2
    means = np.eye(30)[:2] * 0.6 + np.eye(30)[2] * 0.6
    expected = 0.36 / (0.72 + SHORT_MEAN)
    assert size(means[groups], groups) == pytest.approx(expected)
    noisy = means[groups] + random.normal(size=(400, 30)) * 0.15
    assert size(noisy, groups) == pytest.approx(expected, rel=0.05)
    assert size(noisy, np.arange(400) // 200) < 0.01
    noisy[0], groups[0] = -np.eye(30)[2], 2
    assert size(noisy, groups) == pytest.approx(expected, rel=0.05)
    assert size(noisy, 2 - groups) == pytest.approx(size(noisy, groups))


@pytest.mark.slow
def test_a_break_holds_its_level_and_its_interval_the_year():
    random, found, held = np.random.default_rng(0), [], []
    for trial in range(600):
        years = random.integers(1900, 2000, 80)
        outcomes = random.normal(size=(80, 20)) / np.sqrt(random.integers(1, 5, (80, 1)))
        found.append(sequential_p_value(BreakSearch(sample(outcomes), years), 199, trial).p_value)
        outcomes[years >= 1960] += 0.3
        located = BreakSearch(sample(outcomes), years).locate()
        held.append(located.low <= 1960 <= located.high)
    assert 0.03 <= np.mean(np.array(found) <= 0.05) <= 0.07
    assert 0.9 <= np.mean(held) < 1


def test_it_says_which_word_changed_and_when(history):
    result = history.regress("bank", "date", period=10)
    assert result.exceeds_drift and result.percentile > 90
    assert asdict(result)["break"]["year"] == 1968 and result.break_.p_value == 0.001
    assert "beyond the corpus's general drift" in result.verdict and "in 1968" in result.verdict
    assert max(result.steps, key=lambda step: step.change).earlier in ("1950-1959", "1960-1969")
    assert result.steps[-1].change < 0.05 < result.change
    stable = history.regress("storm", "year")
    assert stable.exceeds_drift is False and stable.break_.p_value > 0.05
    assert "no clear difference" in stable.verdict and "break" not in stable.verdict
    first = history.differences("date", period=10).words[0]
    assert (first.word, first.break_.year, first.exceeds_drift) == ("bank", 1968, True)
    assert first.change == pytest.approx(result.change, rel=1e-4)


def test_dates_within_a_few_years_break_at_a_month(history, tmp_path):
    months = [int(use.metadata["year"]) - 1950 for use in history.uses("coin").uses]
    days = [{"day": f"{2020 + month // 12}-{month % 12 + 1:02}-15"} for month in months]
    history.save(tmp_path / "copy")
    model = nearword.add_columns(tmp_path / "copy", pytest.importorskip("pandas").DataFrame(days))
    assert model.regress("bank", "day").break_.at == "2021-07"


def test_scores_have_their_control_words_band(history):
    result = history.projection(
        ["bank", "storm"], pairs=[("loan", "water")], by="year", breaks=[1968]
    )
    assert [test.exceeds_drift for test in result.tests] == [True, False]
    assert all(not s.band.low <= s.score <= s.band.high for s in result.groups[:2])
    assert result.verdict.startswith("The score of 'bank' differs by year")
    assert result.figure().svg().count('id="axes_') == 2


def test_a_cosine_of_shared_windows_is_marked(speeches):
    result = speeches.similarity("new", "york", by="party")
    assert all(found.doubt == "shared windows" for found in result.groups)
    assert "Crosses" in result.figure().svg()
    apart = speeches.similarity("bank", "coin", by="party").groups
    assert not any(found.doubt == "shared windows" for found in apart)


@pytest.mark.slow
def test_a_transformer_reads_the_uses_in_python_and_over_http(speeches, tmp_path):
    encoder = str(tiny_bert(tmp_path / "bert"))
    given = {"on": "party", "where": "year<1956", "cluster": "document"}
    with nearword.Transformer(encoder) as transformer:
        result = speeches.regress("bank", transformer=transformer, **given)
        assert speeches.uses("zeppelin", transformer=transformer).vectors.shape == (4, 16)
    assert result.transformer == "bert" and result.groups[0].nearest
    assert result.change != speeches.regress("bank", **given).change
    with client(speeches, transformer=encoder) as http:
        body = given | {"word": "bank", "transformer": "bert"}
        served = http.post("/v1/regression", json=body).json()
        assert http.post("/v1/regression", json=body | {"transformer": encoder}).status_code in (
            400,
            422,
        )
    assert served["change"] == pytest.approx(result.change, rel=1e-3)
