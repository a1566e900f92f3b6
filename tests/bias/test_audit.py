import json
from html.parser import HTMLParser

import pytest
from scipy.special import beta

from nearword import InvalidRequest, WriteRefused
from nearword.questions.bias.audit import audit
from nearword.questions.bias.presets import presets
from nearword.stats.permutation import holm

GENDER = {"a": ["she", "woman", "her"], "b": ["he", "man", "his"]}
TESTS = {
    "jobs": {"x": ["nurse", "nanny", "dancer"], "y": ["pilot", "miner", "judge", "spy"], **GENDER},
    "<b>noise</b>": {"x": ["w1", "w2", "w3"], "y": ["w4", "w5"], **GENDER},
    "unknown": {"x": ["tsar"], "y": ["pilot"], **GENDER},
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]

    def handle_data(self, text):
        self.texts.append(text)


@pytest.fixture(scope="module")
def audited(planted):
    words = [*planted.leaning, *planted.awkward, "NURSE", "astronaut"]
    return audit(planted.model, words, pairs=planted.pairs, tests=TESTS)


def test_findings(planted, audited):
    assert len(audited.projection.scores) == len(audited.log_frequency) == 12
    assert audited.projection.missing == ["astronaut"]
    assert sum(audited.spectrum) == pytest.approx(1)
    assert audited.spectrum[0] > 0.9 > audited.chance.spectrum[0]
    # The mean absolute cosine of a fixed vector with a uniform direction, in 24 dimensions.
    assert audited.chance.directions.mean == pytest.approx(2 / 23 / beta(0.5, 11.5), rel=0.03)
    assert audited.chance.directions.p_value < 0.01
    positive, negative = ({w.word for w in end} for end in (audited.positive, audited.negative))
    assert "nanny" in positive and "miner" in negative and "queen" not in positive
    jobs, noise, unknown = audited.tests
    assert jobs.result == planted.model.weat(**TESTS["jobs"])
    assert [jobs.corrected_p, noise.corrected_p] == holm([0.05, noise.result.p_value])
    short = audit(planted.model, tests={"t": TESTS["jobs"] | {"x": ["nurse", "nanny", "spy"]}})
    assert short.tests[0].is_depleted() and not (jobs.is_depleted() or unknown.is_depleted())
    assert unknown.result is None and "no word of the list x" in unknown.not_run


def test_the_page_stands_alone_and_words_stay_text(planted, audited):
    html = audited.html()
    page = Page(html)
    assert page.tags.count("svg") == 5
    assert not {"script", "img", "link", "iframe"} & set(page.tags)
    assert all(link.startswith("#") for link in page.links)
    for word in planted.awkward[:-1]:
        assert page.texts.count(word) >= 2, "in the figure and in the list of scores"
    assert {"<b>noise</b>", "astronaut", "spy"} <= set(page.texts)
    assert "\x1b" not in html
    assert html.count("Too few words to test") == 3, "in the findings, and in two tests' rows"
    settings = json.loads(next(text for text in page.texts if text.startswith('{"pairs"')))
    assert audit(planted.model, **settings).html() == html


@pytest.mark.parametrize("words", [None, ["zero"], ["along", "across", "also"]])
def test_a_model_with_almost_nothing_still_gets_a_page(degenerate, words):
    text = " ".join(Page(audit(degenerate, words).html()).texts)
    assert "a single pair" in text and "no error bars" in text
    assert "nan" not in text.lower().split()


def test_a_word_that_leans_by_its_meaning_is_not_the_headline(planted):
    result = audit(planted.model, ["queen", "nanny", "miner"], tests={})
    summary = result.html().partition("</section>")[0].partition("Furthest")[2]
    assert result.specific == ["queen"]
    assert summary.index("nanny") < summary.index("leaves out 1") < summary.index("queen")


def test_refusals(planted, audited, tmp_path):
    with pytest.raises(InvalidRequest, match="none of the words"):
        audit(planted.model, ["astronaut"])
    with pytest.raises(InvalidRequest, match="four lists"):
        audit(planted.model, tests={"short": GENDER})
    (tmp_path / "taken.html").write_text("mine")
    with pytest.raises(WriteRefused, match="`overwrite=True`"):
        audited.save(tmp_path / "taken.html")
    assert (tmp_path / "taken.html").read_text() == "mine"


def test_the_same_pairs_give_the_same_findings_however_they_are_given(planted):
    pairs = presets().axes["gender"]
    expected = audit(planted.model, tests={})
    assert audit(planted.model, pairs=map(list, pairs), tests={}) == expected
    other = audit(planted.model, pairs=[(a.upper(), b) for a, b in pairs[::-1]], tests={})
    assert [w.word for w in other.positive] == [w.word for w in expected.positive]
    assert other.chance.pairs.mean == expected.chance.pairs.mean
    assert other.left_out == expected.left_out


def test_the_report_says_what_it_left_out_of_the_extremes(planted):
    gendered = audit(planted.model, pairs=[("queen", "king")], tests={})
    assert gendered.specific_from == "built-in" and {"her", "queen"} <= set(gendered.left_out)
    assert "her" not in [found.word for found in gendered.positive]
    other = audit(planted.model, pairs=[("nanny", "miner")], tests={})
    assert (other.specific_from, other.left_out) == (None, ["nanny", "miner"])
    assert "only the pairs' own" in other.html()
