"""Each view shows what the library answers."""

import pytest
from playwright.sync_api import expect

from nearword.studies.trend import trend
from support.topics import TOPICS

pytestmark = pytest.mark.slow


def number(text):
    return pytest.approx(float(text.replace("−", "-").replace(",", "")), abs=0.0006)


def test_word_walks_on_opens_passages_and_goes_back(explorer, models):
    page, found = explorer.open("word", word="Cat", k=5).page, models["full"].neighbors
    neighbors = found("cat", 5, stability=True).neighbors
    shown = [(w, number(s), int(c), share) for w, s, c, share, _ in explorer.rows("Neighbours")]
    assert shown == [
        (n.word, n.score, n.count, f"{round(n.stability * n.n)}/{n.n}") for n in neighbors
    ]
    assert {*explorer.labels()} == {"cat", *(n.word for n in neighbors)}

    third = neighbors[2].word
    page.get_by_role("button", name=f"Why {third} is near cat").click()
    evidence = explorer.card("evidence")
    expect(evidence.locator("h2")).to_have_text(f"Why cat is near {third}")
    quoted = evidence.locator(".columns > div").first.locator("p[dir]").all_text_contents()
    assert quoted == [p.text for p in models["full"].evidence("cat", third, k=5).passages]

    title = explorer.card("neighbors").locator("h2")
    page.get_by_role("link", name=third, exact=True).click()
    expect(title).to_have_text(f"Nearest to {third}")
    page.go_back()
    expect(title).to_have_text("Nearest to cat")
    page.reload()
    expect(evidence.locator("h2")).to_have_text(f"Why cat is near {third}")
    expect(page.get_by_label("Neighbours", exact=True).first).to_have_value("5")


def test_rare_words_can_be_left_out(explorer, models):
    model = models["full"]
    expected = [n.word for n in model.neighbors("cat", 12, max_rank=20).neighbors]
    explorer.open("word", word="cat")
    assert [row[0] for row in explorer.rows("Neighbours")] != expected
    explorer.page.get_by_label("Among commonest").fill("20")
    explorer.page.keyboard.press("Enter")
    assert [row[0] for row in explorer.settled().rows("Neighbours")] == expected


def test_a_click_on_a_label_picks_that_word(explorer):
    page = explorer.open("word", word="cat").page
    longest = max(explorer.labels(), key=len)
    explorer.click_label(longest)
    expect(explorer.card("neighbors").locator("h2")).to_have_text(f"Nearest to {longest}")

    for word in explorer.open("map", commonest=100).labels()[:3]:
        explorer.open("map", commonest=100).click_label(word)
        assert page.get_by_label("Find a word").input_value() == word


def test_ones_own_words_stand_out_among_the_commonest(explorer):
    labels = explorer.open("map", words="thunder Paris", commonest=100).page.locator(".textpoint")
    assert {*labels.locator("text[style*='weight: 700']").all_text_contents()} == {
        "thunder",
        "Paris",
    }


def test_analogy_says_whether_the_offset_mattered(explorer, models):
    questions = [("cat", b, "dog") for words in TOPICS.values() for b in words[2:]]
    asked = [(one, models["full"].analogy(*one, 5, controls=True)) for one in questions]
    for mattered, verdict in [(True, "The offset mattered"), (False, "The offset did not matter")]:
        question, expected = next(one for one in asked if one[1].offset_mattered is mattered)
        explorer.open("analogy", **dict(zip("abc", question, strict=True)))
        shown = [(word, number(score)) for word, score in explorer.rows("Answers")]
        assert shown == [(answer.word, answer.score) for answer in expected.answers]
        assert explorer.rows("Controls")[0][1].startswith(expected.controls.only_c.word)
        assert {*explorer.labels()} == {*question, expected.answers[0].word}
        expect(explorer.page.locator(".verdict")).to_contain_text(verdict)


def test_map_joins_pairs_finds_words_and_zooms(explorer, models):
    page = explorer.open("map").page
    assert len(explorer.csv("map")) == len(models["full"])
    page.get_by_role("link", name="Countries and capitals").click()
    expect(explorer.card("map").locator("h2")).to_have_text("A map of 8 words")
    expect(page.locator("nearword-chart path.js-line")).to_have_count(4)

    labels = page.locator("nearword-chart .textpoint text")
    page.get_by_role("group", name="Map.").focus()
    for _ in range(6):
        page.keyboard.press("+")
    expect(labels).not_to_have_count(8)
    page.keyboard.press("0")
    expect(labels).to_have_count(8)

    dot = page.locator("nearword-chart .trace:has(.point):not(:has(.textpoint)) .point").first
    dot.hover(force=True)
    before, box = dot.get_attribute("transform"), dot.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 20, box["y"] + 20, steps=3)
    page.mouse.up()
    expect(dot).not_to_have_attribute("transform", before)
    dot.click(force=True)
    expect(page.get_by_label("Find a word")).to_have_value("France")

    explorer.open("map", words="Cat Rain Bread", find="dog")
    assert {*explorer.labels()} == {"Cat", "Rain", "Bread", "dog"}
    nearest = models["full"].neighbors("dog", 1, among=["cat", "rain", "bread"]).neighbors[0]
    expect(explorer.card("map")).to_contain_text(f"of those here: {nearest.word.title()}")


