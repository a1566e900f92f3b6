"""The files that taggers and readers learn from, their scores, and spans from tags."""

import json
import random
import warnings

import pytest
from seqeval.metrics.sequence_labeling import get_entities

from nearword import InvalidFile, InvalidRequest
from nearword.files import find_sources
from nearword.text_models.classifiers.tags import SAME_WORD, Span, TaggedWord, join_spans
from nearword_trainer.answering.squad import Question, read_squad, score_answers
from nearword_trainer.tagging.conll import Sentence, read_conll, score_spans

WORDS = [[("#", "O"), ("Ada", "B-PER")], [("#ada", "O"), ("=", "O")]]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "data").write_text(content, encoding="utf-8-sig", newline="")
        return find_sources([tmp_path / "data"])

    return save


def pairs(sentence):
    return [(sentence.text[word.start : word.end], word.tag) for word in sentence.words]


def spans(tags):
    sentence = Sentence.of((str(at), tag, True) for at, tag in enumerate(tags.split()))
    return [(s.text, s.label) for s in join_spans(sentence.text, sentence.words, tags.split())]


@pytest.mark.parametrize("row", ["{w} {t}", "{w}\t{t}\t", "{w}  NN I-NP {t}", "{n}\t{w}\t{t}"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_conll_reads_alike_however_it_is_laid_out(saved, row, end):
    lines = ["-DOCSTART- -X- O O", "", "# sent_id = 1", "# a comment"]
    for words in WORDS:
        lines += [row.format(n=n, w=w, t=t) for n, (w, t) in enumerate(words, 1)] + [" ", ""]
    assert list(map(pairs, read_conll(saved(end.join(lines)), "utf-8", None))) == WORDS


def test_conllu_is_joined_as_it_was_typed(saved):
    rows = ["1-2 don't _", "1 do AUX", "2 n't PART", "2.1 go VERB", "3-4 del _", "3 de ADP"]
    rows += ["4 el DET", "5 mar NOUN SpaceAfter=No", "6 . PUNCT"]
    lines = [
        "\t".join([n, form, "_", tag, tag.lower(), *"____", *(misc or "_")])
        for n, form, tag, *misc in map(str.split, rows)
    ]
    (sentence,) = read_conll(saved("\n".join(lines)), "utf-8", None)
    assert sentence.text == "don't del mar."
    assert [word.tag for word in sentence.words] == ["AUX", "PART", "ADP", "NOUN", "PUNCT"]
    assert sentence.spaced().text == "do n't del mar ."
    assert read_conll(saved("\n".join(lines)), "utf-8", "XPOS")[0].words[0].tag == "aux"


def test_a_treebanks_sentences_equal_their_text_comments(data):
    (source,) = find_sources([data / "treebanks" / "en_ewt-ud-dev.conllu.xz"])
    with source.open_text() as lines:
        typed = [line[9:].split() for line in lines if line.startswith("# text = ")]
    assert [s.text.split() for s in read_conll([source], "utf-8", None)] == typed


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "no tagged"), ("a X\nb Y\nc\n", "line 3"), ("a\nb\n", "line 1"), ("a X\nb X", "has 1 d")],
)
def test_a_file_that_is_not_conll_is_refused(saved, content, message):
    with pytest.raises(InvalidFile, match=message):
        read_conll(saved(content), "utf-8", None)


def test_a_column_that_is_not_there_is_refused(saved):
    with pytest.raises(InvalidRequest, match="from 2 to 2"):
        read_conll(saved("a X\nb Y"), "utf-8", "upos")


def test_tags_become_spans():
    assert spans("B-A I-A B-A O I-A I-B") == [("0 1", "A"), ("2", "A"), ("4", "A"), ("5", "B")]
    assert spans("B-A E-A I-A S-A U-A") == [("0 1", "A"), ("2", "A"), ("3", "A"), ("4", "A")]
    assert spans("A A O") == [("0 1", "A")]
    assert spans("NOUN NOUN -LRB-") == [("0", "NOUN"), ("1", "NOUN"), ("2", "-LRB-")]
    words = [TaggedWord(0, 1, "NOUN", 0.5), TaggedWord(1, 6, SAME_WORD)]
    assert join_spans("e-mail", words, ["NOUN"]) == [Span("e-mail", "NOUN", 0, 6, 0.5)]


