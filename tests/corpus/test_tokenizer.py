import sys
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nearword.runtime.errors import InvalidRequest
from nearword.text.tokenizer import KINDS, Tokenizer

AWKWARD = "aAiIİıßẞΣσςΟéeſﬁµ\u0301\u0307\u0338\u200c\u200d\xad\ufeffहि्3½.'-+#=/ \xa0\n"
texts = st.text(AWKWARD, max_size=20) | st.text(max_size=20)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It isn't 3.5mm_wide!", "it isn t 3 5mm wide"),
        ("CAFE\u0301 café", "café café"),
        ("İstanbul ıslak", "istanbul ıslak"),
        ("Straße STRAẞE Masse", "straße straße masse"),
        ("ΟΔΟΣ.ΣΟΦΟΣ οδοσ Σ", "οδος σοφος οδος σ"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("می\u200cخواهم \u200cو\u200c", "می\u200cخواهم و"),
        ("\ufeffco\xadoperate\u200e", "cooperate"),
        ("ﬁrſt", "first"),
        ("good👍🏽\ufe0fbad\u200bworse", "good bad worse"),
    ],
)
def test_words(text, expected):
    assert Tokenizer().tokenize(text) == expected.split()


def test_technical_terms_stay_whole():
    text = "C++/C#, USB-C (3.5mm). .NET and node.js; AT&T 1/2 in, 16:9 and/or a+b c++20 -- end."
    expected = "c++ c# usb-c 3.5mm .net and node.js at&t 1/2 in 16:9 and or a b c++20 end"
    assert Tokenizer("technical").tokenize(text) == expected.split()


def test_whitespace_splits_on_nothing_else():
    assert Tokenizer("whitespace").tokenize("東京\u3000に A,b") == ["東京", "に", "a,b"]
    assert Tokenizer("whitespace", keep_case=True).tokenize("E\u0301 b") == ["É", "b"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r"(#|@)\w+", ["#tag", "@bo"]),
        (r"New York|[A-Z]{3}", ["new york", "tag"]),
        (r"\d*", ["12"]),
    ],
)
def test_a_pattern_gives_whole_matches(pattern, expected):
    assert Tokenizer(pattern=pattern).tokenize("New York #Tag @bo 12") == expected


@pytest.mark.parametrize(
    "fields", [{"kind": "bpe"}, {"pattern": "(a"}, {"kind": "technical", "pattern": "a"}]
)
def test_bad_settings_are_refused(fields):
    with pytest.raises(InvalidRequest):
        Tokenizer(**fields)


def test_no_letter_is_dropped():
    letters = [c for c in map(chr, range(sys.maxunicode + 1)) if c.isalpha()]
    assert len(Tokenizer().tokenize(" ".join(letters))) == len(letters)


@settings(max_examples=300)
@given(texts, st.sampled_from(KINDS), st.booleans())
def test_a_stored_word_is_found_again(text, kind, keep_case):
    tokenizer = Tokenizer(kind, keep_case)
    words = tokenizer.tokenize(text)
    assert [tokenizer.fold(word) for word in words] == words
    assert kind == "none" or tokenizer.tokenize(unicodedata.normalize("NFD", text)) == words
