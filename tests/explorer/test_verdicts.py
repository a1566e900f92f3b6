"""Pages give the library's verdicts, and their downloads stand alone."""

import pytest
from playwright.sync_api import expect

from nearword.questions.bias.presets import presets
from nearword.questions.studies.trend import trend

pytestmark = pytest.mark.slow

POSITIONS = """async steps => {
    const { lineChart } = await import("./static/explorer/charts/lines.js");
    const { PALETTES } = await import("./static/explorer/charts/style.js");
    const series = [{ name: "word", points: steps.map(() => ({ value: 0 })) }];
    const chart = lineChart({ titles: [], steps, series, show: String });
    return chart.draw({ colors: PALETTES.light }).data.at(-1).x;
}"""


def verdict(explorer):
    """The verdict, which stands before all else in the first card."""
    return explorer.page.locator(".answer .content").first.locator("> .verdict:first-child")


def text_of(svg):
    return " ".join(" ".join(svg.itertext()).split())


def test_the_joint_test_decides_and_the_downloads_name_the_design(explorer, models):
    design = {"where": "year>=1955", "reference": "code=328"}
    expected = models["speeches"].regress(["bank", "coin"], ["code", "venue"], **design)
    explorer.open(
        "groups", model="speeches", word="bank, coin", on="code", controls="venue", **design
    )
    assert len(expected.joint_tests) == 1
    expect(verdict(explorer)).to_have_text(expected.verdict)
    about = {"groups": "100, 200, 328", "reference": "328", "unit": expected.cluster}
    about |= {"interval": "95%", "model": "speeches", "documents": "year>=1955"}
    row, figure = explorer.csv("regression")[0], text_of(explorer.svg("regression"))
    assert row.items() >= about.items() and float(row["p_value"]) == expected.p_value
    for part in expected.word, "venue: radio against hall", *map(": ".join, about.items()):
        assert part in figure


def test_a_change_over_time_has_its_size_timeline_and_break(explorer, models):
    expected = models["speeches"].regress("bank", "year", breaks="1960,1970")
    explorer.open("groups", model="speeches", word="bank", on="year", breaks="1960, 1970")
    figures = explorer.card("regression").locator(".figures")
    expect(figures).to_contain_text(f"None clearp = {expected.break_.p_value:.2g}")
    rows = explorer.csv("regression")
    assert rows[0]["break"] == expected.break_.at
    changes = [float(row["change"]) for row in rows if row["kind"] in ("test", "step")]
    assert changes == pytest.approx([found.change for found in (expected, *expected.steps)])
    figure = explorer.download(explorer.page.get_by_role("button", name="Download timeline"))
    assert f"{expected.steps[0].earlier} to {expected.steps[0].later}" in figure


def test_scores_by_group_are_measured_from_the_reference(explorer, models):
    asked = {"to": "loan", "reference": "R"}
    expected = trend(models["speeches"], ["bank"], by="party", **asked)
    explorer.open("group-scores", model="speeches", words="bank", on="party", **asked)
    expect(verdict(explorer)).to_have_text(expected.verdict)
    expect(explorer.page.get_by_role("group", name="Tests")).to_contain_text("D − R")
    assert expected.tests[0].difference > 0 < float(explorer.rows("Tests")[0][1])


def test_two_models_are_not_said_to_differ(explorer):
    explorer.open("compare", word="cat", other="twin")
    expect(verdict(explorer)).to_contain_text("only a ranking, not a test")


def test_a_trend_has_controls_counts_true_spacing_and_the_cause_of_a_gap(explorer, models):
    expected = trend([models["full"], models["twin"]], ["dog"], to="cat")
    rows = explorer.open("trend", words="dog", to="cat", models="full twin").csv("trend")
    expect(verdict(explorer)).to_have_text(expected.verdict)
    assert [(int(row["count"]), float(row["control_low"])) for row in rows] == [
        (point.count, pytest.approx(point.control.low)) for point in expected.series[0].points
    ]
    expect(explorer.page.locator("nearword-chart .trace").first.locator(".js-line")).to_have_count(
        2
    )
    rows = explorer.open("trend", words="dog", to="yak", models="full twin").rows("Scores")
    assert "lacks 'yak'" in rows[0][1]
    assert explorer.page.evaluate(POSITIONS, ["1850s", "1860", "1990-1999"]) == [1850, 1860, 1990]


