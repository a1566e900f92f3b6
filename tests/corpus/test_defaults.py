"""What is read with no options, what the run says of it, and how each default is turned off."""

import json
import logging
import random
import textwrap
import unicodedata

import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

import nearword
from nearword import InvalidFile, InvalidRequest
from nearword.text.markup import strip_certain_markup
from nearword.text.tokenizer import Tokenizer
from nearword_trainer import train
from nearword_trainer.corpus.chunks import Chunker
from nearword_trainer.corpus.wrapping import looks_wrapped
from nearword_trainer.pipeline.operations import preview

TINY = {"min_count": 1, "algorithm": "ppmi", "dim": 2, "threads": 1}
STANDARD = Tokenizer("standard")
WORDS = "it was the best of times and a government had fallen before anyone knew".split()


def tokens(path, **options):
    return [line.tokens for line in preview([str(path)], limit=0, **options)]


def phrases(count, least, most, words=WORDS):
    rng = random.Random(1)
    return [" ".join(rng.choices(words, k=rng.randint(least, most))) for _ in range(count)]


SENTENCES = [f"{phrase.capitalize()}." for phrase in phrases(120, 9, 25)]
PARAGRAPHS = [" ".join(SENTENCES[at : at + 6]) for at in range(0, 120, 6)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Won’t won't won`t O'Brien п’ять пʼять", "won't won't won't o'brien п'ять п'ять"),
        (
            "The King’s men, the kings' 1990's O'Neil's",
            "the king 's men the kings 1990 's o'neil 's",
        ),
        ("L'homme qu’il jusqu'à dell'arte d'Écosse", "homme il à arte écosse"),
        ("aujourd'hui c'mon o'clock ma'am y'all I'd", "aujourd'hui c'mon o'clock ma'am y'all i'd"),
        ("‘quoted’ 'twas _stressed_ new_york `code`", "quoted twas stressed new_york code"),
        ("The U.S. paid 3.5 in the end.Next 12,345", "the u.s paid 3.5 in the end next 12 345"),
        ('col·lecció צה"ל "so"', 'col·lecció צה"ל so'),
        ("我们喜欢北京。iPhone很好", "我们 喜欢 北京 iphone 很好"),
        ("日本語を勉強 ฉันรักแมว", "日本語 を 勉強 ฉัน รัก แมว"),
    ],
)
def test_standard_words(write, read, text, words):
    assert tokens(path := write("a.txt", text)) == [words.split()]
    assert read(path, tokenizer=STANDARD) == [words]


@settings(max_examples=300, derandomize=True)
@given(st.text("lsSaé北京צ3.,'’`\"_·- \u0301", max_size=14), st.booleans())
def test_training_splits_a_text_as_a_query_does(text, keep_case):
    chunker = Chunker(tokenizer := Tokenizer("standard", keep_case))
    numbered = chunker.number(text.encode())
    chunks = numbered.distinct.tobytes().decode().split("\n")
    words = [word for at in numbered.numbers for word in chunker.words([chunks[at]])[0]]
    assert words == tokenizer.tokenize(text)
    assert words == tokenizer.tokenize(unicodedata.normalize("NFD", text))


def test_a_query_is_read_as_the_text_was(write, tmp_path):
    path = write("a.txt", "He won’t see the King’s horse in the U.S. 我们喜欢北京\n\nWe won l'été")
    model = train(path, tmp_path / "m", keep_text=True, **TINY)
    uses = {"won't": "won’t", "WON’T": "won’t", "king's": "King", "U.S.": "U.S"}
    for typed, shown in (uses | {"北京": "北京", "L’été": "été", "won": "won"}).items():
        (passage,) = model.evidence(typed).passages
        assert [passage.text[m.start : m.end] for m in passage.matches] == [shown]
    old = train(path, tmp_path / "old", tokenizer="words", **TINY)
    assert {"s", "t", "l"} <= set(nearword.load(tmp_path / "old").words())
    assert "won't" not in old and "king's" not in old


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("so<br /><br />b<i>a</i>d &amp; <p>dull<BR>too", "so bad & dull too"),
        ('<doc id="1">a<quote>b</quote>', "a b"),
        ("Caf<U+00E9> caf<e9> caf<c3><a9> <U+0001F60D>", "Café café café 😍"),
        ("<ed><U+00A0><U+00BD><ed><U+00B8><U+008D> <f0><9f><98><8d>", "😍 😍"),
        ("<dl><dd>a</dd></dl>", "a"),
    ],
)
def test_markup_is_read_as_it_shows(text, shown):
    assert strip_certain_markup(text).split() == shown.split()


