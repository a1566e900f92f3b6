"""The tests and intervals behind the groups' answers, against scipy and on simulated data."""

import math

import numpy as np
import pytest
from scipy import stats

from nearword.questions.groups.cosines import ClusterMeans, cosine_between, cosine_with
from nearword.stats import cluster_tests
from nearword.stats.cluster_tests import cluster_test, p_value, sequential_p_value
from nearword.stats.jackknife import Estimate, weighted_sum, welch_test
from nearword.stats.permutation import benjamini_hochberg
from nearword.stats.regression import Fit, Sample

TRIALS = 1_000


def sample(outcomes, *columns, clusters=None):
    count = len(outcomes)
    design = np.column_stack([np.ones(count), *columns])
    clusters = np.arange(count) if clusters is None else clusters
    return Sample(outcomes, design, np.ones(count, int), clusters)


def noisier_small_group(random):
    group = np.arange(60) < 15
    return sample(random.normal(size=(60, 20)) * np.where(group, 2, 1)[:, None], group)


def confounded_by_a_number(random):
    date = np.linspace(-1, 1, 40)
    outcomes = random.normal(size=(40, 20)) / np.sqrt(random.integers(1, 20, (40, 1)))
    return sample(outcomes + date[:, None], date + random.normal(size=40) > 0, date)


def confounded_by_a_category(random):
    era = np.arange(40) // 10
    outcomes = random.normal(size=(40, 20)) * (1 + era[:, None]) + 3 * era[:, None]
    return sample(outcomes, random.random(40) < 0.2 + 0.2 * era, *(era == n for n in (1, 2, 3)))


def varying_within_clusters(random):
    clusters, group = np.arange(80) // 4, random.random(80) < 0.4
    own, slopes = random.normal(size=(2, 20, 20))[:, clusters]
    control = group + random.normal(size=80)
    outcomes = own + slopes * group[:, None] + control[:, None] + random.normal(size=(80, 20))
    return sample(outcomes, group, control, clusters=clusters)


@pytest.mark.slow
@pytest.mark.parametrize(
    "placebo",
    [
        noisier_small_group,
        confounded_by_a_number,
        confounded_by_a_category,
        varying_within_clusters,
    ],
)
def test_a_placebo_is_significant_one_time_in_twenty(placebo):
    random = np.random.default_rng(0)
    tests = (cluster_test(placebo(random), [1]) for _ in range(TRIALS))
    found = [sequential_p_value(test, 199, seed).p_value for seed, test in enumerate(tests)]
    assert 0.03 <= np.mean(np.array(found) <= 0.05) <= 0.07


def test_a_perfect_split_of_few_clusters_gets_the_exact_p_value():
    group = np.arange(7) < 3
    outcomes = np.random.default_rng(0).normal(size=(7, 5)) + 50 * group[:, None]
    test = cluster_test(sample(outcomes, group), [1])
    assert test.smallest_p == pytest.approx(1 / math.comb(7, 3))
    assert p_value(test, 9_999) == pytest.approx(test.smallest_p, rel=0.15)


def test_an_extrapolated_p_value_is_a_little_above_the_chi_squared_one(monkeypatch):
    group = np.arange(2000) < 1000
    data = sample(np.random.default_rng(0).normal(size=(2000, 4)) + 0.14 * group[:, None], group)
    expected = stats.chi2.sf(500 * Fit(data).squared_norm(1), 4)
    monkeypatch.setattr(cluster_tests, "MAX_CLUSTER_DRAWS", 0)
    found = sequential_p_value(cluster_test(data, [1]), 10**9, 0).p_value
    assert expected < found < 10 * expected < 1 / cluster_tests.MIN_DRAWS


@pytest.mark.slow
@pytest.mark.parametrize("shift", [0, 0.5])
def test_the_interval_covers_the_true_squared_length(shift):
    random, group, covered = np.random.default_rng(0), np.arange(50) < 10, 0
    for _ in range(TRIALS):
        outcomes = random.normal(size=(50, 20)) * np.linspace(0.3, 2, 20) + shift * group[:, None]
        found = Fit(sample(outcomes, group)).interval(1)
        covered += found.low <= 20 * shift**2 <= found.high
    assert 0.92 <= covered / TRIALS <= 0.98


def test_an_interval_from_very_few_clusters_is_finite_or_absent():
    random = np.random.default_rng(0)
    for size in random.integers(1, 4, 60):
        clusters = np.arange(20) // 2
        outcomes = (
            random.normal(size=(20, 5)) + random.choice([0, 100]) * (clusters < size)[:, None]
        )
        fit = Fit(sample(outcomes, clusters < size, random.random(20), clusters=clusters))
        if found := fit.interval(1):
            assert size > 1 and -1e9 < found.low <= fit.debiased(1) <= found.high < 1e9
        else:
            assert size < 3


def mean_of(values, first_cluster):
    means = np.append((values.sum() - values) / (len(values) - 1), values.mean())
    return Estimate.jackknifed(means, first_cluster + np.arange(len(values)), len(values) - 1)


def test_the_jackknife_of_means_gives_scipys_tests():
    random = np.random.default_rng(0)
    a, b = random.normal(size=9), random.normal(1, 3, size=14)
    first, second = mean_of(a, 0), mean_of(b, 100)
    expected = stats.ttest_ind(b, a, equal_var=False)
    assert welch_test([first, second]) == pytest.approx(expected.pvalue)
    found = weighted_sum([first, second], [-1, 1]).interval(math.inf)
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval()))
    paired = stats.ttest_rel(a, b[:9]).pvalue
    assert welch_test([first, mean_of(b[:9], 0)]) == pytest.approx(paired)


def test_a_small_groups_cosines_do_not_shrink():
    random, between, along = np.random.default_rng(0), [], []
    a, b = np.eye(30)[0] * 3, np.eye(30)[:2].sum(axis=0) * 3
    for _ in range(200):
        noisy = [ClusterMeans(np.arange(8), v + random.normal(size=(8, 30)), 8) for v in (a, b)]
        between.append(cosine_between(*noisy).value)
        along.append(cosine_with(noisy[1], np.eye(30)[0]).value)
    # Plain cosines would average 0.54 and 0.64.
    assert [np.mean(between), np.mean(along)] == pytest.approx([0.5**0.5] * 2, abs=0.03)


def test_q_values_are_scipys():
    p_values = np.random.default_rng(0).random(50) ** 3
    assert benjamini_hochberg(p_values) == pytest.approx(stats.false_discovery_control(p_values))
