"""The unit that is found with no flags, and the design that is chosen when asking."""

import numpy as np
import pandas as pd
import pytest

import nearword
from nearword import InvalidFile, InvalidRequest
from nearword.questions.groups.covariates import Column, read_covariates
from nearword_trainer import train
from support import grouped

QUICK = {"permutations": 0, "passages": 0}


def with_columns(folder, *names, rows=None):
    rows = [{name: row[name] for name in ("text", *names)} for row in rows or grouped.speeches()]
    return grouped.grouped_model(folder, rows)


def test_copies_are_one_cluster(tmp_path):
    rows = list(grouped.speeches())
    model = with_columns(tmp_path, "venue", rows=rows + rows[:6] * 4)
    result = model.regress("storm", "venue", **QUICK)
    assert (result.cluster, result.clusters) == ("document", 60) and "copies" in result.verdict
    assert model.regress("storm", "venue", cluster="document", **QUICK).clusters == 84


def test_the_file_is_the_unit_where_it_has_the_metadata(tmp_path):
    (tmp_path / "texts").mkdir()
    rows = list(grouped.speeches(8))
    for row in rows:
        (tmp_path / "texts" / f"{row['id']}.txt").write_text(row["text"].replace(". ", ".\n\n"))
    pd.DataFrame(rows)[["id", "venue"]].to_csv(tmp_path / "files.csv", index=False)
    settings = {"algorithm": "ppmi", "dim": 4, "keep_text": True, "threads": 1}
    model = train(
        tmp_path / "texts", tmp_path / "m", metadata_table=tmp_path / "files.csv", **settings
    )
    result = model.regress("storm", "venue", **QUICK)
    assert (result.cluster, result.clusters) == ("file", 8)


def test_the_unit_is_the_coarsest_column_that_the_tested_one_is_nested_in(speeches, tmp_path):
    result = speeches.regress("bank", "party", **QUICK)
    # `side` also decides the party, but has only two values.
    assert (result.cluster, result.clusters) == ("speaker", 12) and "is speaker" in result.verdict
    assert speeches.regress("bank", "venue", **QUICK).cluster == "document"
    rows = list(grouped.speeches())
    rows[0]["party"], rows[1]["speaker"], rows[2]["speaker"] = "R", "", "NA"
    result = with_columns(tmp_path, "party", "speaker", rows=rows).regress("bank", "party", **QUICK)
    assert (result.cluster, result.clusters, result.dropped) == ("speaker", 14, [])


@pytest.mark.parametrize(
    ("values", "is_number"),
    [
        ([1, 2, 3], False),
        ([-1, 0, 1], False),
        ([10, 20, 30], False),
        ([*range(1, 15), 99], False),
        ([1990, 1991, 1992], True),
        ([23, 35, 41, 58], True),
        (range(18, 80), True),
        ([0.5, 1, 1.5], True),
        ([f"5/3/{year}" for year in range(1980, 2000)], True),
        ([f"5/{day}/1993" for day in range(1, 30)], True),
    ],
)
def test_what_a_column_is_read_as(values, is_number):
    column = Column("x", list(map(str, values)), np.arange(200) % len(values))
    assert (read_covariates([column], None)[0].numbers is not None) == is_number


@pytest.mark.parametrize(
    ("where", "query"),
    [
        ("year>=1965", "year >= 1965"),
        ("date < 1960", "year < 1960"),
        ("day>1960-05-03", "year > 1960"),
        ("year=1955..1970", "1955 <= year <= 1970"),
        ("Date=1955-1970", "1955 <= year <= 1970"),
        (
            ["speaker=s1,S2", "speaker=s3", "year!=1951"],
            "speaker in ['s1','s2','s3'] and year != 1951",
        ),
        (["score>10.2", "venue=hall"], "score > 10.2 and venue == 'hall'"),
    ],
)
def test_where_selects_what_pandas_does(speeches, where, query):
    expected = pd.DataFrame(grouped.speeches()).query(query).index.tolist()
    assert [use.document for use in speeches.uses("coin", where=where).uses] == expected
    result = speeches.regress("coin", "party", where=where, **QUICK)
    assert (result.uses, result.dropped) == (len(expected), [])


def test_periods_stay_within_the_data_and_any_group_may_be_the_reference(speeches):
    given = {"breaks": "1960,1970", "where": "year=1952..1975", "permutations": 19}
    first, second = (
        speeches.regress("bank", "date", reference=r, **given) for r in (None, "date=1960-1969")
    )
    assert [found.name for found in second.coefficients] == ["date_1952-1959", "date_1970-1975"]
    assert second.coefficients[0].reference == "1960-1969"
    assert (first.change, first.p_value) == pytest.approx((second.change, second.p_value))
    assert first.p_value == first.joint_tests[0].p_value
    usual, turned = (speeches.similarity("bank", "coin", by="party", reference=r) for r in "DR")
    assert turned.tests[0].difference == pytest.approx(-usual.tests[0].difference)