@pytest.mark.parametrize(
    "text",
    [
        "a < b and a<b>c, R&D, an <unk> on page <92>",
        "#include <map>\nMap<Object> f(Box<P> p, vector<int> v) { return g(&param, &regs; }",
        "<?php echo $a; ?> cp <input> <output>",
    ],
)
def test_source_code_survives(text):
    assert strip_certain_markup(text) == text


@pytest.mark.parametrize("width", [40, 70, 100])
def test_wrapped_text_is_recognised(width):
    book = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in PARAGRAPHS)
    assert looks_wrapped(book) and looks_wrapped(book * 20) and looks_wrapped(book[:900])
    assert looks_wrapped(textwrap.fill(" ".join(phrases(80, 9, 15)), width))
    assert looks_wrapped(textwrap.fill("我们今天在图书馆学习，明天去公园散步。" * 60, width // 2))


@pytest.mark.parametrize(
    "lines",
    [
        SENTENCES,
        PARAGRAPHS,
        phrases(300, 9, 15),
        [title.title() for title in phrases(300, 7, 8)],
        phrases(300, 11, 11, ["w01", "w02"]),
        phrases(300, 9, 10, ["w01", "w02"]),
        phrases(300, 10, 12, ["milk", "bread", "eggs", "tea"]),
        [f"{a.capitalize()}. {a.capitalize()}" for a in phrases(300, 4, 4)],
    ],
)
def test_a_record_on_each_line_is_left_alone(lines):
    assert not looks_wrapped("\n".join(lines))


def test_cleaning_is_by_file_and_is_reported_recorded_and_optional(write, tmp_path, caplog):
    write("in/book.txt", "\r\n\r\n".join("\r\n".join(textwrap.wrap(p)) for p in PARAGRAPHS))
    write("in/titles.txt", "one<br>title\nanother title")
    folder = tmp_path / "in"
    with caplog.at_level(logging.INFO):
        corpus = train(folder, **TINY).info().corpus
    assert corpus["cleaned"] == {"files with markup": 1, "wrapped files": 1}
    assert corpus["lines"] == len(PARAGRAPHS) + 2
    for said in ("book.txt; `unwrap=False`", "titles.txt; `strip_markup=False`", "`tokenizer="):
        assert caplog.text.count(said) == 1
    raw = train(folder, unwrap=False, strip_markup=False, **TINY)
    assert "br" in raw and not raw.info().corpus["cleaned"]
    assert len(tokens(folder, document="line")) == raw.info().corpus["lines"] > 100
    assert tokens(write("b.txt", "<s> a </s>"), tokenizer="whitespace") == [["<s>", "a", "</s>"]]


def test_lists_in_json_and_parquet_are_tokens_unless_they_are_sentences(write, tmp_path):
    baskets = [["SKU-12 B", "Extra Large Grade AA Free Range Brown Eggs"], ["SKU-7", "Tea"]]
    write("in/a.jsonl", "\n".join(json.dumps({"items": basket}) for basket in baskets))
    parquet.write_table(pyarrow.table({"items": baskets}), tmp_path / "a.parquet")
    for path in (tmp_path / "in", tmp_path / "a.parquet"):
        assert tokens(path, text_column="items") == baskets
    sentences = write("b.jsonl", json.dumps({"text": ["It rained.", "We left!"]}))
    assert tokens(sentences, text_column="text") == [["it", "rained", "we", "left"]]


def test_files_in_another_encoding_are_named(write, tmp_path):
    for at in range(36):
        write(f"in/{at}.txt", "café au lait".encode("cp1252" if at % 12 == 5 else "utf-8"))
    with pytest.raises(InvalidFile, match=r"3 of 36 files.*/17\.txt.*/29\.txt.*/5\.txt"):
        train(tmp_path / "in", **TINY)
    corpus = train(tmp_path / "in", encoding_errors="skip", **TINY).info().corpus
    assert (corpus["files"], corpus["skipped"]) == (33, {"unreadable files": 3})


@pytest.mark.parametrize("items", [WORDS, [f"SKU-{n}" for n in range(14)]])
@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_one_token_on_each_line_gives_no_model(write, tmp_path, items, name):
    path = write(name, "\n".join(["item", *items * 10]))
    options = {"text_column": "item"} if name == "a.csv" else {}
    with pytest.raises(InvalidFile, match="one token on each line or row"):
        train(path, tmp_path / "m", **options, **TINY)
    assert not (tmp_path / "m").exists()


def test_a_pattern_that_backtracks_is_refused(write, monkeypatch):
    monkeypatch.setattr("nearword.text.tokenizer.PATTERN_SECONDS", 0.05)
    with pytest.raises(InvalidRequest, match="takes too long"):
        train(write("a.txt", "a" * 80 + "!"), token_pattern="(a|aa)+$", **TINY)
