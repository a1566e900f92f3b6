"""What holds in every view: states, keyboard, users' text, downloads, keys and prefixes."""

import ast
import json
import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from support.odd_words import MARKUP, ODD_WORDS
from support.service import real_server

pytestmark = pytest.mark.slow

VECTOR_PAGES = ["word", "analogy", "map", "axes", "weat", "model"]
PAGES = [(name, "full") for name in [*VECTOR_PAGES, "sentiment", "surprisal", "compare", "trend"]]
PAGES += [(name, "speeches") for name in ("groups", "differences", "group-scores", "group-weat")]
KEY, PREFIX = "open-sesame", "/tools/nearword"
SAYS_WORKING = """card => {
    const { content, visibility } = getComputedStyle(card, "::after");
    return content.includes("Working") && visibility === "visible";
}"""


def run(*command, **variables):
    environment = os.environ | {"no_proxy": "*"} | variables
    return subprocess.run(
        command, env=environment, capture_output=True, check=True, text=True
    ).stdout


def answers(explorer, card, **variables):
    """The first answer that each of the card's copied commands prints."""
    curl, python = (explorer.copied(card, language) for language in ("curl", "Python"))
    assert KEY not in curl + python
    return (
        json.JSONDecoder().raw_decode(run("sh", "-c", curl, **variables))[0],
        ast.literal_eval(run(sys.executable, "-c", python, **variables).splitlines()[0]),
    )


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_every_page_is_accessible_and_fits(new_tab, width, scheme):
    new_tab.page.set_viewport_size({"width": width, "height": 800})
    new_tab.page.emulate_media(color_scheme=scheme)
    for name, model in PAGES:
        new_tab.open(name, model=model)
        expect(new_tab.page.locator("nearword-chart .main-svg").first).to_be_visible()
        assert (name, new_tab.barriers(), new_tab.overflows()) == (name, [], False)


def test_a_model_with_no_english_opens_on_examples_of_its_own(explorer):
    for name in VECTOR_PAGES:
        page = explorer.open(name, model="odd").page
        expect(page.get_by_role("button", name="Download CSV").first).to_be_visible()
        assert (name, page.locator("main [role=alert], main img").count()) == (name, 0)


def test_a_missing_part_names_its_command(explorer):
    commands = {"word": "--keep-text", "sentiment": "train-classifier", "surprisal": "train-lm"}
    commands |= {"groups": "--metadata", "answer": "train-reader"}
    for name, command in commands.items():
        notice = explorer.open(name, model="plain").page.locator(".notice:visible")
        expect(notice).to_contain_text(command)
    expect(explorer.open("axes", model="plain").card("axes")).to_contain_text("--replicates")


def test_a_word_can_be_found_by_keyboard_alone(explorer):
    explorer.expect_refusals(404)
    page, title = explorer.open("word").page, explorer.card("neighbors").locator("h2")
    page.get_by_role("button", name="Skip to the content").focus()
    for key in ("Enter", "Tab", "ControlOrMeta+a"):
        page.keyboard.press(key)
    page.keyboard.type("thun")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    assert explorer.barriers() == []
    page.keyboard.press("Enter")
    expect(title).to_have_text("Nearest to thunder")

    page.keyboard.type("r\n")
    expect(title).to_have_text("Not in the vocabulary")
    page.get_by_role("alert").get_by_role("link", name="thunder").press("Enter")
    expect(title).to_have_text("Nearest to thunder")
    expect(explorer.card("neighbors")).to_be_focused()


def test_a_preset_keeps_what_was_typed_in_the_other_boxes(explorer):
    page = explorer.open("axes", words="cat", pairs="good bad").page
    page.get_by_label("Words", exact=True).fill("rain")
    page.get_by_role("link", name="gender").first.click()
    assert [row[0] for row in explorer.settled().rows("Scores")] == ["rain"]
    assert "she he" in page.get_by_label("Pairs across").input_value()


@pytest.mark.parametrize(
    ("reader", "text", "expected"),
    [
        ("readWords", 'a, b;\tc\r\n"new york" “los angeles”', [*"abc", "new york", "los angeles"]),
        ("readWords", """['he', "it's", 'new york',]""", ["he", "it's", "new york"]),
        ("readWords", "truck driver\r\n\r\n social  worker\n", ["truck driver", "social worker"]),
        ("readWords", 'nurse pilot "a, b"\n', ["nurse", "pilot", "a, b"]),
        ("readWords", "[MASK] 'tis dogs' [x]", ["[MASK]", "'tis", "dogs'", "[x]"]),
        ("readPairs", '[\n["she",\n"he"], ["her", "his"]]', [["she", "he"], ["her", "his"]]),
        ("readPairs", "new york, city\na - b,", [["new york", "city"], ["a", "b"]]),
        ("readPairs", "[('she', 'he'), (':)', ':(')]", [["she", "he"], [":)", ":("]]),
    ],
)
def test_lists_are_read_as_people_paste_them(explorer, reader, text, expected):
    read = f"async text => (await import('./static/explorer/wordlists.js')).{reader}(text)"
    assert explorer.open("model").page.evaluate(read, text) == expected


