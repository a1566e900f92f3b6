"""Each view shows what the library answers."""

import json
import re

import pytest
from playwright.sync_api import expect

from nearword.questions.studies.trend import trend
from nearword.questions.texts.answer import UNVERIFIED
from nearword_trainer import train_reader, train_tagger
from support.topics import TOPICS

pytestmark = pytest.mark.slow


def number(text):
    return pytest.approx(float(text.replace("−", "-").replace(",", "")), abs=0.0006)


def test_word_walks_on_opens_passages_and_goes_back(explorer, models):
    page, found = explorer.open("word", word="Cat", k=5).page, models["full"].neighbors
    neighbors = found("cat", 5, stability=True).neighbors
    shown = [(w, number(s), int(c), share) for w, s, _, c, share, _ in explorer.rows("Neighbours")]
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


def test_word_takes_phrases_and_sums(explorer, models):
    for typed, positive, negative in [
        ("paris - france + italy", ["paris", "italy"], ["france"]),
        ("king-man+woman", ["king", "woman"], ["man"]),
        ("cat and gryphon", ["cat and gryphon"], []),
    ]:
        expected = models["full"].search(positive, negative, 12)
        rows = explorer.open("word", word=typed).rows("Neighbours")
        shown = [(word, number(score)) for word, score, _ in rows]
        assert shown == [(n.word, n.score) for n in expected.neighbors]
    assert [*explorer.left_out("neighbors")] == ["gryphon"]

    explorer.expect_refusals(404)
    explorer.open("word", word="paris - Frannce + italy").follow("france")
    assert explorer.box("Word").input_value() == "paris - france + italy"


def test_word_finds_senses_on_request(explorer, server):
    expected = server.http.get("/v1/senses", params={"word": "cat"}).json()["senses"]
    explorer.open("word", word="cat").follow("Find its senses")
    quoted = explorer.card("senses").locator("p[dir]").all_text_contents()
    examples = [passage["text"] for sense in expected for passage in sense["examples"]]
    assert [text.strip("…") for text in quoted] == examples


def test_groups_lead_from_a_regression_to_screening_and_scores(explorer, models):
    model, page = models["speeches"], explorer.open("groups", model="speeches", word="bank").page
    page.get_by_role("checkbox", name="venue").check()
    explorer.settled().box("Independent unit").select_option("speaker")
    expected = model.regress("bank", ["party", "venue"], cluster="speaker")
    rows = explorer.settled().csv("regression")
    shown = [
        (row["name"], *(float(row[name]) for name in ("debiased", "low", "p_value")))
        for row in rows
        if row["kind"] == "effect"
    ]
    assert shown == [
        (c.name, pytest.approx(c.debiased), pytest.approx(c.interval.low), c.p_value)
        for c in expected.coefficients
    ]
    expect(page.locator(".verdict")).to_contain_text(expected.verdict)
    expect(page.locator("nearword-chart .xerror")).to_have_count(2)
    for group in expected.groups:
        nearest = ", ".join(found.word for found in group.nearest)
        expect(explorer.card("regression")).to_contain_text(f"Nearest: {nearest}")
        expect(explorer.card("regression")).to_contain_text(group.passages[0].text)
    assert explorer.barriers() == []

    screened = model.differences(["party", "venue"], cluster="speaker").words
    rows = explorer.follow("The words that differ most").rows("Tested words")
    assert [row[0] for row in rows] == [found.word for found in screened]

    explorer.follow("bank").follow("A score by group or period")
    explorer.box("Their likeness to").fill("loan")
    explorer.box("Compare by").select_option("year")
    explorer.settled().box("Years in a period").fill("10")
    page.keyboard.press("Enter")
    expected = model.similarity("bank", "loan", by="year", period=10, cluster="speaker")
    rows = [row for row in explorer.settled().csv("group-scores") if row["group"]]
    assert [(row["group"], float(row["score"])) for row in rows] == [
        (found.group, pytest.approx(found.score)) for found in expected.groups
    ]
    assert float(rows[0]["p_value"]) == pytest.approx(expected.tests[0].p_value)


