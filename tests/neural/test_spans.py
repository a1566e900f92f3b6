import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import silhouette_score

from nearword.questions.contextual.similarity import _excerpt
from nearword.stats.clustering import cluster, silhouette
from nearword.text.spans import spans_of, window_around
from nearword.vectors.space import normalised


@pytest.mark.parametrize(
    ("word", "text", "found"),
    [
        ("bank", "Bank, banks, embank, BANK's (bank)", ["Bank", "BANK", "bank"]),
        ("New York", "new\n york or New Yorker", ["new\n york"]),
        ("café", "CAFE\u0301 café cafe cafés", ["CAFE\u0301", "café"]),
        ("cafe", "cafe\u0301 cafe", ["cafe"]),
        ("don't", "Don\u2019t", ["Don\u2019t"]),
        ("c++", "c++ or c, a.b", ["c++"]),
        ("a.b", "axb a.b", ["a.b"]),
        ("银行", "我去银行取钱", ["银行"]),
        ("bank", "去bank取钱", ["bank"]),
        ("straße", "STRASSE Straße", ["STRASSE", "Straße"]),
        ("कम", "कमी कम", ["कम"]),
    ],
)
def test_a_word_is_found_as_people_type_it(word, text, found):
    assert [text[start:end] for start, end in spans_of(word, text)] == found


@given(st.text(min_size=1).filter(lambda word: word.split() == [word]))
def test_any_word_is_found_in_itself(word):
    assert spans_of(word, word) in ([(0, len(word))], [])
    assert spans_of(f"x{word}x", f"- x{word}x.") == [(2, len(word) + 4)]


@given(st.integers(1, 40), st.data())
def test_a_window_holds_its_word_with_context_on_both_sides(room, data):
    length = data.draw(st.integers(1, 200))
    first = data.draw(st.integers(0, length - 1))
    stop = data.draw(st.integers(first + 1, min(length, first + room)))
    start, end = window_around((first, stop), length, room)
    assert 0 <= start <= first < stop <= end <= length
    assert end - start == min(room, length)
    if stop == first + 1:
        assert first - start >= min(first, room // 4 - 1)
        assert end - stop >= min(length - stop, room // 4 - 1)


def blobs(*sizes):
    random = np.random.default_rng(0)
    truth = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    centres = random.normal(size=(len(sizes), 50))
    return normalised(centres[truth] + random.normal(0, 0.7, (len(truth), 50))), truth


@pytest.mark.parametrize("sizes", [(80,), (60, 20), (50, 30, 15, 5)])
def test_the_planted_groups_are_found_the_largest_first(sizes):
    units, truth = blobs(*sizes)
    groups, separation = cluster(units, None)
    assert groups.tolist() == truth.tolist()
    assert (separation is None) == (len(sizes) == 1)


def test_the_silhouette_is_scikit_learns():
    units, groups = blobs(30, 10, 1)
    expected = silhouette_score(units, groups, metric="cosine")
    assert silhouette(1 - units @ units.T, groups) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("rows", [1, 2, 30])
@pytest.mark.parametrize("count", [None, 1, 2])
def test_identical_uses_are_one_group(rows, count):
    groups, separation = cluster(normalised(np.ones((rows, 4), "f4")), count)
    assert (groups.tolist(), separation) == ([0] * rows, None)


def test_one_odd_use_is_a_group_only_if_so_many_are_asked_for():
    units, _ = blobs(10, 8, 1)
    assert len(np.bincount(cluster(units, None)[0])) == 2
    assert np.bincount(cluster(units, 3)[0]).tolist() == [10, 8, 1]


def test_an_excerpt_is_cut_at_a_word_and_marked():
    for shift in range(8):
        text = f"{'seventy ' * 30}{'x' * shift} bank {'x' * shift}{' seventy' * 30}"
        before, _, after = _excerpt(text, at := text.index("bank"), at + 4)
        assert before.startswith("…seventy ") and after.endswith(" seventy…")
    before, _, after = _excerpt("河" * 300, 150, 151)
    assert (before.strip("河"), after.strip("河")) == ("…", "…")
    assert _excerpt("a bank b", 2, 6) == ("a ", "bank", " b")
