"""The statistics that are written here and not imported, against scipy's."""

import numpy as np
import pytest
from scipy import stats

from nearword.stats.correlation import pearson, ranks, spearman
from nearword.stats.intervals import wilson_interval


@pytest.mark.parametrize("seed", range(5))
def test_ranks_and_correlations_are_scipys_ties_included(seed):
    random = np.random.default_rng(seed)
    x, y = random.integers(0, 8, 40).astype(float), random.normal(size=40)
    assert ranks(x).tolist() == stats.rankdata(x).tolist()
    assert pearson(x, y) == pytest.approx(stats.pearsonr(x, y)[0])
    assert spearman(np.column_stack([x, y])) == pytest.approx(stats.spearmanr(x, y)[0])


def test_a_weight_ranks_like_so_many_copies():
    random = np.random.default_rng(0)
    values, weights = random.integers(0, 8, 30).astype(float), random.integers(0, 4, (5, 30))
    for ranked, copies in zip(ranks(values, weights), weights, strict=True):
        assert ranked.repeat(copies).tolist() == stats.rankdata(values.repeat(copies)).tolist()


def test_pearson_takes_each_row_without_its_gaps():
    x, y = np.random.default_rng(0).normal(size=(2, 3, 10))
    x[1, 6:] = y[2] = np.nan
    expected = [stats.pearsonr(x[0], y[0])[0], stats.pearsonr(x[1, :6], y[1, :6])[0], np.nan]
    assert pearson(x, y) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_pearson_does_not_depend_on_the_scale(scale):
    x, y = np.random.default_rng(0).normal(size=(2, 10))
    assert pearson(x * scale, y) == pytest.approx(stats.pearsonr(x, y)[0])


@pytest.mark.parametrize("values", [[], [2.0], [0.0] * 4, [0.1] * 7])
def test_values_that_do_not_vary_have_no_correlation(values):
    x, y = np.array(values), np.arange(len(values), dtype=float)
    assert np.isnan([pearson(x, y), pearson(y, x), spearman(np.column_stack([x, y]))]).all()


def test_the_same_order_correlates_at_exactly_one():
    for size in range(2, 40):
        x = np.arange(size, dtype=float)
        assert spearman(np.column_stack([x, x**2])) == 1


@pytest.mark.parametrize(("hits", "trials"), [(0, 9), (1, 1), (45, 60), (200, 200)])
def test_wilsons_interval_is_scipys(hits, trials):
    ours = wilson_interval(hits / trials, trials, trials)
    theirs = stats.binomtest(hits, trials).proportion_ci(method="wilson")
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs), abs=1e-7)
