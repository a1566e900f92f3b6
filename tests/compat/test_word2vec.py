import inspect
import io
import pickle
import subprocess
import sys

import gensim
import numpy as np
import pytest

import nearword
from nearword_trainer.algorithms.word2vec.learner import Learner
from nearword_trainer.compat import (
    CallbackAny2Vec,
    KeyedVectors,
    LineSentence,
    Word2Vec,
    simple_preprocess,
    word2vec,
)

RANDOM = np.random.default_rng(0)
BASKETS = [[f"SKU {n % 4}-{i}" for i in RANDOM.choice(8, 5)] for n in range(400)]
SMALL = {"vector_size": 16, "min_count": 1, "workers": 1, "sample": 0, "epochs": 2}


def purity(wv):
    return np.mean([w[4] == n[4] for w in wv.index_to_key for n, _ in wv.most_similar(w, topn=5)])


def train(model, corpus=BASKETS, **options):
    return model.train(corpus, total_examples=len(corpus), **{"epochs": 1} | options)


@pytest.mark.parametrize(
    ("name", "methods"),
    [
        ("Word2Vec", "__init__ build_vocab build_vocab_from_freq train predict_output_word"),
        ("KeyedVectors", "__init__ most_similar most_similar_cosmul get_mean_vector add_vectors"),
        ("KeyedVectors", "load_word2vec_format save_word2vec_format intersect_word2vec_format"),
        ("KeyedVectors", "evaluate_word_analogies evaluate_word_pairs wmdistance distances"),
    ],
)
def test_the_arguments_and_defaults_are_gensims(name, methods):
    def arguments(holder, method):
        found = inspect.signature(getattr(holder, method)).parameters.values()
        named = [p for p in found if p.kind is p.POSITIONAL_OR_KEYWORD]
        return [(p.name, p.default) for p in named if p.name not in ("self", "vectors")]

    for method in methods.split():
        assert arguments(globals()[name], method) == arguments(getattr(gensim.models, name), method)


@pytest.mark.parametrize(
    "options",
    [
        {"sg": 0},
        {"sg": 1, "workers": 2, "window": 10**12},
        {"hs": 1, "negative": 0},
        {"hs": 1, "negative": 0, "sg": 1, "workers": 2},
    ],
)
def test_it_learns_which_items_go_together(options):
    assert purity(Word2Vec(BASKETS, **SMALL | {"epochs": 8} | options).wv) > 0.95


@pytest.mark.parametrize(
    "options",
    [
        {"min_count": 60},
        {"max_final_vocab": 9},
        {"max_vocab_size": 20},
        {"sorted_vocab": 0},
    ],
)
def test_the_vocabulary_is_gensims_before_and_after_an_update(options):
    def rule(word, count, min_count):
        return {"SKU 0-0": 1, "rare": 2}.get(word, 0)

    def state(model):
        wv = model.wv
        counts = [wv.get_vecattr(word, "count") for word in wv.index_to_key]
        sizes = model.corpus_count, model.corpus_total_words, model.syn1neg.shape, wv.vectors.shape
        return list(wv.index_to_key), counts, sizes, str(model)

    ours, theirs = Word2Vec(**SMALL | options), gensim.models.Word2Vec(**SMALL | options)
    for update, corpus in enumerate([[["rare"], *BASKETS], [["new", "SKU 1-1"]] * 70]):
        for model in ours, theirs:
            model.build_vocab(corpus, update=bool(update), trim_rule=rule)
        assert state(ours) == state(theirs)


@pytest.mark.parametrize(
    "option",
    [
        {"alpha": 0.05},
        {"min_alpha": 0.02},
        {"window": 2},
        {"sample": 0.01},
        {"sample": 2},
        {"seed": 2},
        {"sg": 1},
        {"hs": 1},
        {"negative": 2},
        {"ns_exponent": -0.5},
        {"shrink_windows": False},
        {"batch_words": 100},
    ],
    ids=str,
)
def test_a_run_repeats_and_every_setting_changes_it(option):
    plain, again, changed = (Word2Vec(BASKETS[:80], **SMALL | more) for more in ({}, {}, option))
    np.testing.assert_array_equal(plain.wv.vectors, again.wv.vectors)
    assert not np.allclose(plain.wv.vectors, changed.wv.vectors)


