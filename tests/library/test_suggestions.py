"""An unknown or very rare word gets its cause, and the stored form."""

import numpy as np
import pytest

import nearword
from nearword.text.tokenizer import Tokenizer
from nearword.vectors.suggestions import Suggester
from support.models import build_model


def model_of(folder, words, counts=None):
    vectors = np.random.default_rng(0).normal(size=(len(words.split()), 4))
    return build_model(folder / "m", words.split(), vectors, counts)


@pytest.mark.parametrize(
    ("stored", "typed", "cause", "suggestions"),
    [
        ("bank_NOUN banker_NOUN bank_VERB", "bank", "a tag", ["bank_NOUN", "bank_VERB"]),
        ("bank_NOUN river_NOUN", "bank_ADJ", "a tag", ["bank_NOUN"]),
        ("New_York|GPE cat|NOUN", "new york", "a tag", ["New_York|GPE"]),
        ("dog.n.01 cat.n.01", "dog", "a tag", ["dog.n.01"]),
        ("run-v walk-v cat-n", "Run", "a tag", ["run-v"]),
        ("/c/en/cat /c/fr/cat /c/en/bobcat", "Cat", "a prefix", ["/c/en/cat", "/c/fr/cat"]),
        ("/c/en/ice_cream /c/en/a", "ice cream", "a prefix", ["/c/en/ice_cream"]),
        ("/c/en/cat/n /c/en/dog /c/en/cow", "cat", "a tag", ["/c/en/cat/n"]),
        ("en:cat en:dog", "cat", "a prefix", ["en:cat"]),
        ("truck driver car", "truck driver", "use search", ["truck", "driver"]),
        ("bank_account river money km/h", "bank", "commoner", []),
        ("bank_account river money km/h", "h", "commoner", []),
    ],
)
def test_the_cause_and_the_stored_form(tmp_path, stored, typed, cause, suggestions):
    with pytest.raises(nearword.UnknownWord, match=cause) as raised:
        model_of(tmp_path, stored).neighbors(typed)
    assert raised.value.suggestions == suggestions


def test_a_word_that_the_tokenizer_changes(tmp_path):
    vocabulary = model_of(tmp_path, "t don sci fi scifi c").space.vocabulary
    suggester = Suggester(vocabulary, Tokenizer(), imported=False)
    for typed, cause, kind, suggestions in [
        ("Sci-Fi", "splits it into 'sci', 'fi'", "technical", ["scifi", "sci", "fi"]),
        ("don't", "splits it into 'don', 't'", "unicode", ["don", "t"]),
        ("c++", "reads it as 'c'", "technical", ["c"]),
        (":-)", "drops it", "whitespace", []),
    ]:
        error = suggester.unknown(typed, "word")
        assert cause in error.message and f"`tokenizer={kind!r}`" in error.message
        assert error.suggestions == suggestions


def test_a_very_rare_word_has_its_count_and_a_commoner_spelling(tmp_path, cli):
    model = model_of(tmp_path, "horror honor hord horor orror zebra", [900, 30, 11, 2, 2, 2])
    found = model.neighbors_of_each(["horor", "orror", "zebra", "honor"]).results
    assert [(one.count, one.suggestions) for one in found] == [
        (2, ["horror"]),
        (2, ["horror"]),
        (2, []),
        (30, []),
    ]
    assert "Did you mean 'horror'?" in cli("neighbors", tmp_path / "m", "horor").err
