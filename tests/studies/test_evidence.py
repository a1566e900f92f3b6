import csv
import re
import unicodedata
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearword
from nearword.parts.kept_text import StoredText
from nearword.questions.passages import MAX_PASSAGE_LENGTH, occurrences
from nearword.questions.words import evidence as query
from nearword.questions.words.evidence import evidence
from nearword.text.tokenizer import Tokenizer
from nearword_trainer import train
from nearword_trainer.kept_text import indexing as postings
from support.models import random_model
from support.service import client
from support.topics import QUICK, topic_documents

PLANTED = [
    "Old Tea is poured into a porcelain cup.",
    "Strong coffee is poured into a porcelain mug.",
    "Some like TEA, and some like <b>coffee</b>!",
    "They end with tea",
    "coffee starts the next",
]


def kept(folder, text, **options):
    (folder / "corpus.txt").write_text(text, encoding="utf-8")
    options = QUICK | {"epochs": 1, "keep_text": True} | options
    return train(folder / "corpus.txt", folder / "model", **options)


def marked(passage):
    return [passage.text[match.start : match.end] for match in passage.matches]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evidence")
    rows = [*topic_documents(100), *((f"planted {n}", line) for n, line in enumerate(PLANTED))]
    with (folder / "corpus.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("topic", "text"), *rows])
    options = {"text_column": "text", "metadata": ["topic"], "keep_text": True, **QUICK}
    return train(folder / "corpus.csv", folder / "model", strip_markup=False, **options)


def test_two_words_together_with_their_documents(model):
    found = evidence(model, "Tea", "coffee")
    assert (found.a, found.count_a, found.count_b, found.together) == ("tea", 3, 3, 1)
    (passage,) = found.passages
    assert (passage.text, marked(passage)) == (PLANTED[2], ["TEA", "coffee"])
    assert (passage.document, passage.metadata) == (102, {"topic": "planted 2"})


def test_shared_contexts_come_from_where_the_words_are_apart(model):
    contexts = evidence(model, "tea", "coffee").contexts
    assert {context.word for context in contexts[:3]} == {"poured", "into", "porcelain"}
    shares = [context.contribution for context in contexts]
    assert shares == sorted(shares, reverse=True) and sum(shares) == pytest.approx(1)
    for context in contexts:
        assert [passage.text for passage in context.passages_a] == PLANTED[:1]
        assert marked(context.passages_b[0]) == ["coffee", context.word]


def test_one_word_gives_a_concordance(model):
    found = evidence(model, "tea")
    assert [marked(passage) for passage in found.passages] == [["Tea"], ["TEA"], ["tea"]]
    assert found.b is found.together is None


def test_a_sentence_is_quoted_once_and_cuts_are_marked(tmp_path, cli):
    filler = "Rain fell all day. " * 10
    lines = ["Tea or more tea with milk", f"{filler}So tea and then tea with milk. {filler}"]
    model = kept(tmp_path, "\n\n".join(lines))
    for other in (None, "milk"):
        passages = evidence(model, "tea", other).passages
        assert [(p.document, p.cut_before, p.cut_after) for p in passages] == [
            (0, False, False),
            (1, True, True),
        ]
    assert cli("evidence", model.snapshot.directory, "tea").out.count("…") == 2


def test_counts_agree_with_a_scan_and_a_sample_is_declared(model, monkeypatch):
    documents = [text.split() for _, text in topic_documents(100)]
    rarer, other = sorted(["cat", "the"], key=model.space.row, reverse=True)
    expected = sum(
        word == rarer and other in words[max(0, at - 20) : at + 21]
        for words in documents
        for at, word in enumerate(words)
    )
    found = evidence(model, "cat", "the")
    assert (found.together, found.sampled) == (expected, False)
    monkeypatch.setattr(query, "MAX_OCCURRENCES", 50)
    found = evidence(model, "cat", "the")
    assert found.sampled and found.together == pytest.approx(expected, rel=0.3)


def test_the_index_holds_every_position_however_small_the_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(postings, "BLOCK", 97)
    model = kept(tmp_path, "\n\n".join(text for _, text in topic_documents(40)))
    stored = model.opened(StoredText)
    for row in range(len(model)):
        assert (
            stored.positions(row, 10**6).tolist() == np.flatnonzero(stored.tokens == row).tolist()
        )
    assert all(
        set(marked(passage)) == {"cat"} for passage in evidence(model, "cat", k=999).passages
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"tokenizer": "whitespace"}, {"tokenizer": "technical"}, {"token_pattern": r"a b|\w+"}],
)
def test_a_long_line_is_quoted_in_short_passages_at_the_right_places(tmp_path, options):
    random = np.random.default_rng(0)
    filler = ["Éclair", "İz", "ﬁn", "a b", "usb-c", "東京", "x, y", "rare{}"]
    parts = [
        " ".join(random.choice(filler, random.integers(900))).replace("{}", str(n))
        + f" Needle id{n} "
        for n in range(60)
    ]
    model = kept(tmp_path, f"first line\n{''.join(parts)}\nlast line", min_count=5, **options)
    passages = evidence(model, "needle", k=100).passages
    assert all(set(marked(p)) == {"Needle"} and len(p.text) <= MAX_PASSAGE_LENGTH for p in passages)
    numbers = [int(re.match(r" id(\d+)", p.text[m.end :])[1]) for p in passages for m in p.matches]
    assert numbers == list(range(60))


@given(
    st.lists(st.sampled_from(["İz", "ΟΔΟΣ", "ﬁne", "E\u0301te\u0301", "so\xadft", "😀", "한글"]))
)
def test_offsets_are_those_of_the_original_text(words):
    tokenizer, text = Tokenizer(), ", ".join([*words, unicodedata.normalize("NFD", "한글")])
    tokens = tokenizer.tokenize(text)
    for word in set(tokens):
        quoted = [text[match.start : match.end] for match in occurrences(word, text, tokenizer)]
        assert list(map(tokenizer.fold, quoted)) == [word] * tokens.count(word)


def test_a_model_without_its_text_names_the_flag(tmp_path):
    with pytest.raises(nearword.MissingPart, match="`keep_text=True`"):
        evidence(random_model(tmp_path / "model"), "w1")


def test_the_library_the_command_and_the_route_agree(model, cli):
    expected, directory = asdict(evidence(model, "tea", "coffee")), model.snapshot.directory
    assert cli("evidence", directory, "tea", "coffee", "--json").json() == expected
    assert (
        "Some like [TEA], and some like <b>[coffee]"
        in cli("evidence", directory, "tea", "coffee").out
    )
    assert "planted 3" in cli("evidence", directory, "tea", "--csv").out
    with client(directory) as http:
        assert http.get("/v1/evidence", params={"a": "tea", "b": "coffee"}).json() == expected
        assert http.get("/v1/evidence", params={"a": "tea", "b": "TEA"}).status_code == 422