def test_looking_at_a_built_in_test_does_not_change_the_audit(new_tab):
    def audit():
        page = new_tab.open("axes", words="cat rain", pairs="she he\nher his").page
        return new_tab.download(page.get_by_role("button", name="Download the audit"))

    before, built_in = audit(), next(iter(presets().tests.values()))
    new_tab.expect_refusals(400, 404, 422)
    new_tab.open("weat", **{name: ", ".join(words) for name, words in built_in.items()})
    assert audit() == before


def test_the_audit_lists_a_tests_losses_beside_its_name_and_names_its_model(browser, models):
    lists = {"x": ["cat", "dog", "nox"], "y": ["rain", "snow", "noy"], "a": ["cow"], "b": ["fog"]}
    audit = models["full"].audit(["cat"], pairs=[("she", "he")], tests={"one": lists, "two": lists})
    with browser.new_page() as page:
        page.set_content(audit.html())
        names, losses = (page.locator(f"#missing ~ dl >> nth=0 >> {tag}") for tag in ("dt", "dd"))
        assert (names.count(), losses.count()) == (2, 4)
        for items in names, losses:
            assert len({item.bounding_box()["x"] for item in items.all()}) == 1
        expect(page.get_by_text("POST /v1/bias/report?model=full")).to_be_visible()


def test_neighbours_have_intervals_and_synonyms_have_kinds(explorer, models):
    rows = explorer.open("word", word="cat", k=3).csv("neighbors")
    expected = models["full"].neighbors("cat", 3, intervals=True).neighbors
    assert [float(row["low"]) for row in rows] == pytest.approx([n.interval.low for n in expected])
    found = models["speeches"].synonyms(k=8, review=True).results[0]
    rows = explorer.open("word", model="speeches", word=found.word).rows("Synonyms")
    shown = [(word, kind.startswith("Form"), use == "Safe") for word, kind, use, _ in rows]
    assert shown == [(one.word, one.kind == "form", one.safe) for one in found.synonyms]


def test_passages_are_numbered_as_the_library_numbers_them(explorer, models):
    expected = [found.document for found in models["full"].evidence("cat", k=12).passages]
    notes = explorer.open("word", word="cat", **{"with": "cat"}).page.locator(".passages .note")
    assert notes.all_text_contents() == [f"document {number}" for number in expected]
    assert [int(row["document"]) for row in explorer.csv("evidence")] == expected


def test_only_analogies_that_the_model_solves_are_offered(explorer, models):
    page = explorer.open("analogy").page
    answers = {"man : king :: woman": "queen", "France : Paris :: Germany": "berlin"}
    answers |= {"he : his :: she": "her"}
    solved = [
        question
        for question, right in answers.items()
        if models["full"].analogy(*question.split()[::2]).answers[0].word == right
    ]
    assert page.locator(".presets a").all_text_contents() == solved != [*answers]


@pytest.mark.parametrize(
    ("page", "values"),
    [("word", {"word": "rain + thundr"}), ("analogy", {"a": "cat", "b": "dog", "c": "thundr"})],
)
def test_a_rare_word_is_named_in_a_sum_and_in_an_analogy(explorer, page, values):
    warning = explorer.open(page, model="twin", **values).page.locator(".warning").first
    expect(warning).to_contain_text("thundr occurs 2 times")


def test_a_phrase_is_answered_or_offered(explorer):
    title = explorer.card("neighbors").locator("h2")
    explorer.open("word", word="cat-dog")
    expect(title).to_have_text("Nearest to cat-dog")
    explorer.open("axes", words="king, red bread", pairs="she he")
    explorer.follow("Words near the phrase red bread")
    expect(title).to_have_text("Nearest to red bread")

    explorer.expect_refusals(404)
    alert = explorer.open("analogy", a="cat-dog", b="cow", c="fox").page.get_by_role("alert")
    expect(alert).to_contain_text("Words near the phrase cat-dog")
    assert not any(advice in alert.text_content() for advice in ("/v1", "tokenizer", "nearword"))
