import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearword.text.tokenizer import Tokenizer
from nearword.text_models.language.tokenizer import LineTokenizer

WORDS, CHARS = LineTokenizer("word", Tokenizer()), LineTokenizer("char", Tokenizer())


@pytest.mark.parametrize(
    ("tokenizer", "line", "tokens"),
    [
        ({}, "It isn’t well-made… (Sadly!)", "it isn 't well - made ... ( sadly ! )"),
        ({}, "O'Neill's 'Cafe\u0301'", "o ' neill 's ' café '"),
        ({"keep_case": True}, "IT'S Paris.", "IT 'S Paris ."),
        ({"kind": "technical"}, "USB-C, or C++?", "usb-c , or c++ ?"),
        ({"kind": "whitespace"}, "我 喜欢 it.", "我 喜欢 it."),
        ({"pattern": r"#\w+"}, "Go #Team, go", "#team"),
    ],
)
def test_words_follow_the_models_tokenizer(tokenizer, line, tokens):
    assert LineTokenizer("word", Tokenizer(**tokenizer)).split(line) == tokens.split()


def test_characters_keep_their_case_and_one_space():
    assert CHARS.split(" \ufeffA\t\xa0e\u0301 ") == ["A", " ", "é", " "]


@given(st.text("ab'’-.,(!é 1$", max_size=30))
def test_no_word_of_the_tokenizer_is_lost(line):
    tokens = WORDS.split(line)
    assert [t.lstrip("'") for t in tokens if t[-1].isalnum()] == Tokenizer().tokenize(line)
    assert "".join(tokens) == line.replace(" ", "").replace("’", "'")


@pytest.mark.parametrize("line", ["it's a well-made film (mostly), for $5!", "so... no"])
def test_tokens_are_joined_as_people_type_them(line):
    first, *rest = WORDS.split(line)
    assert first + WORDS.continuation(first, rest) == line == WORDS.continuation("", [first, *rest])
    assert WORDS.continuation("a ", ["b", "c"]) == "b c"