@pytest.mark.parametrize("shrink_windows", [True, False])
@pytest.mark.parametrize("window", [5, 10**9])
def test_a_window_wider_than_every_sentence_stays_within_the_negatives(
    window, shrink_windows, monkeypatch
):
    spare, train_block = [], Learner.train

    def checked(learner, worker, block, windows, *matrices):
        shape = learner._scratch[worker].shape
        spare.append(len(windows.targets) - len(windows.words) - shape.negatives - shape.fresh)
        assert spare[-1] >= 0
        return train_block(learner, worker, block, windows, *matrices)

    monkeypatch.setattr(Learner, "train", checked)
    Word2Vec([["a", "b"]] * 3, sg=1, window=window, shrink_windows=shrink_windows, **SMALL)
    assert spare


@pytest.mark.parametrize("option", [{"cbow_mean": 0}, {"null_word": 1}])
def test_what_is_not_supported_says_so(option):
    with pytest.raises(NotImplementedError, match="not supported"):
        Word2Vec(**option)


def test_an_argument_without_effect_is_named():
    with pytest.warns(UserWarning, match="hashfxn has no effect"):
        Word2Vec(hashfxn=len)


def test_callbacks_see_each_epochs_vectors_and_loss(tmp_path):
    events = []

    class Recorder(CallbackAny2Vec):
        def on_epoch_end(self, model):
            events.append((model.get_latest_training_loss(), model.wv.vectors.copy()))
            if len(events) == 3:
                model.save(tmp_path / "m")
                raise KeyboardInterrupt

    model = Word2Vec(**SMALL)
    model.build_vocab(BASKETS)
    with pytest.raises(KeyboardInterrupt):
        train(model, epochs=9, compute_loss=True, callbacks=[Recorder()])
    losses, vectors = zip(*events, strict=True)
    assert 0 < losses[2] - losses[1] < losses[0] and not np.allclose(vectors[0], vectors[1])
    for stopped in model, Word2Vec.load(tmp_path / "m"):
        np.testing.assert_array_equal(stopped.wv.vectors, vectors[2])


@pytest.mark.parametrize("hs", [0, 1])
def test_a_saved_model_trains_on_as_if_it_had_never_stopped(tmp_path, hs):
    model, more = Word2Vec(BASKETS, **SMALL, sg=1, hs=hs), [["new", "SKU 0-1", "SKU 0-2"]] * 90
    model.build_vocab(more, update=True)
    train(model)
    model.save(tmp_path / "m")
    assert nearword.load(tmp_path / "m").info().algorithm == "sgns"
    copies = Word2Vec.load(tmp_path / "m", mmap="r"), pickle.loads(pickle.dumps(model))
    assert train(model, more, epochs=3) == (810, 810)
    assert model.wv.most_similar("new")[0][0].startswith("SKU 0")
    for copy in copies:
        train(copy, more, epochs=3)
        np.testing.assert_array_equal(copy.wv.vectors, model.wv.vectors)


def test_a_model_that_was_cut_down_for_alignment_is_saved(tmp_path):
    model = Word2Vec(BASKETS[:20], **SMALL)
    wv, shared = model.wv, model.wv.index_to_key[5:1:-1]
    wv.vectors = wv[shared]
    wv.index_to_key, wv.key_to_index = shared, {key: row for row, key in enumerate(shared)}
    model.save(tmp_path / "m")
    np.testing.assert_array_equal(Word2Vec.load(tmp_path / "m").wv[shared], wv.vectors)


def test_pretrained_vectors_can_be_locked(tmp_path):
    (tmp_path / "v").write_text("1 16\nb" + " 0.5" * 16 + "\n")
    model, corpus = Word2Vec(**SMALL), [["a", "b", "c"]] * 50
    model.build_vocab(corpus)
    model.wv.intersect_word2vec_format(tmp_path / "v")
    before = model.wv["a"].copy()
    train(model, corpus)
    assert (model.wv["b"] == 0.5).all() and (model.wv["a"] != before).any()