@pytest.mark.parametrize(
    ("spelling", "places"),
    [("{0}-{1}", "BIES"), ("{0}_{1}", "BI"), ("{1}-{0}", "BIES"), ("{0}", "BI"), ("{0}", "BIES")],
)
def test_spans_are_seqevals(spelling, places):
    known = ["O", *(spelling.format(place, label) for place in places for label in ("X", "S"))]
    for seed in range(100):
        tags = random.Random(seed).choices(known, k=10)
        words = [TaggedWord(at, at + 1, tag) for at, tag in enumerate(tags)]
        with warnings.catch_warnings(action="ignore"):
            expected = get_entities(tags, suffix=spelling == "{1}-{0}")
        found = [(s.label, s.start, s.end - 1) for s in join_spans(" " * 10, words, known)]
        assert found == [(label.lstrip("_") or "span", *ends) for label, *ends in expected]


def test_bmes_tags_are_joined_and_scored_as_spans():
    assert spans("B-A M-A M-A E-A S-A O") == [("0 1 2 3", "A"), ("4", "A")]
    assert spans("B M E S B E") == [("0 1 2", "span"), ("3", "span"), ("4 5", "span")]
    words = Sentence.of(zip("abcd", "BMES", [True] * 4, strict=True))
    assert score_spans([words], [[Span("a b c", "span", 0, 5, 1)]]) == {"f1": 2 / 3}


@pytest.mark.parametrize("tags", ["N V S E B M", "S M L", "NN VB-I VB-I DT JJ", "NN-S NN-E"])
def test_other_tags_that_look_like_places_label_one_word(tags):
    assert [label for _, label in spans(tags)] == tags.split()


def test_spans_never_overlap_and_cover_every_tagged_word():
    for seed in range(200):
        tags = random.Random(seed).choices(["O", *(f"{p}-{n}" for p in "BIES" for n in "XY")], k=8)
        covered = [int(word) for text, _ in spans(" ".join(tags)) for word in text.split()]
        assert covered == [at for at, tag in enumerate(tags) if tag != "O"]


def test_a_span_counts_only_if_it_is_whole():
    names = Sentence.of([("a", "B-X", True), ("b", "I-X", True), ("c", "B-Y", True)])
    found = [Span("a", "X", 0, 1, 1), Span("c", "Y", 4, 5, 1)]
    assert score_spans([names], [found]) == {"f1": 0.5}
    plain = Sentence.of([("a", "X", True), ("b", "Y", True), ("c", "Y", True)])
    assert score_spans([plain], [found])["accuracy"] == 2 / 3


def test_squad_reads_alike_nested_or_flat(saved, caplog):
    context = "😀 Paris, or Paris"
    asked = {"question": "Where? ", "answers": [{"text": "Paris", "answer_start": 13}]}
    lost = {"question": "Who?", "answers": [{"text": "Ada", "answer_start": 0}]}
    nested = {"data": [{"paragraphs": [{"context": context, "qas": [asked, lost]}]}]}
    flat = asked | {"context": context, "answers": {"text": ["Paris"], "answer_start": [12]}}
    expected = [Question("Where?", context, ["Paris"], (12, 17))]
    assert read_squad(saved(json.dumps(nested)), "utf-8") == expected
    assert "Skipped 1 q" in caplog.text
    assert read_squad(saved(f"{json.dumps(flat)}\n" * 2), "utf-8") == expected * 2


@pytest.mark.parametrize("content", ["", "3", "{}", '{"data": [3]}', '[{"context": "a"}]', "[]"])
def test_a_file_that_is_not_squad_is_refused(saved, content):
    with pytest.raises(InvalidFile):
        read_squad(saved(content), "utf-8")


def test_answers_are_scored_against_the_best_accepted_one():
    question = Question("?", "", ["The Denver Broncos!", "an old, old dog"], None)
    assert score_answers([question], ["denver  broncos"]) == {"exact_match": 1, "f1": 1}
    assert score_answers([question], ["old cat"]) == {"exact_match": 0, "f1": 0.4}
