import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nearword.text.tokenizer import Tokenizer
from nearword.text_models.classifiers.encoding import TermTokenizer

read = TermTokenizer(Tokenizer()).read


@pytest.mark.parametrize(
    ("terms", "spellings"),
    [
        ("it is not good", ["It isn't good.", "it is n't good .", "IT ISN’T GOOD", "it isnt good"]),
        ("can not", ["can't", "ca n't", "cannot", "Can not", "can´t", "cant"]),
        ("will not", ["won't", "wo n't", "Won‘t"]),
        ("it s fine", ["It's “fine”", "It 's `` fine ''", "(it’s fine)", "-LRB- It 's fine -RRB-"]),
        ("and or", ["and/or", r"and\/or"]),
        ("2 1 2", ["2\xa01\\/2", "2 1/2"]),
        ("well … no !", ["Well... no!", "well ... no !", "well… no!"]),
        ("cliché", ["Cliché", unicodedata.normalize("NFD", "cliché"), "cli\xadché"]),
        ("cantor went into dontology", ["cantor went into dontology"]),
        ("win $ 5 😀", ["Win $5😀"]),
    ],
)
def test_spellings_of_a_text_read_alike(terms, spellings):
    for spelling in spellings:
        assert read(spelling) == terms.split(), spelling


def test_a_technical_model_keeps_its_words_whole():
    terms = TermTokenizer(Tokenizer("technical")).read("C++ isn't USB-C, -LRB- .NET")
    assert terms == ["c++", "is", "not", "usb-c", ",", ".net"]


@given(st.text(st.characters()))
def test_any_text_reads_as_terms_without_spaces(text):
    assert all(term.split() == [term] for term in read(text))
