"""Typed sums: each term's sign, and an error where that is in doubt."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearword import InvalidRequest
from nearword.questions.words.sums import parse_sum
from support.models import build_model

WORDS = "mill coal king man woman c++ sci-fi -lrb- 5 -5 new york".split()
find = {word: row for row, word in enumerate(WORDS)}.get


def read(typed):
    return "|".join(sign + text for sign, text in parse_sum(typed, find))


@pytest.mark.parametrize(
    ("typed", "terms"),
    [
        ("mill -coal", "+mill|-coal"),
        ("king − man +woman", "+king|-man|+woman"),
        ("king-man+woman", "+king|-man|+woman"),
        ("sci-fi+mill", "+sci-fi|+mill"),
        ("king+woman -man", "+king|+woman|-man"),
        ("mill - new york + coal", "+mill|-new york|+coal"),
        ('mill -"new york" coal', "+mill|-new york|+coal"),
        ("c++ - sci-fi", "+c++|-sci-fi"),
        ("mill -sci-fi", "+mill|-sci-fi"),
        ("-lrb- - 5", "+-lrb-|-5"),
        ("a well-made mill", "+a well-made mill"),
        ('"king-man" + woman', "+king-man|+woman"),
        ("mill -- coal", "+mill -- coal"),
        (["mill", "new york", "-", "coal"], "+mill|+new york|-coal"),
    ],
)
def test_terms_and_signs(typed, terms):
    assert read(typed) == terms


@pytest.mark.parametrize(
    "typed",
    [
        "king-man + woman",
        "king- man + woman",
        "mill -new york",
        "mill -5",
        "mill -",
        "mill - + coal",
    ],
)
def test_what_is_ambiguous_is_an_error(typed):
    with pytest.raises(InvalidRequest) as refusal:
        read(typed)
    assert refusal.value.param == "query"


@given(st.lists(st.tuples(st.sampled_from("+-"), st.sampled_from(WORDS)), min_size=1))
def test_a_spaced_sum_is_read_back(terms):
    typed = " ".join(
        f'{sign} "{word}"' if word == "-5" else f"{sign} {word}" for sign, word in terms
    )
    assert parse_sum(typed, find) == terms


@given(st.text('ab +-−"', max_size=12))
def test_no_letter_is_lost(typed):
    try:
        terms = parse_sum(typed, {"a": 0}.get)
    except InvalidRequest:
        return
    assert [c for _, text in terms for c in text if c in "ab"] == [c for c in typed if c in "ab"]


def test_the_answer_says_how_it_read_each_term(tmp_path, cli):
    vectors = [[1, 1, 0], [0, 1, 0], [1, 0, 0], [0, 1, 0.1]]
    model = build_model(tmp_path / "m", ["mill", "coal", "flour", "soot"], vectors)
    found = model.search([[1.0, 0, 0]], query="mill -coal + flour mill")
    read_as = [(term.sign, term.text, term.read_as) for term in found.terms]
    assert read_as == [
        ("+", "mill", "word"),
        ("-", "coal", "word"),
        ("+", "flour mill", "text"),
        ("+", None, "vector"),
    ]
    printed = cli("search", tmp_path / "m", "mill -coal").out.splitlines()
    assert printed[1].startswith("flour")
    assert printed[-1] == "Read as: + mill (word)  - coal (word)"
