"""The rules for separators, titles and headers, which every reader of a list shares."""

import csv
import io
import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearword import InvalidFile, read_ratings
from nearword.files.rows import find_separator
from nearword.files.wordlists import read_pairs, read_words
from nearword.questions.evaluation import read_test

RATED = [("cat", "dog", 7.5), ("sun", "moon", 3), ("up", "down", 1)]
BODY = "cat,dog,7.5\nsun,moon,3\nup,down,1\n"
both_readers = pytest.mark.parametrize(
    "read",
    [lambda path: read_test(path).pairs, lambda path: [row[:3] for row in read_ratings(path)]],
    ids=["evaluate", "read_ratings"],
)


@pytest.fixture
def file(tmp_path):
    def write(text, name="a.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def warnings(caplog):
    return "\n".join(r.getMessage() for r in caplog.records if r.levelno >= logging.WARNING)


@both_readers
@pytest.mark.parametrize(
    "text",
    [
        "label,animal1,animal2,rating\nx,cat,dog,7.5\ny,sun,moon,3\nz,up,down,1\n",
        "id,word1,word2,mean,1,2\n4,cat,dog,7.5,7,8\n5,sun,moon,3,3,3\n6,up,down,1,1,1\n",
        "#,word1,word2,score\n1,cat,dog,7.5\n2,sun,moon,3\n3,up,down,1\n",
        "#note\nword1,word2,score\ncat,dog,7.5\nword1,word2,score\nsun,moon,3\nup,down,1\n",
    ],
)
def test_both_readers_of_ratings_agree(file, read, text, caplog):
    assert read(file(text)) == RATED
    assert not warnings(caplog)


@both_readers
@pytest.mark.parametrize("rating", ["none", "NA", "-", "?", "#DIV/0!", "", "high"])
def test_a_first_pair_without_a_rating_is_reported(file, read, rating, caplog):
    assert read(file(f"tiger,cat,{rating}\n{BODY}")) == RATED
    assert "line 1" in warnings(caplog)


@both_readers
def test_a_hashtag_can_be_rated(file, read):
    assert read(file(BODY + "#win,win,9\n")) == [*RATED, ("#win", "win", 9)]


def test_a_doubtful_choice_of_columns_is_never_silent(file, caplog):
    path = file("kind,x,y,r\nn,cat,dog,7\nv,run,walk,5\n")
    assert len(read_test(path).pairs) == 2 and "columns 1 and 2" in warnings(caplog)
    with pytest.raises(InvalidFile, match="`columns"):
        read_ratings(path)


@pytest.mark.parametrize(
    ("read", "first", "header", "rest"),
    [
        (read_words, "words", "word", "deeds\nthoughts\n"),
        (read_pairs, "english,french", "a,b", "london,paris\nthames,seine\n"),
    ],
)
def test_an_entry_taken_for_a_header_is_reported(file, caplog, read, first, header, rest):
    assert len(read(file(f"{first}\n{rest}"))) == 2
    assert f"line 1 ({first.replace(',', ', ')}) for a header" in warnings(caplog)
    assert len(read(file(f"{header}\n{first}\n{rest}"))) == 3


def test_a_title_is_reported(file, caplog):
    assert read_pairs(file("king\nshe,he\nher,his\n")) == [("she", "he"), ("her", "his")]
    assert "line 1 (king) for a title" in warnings(caplog)


def test_an_analogy_header_is_reported(file, caplog):
    assert read_test(file("a b c d\np q r s\n")).categories == {"all": [list("pqrs")]}
    assert "line 1 (a, b, c, d) for a header" in warnings(caplog)


@pytest.mark.parametrize(
    ("text", "names", "separator"),
    [
        ("id,text\n1,a; b\n2,c; d\n", (), ","),
        ("Ratings, 2020\ncat;dog;7,5\nsun;moon;3,2\n", (), ";"),
        ('1;"a, b"\n2;"c,\nd,\ne,\nf,\ng,"\n', (), ";"),
        ('id,text\n1,"a poem\nthat the sample\ncuts short\n', (), ","),
        ("text\na, b\nc, d\ne, f\n", ["text"], None),
        ("nurse\npilot, retired\njudge\n", (), None),
    ],
)
def test_the_separator(text, names, separator):
    assert find_separator(text.splitlines(keepends=True), names) == separator


cells = st.sampled_from(["words", "english", "french", "a", "b", "cat", "new york", "none", "7"])


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_every_pair_is_kept_or_reported(tmp_path_factory, pairs, separator):
    text, said = io.StringIO(), io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(pairs)
    path = tmp_path_factory.getbasetemp() / "pairs.txt"
    path.write_text(text.getvalue())
    log, handler = logging.getLogger("nearword"), logging.StreamHandler(said)
    handler.setLevel(logging.WARNING)
    log.addHandler(handler)
    try:
        kept = read_pairs(path)
    finally:
        log.removeHandler(handler)
    assert all(pair in kept or ", ".join(pair) in said.getvalue() for pair in pairs)