def test_the_likeliest_words_are_gensims():
    ours, theirs = Word2Vec(BASKETS, **SMALL), gensim.models.Word2Vec(**SMALL)
    theirs.build_vocab(BASKETS)
    theirs.wv.vectors, theirs.syn1neg = ours.wv.vectors, ours.syn1neg
    found, expected = (m.predict_output_word([*BASKETS[0], "?"]) for m in (ours, theirs))
    assert dict(found) == pytest.approx(dict(expected), rel=1e-4)


def test_a_file_is_read_as_gensim_reads_it(tmp_path):
    text, path = "a B\tc d e\r\n\né\xa0f\nlast\n".encode(), str(tmp_path / "lines")
    (tmp_path / "lines").write_bytes(text)
    expected = list(gensim.models.word2vec.LineSentence(path, 2, 3))
    assert list(LineSentence(path, 2, 3)) == list(LineSentence(io.BytesIO(text), 2, 3)) == expected
    from_file, from_lists = (
        Word2Vec(corpus_file=path, **SMALL),
        Word2Vec(LineSentence(path), **SMALL),
    )
    np.testing.assert_array_equal(from_file.wv.vectors, from_lists.wv.vectors)


def test_one_long_line_is_cut_as_gensim_cuts_text8(tmp_path):
    words = RANDOM.choice(["a", "naïve", "слово", "b\n", " "], 40_000)
    (tmp_path / "text8").write_text(" ".join([*words, "last"]), "utf-8")
    ours, theirs = (
        m.Text8Corpus(tmp_path / "text8", 7) for m in (word2vec, gensim.models.word2vec)
    )
    assert list(ours) == list(ours) == list(theirs)


def test_none_means_no_subsampling_and_a_new_seed():
    first, second = (Word2Vec(**SMALL | {"seed": None, "sample": None}) for _ in range(2))
    assert first.seed != second.seed
    first.build_vocab(BASKETS)
    assert train(first) == (2000, 2000)
    assert first.estimate_memory(9) == gensim.models.Word2Vec(**SMALL).estimate_memory(9)
    assert first.to_gensim().index_to_key == first.wv.index_to_key


@pytest.mark.slow
def test_keyed_vectors_need_neither_gensim_nor_the_trainer():
    code = "import sys, nearword.compat; print({'gensim', 'numba'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
    assert KeyedVectors is nearword.compat.KeyedVectors


def test_a_model_converted_from_gensim_trains_on(tmp_path):
    numbered = [[int(item[4] + item[6]) for item in basket] for basket in BASKETS]
    theirs = gensim.models.Word2Vec(numbered, sg=1, window=3, sorted_vocab=0, **SMALL)
    nearword.from_gensim(theirs, tmp_path / "whole")
    ours = Word2Vec.load(tmp_path / "whole")
    assert (ours.sg, ours.window, ours.wv.index_to_key) == (1, 3, theirs.wv.index_to_key)
    found, expected = (model.predict_output_word(numbered[0]) for model in (ours, theirs))
    assert dict(found) == pytest.approx(dict(expected), rel=1e-4)

    nearword.from_gensim(gensim.models.Word2Vec(BASKETS, **SMALL).wv, tmp_path / "bare")
    for name, corpus in ("whole", numbered), ("bare", BASKETS):
        model, more = Word2Vec.load(tmp_path / name), [["new", *corpus[0]]] * 50
        model.build_vocab(more, update=True)
        train(model, corpus + more, epochs=20)
        assert model.wv.most_similar("new")[0][0] in {key for b in corpus[::4] for key in b}


@pytest.mark.parametrize("options", [{}, {"deacc": True, "min_len": 1, "max_len": 6}])
def test_a_text_is_preprocessed_as_in_gensim(options):
    text = "Don't stop: the CAFÉ's 3rd naïve_user, _id, x2y and Ёлка — антидисэстаблишментарианизм!"
    for doc in text, text.encode() + b"\xff":
        assert simple_preprocess(doc, **options) == gensim.utils.simple_preprocess(doc, **options)


def test_what_is_not_offered_says_so():
    with pytest.raises(ImportError, match="does not offer Doc2Vec"):
        from nearword_trainer.compat import Doc2Vec  # noqa: F401
