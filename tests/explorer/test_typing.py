"""What the user typed stays, an old answer looks old, and advice is in the page's own words."""

import pytest
from playwright.sync_api import expect

from support.service import real_server

pytestmark = pytest.mark.slow

# Types a letter every 50 ms until the card has shown three answers, and notes what each key saw.
STEADY_TYPING = """async ([box, card]) => {
    const [answers, opacities] = [new Set(), []];
    while (answers.size < 3 && opacities.length < 1200) {
        box.value += " a";
        box.dispatchEvent(new Event("input", {bubbles: true}));
        answers.add(card.querySelector(".reading").textContent);
        opacities.push(...[...card.children].map(part => getComputedStyle(part).opacity));
        await new Promise(done => setTimeout(done, 50));
    }
    return [answers.size, [...new Set(opacities)]];
}"""
WITHOUT_TORCH = """
import sys
sys.modules["torch"] = None
from nearword_app.__main__ import main
main()
"""


def test_steady_typing_is_answered_and_the_old_answer_is_faded(explorer):
    page = explorer.open("sentiment", text="good").page
    parts = [explorer.box("Text").element_handle(), explorer.card("sentiment").element_handle()]
    assert page.evaluate(STEADY_TYPING, parts) == [3, ["0.4"]]
    typed = explorer.settled().box("Text").input_value()
    expect(page.locator(".reading")).to_have_text(typed)


def test_each_tab_keeps_what_was_typed_asked_or_not(new_tab):
    new_tab.open("axes").box("Words").fill("rain, snow")
    expect(new_tab.card("axes")).to_have_attribute("data-stale", "edited")
    new_tab.follow("Association test").box("Targets X").fill("fox wolf")
    assert new_tab.follow("Axes").box("Words").input_value() == "rain, snow"
    assert "snow" not in new_tab.page.url
    expect(new_tab.card("axes")).to_have_attribute("data-stale", "edited")
    assert new_tab.follow("Association test").box("Targets X").input_value() == "fox wolf"

    new_tab.follow("Text").box("Text").fill("my own cat")
    assert new_tab.follow("Surprisal").box("Text").input_value() == "my own cat"
    assert new_tab.follow("Tags").follow("Sentiment").box("Text").input_value() == "my own cat"


def test_unasked_text_survives_history_a_reload_and_a_retry(new_tab):
    page, box = new_tab.open("word", word="cat").page, new_tab.box("Word")
    title = new_tab.card("neighbors").locator("h2")
    box.fill("dog")
    box.press("Enter")
    expect(title).to_have_text("Nearest to dog")
    box.fill("half a sen")
    for step, typed, asked in [
        (page.go_back, "cat", "cat"),
        (page.go_forward, "half a sen", "dog"),
        (page.reload, "half a sen", "dog"),
    ]:
        step()
        expect(title).to_have_text(f"Nearest to {asked}")
        expect(box).to_have_value(typed)

    new_tab.expect_refusals("ERR_FAILED")
    page.route("**/v1/neighbors?word=rain*", lambda route: route.abort(), times=1)
    new_tab.open("word", word="rain").box("Word").fill("rain and sn")
    page.get_by_role("button", name="Try again").click()
    expect(title).to_have_text("Nearest to rain")
    expect(box).to_have_value("rain and sn")


def test_a_suggestion_replaces_the_misspelt_term_alone(explorer):
    explorer.expect_refusals(404)
    explorer.open("word", word="thunder - thunde + rain").page.get_by_role("alert").get_by_role(
        "link", name="thunder"
    ).click()
    expect(explorer.box("Word")).to_have_value("thunder - thunder + rain")


def test_the_why_buttons_are_whole_on_a_phone(new_tab):
    new_tab.page.set_viewport_size({"width": 360, "height": 700})
    table = new_tab.open("word", word="rain").page.get_by_role("group", name="Neighbours")
    expect(table.get_by_role("button").first).to_be_visible()
    assert table.evaluate("table => table.scrollWidth <= table.clientWidth")


def test_the_pair_being_read_lasts_until_the_word_changes(explorer):
    explorer.open("word", word="cat", **{"with": "rain"})
    title = explorer.card("evidence").locator("h2")
    explorer.box("Neighbours").fill("5")
    explorer.page.keyboard.press("Enter")
    assert len(explorer.settled().rows("Neighbours")) == 5
    expect(title).to_have_text("Why cat is near rain")
    explorer.box("Word").fill("dog")
    explorer.page.keyboard.press("Enter")
    assert "with=" not in explorer.settled().page.url


@pytest.mark.parametrize(
    ("page", "part"), [("sentiment", {"classifier": "sentiment"}), ("surprisal", {"lm": "word"})]
)
def test_another_model_gets_the_text_and_not_the_parts_name(explorer, page, part):
    url = explorer.open(page, text="cat", **part).choose_model("plain").page.url
    assert url.endswith(f"#{page}?model=plain&text=cat")


def test_a_found_word_stays_on_its_own_map(explorer):
    explorer.open("map", words="cat dog fox", find="cat").box("Words").fill("rain snow fog")
    explorer.page.get_by_role("button", name="Draw").click()
    assert {row["word"] for row in explorer.settled().csv("map")} == {"rain", "snow", "fog"}

    explorer.expect_refusals(404)
    explorer.open("map", words="rain snow fog", find="snoww")
    assert {*explorer.labels()} == {"rain", "snow", "fog"}
    expect(explorer.page.locator(".warning")).to_contain_text("snoww is not in the vocabulary")


def test_a_mistyped_model_is_named_and_the_remedy_keeps_the_form(explorer):
    page = explorer.open("trend", words="dog", to="cat", models="full twni twin").page
    expect(page.get_by_role("alert")).to_contain_text("No model is called “twni”")
    assert [row[0] for row in explorer.follow("Follow the rest").rows("Scores")] == ["full", "twin"]
    assert explorer.box("Words to follow").input_value() == "dog"


def test_a_message_names_the_box_and_not_the_parameter(explorer):
    explorer.expect_refusals(413)
    page = explorer.open("surprisal", text="cat " * 6000).page
    expect(page.get_by_role("alert")).to_contain_text("“Text” has 24,000 characters")


def test_without_the_neural_extra_the_server_and_the_page_name_it(visit, models, bert):
    arguments = models["plain"].snapshot.directory, "--causal-model", bert
    with (
        real_server(*arguments, program=("-c", WITHOUT_TORCH)) as server,
        visit(f"{server.url}/") as tab,
    ):
        assert "--causal-model needs torch" in server.log()
        notice = tab.open("surprisal").page.locator(".notice")
        expect(notice).to_contain_text("[neural]")
        expect(notice).not_to_contain_text("--causal-model")

        # On a phone, a command wraps only between its words.
        tab.page.set_viewport_size({"width": 320, "height": 600})
        pieces = tab.open("groups").page.locator(".command span")
        assert len({piece.bounding_box()["height"] for piece in pieces.all()}) == 1
        assert len({piece.bounding_box()["y"] for piece in pieces.all()}) > 1
