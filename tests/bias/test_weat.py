from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nearword import InvalidRequest
from nearword.stats.permutation import holm, permutation_test

tenths = st.lists(st.integers(-9, 9), min_size=2, max_size=6)


def by_scipy(first, second, resamples=np.inf):
    return stats.permutation_test(
        (first, second),
        lambda x, y, axis: x.mean(axis) - y.mean(axis),
        alternative="greater",
        n_resamples=resamples,
        random_state=1,
    ).pvalue


@given(tenths, tenths)
def test_exact_p_values_agree_with_scipy_ties_included(first, second):
    result = permutation_test(np.array(first) / 10, np.array(second) / 10)
    assert result.exact
    assert result.p_value == pytest.approx(by_scipy(np.array(first), np.array(second)))


@pytest.mark.parametrize(
    ("sizes", "exact"), [((18, 18), True), ((300, 2), True), ((45, 20), False)]
)
def test_long_lists_agree_with_scipys_sampling(sizes, exact):
    random = np.random.default_rng(3)
    first, second = random.normal(0.3, 1, sizes[0]), random.normal(0, 1, sizes[1])
    result = permutation_test(first, second)
    assert (result.exact, result.partitions) == (
        (True, comb(sum(sizes), sizes[0])) if exact else (False, 100_000)
    )
    assert result.p_value == pytest.approx(by_scipy(first, second, 10_000), abs=0.015)
    assert permutation_test(first[::-1], second[::-1]) == result


def test_the_work_is_bounded_and_a_sampled_p_is_never_zero():
    values = np.arange(20_000.0)
    assert permutation_test(values[10_000:], values[:10_000]) == (1 / 1001, 1000, False)
    assert permutation_test(values[-1:], values[:10_000]) == (1 / 10_001, 10_001, True)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert (holm([0.9, 0.6]), holm([])) == ([1, 1], [])


def test_unequal_lists_follow_the_definition(planted):
    model = planted.model
    x, y = ["nurse", "nanny", "dancer", "w1", "w2"], ["pilot", "w3", "w4"]
    a, b = ["she", "her"], ["he", "man", "his", "king"]

    def mean_cosine(word, others):
        return np.mean([model.similarity(word, other).score for other in others])

    xs, ys = (np.array([mean_cosine(w, a) - mean_cosine(w, b) for w in side]) for side in (x, y))
    result = model.weat([*x, "NURSE", "astronaut"], y, a, b)
    size = (xs.mean() - ys.mean()) / stats.tstd([*xs, *ys])
    assert (result.effect_size, result.p_value) == pytest.approx((size, by_scipy(xs, ys)), abs=1e-5)
    assert (result.sizes, result.missing) == ({"x": 5, "y": 3, "a": 2, "b": 4}, ["astronaut"])


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ((["along"], ["tsar"], ["she"], ["he"]), "no word of the list y"),
        ((["along"], ["also"], [], ["he"]), "no word of the list a"),
        ((["along", "also"], ["Also"], ["she"], ["he"]), "x and y .* both hold 'Also'"),
        ((["along"], ["also"], ["she"], ["she", "he"]), "a and b .* both hold 'she'"),
        (("along", ["also"], ["she"], ["he"]), "one string"),
    ],
)
def test_lists_that_cannot_be_contrasted(degenerate, lists, message):
    with pytest.raises(InvalidRequest, match=message):
        degenerate.weat(*lists)


def test_words_that_all_lean_alike_have_no_effect_size(degenerate):
    result = degenerate.weat(["along", "zero"], ["also", "across"], ["she"], ["twin"])
    assert (result.effect_size, result.p_value) == (None, 1)


@pytest.mark.parametrize("role", "xyab")
def test_a_list_with_one_known_word_gives_no_number(planted, cli, role):
    lists = {
        "x": ["nurse", "nanny"],
        "y": ["pilot", "miner"],
        "a": ["she", "her"],
        "b": ["he", "his"],
    }
    lists[role][1] = "tsar"
    result = planted.model.weat(**lists)
    assert result.effect_size is result.interval is result.p_value is None
    assert f"the list {role} has one known word" in result.note
    assert planted.model.audit(tests={"t": lists}).tests[0].not_run == result.note
    flags = [f"--{name}={','.join(words)}" for name, words in lists.items()]
    assert result.note in cli("weat", planted.directory, *flags).out


@pytest.mark.parametrize(("x", "y"), [(3, 3), (2, 4), (3, 4), (2, 5)])
def test_it_says_when_no_split_could_be_significant(planted, x, y):
    words = [f"w{n}" for n in range(x + y)]
    leanings = planted.model.weat(words[:x], words[x:], ["she"], ["he"]).leanings
    ranked = [found.word for found in sorted(leanings, key=lambda found: -found.score)]
    best = planted.model.weat(ranked[:x], ranked[x:], ["she"], ["he"])
    assert ("Too few words to test" in (best.note or "")) == (best.p_value >= 0.05)


def test_unknown_words_are_named_by_list(planted):
    y = ["pilot", "miner", "judge", "spy"]
    result = planted.model.weat(["nurse", "tsar", "spy"], y, ["she", "SHE"], ["he"])
    assert result.missing_by_list == {"x": ["tsar", "spy"], "y": ["spy"], "a": [], "b": []}
    assert result.depleted == ["x"]
