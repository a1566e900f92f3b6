"""Text as it comes: wrapped, scraped, unspaced, without a header, or already tokenized."""

import csv
import io
import json
import random
import textwrap

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nearword.files.saved_lists import saved_list
from nearword.runtime.errors import InvalidFile
from nearword.text.markup import strip_markup
from nearword.text.tokenizer import Tokenizer
from nearword_trainer import train
from nearword_trainer.corpus.stripping import strip_blocks

TINY = {"min_count": 1, "algorithm": "ppmi", "dim": 2, "threads": 1}
WORDS = "it was the best of times and a government had fallen before anyone knew".split()


def sentences(count):
    rng = random.Random(1)
    return [" ".join(rng.choices(WORDS, k=rng.randint(9, 15))) + "." for _ in range(count)]


def test_unwrapping_gives_back_the_paragraphs(write, read, caplog, tiny_blocks):
    every = sentences(48)
    paragraphs = [" ".join(every[at : at + 6]) for at in range(0, 48, 6)]
    wrapped = write("a.txt", "\r\n\r\n".join("\r\n".join(textwrap.wrap(p)) for p in paragraphs))
    assert read(wrapped, unwrap=True) == [text.replace(".", "") for text in paragraphs]


def test_unwrapping_adds_no_space_inside_a_word(write, read):
    path, spaces = write("a.txt", "Anglo-\nSaxon govern-\n  ment\n中\n文"), Tokenizer("whitespace")
    assert read(path, unwrap=True, tokenizer=spaces) == ["anglo-saxon govern-ment 中文"]
    assert read(path, unwrap=True, dehyphenate=True) == ["anglo saxon government 中文"]


def test_markup_in_cells_and_prose(write, read):
    cell = "fish &amp; chips<br /><br />are &quot;<b>f</b>ine&quot;"
    table = write("a.csv", f'text\n"{cell}"\n<p></p>\n')
    assert read(table, text_column="text", strip_markup=True) == ["fish chips are fine"]
    assert read(write("a.txt", cell), strip_markup=True) == ["fish chips are fine"]


def test_a_block_may_end_inside_markup(monkeypatch):
    monkeypatch.setattr("nearword_trainer.corpus.stripping.LOOKAHEAD", 30)
    page = '<script>if (a<b) c</script><!-- <p> -->x<a\nhref="a>b">y</a>&#233;&nbsp;\x1b[1mz'
    assert strip_markup(page).split() == ["xyé", "z"]
    for size in range(1, 12):
        blocks = (page[at : at + size] for at in range(0, len(page), size))
        assert "".join(strip_blocks(blocks)) == strip_markup(page)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don't stop, 3.5 times!", "don't stop 3.5 times"),
        ("П'ять col·lecció", "п'ять col·lecció"),
        ("我们喜欢北京。", "我们 喜欢 北京"),
        ("日本語を勉強", "日本語 を 勉強"),
        ("ฉันรักแมว", "ฉัน รัก แมว"),
        ("😀 𠮷 cats", "𠮷 cats"),
    ],
)
def test_unicode_word_boundaries(write, read, text, words):
    assert Tokenizer("unicode").tokenize(text) == words.split()
    assert read(write("a.txt", text), tokenizer=Tokenizer("unicode")) == [words]


@pytest.mark.parametrize(
    ("table", "column", "expected", "warns"),
    [
        ("3,Shares rise,Traders hope\n4,Oil soars,Crude rose\n", "3", 2, False),
        ('"4";"Shares";"Traders hope"\r\n\r\n"3";"Oil";"Crude rose"\r\n', "3", 2, False),
        ("3,Shares rise,Traders hope\n", "3", 1, False),
        ("c. 3,Traders hope!\n4,Crude rose\n", "2", 2, False),
        ("pos\tTraders hope\nneg\tCrude rose\n", "2", 2, False),
        ("Traders hope\nCrude rose\n", "1", 2, False),
        ("News\nSaved today\n1,Traders hope\n2,Crude rose\n", "2", 2, False),
        ("News\n1,Traders hope\n", "2", 1, False),
        ("News, 1990\npos,a b,Traders hope\nneg,c d,Crude rose\n", "3", 2, False),
        ("News, 1990\npos,Traders hope,a b\nneg,Crude rose,c d\n", "2", 2, False),
        ("id,title,text\n3,Shares,Traders hope\n4,Oil,Crude rose\n", "3", 2, True),
        ("label,text\npos,Traders hope\nneg,Crude rose\n", "2", 2, True),
        ("id,3\n1,Traders hope\n2,Crude rose\n", "3", 2, False),
        ("3,b,c\nTraders hope,x,y\nCrude rose,x,y\n", "3", 2, True),
        (",0,1\n0,Traders hope,5\n1,Crude rose,6\n", "0", 2, False),
    ],
)
def test_a_column_by_number(write, read, caplog, table, column, expected, warns):
    found = read(write("a.csv", table), text_column=column)
    assert found == ["traders hope", "crude rose"][:expected]
    assert ("`no_header" in caplog.text) == warns


def test_a_table_with_no_header(write, encode, read):
    path = write("a.csv", "3,x,one\nB7,y,two\n")
    found = encode(path, text_column="3", metadata="1", no_header=True)
    assert (found.corpus.words, found.metadata) == (["one", "two"], {"1": ["3", "B7"]})
    with pytest.raises(InvalidFile, match=r"no column '0'\. Its columns are: 1, 2"):
        read(write("b.csv", "0,a b\n1,c d\n"), text_column="0")


@settings(max_examples=30, derandomize=True)
@given(
    st.lists(st.text(st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from("'\"\\\n")))
)
def test_a_list_is_read_back_however_it_was_saved(items):
    for saved in (str(items), str(np.array(items)), json.dumps(items), str([*np.array(items)])):
        assert saved_list(saved, "a.csv").items == items


@pytest.mark.parametrize("cell", ["[1]", "[...]", "[deleted]", "['a'] and ['b']", "[Music] la"])
def test_brackets_in_prose_are_no_list(cell):
    assert saved_list(cell, "a.csv") is None


def test_an_array_that_numpy_cut_short_is_refused():
    with pytest.raises(InvalidFile, match="cut short"):
        saved_list(str(np.array(["a"] * 2000)), "a.csv")


@pytest.mark.parametrize("kind", [list, np.array])
def test_saved_token_lists_need_no_tokenizer(write, cli, tmp_path, kind):
    text = io.StringIO()
    csv.writer(text).writerows([["id", "tokens"], [0, []], [1, kind(["new_york", "is", "Big"])]])
    path = write("a.csv", text.getvalue())
    for flags in ([], ["--tokenizer", "none"]):
        assert cli("tokenize", path, "--text-column", "tokens", *flags).out == "new_york is Big\n"
    model = train(path, tmp_path / "m", text_column="tokens", **TINY)
    assert model.words() == ["Big", "is", "new_york"]


def test_long_tokens_are_skipped_and_reported(write, encode, cli):
    path = write("a.txt", f"a {'x' * 1_000_000} b {'y' * 1000}")
    found = encode(path)
    assert found.corpus.words == ["a", "b", "y" * 1000]
    assert found.summary.skipped == {"tokens of over 1,000 characters": 1}
    shown = cli("tokenize", path)
    assert "x" not in shown.out and "over 1,000 characters: 1" in shown.err
