"""A teacher's labels, with a stand-in for the transformer that knows the made-up grades."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

import nearword
from nearword.text_models.classifiers.labels import FIVE_GRADES, polarity
from nearword_trainer import train_classifier
from nearword_trainer.classifier import teaching
from nearword_trainer.classifier.fitting import _side_cross_entropy
from nearword_trainer.classifier.treebank import as_typed, parse_tree
from support.classifiers import SUBJECTS, write_treebank

pytestmark = pytest.mark.usefixtures("linear_only")
JARGON = {"snappy": 8, "laggy": -8}


@pytest.fixture
def asked(monkeypatch):
    """The texts that the teacher was given."""
    texts = []

    def label(function, encoder, sentences, wanted, progress):
        texts.extend(sentences)
        odds = [sum(JARGON.get(word, 0) for word in text.strip(".").split()) for text in texts]
        return ["NEGATIVE", "POSITIVE"], np.array([[0.0, each] for each in odds])

    monkeypatch.setattr(teaching, "call_in_child", label)
    return texts


@pytest.fixture
def corpus(tmp_path):
    lines = (
        f"{subject} is {word}. So {word} {subject}." for subject in SUBJECTS for word in JARGON
    )
    (tmp_path / "own.txt").write_text("\n\n".join(lines))
    return tmp_path / "own.txt"


def test_it_learns_the_users_words_and_keeps_held_out_text_out(directory, corpus, asked, tmp_path):
    trees = write_treebank(tmp_path / "trees")
    lines = [*(trees / "dev.txt").open(), *(trees / "test.txt").open()]
    held = [as_typed(parse_tree(line.strip())[-1][0]).upper() for line in lines]
    corpus.write_text("\n\n".join([corpus.read_text(), *held]))
    trained = train_classifier(directory, trees, teacher="a/b", unlabelled=corpus)
    assert (
        len(asked) == 4 * len(SUBJECTS) and "own.txt, model-labelled by a/b" in trained.trained_on
    )
    result = nearword.load(directory).sentiment(["snappy", "laggy"])
    assert result.tier == "taught" and result.labels == list(FIVE_GRADES)
    assert result.predictions[0].positive > 0.7 and result.predictions[1].positive < 0.3


def test_a_teacher_alone_supplies_the_labels(directory, corpus, asked):
    trained = train_classifier(directory, teacher="a/b", unlabelled=corpus)
    assert trained.labels == ["NEGATIVE", "POSITIVE"] and trained.scores["dev"].accuracy == 1


def test_labels_are_matched_by_name_or_by_side():
    assert teaching.match_labels(["Spam", "ham"], ["ham", "other", "spam"]) == [2, 0]
    assert teaching.match_labels(["NEGATIVE", "POSITIVE"], FIVE_GRADES) is None
    with pytest.raises(nearword.InvalidRequest, match="not those of `data`"):
        teaching.match_labels(["negative", "positive"], ["ham", "spam"])


def test_the_gradient_of_the_side_loss():
    random = np.random.default_rng(0)
    logits, positive = random.normal(size=(3, 5)), random.random(3)

    def loss(flat):
        return _side_cross_entropy(flat.reshape(3, 5), positive, polarity(FIVE_GRADES))

    expected = approx_fprime(logits.ravel(), lambda flat: loss(flat)[0])
    assert loss(logits)[1].ravel() == pytest.approx(expected, abs=1e-5)
