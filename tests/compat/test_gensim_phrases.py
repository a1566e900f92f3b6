import numpy as np
import pytest
from gensim.models import phrases as theirs

import nearword
from nearword_trainer.compat import ENGLISH_CONNECTOR_WORDS, Phraser, Phrases, Word2Vec

RANDOM = np.random.default_rng(0)
PIECES = ["new york", "new york times", "bank of the west", "of", "the", *"bcdefghijklmnopq"]
TEXT = [" ".join(RANDOM.choice(PIECES, RANDOM.integers(9))).split() for _ in range(300)]


@pytest.mark.parametrize(
    "options",
    [
        {"threshold": 0.5, "delimiter": " "},
        {"threshold": 0.3, "scoring": "npmi", "connector_words": ENGLISH_CONNECTOR_WORDS},
        {
            "threshold": 0.5,
            "scoring": theirs.original_scorer,
            "min_count": 2,
            "max_vocab_size": 200,
        },
    ],
)
def test_two_rounds_of_phrases_are_gensims(options):
    text = TEXT
    for _ in range(2):
        ours, expected = Phrases(text, **options), theirs.Phrases(text, **options)
        assert ours.vocab == expected.vocab
        assert ours.export_phrases() == pytest.approx(expected.export_phrases())
        assert ours.find_phrases(text) == pytest.approx(expected.find_phrases(text))
        assert list(Phraser(ours)[text]) == list(expected.freeze()[text])
        assert list(ours[iter(text)]) == list(expected[text]) != text
        text = list(ours[text])


def test_a_saved_model_joins_a_corpus_for_training(tmp_path):
    model = Phrases(TEXT, threshold=0.5, connector_words=ENGLISH_CONNECTOR_WORDS)
    for saved in model, model.freeze():
        saved.save(tmp_path / "p")
        loaded = Phrases.load(tmp_path / "p")
        assert type(loaded) is type(saved) and list(loaded[TEXT]) == list(saved[TEXT])
    assert "bank_of_the_west" in Word2Vec(loaded[TEXT], vector_size=16, epochs=1).wv
    theirs.Phrases(TEXT).save(str(tmp_path / "p"))
    with pytest.raises(nearword.InvalidFile, match="no pickle"):
        Phrases.load(tmp_path / "p")
