"""Learning from other negative and positive texts, by naive Bayes."""

import numpy as np
import pytest

import nearword
from nearword.parts.classifiers import retraining_remedy
from nearword.store.privacy import located_meta
from nearword.text_models.classifiers.encoding import TermTokenizer
from nearword.text_models.classifiers.linear import LinearModel
from nearword_trainer import train, train_classifier
from nearword_trainer.classifier import naive_bayes
from nearword_trainer.classifier.dataset import UngradedText
from nearword_trainer.classifier.fitting import make_encoder
from nearword_trainer.classifier.treebank import as_typed, parse_tree
from support.classifiers import SUBJECTS, write_table, write_treebank
from support.topics import QUICK

pytestmark = pytest.mark.usefixtures("linear_only")
PRAISE = {"neg": "laggy, dull and awful", "pos": "snappy, good and superb"}
ROWS = [(f"The {subject} felt {PRAISE[side]}", side) for subject in SUBJECTS for side in PRAISE]


@pytest.fixture
def trees(tmp_path):
    return write_treebank(tmp_path / "trees")


def test_it_learns_their_words_and_keeps_held_out_text_out(directory, trees, tmp_path):
    dev = (trees / "dev.txt").read_text().splitlines()
    held = [(as_typed(parse_tree(line)[-1][0]), "pos") for line in dev]
    extra = write_table(tmp_path / "more.csv", ROWS + held)
    alone = train_classifier(directory, trees, name="alone")
    trained = train_classifier(directory, trees, extra_data=extra)
    assert trained.examples == alone.examples + len(ROWS)
    assert trained.trained_on.endswith("; more.csv")
    snappy, laggy = nearword.load(directory).sentiment(["snappy", "laggy"]).predictions
    assert snappy.positive > laggy.positive and snappy.coverage == 1


def test_new_vectors_read_it_again(directory, trees, tmp_path, topic_corpus):
    extra = write_table(tmp_path / "more.csv", ROWS)
    before = train_classifier(directory, trees, extra_data=extra)
    train(topic_corpus, directory, overwrite=True, **QUICK)
    meta = located_meta(nearword.load(directory).snapshot.manifest.parts["classifier.sentiment"])
    assert meta["examples"] == before.examples
    assert f"--extra-data {extra}" in retraining_remedy(directory, "sentiment", meta)


def test_both_tables_need_graded_labels(directory, trees, table, tmp_path):
    for data, extra in ((trees, table), (table, write_table(tmp_path / "more.csv", ROWS))):
        with pytest.raises(nearword.InvalidRequest, match=r"those of topics\.csv are"):
            train_classifier(directory, data, extra_data=extra)
    with pytest.raises(nearword.InvalidRequest, match="leave out `encoder`"):
        train_classifier(directory, trees, extra_data=table, encoder="a/b")


def test_one_model_stands_for_the_mix_of_both(directory):
    space, random = nearword.load(directory).space, np.random.default_rng(0)
    read = TermTokenizer(space.tokenizer).read
    extra = [UngradedText(tuple(read(text)), side == "pos") for text, side in ROWS]
    encoder = make_encoder(space, [["plot", "good"]], [text.terms for text in extra])
    weights = (random.normal(size=shape) for shape in ((2, 3), (space.dim, 3), 3))
    linear = LinearModel(np.array([1, 2]), np.array([1.0, 3.0]), *weights)
    ratios = naive_bayes.log_count_ratios(encoder, extra)
    widened, bayes = naive_bayes.over_shared_features(linear, *ratios, np.array([-1, 0, 1]))
    seen, unseen = encoder.encode([["plot", "good"]]), encoder.encode([["snappy"], ["laggy"]])
    assert widened.logits(seen) == pytest.approx(linear.logits(seen), abs=1e-5)
    assert bayes.logits(unseen).argmax(axis=1).tolist() == [2, 0]
    mixed = naive_bayes.weighted_sum([widened, bayes], np.array([0.2, 0.7])).logits(unseen)
    assert mixed == pytest.approx(0.2 * widened.logits(unseen) + 0.7 * bayes.logits(unseen), 1e-4)


def test_an_ngram_counts_once_in_a_text(directory):
    texts = [["a", "b", "a", "b"], ["b", "a"], ["b"]]
    encoder = make_encoder(nearword.load(directory).space, texts)
    a, b = encoder.terms["a"], encoder.terms["b"]
    grams, counts = naive_bayes.document_frequencies(encoder.encode(texts))
    expected = {a: 2, b: 3, a << 32 | b: 1, b << 32 | a: 2}
    assert list(zip(grams, counts, strict=True)) == sorted(expected.items())
