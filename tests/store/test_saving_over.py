"""gensim's `save`, over a model that it did not write."""

import pytest

import nearword
from nearword.compat import KeyedVectors
from nearword_trainer import train
from nearword_trainer.compat import Word2Vec
from support.classifiers import with_classifier
from support.stores import whole_version

SMALL = {"dim": 8, "epochs": 1, "threads": 1, "tokenizer": "whitespace"}


def test_the_same_vectors_keep_every_part_and_others_are_refused(topic_corpus, tmp_path):
    train(topic_corpus, tmp_path, algorithm="subword", keep_text=True, replicates=2, **SMALL)
    before = with_classifier(tmp_path).snapshot.manifest
    assert {"text", "replicates", "subwords", "classifier.sentiment"} <= before.parts.keys()
    for _ in range(2):
        vectors = KeyedVectors.load(tmp_path)
        vectors.set_vecattr("cat", "legs", 4)
        vectors.save(tmp_path)
    after = nearword.load(tmp_path).snapshot.manifest
    assert before.parts.items() <= after.parts.items()
    assert (after.origin, after.previous) == (before.origin, before.previous)
    assert KeyedVectors.load(tmp_path).get_vecattr("cat", "legs") == 4

    vectors.vectors *= 2
    with pytest.raises(nearword.WriteRefused, match=r"replicates.*another folder"):
        vectors.save(tmp_path)
    assert whole_version(tmp_path) == after.version


def test_other_vectors_keep_the_tokenizer_and_the_way_back(topic_corpus, tmp_path):
    trained = train(topic_corpus, tmp_path, **SMALL)
    vectors = KeyedVectors.load(tmp_path)
    for _ in range(4):
        vectors.save(tmp_path)
        vectors.vectors *= 2
    saved = nearword.load(tmp_path)
    assert (saved.vectors == 8 * trained.vectors).all()
    assert saved.info().tokenizer == trained.info().tokenizer
    assert (nearword.rollback(tmp_path).vectors == trained.vectors).all()


def test_a_word2vec_can_still_train_on_after_its_vectors_are_saved_over_it(tmp_path):
    model = Word2Vec([["a", "b", "c"]] * 20, vector_size=4, workers=1)
    model.save(tmp_path)
    KeyedVectors.load(tmp_path).save(tmp_path)
    assert (Word2Vec.load(tmp_path).syn1neg == model.syn1neg).all()
