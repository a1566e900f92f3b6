"""Nothing is left out or changed in silence."""

import re

import pytest
from playwright.sync_api import expect

from nearword.questions.bias.presets import presets
from nearword.questions.studies.trend import trend
from support.topics import TOPICS

pytestmark = pytest.mark.slow

UNKNOWN = [f"nonword{number}" for number in range(45)]
ATTRIBUTES = {"a": "goat deer", "b": "wind mist"}


@pytest.mark.parametrize(
    ("page", "field", "label", "others"),
    [
        ("weat", "y", "Targets Y", {"x": "cow fox", **ATTRIBUTES}),
        ("axes", "words", "Words", {"pairs": "she he"}),
        ("trend", "words", "Words to follow", {"to": "cow", "models": "full twin"}),
    ],
)
def test_every_unknown_word_is_listed_and_downloaded(explorer, page, field, label, others):
    explorer.open(page, **others, **{field: " ".join(["cat", "dog", *UNKNOWN])})
    warning = explorer.card(page).locator(".warning")
    assert warning.locator(".word").all_text_contents() == UNKNOWN
    expect(warning).to_contain_text(f"45 of 47 in {label}")
    expect(warning).to_contain_text("over a quarter")
    assert explorer.left_out(page) == dict.fromkeys(UNKNOWN, label)


def test_a_preset_says_what_it_lost(explorer, models):
    explorer.open("axes", words="cat", pairs="good bad")
    explorer.page.get_by_role("link", name="gender").first.click()
    skipped = models["full"].projection(["cat"], preset="gender").pairs_skipped
    assert [*explorer.settled().left_out("axes")] == ["/".join(pair) for pair in skipped] != []


def test_trend_names_the_pairs_that_it_skipped(explorer, models):
    pairs = [("she", "he"), ("womn", "man"), ("yak", "cat"), ("her", "his")]
    expected = trend([models["full"], models["twin"]], ["king"], pairs=pairs)
    typed = "\n".join(map(" ".join, pairs))
    page = explorer.open("trend", words="king", pairs=typed, models="full twin").page
    assert len(expected.skip_reasons) == 2
    for pair, reason in zip(expected.pairs_skipped, expected.skip_reasons, strict=True):
        expect(page.locator(".warning")).to_contain_text(f"{'/'.join(pair)} ({reason})")
    lows = [float(row["low"]) for row in explorer.csv("trend") if row["low"]]
    assert lows == pytest.approx([point.interval.low for point in expected.series[0].points])


def test_weat_draws_both_groups_and_knows_when_it_cannot_test(explorer, models):
    y = [*TOPICS["food"], *TOPICS["music"][:4]]
    x = [word for word in models["twin"].space.vocabulary if re.fullmatch("..[jqvz]", word)][:85]
    explorer.open("weat", model="twin", x=" ".join(x), y=" ".join(y), **ATTRIBUTES)
    drawn = {*explorer.ticks()}
    assert drawn >= {*y} and len(drawn & {*x}) == 50 and len(explorer.rows("Targets")) == 101

    explorer.open("weat", x="cat dog cow", y="rain snow fog", **ATTRIBUTES)
    expect(explorer.page.locator(".verdict")).to_contain_text("Too few words to test")


def test_axes_count_a_line_as_one_item_and_a_word_once(explorer):
    page = explorer.open("axes", words="king\nKing\nKING\nred bread", pairs="she he").page
    assert [row[0] for row in explorer.rows("Scores")] == ["king"]
    expect(page.locator(".verdict")).to_contain_text("of 1 lean")
    assert {*explorer.left_out("axes")} == {"King", "KING", "red bread"}


@pytest.mark.parametrize(
    ("page", "others"),
    [("trend", {"models": "full twin"}), ("group-scores", {"model": "speeches", "on": "party"})],
)
def test_a_word_is_followed_once_however_it_is_spelt(explorer, page, others):
    explorer.open(page, words="rain Rain RAIN", to="snow", **others)
    assert {row["word"] for row in explorer.csv(page) if row["score"]} == {"rain"}
    assert {*explorer.left_out(page)} == {"Rain", "RAIN"}


def test_the_same_pairs_give_the_same_audit_with_the_users_test(new_tab):
    pairs = "\n".join(map(" ".join, presets().axes["gender"]))
    new_tab.open("weat", x="cat dog cow fox", y="rain snow fog hail", **ATTRIBUTES)
    reports = []
    for typed in (pairs, f"{pairs}\n"):
        page = new_tab.open("axes", words="cat rain bread", pairs=typed).page
        reports.append(new_tab.download(page.get_by_role("button", name="Download the audit")))
    assert reports[0] == reports[1] and "Your own test" in reports[0]


def test_among_commonest_applies_to_analogies_and_to_both_comparisons(explorer, models):
    full, question = models["full"], {"a": "man", "b": "king", "c": "woman"}
    expected = full.analogy(*question.values(), 5, max_rank=20).answers
    assert expected != full.analogy(*question.values(), 5).answers
    rows = explorer.open("analogy", **question, max_rank=20).rows("Answers")
    assert [row[0] for row in rows] == [answer.word for answer in expected]

    (first,) = full.compare(models["twin"], k=1, max_rank=70).words
    page = explorer.open("compare", word=first.word, other="twin", max_rank=70).page
    alone = page.locator("dt:text-is('Stands out by') + dd").text_content()
    assert alone == explorer.rows("Words that differ most")[0][3] == f"{first.score:.2f}"
    expect(explorer.card("differences").locator(".warning")).to_contain_text("only a ranking")


def test_a_rare_word_has_its_count_and_the_likely_word(explorer):
    warning = (
        explorer.open("word", model="twin", word="thundr").card("neighbors").locator(".warning")
    )
    expect(warning).to_have_text(re.compile(r"thundr occurs 2 times.*Did you mean thunder\?"))


def test_a_passage_is_given_once_with_its_cuts_marked(explorer):
    explorer.open("word", model="twin", word="yak", **{"with": "yak"})
    (shown,) = explorer.card("evidence").locator("p[dir]").all_text_contents()
    assert shown[0] == shown[-1] == "…"
    assert [row["passage"] for row in explorer.csv("evidence")] == [shown]


def test_each_character_is_shown_once_and_each_word_has_its_pieces_sum(explorer):
    """The answer is a pretrained model's kind, whose pieces may be blank or part of a character."""
    pieces = [("I", "I", 3), (" don", "don", 4), ("", "’ (1/2)", 5), ("’", "’ (2/2)", 1)]
    pieces += [("t", "t", 2), ("", "😀 (1/2)", 9), ("😀", "😀 (2/2)", 1), (" ", "␣", 20)]
    pieces += [("", "猫 (1/2)", 2), ("猫", "猫 (2/2)", 2), ("</s>", "(end of line)", 30)]
    tokens = [{"token": t, "label": label, "surprisal": s, "known": True} for t, label, s in pieces]
    answer = {"unit": "piece", "trained_on": "", "results": [{"perplexity": 9, "tokens": tokens}]}
    explorer.page.route("**/v1/lm/score", lambda route: route.fulfill(json=answer), times=1)
    page = explorer.open("surprisal", text="I don’t😀 猫").page
    assert explorer.ticks() == ["I", "don’t", "😀", "␣", "猫", "(end of line)"]
    assert page.locator(".reading").text_content() == "I don’t😀 猫↵\n"
    expect(page.locator(".verdict")).to_have_text("The most surprising is don’t, at 12.00 bits.")
