"""Embedding regression and screening, through the library, the commands and the routes."""

import csv
from dataclasses import asdict

import numpy as np
import pytest

import nearword
from nearword import InvalidFile, InvalidRequest, MissingPart, TooLarge, UnknownWord
from nearword.questions.groups.embedding import UseEmbedder
from nearword.questions.groups.uses import Target
from nearword_trainer import train
from support import grouped
from support.models import build_model, random_model
from support.service import client

SMALL = {"algorithm": "ppmi", "dim": 4, "keep_text": True, "threads": 1}


@pytest.mark.slow
def test_the_published_table_of_context_is_reproduced(data, tmp_path):
    folder = data / "regression"
    with (folder / "congress.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    model = grouped.grouped_model(tmp_path, rows, tokenizer="whitespace", max_vocab=50)
    glove = nearword.import_vectors(folder / "glove-subset.txt", tmp_path / "glove")
    given = {"vectors": glove, "transform": folder / "transform.npy", "permutations": 0}
    # The published values, then the same formulas with documents as clusters.
    for cluster, clusters, expected in [
        ("none", 924, [10.139940, 8.668252, 6.908761, 5.154713]),
        ("document", 286, [13.148759, 9.826003, 5.041783, 1.591308]),
    ]:
        result = model.regress("immigration", ["party", "gender"], cluster=cluster, **given)
        assert (result.uses, result.clusters) == (924, clusters)
        assert [found.name for found in result.coefficients] == ["party_R", "gender_M"]
        values = [n for found in result.coefficients for n in (found.squared_norm, found.debiased)]
        assert values == pytest.approx(expected, rel=1e-5)


def test_it_finds_the_difference_and_says_what_it_is(speeches):
    result = speeches.regress("bank", ["party", "year"], k=3, cluster="document")
    party, year = result.coefficients
    assert (party.name, party.reference, party.p_value) == ("party_R", "D", 0.001)
    assert 0 < party.interval.low < party.debiased < party.interval.high
    assert year.name == "year" and year.p_value > 0.05
    assert [group.group for group in result.groups] == ["D", "R", "1950 to 1964", "1965 to 1979"]
    for group, topic in zip(result.groups, ["money", "river"], strict=False):
        words = {*grouped.TOPICS[topic].split(), "coin", "wage", "boat", "fish"}
        assert {found.word for found in group.distinctive} <= words
        assert len({passage.document for passage in group.passages}) == 3
        for passage in group.passages:
            (match,) = passage.matches
            assert passage.text[match.start : match.end] == "Bank"
            assert passage.metadata["party"] == group.group
    assert "the unit is speaker" in " ".join(result.warnings)
    assert ">party_R (p = 0.001)<" in result.figure().svg()


@pytest.mark.parametrize(
    ("word", "forms"),
    [
        ("IMMIGR*", {"immigrant": 40, "immigration": 20}),
        ("*ation", {"immigration": 20}),
        ("New York", {"new york": 60}),
        ("new y*", {"new york": 60}),
        ("zeppelin", {"zeppelin": 4}),
    ],
)
def test_phrases_patterns_and_rare_words(speeches, word, forms):
    assert speeches.regress(word, "party").forms == forms


@pytest.mark.parametrize("phrases", [False, True])
def test_contexts_are_those_of_a_plain_reading(tmp_path, phrases):
    """Rare words keep their places, and a window crosses lines, long or empty, but no document."""
    random = np.random.default_rng(0)
    words = [f"w{n}" for n in range(400)]
    shares = 1 / np.arange(1, 401) / (1 / np.arange(1, 401)).sum()
    documents = [
        [list(random.choice(words, size, p=shares)) for size in random.choice([0, 1, 3, 1500], 6)]
        for _ in range(4)
    ]
    text = "\n\n".join("\n".join(" ".join(line) or "--" for line in lines) for lines in documents)
    (tmp_path / "text.txt").write_text(text + "\n\nhong kong" * 50)
    model = train(tmp_path / "text.txt", tmp_path / "model", phrases=phrases, **SMALL)
    lender = build_model(tmp_path / "lender", words[::2], random.normal(size=(200, 5)))
    for word in ["w0", "w30", "w333"]:
        expected = []
        for tokens in (sum(lines, []) for lines in documents):  # noqa: RUF017
            for at in np.flatnonzero(np.array(tokens) == word):
                near = tokens[max(0, at - 3) : at] + tokens[at + 1 : at + 4]
                if known := [lender.vector(other) for other in near if other in lender]:
                    expected.append(np.mean(known, axis=0))
        target = Target.parse(model.space, word)
        found = UseEmbedder(model, [target], 3, lender, "none").uses(target)
        assert expected and found.vectors == pytest.approx(np.array(expected), abs=1e-5)


def test_the_learnt_transform_takes_a_words_contexts_towards_its_vector(speeches):
    target = Target.parse(speeches.space, "rain")
    learnt, plain = (
        UseEmbedder(speeches, [target], 6, speeches, transform).uses(target).vectors.mean(axis=0)
        for transform in (None, "none")
    )
    own = speeches.vector("rain")
    assert np.linalg.norm(learnt - own) < np.linalg.norm(plain - own)


def test_periods_and_missing_values(speeches):
    for column in ("year", "date"):
        result = speeches.regress("storm", [column, "age"], period=10)
        names = [found.name for found in result.coefficients]
        assert names == [f"{column}_1960-1969", f"{column}_1970-1979", "age"]
    (dropped,) = result.dropped
    assert asdict(dropped) == {
        **{"column": "age", "uses": 6, "count": 2},
        **{"documents": [0, 1], "values": ["", "NA"], "names": ["id 100", "id 101"]},
    }
    assert result.uses == 174
    (joint,) = result.joint_tests
    assert joint.covariate == "date" and joint.p_value > 0.05
    assert speeches.regress("bank", "speaker").joint_tests[0].p_value == 0.001


def test_codes_are_categories_unless_marked_as_numbers(speeches):
    def names(*on, **options):
        result = speeches.regress("bank", on, permutations=0, passages=0, **options)
        return [found.name for found in result.coefficients], " ".join(result.warnings)

    found, warnings = names("Code", "length", "year", period=20)
    assert found == ["code_200", "code_328", "length", "year_1960-1979"]
    assert "'number(code)'" in warnings
    found, warnings = names("number(code)", "age")
    assert found == ["code", "age"] and "number(" not in warnings
    found, warnings = names("factor(code)")
    assert found == ["code_200", "code_328"] and "number(" not in warnings


def test_dates_without_a_period_are_years_or_get_a_warning(speeches):
    by_day, by_year, spelled = (
        speeches.regress("storm", column, permutations=0, passages=0)
        for column in ("day", "year", "date")
    )
    (day,), (year,) = by_day.coefficients, by_year.coefficients
    assert day.squared_norm == pytest.approx(year.squared_norm, rel=0.01)
    assert by_day.groups[0].group == "1950-05-03 to 1964-05-03"
    assert spelled.coefficients[0].squared_norm == pytest.approx(day.squared_norm, rel=0.01)


def test_many_dominated_groups_share_a_warning(speeches):
    warnings = speeches.similarity("bank", "coin", by="id", cluster="document").warnings
    dominated = [warning for warning in warnings if warning.startswith("One cluster")]
    assert len(dominated) == 4 and "and 52 more" in dominated[-1]


def test_the_test_follows_the_clusters(speeches):
    result = speeches.regress("bank", ["party", "venue"], cluster="Speaker")
    assert (result.cluster, result.clusters) == ("speaker", 12)
    assert [found.test for found in result.coefficients] == ["permutation", "sign_flip"]
    # Six speakers of twelve can be chosen in 924 ways, and each has a mirror image.
    assert speeches.regress("bank", "party", cluster="speaker").coefficients[0].smallest_p == (
        pytest.approx(2 / 924)
    )


def test_it_says_when_the_design_cannot_answer(speeches):
    assert "Too few clusters" in speeches.regress("zeppelin", "party").warnings[0]
    result = speeches.regress("bank", "party", cluster="side")
    assert result.coefficients[0].p_value == 1 and result.coefficients[0].interval is None
    assert "One cluster, side left, holds most" in " ".join(result.warnings)
    with pytest.raises(InvalidRequest, match=r"^party and side are collinear"):
        speeches.regress("bank", ["party", "year", "side"])
    with pytest.raises(InvalidRequest, match="party and side are collinear"):
        speeches.differences(["party", "side"])


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"word": "bnak"}, UnknownWord, "Did you mean 'bank'"),
        ({"word": "?!"}, UnknownWord, "not in the corpus"),
        ({"word": "*"}, InvalidRequest, "fits any word"),
        ({"on": ["sex"]}, InvalidRequest, "Its columns are: party, side"),
        ({"on": []}, InvalidRequest, "on has 0 items"),
        ({"period": 10}, InvalidRequest, "none in party"),
        ({"on": "year", "period": 1000}, InvalidRequest, "nothing to compare"),
        ({"window": 0}, InvalidRequest, "at least 1"),
        ({"permutations": 10**9}, TooLarge, "the limit is"),
        ({"transform": np.eye(3)}, InvalidRequest, "6 by 6"),
        ({"transform": __file__}, InvalidFile, "Give a .npy file"),
    ],
)
def test_a_bad_question_gets_its_remedy(speeches, arguments, error, message):
    with pytest.raises(error, match=message):
        speeches.regress(**{"word": "bank", "on": "party"} | arguments)