def test_a_slow_old_answer_never_replaces_a_newer_one(new_tab):
    page, held = new_tab.open("word", word="cat").page, []
    title, box = new_tab.card("neighbors").locator("h2"), page.get_by_role("combobox", name="Word")
    # Cancelling a request is only a courtesy, so here it is made to do nothing.
    page.evaluate("() => { const f = fetch; fetch = (url, o) => f(url, {...o, signal: null}) }")
    slow = "**/v1/neighbors?word=rain*"
    page.route(slow, lambda route: held.append(route), times=1)
    with page.expect_request(slow):
        box.fill("rain")
        box.press("Enter")
    expect(new_tab.card("neighbors")).to_have_attribute("aria-busy", "true")
    page.wait_for_function(SAYS_WORKING, arg=new_tab.card("neighbors").element_handle())
    box.fill("bread")
    box.press("Enter")
    expect(title).to_have_text("Nearest to bread")
    new_tab.settled()
    with page.expect_request_finished(lambda request: request.method == "POST"):
        held[0].continue_()
    page.evaluate("new Promise(done => setTimeout(done, 200))")
    assert title.text_content() == "Nearest to bread"


def test_a_lost_server_can_be_tried_again(explorer):
    explorer.expect_refusals("ERR_FAILED")
    explorer.page.route("**/v1/analogy*", lambda route: route.abort(), times=1)
    page = explorer.open("analogy").page
    expect(page.get_by_role("alert")).to_contain_text("The server did not answer")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".verdict")).to_contain_text("The offset")


@pytest.mark.posix
def test_words_and_passages_stay_text(explorer, server):
    page = explorer.open("word", model="full", word="zebra", **{"with": "giraffe"}).page
    passage = explorer.card("evidence").locator("p[dir]").first
    assert passage.text_content() == f"𝔘𝔫𝔦 {MARKUP} zebra שלום Giraffe"
    assert passage.locator("mark").all_text_contents() == ["zebra", "Giraffe"]

    explorer.open("word", model="odd", word='"$(echo)"', k=50)
    others = {*ODD_WORDS} - {'"$(echo)"'}
    assert {row[0] for row in explorer.rows("Neighbours")} == others
    in_sheet = {f"'{word}" if word in ("=sum(1)", "-1") else word for word in others}
    assert {row["word"] for row in explorer.csv("neighbors")} == in_sheet
    query = {"model": "odd", "word": '"$(echo)"', "k": 50}
    expected = server.http.get("/v1/neighbors", params=query).json()
    assert answers(explorer, "neighbors") == (expected, expected)

    explorer.open(
        "axes",
        model="odd",
        words=f'"{MARKUP}" <b>bold</b> "&lt;" %{{x}} $x$ 1984 it\'s שלום',
        pairs="東京 -1",
    )
    words = {MARKUP, "<b>bold</b>", "&lt;", "%{x}", "$x$", "1984", "it's", "שלום"}
    drawn = {word if len(word) <= 34 else f"{word[:33]}…" for word in words}
    assert {*page.locator(".ytick text").all_text_contents()} == drawn
    assert words <= {element.text for element in explorer.svg("axes").iter()}
    from_curl, from_python = answers(explorer, "axes")
    assert {score["word"] for score in from_curl["scores"]} == words and from_curl == from_python


@pytest.mark.posix
def test_it_asks_for_the_key_and_works_under_a_prefix(visit, models):
    settings = {"api_keys": KEY, "root_path": PREFIX}
    with (
        real_server(models["plain"].snapshot.directory, **settings) as guarded,
        visit(f"{guarded.url.removesuffix(PREFIX)}{PREFIX}/") as explorer,
    ):
        page = explorer.page
        explorer.expect_refusals(401)
        page.goto(f"{explorer.url}#word?word=cat")
        page.get_by_label("API key").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("The server did not accept that key.")
        assert explorer.barriers() == []
        page.get_by_label("API key").fill(KEY)
        page.keyboard.press("Enter")
        assert "cat" in explorer.settled().labels() and KEY not in page.url
        from_curl, from_python = answers(explorer, "neighbors", NEARWORD_API_KEY=KEY)
        expect(page.locator("#toast")).to_contain_text("Set NEARWORD_API_KEY")
        assert from_curl["word"] == from_python["word"] == "cat"
        expect(explorer.open("compare").page.locator(".command")).to_contain_text("nearword serve")