def test_an_interaction_finds_a_difference_that_depends_on_another_column(tmp_path):
    rows = [
        row | {"a": "xy"[at // 2 % 2], "b": "uv"[(at + at // 2) % 2]}
        for at, row in enumerate(grouped.speeches())
    ]
    model = with_columns(tmp_path, "a", "b", rows=rows)
    result = model.regress("bank", "a*b")
    assert [found.name for found in result.coefficients] == ["a_y", "b_v", "a_y:b_v"]
    assert (result.on, result.controls, result.p_value) == ("a:b", ["a", "b"], 0.001)
    assert model.regress("bank", ["a", "b"]).p_value > 0.05
    assert model.differences("a*b").words[0].word == "bank"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "party"}, "Write it as"),
        ({"where": "party=Whig"}, "It has D, R"),
        ({"where": "party>3"}, "cannot be compared"),
        ({"where": "year>2000"}, "No document has"),
        ({"where": "year>1970", "word": "zeppelin"}, "selects has 'zeppelin'"),
        ({"reference": "Whig"}, "party has D, R"),
        ({"on": "year", "breaks": [1900]}, "runs from 1950 to 1979"),
        ({"on": "year", "breaks": "war"}, "whole years"),
        ({"on": "year", "breaks": [1960], "period": 5}, "not both"),
        ({"on": "number(party)"}, "not numbers"),
        ({"on": "party*side"}, "collinear"),
    ],
)
def test_a_bad_design_gets_its_remedy(speeches, options, message):
    with pytest.raises(InvalidRequest, match=message):
        speeches.regress(**{"word": "bank", "on": "party"} | options)


def test_a_list_is_one_concept(speeches):
    for word in ("coin,wage, New York,york", ["coin", "wage", "New York", "york", "Coin"]):
        result = speeches.regress(word, "party", **QUICK)
        assert result.forms == {"coin": 60, "wage": 60, "new york": 60}
    assert "Not in the corpus: levy." in speeches.regress("coin,levy", "party", **QUICK).warnings


def test_evidence_takes_patterns_phrases_and_rare_words(speeches):
    assert speeches.evidence("zeppelin").count_a == 4
    found = speeches.evidence("immigr*", "new york", k=2)
    assert (found.count_a, found.count_b, found.together) == (60, 60, 60)
    first, second = (found.passages[0].text[m.start : m.end] for m in found.passages[0].matches)
    assert first.startswith("immigr") and second == "New York"
    scanned, indexed = speeches.evidence("coi*", "wage"), speeches.evidence("coin", "wage")
    assert scanned.together == indexed.together == 60
    contexts = speeches.evidence("coi*", "fish").contexts
    assert contexts and all(context.passages_a for context in contexts)


def test_the_table_of_uses_has_the_vectors_that_are_tested(speeches):
    table = speeches.uses(["coin"])
    frame = table.to_pandas()
    assert {use.passage[use.start : use.end] for use in table.uses} == {"coin"}
    means = pd.DataFrame(table.vectors).groupby(frame.metadata_party).mean()
    (found,) = speeches.regress("coin", "party", **QUICK).coefficients
    assert found.squared_norm == pytest.approx(np.square(means.diff().iloc[1]).sum(), rel=1e-3)


def test_columns_are_added_by_a_key_or_in_order(tmp_path, cli):
    model = with_columns(tmp_path, "speaker", "year")
    speakers = pd.DataFrame({"Speaker": [f"S{n}" for n in range(11)], "party": [*"DR" * 6][:11]})
    model = nearword.add_columns(model, speakers)
    result = model.regress("bank", "party")
    assert result.p_value < 0.01 and result.dropped[0].count == 5
    directory = model.snapshot.directory
    pd.DataFrame({"note": [f'"{n}"]\n[é' for n in range(60)]}).to_csv(
        tmp_path / "n.csv", index=False
    )
    assert cli("add-columns", directory, tmp_path / "n.csv").status == 0
    use = nearword.load(directory).uses("coin", where="year=1951").uses[1]
    assert use.metadata == {"speaker": "s3", "year": "1951", "party": "R", "note": '"3"]\n[é'}
    with pytest.raises(InvalidRequest, match="overwrite"):
        nearword.add_columns(directory, speakers, key="speaker")
    with pytest.raises(InvalidFile, match="cannot be matched"):
        nearword.add_columns(directory, pd.DataFrame({"speaker": ["s1", "s1"], "x": [1, 2]}))
    nearword.verify(directory)
    nearword.rollback(directory)
    years = pd.DataFrame({"year": [2000, 2001] * 30})
    replaced = nearword.add_columns(directory, years, columns=["year"], overwrite=True)
    assert replaced.uses("coin").uses[1].metadata["year"] == "2001"
    assert "note" not in nearword.load(directory).uses("coin").uses[0].metadata