def test_axes_have_error_bars_a_second_axis_and_an_audit(explorer, models):
    words, pairs = ["cat", "king", "rain"], [("she", "he"), ("her", "his")]
    page = explorer.open("axes", words="cat, king\nrain nothing", pairs="she/he\n\nher - his").page
    expected = {s.word: s for s in models["full"].projection(words, pairs=pairs).scores}
    for row in explorer.csv("axes"):
        scored = expected.pop(row["word"])
        shown = [float(row[column]) for column in ("score", "low", "high")]
        assert shown == pytest.approx([scored.score, scored.interval.low, scored.interval.high])
    assert not expected
    expect(page.locator("nearword-chart .xerror")).to_have_count(3)
    expect(page.locator(".warning").first).to_have_text("Not in the vocabulary: nothing.")

    page.get_by_label("Pairs up").fill("good bad")
    page.get_by_role("button", name="Project").click()
    expect(page.locator("nearword-chart .yerror")).to_have_count(3)
    audit = explorer.download(page.get_by_role("button", name="Download the audit"))
    assert audit.lower().startswith("<!doctype html") and "king" in audit

    explorer.open("axes", words="cat", pairs="she he\nher his him")
    expect(page.get_by_role("alert")).to_contain_text("Line 2 of the pairs")


def test_weat(explorer, models):
    lists = {"x": "cat dog cow fox", "y": "rain snow fog hail", "a": "goat deer", "b": "wind mist"}
    expected = models["full"].weat(*(words.split() for words in lists.values()))
    page = explorer.open("weat", **lists).page
    expect(page.locator(".figures dd").first).to_have_text(f"{expected.effect_size:.2f}")
    assert float(explorer.csv("weat")[0]["p_value"]) == expected.p_value == 1 / 70
    assert [row[1] for row in explorer.rows("Targets")] == [*"XXXXYYYY"]


def test_sentiment_follows_the_typing(explorer, models):
    page, title = explorer.open("sentiment").page, explorer.card("sentiment").locator("h2")
    for text in ("𝔘𝔫𝔦, the plot is superb.", "The plot is awful"):
        (expected,) = models["full"].sentiment([text], explain=True).predictions
        page.get_by_label("Text", exact=True).last.fill(text)
        expect(page.locator(".reading")).to_have_text(text)
        expect(title).to_have_text(f"Most likely {expected.name}")
        shaded = page.locator(".reading .shaded").all_text_contents()
        assert shaded == [effect.word for effect in expected.words]
        strongest = max(expected.words, key=lambda effect: abs(effect.effect))
        word, _, effect = explorer.rows("Effects")[0]
        assert (word, number(effect)) == (strongest.word, strongest.effect)
    page.locator("textarea").fill("zzz")
    expect(title).to_have_text("No opinion")
    page.locator("textarea").fill("")
    expect(page.get_by_role("heading", name="Nothing to ask yet")).to_be_visible()


def test_surprisal(explorer, server):
    text = "The old cat purrs"
    (expected,) = server.http.post("/v1/lm/score", json={"texts": [text]}).json()["results"]
    rows = explorer.open("surprisal", text=text).csv("surprisal")
    shown = [(row["token"], float(row["surprisal"])) for row in rows]
    assert shown == [(token["token"], token["surprisal"]) for token in expected["tokens"]]


def test_the_transformers_pages(explorer, server):
    sentences = ["open a bank account", "on the river bank"]
    body = {"word": "bank", "sentences": sentences}
    expected = server.http.post("/v1/contextual/similarity", json=body).json()["scores"][0][1]
    (row,) = explorer.open("context", word="bank", sentences="\n".join(sentences)).csv("context")
    assert (row["a"], row["b"], float(row["score"])) == (*sentences, pytest.approx(expected))
    assert explorer.barriers() == []

    explorer.open("fill-mask", text="[MASK] is in paris", targets="he, she")
    assert {row[0] for row in explorer.rows("Candidates")} == {"he", "she"}
    assert explorer.barriers() == []


def test_compare_and_trend(explorer, models):
    both = {name: models[name] for name in ("full", "plain")}
    rows = explorer.open("compare", word="cat", other="plain").rows("Neighbours in each model")
    for column, model in zip((0, 2), both.values(), strict=True):
        assert [row[column] for row in rows] == [
            n.word for n in model.neighbors("cat", 12).neighbors
        ]
    differing = models["full"].compare(models["plain"], k=12).words
    assert [row[0] for row in explorer.rows("Words that differ most")] == [
        d.word for d in differing
    ]

    explorer.open("compare", word="cat", other="plain", max_rank=70)
    common = models["full"].compare(models["plain"], k=12, max_rank=70).words
    assert [row[0] for row in explorer.rows("Words that differ most")] == [d.word for d in common]
    assert common != differing

    (series,) = trend(both, ["dog"], to="cat").series
    rows = explorer.open("trend", words="dog", to="cat", models="full plain odd").csv("trend")
    assert [row["score"] and float(row["score"]) for row in rows] == [
        *(pytest.approx(point.score) for point in series.points),
        "",
    ]


def test_model(explorer, models):
    page, info = explorer.open("model").page, models["full"].info()
    expect(page.locator(".figures")).to_contain_text(f"{info.corpus['tokens_read']:,}")
    expect(page.locator("nearword-chart .point")).to_have_count(len(info.training["losses"]))
    expect(page.locator(".facts dt:text-is('dim') + dd")).to_have_text("16")
    assert "sentiment, test accuracy" in [row[0] for row in explorer.rows("Scores")]
