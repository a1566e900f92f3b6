"""Similarity, projection, WEAT and trend by group."""

import json
from dataclasses import asdict

import pytest
from scipy import stats

import nearword
from nearword import InvalidRequest
from support import grouped
from support.service import client

LISTS = {"x": ["bank", "coin"], "y": ["boat", "fish"], "a": ["loan", "cash"], "b": ["mud", "reed"]}


def test_similarity_differs_where_the_use_does(speeches):
    result = speeches.similarity("bank", "coin", by="party", cluster="document")
    assert result.score == speeches.similarity("bank", "coin").score
    first, second = result.groups
    assert (first.group, first.uses, first.interval.n) == ("D", 90, 30)
    assert second.interval.high < first.interval.low <= first.score <= first.interval.high <= 1
    (test,) = result.tests
    assert test.difference == pytest.approx(second.score - first.score)
    assert test.p_value < 1e-6 and test.interval.high < 0
    assert speeches.similarity("bank", "coin", by="venue").tests[0].p_value > 0.05
    assert list(result.to_pandas()["group"]) == ["D", "R"]


def test_a_projection_moves_only_for_the_word_that_differs(speeches):
    words = ["bank", "storm", "zeppelin", "immigr*"]
    result = speeches.projection(words, pairs=[("loan", "water")], by="party")
    bank, storm, rare, pattern = result.tests
    assert result.groups[0].score > 0 > result.groups[1].score
    assert bank.p_value < bank.adjusted_p_value < 0.001 and storm.adjusted_p_value > 0.05
    assert rare.p_value is None and "zeppelin in D" in result.warnings[0]
    assert pattern.p_value is not None


def test_an_association_is_weaker_where_a_target_changes_sides(speeches):
    result = speeches.weat(**LISTS, by="party", cluster="speaker")
    assert result.groups[0].score > 1.5 * result.groups[1].score > 0
    assert result.groups[0].interval.n == 6 and result.tests[0].p_value < 0.01
    assert result.effect_sizes["D"] > result.effect_sizes["R"]


def test_a_trend_has_a_point_for_each_period(speeches):
    result = nearword.trend(speeches, ["rain", "absent"], to="storm", by="date", period=10)
    assert result.models == ["1950-1959", "1960-1969", "1970-1979"] and result.missing == ["absent"]
    assert [point.score for point in result.series[0].points] == [s.score for s in result.groups]
    assert result.tests[0].difference is None and result.tests[0].p_value > 0.05


def test_groups_too_small_to_score_are_gaps(speeches):
    result = speeches.weat(**LISTS, by="year")
    assert {found.score for found in result.groups} == {None} and result.tests[0].p_value is None
    assert ">1979<" in result.figure().svg()


def test_options_that_would_be_ignored_are_refused(speeches, cli):
    with pytest.raises(InvalidRequest, match="`by`"):
        speeches.similarity("bank", "coin", period=10)
    with pytest.raises(InvalidRequest, match="exactly one"):
        nearword.trend([speeches, speeches], ["bank"], to="coin", by="party")
    folder = speeches.snapshot.directory
    assert "--by" in cli("similarity", folder, "bank", "coin", "--out", "plain.svg").err


@pytest.mark.slow
def test_commands_and_routes_give_the_librarys_answer(speeches, cli, tmp_path):
    folder, by = speeches.snapshot.directory, {"by": "year", "period": 20}
    flags = [part for name, words in LISTS.items() for part in (f"--{name}", ",".join(words))]
    with client(speeches) as http:

        def post(route, **body):
            return http.post(route, json=body | by).json()

        for command, served, result in [
            (
                ["similarity", folder, "bank", "coin"],
                http.get("/v1/similarity", params={"a": "bank", "b": "coin"} | by).json(),
                speeches.similarity("bank", "coin", **by),
            ),
            (
                ["projection", folder, "bank"],
                post("/v1/bias/projection", words=["bank"], vectors="speeches"),
                speeches.projection(["bank"], **by),
            ),
            (
                ["weat", folder, *flags],
                post("/v1/bias/weat", **LISTS),
                speeches.weat(**LISTS, **by),
            ),
            (
                ["trend", folder, "--words", "bank"],
                post("/v1/trend", words=["bank"]),
                nearword.trend([speeches], ["bank"], **by),
            ),
        ]:
            command += ["--by", "year", "--period", "20"]
            assert (
                cli(*command, "--json").json() == served == json.loads(json.dumps(asdict(result)))
            )
            figure = tmp_path / f"{command[0]}.svg"
            assert "1960-1979 less 1950-1959" in cli(*command, "--out", figure).out
            assert ">1960-1979<" in figure.read_text(encoding="utf-8")


def test_a_word_in_several_spellings_is_tested_once(speeches):
    words, pairs = ["bank", "coin", "Bank"], [("loan", "mud")]
    trend = nearword.trend(speeches, words, to="loan", by="party")
    assert [series.same_as for series in trend.series] == [None, None, "bank"]
    for result in (trend, speeches.projection(words, pairs=pairs, by="party")):
        assert [test.word for test in result.tests] == ["bank", "coin"]


def test_a_trend_follows_a_lists_mean(speeches):
    words = ["coin", "wage", "zeppelin"]
    result = nearword.trend(speeches, words, to="loan", by="venue", mean=True)
    coin, wage, _, mean = result.series
    for *own, found in zip(coin.points, wage.points, mean.points, strict=True):
        assert found.score == pytest.approx(sum(point.score for point in own) / 2)
        assert found.interval.low <= found.score <= found.interval.high
    assert "the mean, as too rare in some group: zeppelin" in result.warnings[0]
    assert result.figure().svg().count('id="axes_') == 4
    *series, mean = nearword.trend(
        [speeches], ["coin", "wage", "boat"], to="loan", mean=True
    ).series
    scores, (found,) = [own.points[0].score for own in series], mean.points
    low, high = stats.ttest_1samp(scores, 0).confidence_interval()
    assert (found.interval.low, found.interval.high) == pytest.approx((max(low, -1), min(high, 1)))


def test_weat_by_group_names_every_word_that_it_leaves_out(tmp_path):
    rare = [f"rare{letter}" for letter in "abcdefghijkl"]
    rows = list(grouped.speeches())
    for row in rows[:12:2]:
        row["text"] += " " + " cash ".join(rare)
    common = "rain snow fog wind cloud storm debt credit shore reed wage coin".split()
    result = grouped.grouped_model(tmp_path, rows).weat(
        [*common, *rare], ["boat", "fish"], ["loan", "cash"], ["water", "mud"], by="party"
    )
    assert all(word in result.warnings[0] for word in rare)
