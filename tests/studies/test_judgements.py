import json
from dataclasses import asdict
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LinearRegression

import nearword
from nearword.questions.studies.judgements import Rating, judgements
from nearword.questions.studies.ratings import read_ratings
from nearword.stats import correlation
from support.models import random_model
from support.service import client

PAIRS = list(combinations([f"w{row}" for row in range(0, 200, 10)], 2))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("people") / "model")


@pytest.fixture(scope="module")
def table(model):
    """Cosine, a rating with ties that also follows frequency, and the two words' counts."""
    cosines = np.array([model.similarity(*pair).score for pair in PAIRS])
    counts = np.array([[200 - int(word[1:]) for word in pair] for pair in PAIRS])
    noise = np.random.default_rng(0).normal(size=len(PAIRS))
    return np.column_stack([cosines, np.round(5 * cosines + counts[:, 1] / 20 + noise), counts])


@pytest.fixture(scope="module")
def ratings(table):
    return [Rating(*pair, rating) for pair, rating in zip(PAIRS, table[:, 1], strict=True)]


def test_each_group_has_scipys_correlation(model, table, ratings):
    contrary = [Rating(b, a, -rating, "contrary") for a, b, rating, _ in ratings]
    flat = [Rating(a, b, 1, "flat") for a, b in PAIRS]
    result = judgements(model, [*ratings, ("w1", "none", 3), *contrary, *flat])
    rho = stats.spearmanr(table[:, :2])[0]
    assert [g.spearman for g in result.groups] == [pytest.approx(rho), pytest.approx(-rho), None]
    first = result.groups[0]
    assert ">contrary<" in result.figure().svg()
    assert first.interval.low < rho < first.interval.high and first.interval.n == 20
    assert (first.pairs, first.skipped, result.missing) == (190, 1, ["none"])


def test_partialling_is_regression_on_the_ranks(model, table, ratings):
    ranks = stats.rankdata(table, axis=0)
    left = ranks[:, :2] - LinearRegression().fit(ranks[:, 2:], ranks[:, :2]).predict(ranks[:, 2:])
    (group,) = judgements(model, ratings, partial_frequency=True).groups
    assert group.spearman == pytest.approx(stats.pearsonr(*left.T)[0])


@given(st.lists(st.integers(0, 3), min_size=190, max_size=190).filter(lambda w: sum(w) > 30))
def test_a_weight_is_a_repeated_row(table, weights):
    expected = stats.spearmanr(np.repeat(table[:, :2], weights, axis=0))[0]
    assert correlation.spearman(table[:, :2], np.array([weights]))[0] == pytest.approx(expected)


def test_intervals_cover_the_truth_where_resampling_pairs_would_not(monkeypatch):
    monkeypatch.setattr(correlation, "DRAWS", 200)
    random, pairs = np.random.default_rng(0), np.array(list(combinations(range(20), 2)))
    by_words = by_pairs = 0
    for _ in range(60):
        # Each word has an effect on each measure, and the two measures are unrelated.
        columns = random.normal(size=(20, 2))[pairs].sum(axis=1) + random.normal(size=(190, 2)) / 2
        low, high = correlation.word_bootstrap(columns, pairs)
        by_words += low < 0 < high
        by_pairs += stats.spearmanr(columns).pvalue > 0.05
    assert by_words >= 52 and by_pairs < 42


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.txt", "cat dog 7.5\nsun moon 3\n"),
        (
            "r.csv",
            "\ufeffMy study;;\r\n\r\nWord 1;Word 2;Mean\r\ncat;dog;7,5\r\nsun;moon;3\r\nx;y;NA",
        ),
        ("r.csv", "id,pos,item1,item2,judged\n1,n,cat,dog,7.5\n2,n,sun,moon,3\n"),
        ("r.csv", "judged,item2,item1,pos\n7.5,cat,dog,n\n3,sun,moon,n\n"),
        ("r.jsonl", '{"x":"cat","y":"dog","r":7.5}\n{"x":"sun","y":"moon","r":3}\n'),
    ],
)
def test_ratings_are_read_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8", newline="")
    assert read_ratings(tmp_path / name) == [Rating("cat", "dog", 7.5), Rating("sun", "moon", 3)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,mean,sd,n\ncat,dog,7,1,9\nsun,moon,3,1,9,2\n", "line 3"),
        ("x,y,r1,r2\ncat,dog,7,1\n", "`columns"),
        ("x,y,r\ncat,dog,7\ncow,ox,8\nsun,moon,high\n", "line 4: the rating 'high'"),
        ("question,animal2,r\nfood,dog,7\nskin,ox,8\n", "`columns"),
        ("cat\ndog\n", "holds no ratings"),
    ],
)
def test_a_doubtful_table_is_refused(tmp_path, text, message):
    (tmp_path / "r.csv").write_text(text)
    with pytest.raises(nearword.InvalidFile, match=message):
        read_ratings(tmp_path / "r.csv")


def test_blind_and_sighted_ratings_fall_into_ten_groups(news, data):
    by = ["participant_type", "similarity_type"]
    ratings = read_ratings(data / "cognition" / "animal-similarity.csv", group_by=by)
    groups = judgements(news, ratings).groups
    assert len(groups) == 10 and {group.pairs + group.skipped for group in groups} == {435}
    assert groups[0].group == "blind / human_similarity_habitat"


def test_the_library_the_command_and_the_route_agree(model, ratings, cli, tmp_path):
    grouped = [rating._replace(group=str(n % 2)) for n, rating in enumerate(ratings)]
    expected = json.loads(json.dumps(asdict(judgements(model, grouped))))
    (tmp_path / "r.csv").write_text(
        "x,y,r,Team\n" + "".join(f"{a},{b},{r},{g}\n" for a, b, r, g in grouped)
    )
    command = ["judgements", model.snapshot.directory, tmp_path / "r.csv", "--group-by", "team"]
    assert cli(*command, "--json").json() == expected
    with client(model) as http:
        body = {"ratings": [rating._asdict() for rating in grouped]}
        assert http.post("/v1/judgements", json=body).json() == expected