def test_groups_have_weat(explorer, models):
    lists = {"x": "bank coin wage nonword", "y": "boat fish", "a": "loan cash", "b": "water mud"}
    expected = models["speeches"].weat(*map(str.split, lists.values()), by="party")
    explorer.open("group-weat", model="speeches", on="party", **lists)
    expect(explorer.page.locator(".verdict")).to_contain_text(expected.verdict)
    names = "association", "low", "effect_size", "p_value"
    rows = [row for row in explorer.csv("group-weat") if row["group"]]
    for row, found in zip(rows, expected.groups, strict=True):
        effect, p_value = expected.effect_sizes[row["group"]], expected.tests[0].p_value
        numbers = [found.score, found.interval.low, effect, p_value]
        assert [float(row[name]) for name in names] == pytest.approx(numbers)
    assert explorer.left_out("group-weat") == {"nonword": "Targets X"}
    explorer.open("group-weat", model="speeches", on="year", period=10, **lists)
    assert explorer.ticks("x") == [row[0] for row in explorer.rows("Associations")] != []


def test_the_tabs_of_a_view_stay_in_place(explorer):
    pages = (explorer.open(name, model="speeches").page for name in ("groups", "differences"))
    assert len({page.locator(".tabs").bounding_box()["x"] for page in pages}) == 1


def test_groups_say_what_the_design_cannot_answer(explorer, models):
    explorer.open("groups", model="speeches", word="zeppelin", on="party")
    expect(explorer.page.locator(".verdict")).to_contain_text("no clear difference by party")
    expect(explorer.page.locator(".warning").first).to_contain_text("Too few clusters")
    warnings = models["speeches"].regress("zeppelin", "party").warnings
    assert explorer.page.locator(".warning").count() == len(warnings) > 0


def test_tags_and_answers_appear_once_the_model_has_them(explorer, models, server, bert, tmp_path):
    directory, text = models["twin"].snapshot.directory, "😀 the cat is in paris"
    page = explorer.open("tags", model="twin", text=text).page
    expect(page.locator(".notice")).to_contain_text("train-tagger")
    others = TOPICS["weather"] + TOPICS["food"]
    asked = {"question": "he?", "answers": [{"text": "cat", "answer_start": 4}]}
    questions = [asked | {"context": f"the cat {other}"} for other in others]
    (tmp_path / "squad.json").write_text(json.dumps(questions))
    tags = (f"{other} O\ncat B-PET\nparis B-PLACE\n\n" for other in others)
    (tmp_path / "tags.txt").write_text("".join(tags))
    train_reader(directory, tmp_path / "squad.json", encoder=bert, epochs=1)
    train_tagger(directory, tmp_path / "tags.txt", encoder=bert, epochs=1)

    expect(explorer.card("tags").locator(".reading")).to_be_visible()
    (expected,) = server.http.post("/v1/tag?model=twin", json={"texts": [text]}).json()["results"]
    spans = [f"{span['text']} {span['label']}" for span in expected["spans"]]
    assert page.locator("mark").all_text_contents() == spans != []

    explorer.follow("Answers")
    body = {"question": explorer.box("Question").input_value(), "context": text}
    expected = server.http.post("/v1/answer?model=twin", json=body).json()["answers"]
    assert page.locator(".reading").text_content() == text
    assert sorted(page.locator("mark").all_text_contents()) == sorted(a["text"] for a in expected)
    explorer.open("answer", model="twin", question="yak?")
    expect(page.locator(".passages li").first).to_contain_text("yak")
    expect(explorer.card("answer").locator("h2")).to_have_text("What may answer yak?")
    expect(page.locator(".verdict")).to_have_text(UNVERIFIED)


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
        expect(explorer.page.locator(".verdict")).to_have_text(expected.verdict)