def test_it_needs_kept_text_and_vectors_that_know_it(speeches, tmp_path):
    other = random_model(tmp_path / "other")
    with pytest.raises(MissingPart, match="`keep_text=True`"):
        other.regress("w1", "party")
    with pytest.raises(InvalidRequest, match="too few of the corpus's words"):
        speeches.regress("bank", "party", vectors=tmp_path / "other")


def test_screening_finds_the_word_and_agrees_with_the_regression(speeches):
    result = speeches.differences(["party", "year"], window=2)
    first = result.words[0]
    assert first.word == "bank" and first.q_value < 0.05
    alone = speeches.regress("bank", ["party", "year"], window=2).coefficients[0]
    assert first.debiased == pytest.approx(alone.debiased, rel=1e-4)
    assert speeches.differences("venue").discoveries == 0
    assert ">bank (q = " in result.figure().svg()


def test_screening_says_when_it_could_find_nothing(speeches):
    result = speeches.differences("party", cluster="side")
    assert not result.words and "bank" in result.untested
    assert "Too few clusters" in result.warnings[-1]


@pytest.mark.slow
def test_commands_and_routes_give_the_librarys_answer(speeches, cli):
    folder = speeches.snapshot.directory
    with client(speeches) as http:
        for command, route, body in [
            (["regress", folder, "bank"], "/v1/regression", {"word": "bank"}),
            (["differences", folder], "/v1/differences", {}),
        ]:
            body |= {"on": ["party", "age"], "vectors": "speeches"}
            ran = cli(*command, "--on", "party,age", "--vectors", folder, "--json")
            assert ran.json() == http.post(route, json=body).json()
            assert "missing age" in ran.err
            assert "Clustered by: speaker" in cli(*command, "--on", "party").out
            assert http.post(route, json=body | {"vectors": str(folder)}).status_code == 404
            assert http.post(route, json=body | {"transform": "a.npy"}).status_code == 422
    assert ran.json() == asdict(speeches.differences(["party", "age"]))