def test_map_joins_pairs_finds_words_and_zooms(explorer, models):
    page = explorer.open("map").page
    assert len(explorer.csv("map")) == len(models["full"])
    explorer.open("map", pairs="France Paris\nGermany Berlin\nItaly Rome\nSpain Madrid")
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
    page = explorer.open("axes", words="cat, king\nrain; nothing", pairs="she/he\n\nher - his").page
    expected = {s.word: s for s in models["full"].projection(words, pairs=pairs).scores}
    for row in explorer.csv("axes")[:-1]:
        scored = expected.pop(row["word"])
        shown = [float(row[column]) for column in ("score", "low", "high")]
        assert shown == pytest.approx([scored.score, scored.interval.low, scored.interval.high])
    assert not expected
    expect(page.locator("nearword-chart .xerror")).to_have_count(3)
    expect(page.locator(".warning").first).to_have_text(
        "Not in the vocabulary, 1 of 4 in Words: nothing."
    )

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
    expect(page.locator(".verdict")).to_have_text(expected.verdict)
    expect(page.locator(".figures dd").first).to_have_text(f"{expected.effect_size:.2f}")
    assert float(explorer.csv("weat")[0]["p_value"]) == expected.p_value == 1 / 70
    assert [row[1] for row in explorer.rows("Targets")] == [*"XXXXYYYY"]


def test_sentiment_follows_the_typing(explorer, models):
    page, title = explorer.open("sentiment").page, explorer.card("sentiment").locator("h2")
    for text in ("𝔘𝔫𝔦, the plot is superb.", "The plot is awful"):
        (expected,) = models["full"].sentiment([text], explain=True).predictions
        page.get_by_label("Text", exact=True).last.fill(text)
        expect(page.locator(".reading")).to_have_text(text)
        expect(title).to_have_text(f"Most likely {expected.sentiment}")
        shaded = page.locator(".reading .shaded").all_text_contents()
        doubts = explorer.card("sentiment").locator(".warning").count()
        assert doubts == (expected.caution is not None)
        assert shaded == [effect.word for effect in expected.words]
        strongest = max(expected.words, key=lambda effect: abs(effect.effect))
        word, _, effect = explorer.rows("Effects")[0]
        assert (word, number(effect)) == (strongest.word, strongest.effect)
    expect(explorer.card("sentiment")).to_contain_text("The light tier answered")
    page.locator("textarea").fill("zzz")
    expect(title).to_have_text("No opinion")
    page.locator("textarea").fill("")
    expect(page.get_by_role("heading", name="Nothing to ask yet")).to_be_visible()


def test_labels_that_are_not_sentiment_are_not_called_so(explorer):
    page = explorer.open("sentiment", model="twin", text="cat dog fox").page
    expect(explorer.card("sentiment").locator("h2")).to_have_text("Most likely 1")
    assert not re.search("sentiment|positive|negative", page.locator("main").inner_text(), re.I)


def test_surprisal(explorer, server):
    text = "The old cat purrs"
    (expected,) = server.http.post("/v1/lm/score", json={"texts": [text]}).json()["results"]
    rows = explorer.open("surprisal", text=text).csv("surprisal")
    shown = [(row["token"], float(row["surprisal"])) for row in rows]
    assert shown == [(token["token"], token["surprisal"]) for token in expected["tokens"]]


def test_the_transformers_pages(explorer, server):
    sentences = ["open a bank account", "the cat and the dog " * 20 + "on the river bank"]
    body = {"word": "bank", "sentences": sentences}
    expected = server.http.post("/v1/contextual/similarity", json=body).json()["scores"][0][1]
    row, cut = explorer.open("context", word="bank", sentences="\n".join(sentences)).csv("context")
    assert "reads only the part around the word" in cut["warning"]
    assert (row["a"], row["b"], float(row["score"])) == (*sentences, pytest.approx(expected))
    assert re.match("… ?(the|cat|and|dog) ", explorer.rows("Uses")[1][1])
    assert explorer.barriers() == []

    explorer.open("fill-mask", text="[MASK] is in paris", targets="he, she")
    body = {"text": "[MASK] is in paris", "targets": ["he", "she"]}
    (mask,) = server.http.post("/v1/fill-mask", json=body).json()["masks"]
    total = sum(found["score"] for found in mask["candidates"])
    shown = [(w, *(float(p[:-1]) / 100 for p in ps)) for w, *ps in explorer.rows("Candidates")]
    assert shown == [
        (c["word"], pytest.approx(c["score"], rel=0.01), pytest.approx(c["score"] / total, 0.01))
        for c in mask["candidates"]
    ]
    assert explorer.ticks("x")[-1] == "100%"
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
    against = {row[0]: row[2] for row in explorer.rows("Scores")}
    assert against["sentiment, test accuracy"].startswith("5 classes")
    expect(page.locator(".verdict")).to_have_text("Trained on a.txt.")
