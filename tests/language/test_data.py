import gzip
from collections import Counter

import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearword
from nearword.text.tokenizer import Tokenizer
from nearword.text_models.language.tokenizer import END, UNKNOWN, LineTokenizer
from nearword_trainer.classifier.dataset import DataSource
from nearword_trainer.language import dataset
from nearword_trainer.language.bigram import Bigram
from nearword_trainer.language.dataset import make_dataset, read_splits, shuffled_streams
from nearword_trainer.language.training import _initial_embedding, train_lm
from support.classifiers import write_table
from support.language import sentences, without_torch, write_sentences
from support.models import random_model

WORDS = LineTokenizer("word", Tokenizer())
LINES = st.lists(st.lists(st.integers(1, 5), max_size=6), min_size=1, max_size=12)


def read(path, **options):
    splits = read_splits(DataSource(str(path), **options))
    return {split: list(filter(None, lines)) for split, lines in splits.items()}


def stream_of(lines):
    return np.array([token for line in lines for token in [*line, END]], np.int32)


def lines_of(stream):
    return [tuple(line[:-1]) for line in np.split(stream, np.flatnonzero(stream == END) + 1)[:-1]]


def test_a_tree_becomes_the_sentence_that_was_typed(tmp_path):
    words = r"`` It ca n't , '' he 's said -LRB- 1\/2 of $ 5 -RRB- ... Really ?".split()
    (tmp_path / "trees.txt").write_text("(3 " + " ".join(f"(2 {word})" for word in words) + ")\n")
    typed = "\"It can't,\" he's said (1/2 of $5) ... Really?"
    assert read(tmp_path / "trees.txt") == {"train": [typed]}


def test_a_broken_tree_is_not_read_as_prose(tmp_path):
    (tmp_path / "trees.txt").write_text("(3 (2 A) (3 gem\n")
    with pytest.raises(nearword.InvalidFile, match="never closed"):
        read(tmp_path / "trees.txt")


def test_the_same_lines_in_any_file(tmp_path):
    lines = sentences()[:20]
    (tmp_path / "a.txt").write_bytes(("\ufeff" + " \r\n\r\n".join(lines)).encode())
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    write_table(tmp_path / "a.csv", enumerate(lines), ("id", "Body"))
    assert read(tmp_path / "a.txt") == read(tmp_path / "a.txt.gz") == {"train": lines}
    assert read(tmp_path / "a.csv", text_column="body") == {"train": lines}


def test_a_folders_own_splits_are_kept_apart(tmp_path):
    for name in ("train", "valid", "test", "notes"):
        (tmp_path / f"{name}.txt").write_text(f"the {name}\n")
    assert read(tmp_path) == {"train": ["the train"], "dev": ["the valid"], "test": ["the test"]}


def test_the_vocabulary_comes_from_the_training_lines_alone():
    splits = {"train": ["b a b", "a b c"], "dev": ["d d a"], "test": ["c"]}
    made = make_dataset(splits, WORDS, "x")
    assert made.tokens == ["</s>", "<unk>", "b", "a"]
    assert made.train.tolist() == [2, 3, 2, END, 3, 2, UNKNOWN, END]
    assert made.held_out["dev"].tolist() == [UNKNOWN, UNKNOWN, 3, END]


def test_spelt_out_special_tokens_are_unknown_words():
    tokenizer = LineTokenizer("word", Tokenizer("whitespace"))
    made = make_dataset({"train": ["a </s> <unk> a </s> <unk>"], "dev": ["a"]}, tokenizer, "x")
    assert made.train.tolist() == [2, UNKNOWN, UNKNOWN, 2, UNKNOWN, UNKNOWN, END]


def test_copies_of_a_line_are_held_out_together():
    made = make_dataset({"train": sentences() * 3}, WORDS, "x")
    train, dev = lines_of(made.train), lines_of(made.held_out["dev"])
    assert (len(train), len(dev)) == (864, 96)
    assert not set(train) & set(dev)


def test_a_text_without_line_ends_is_cut(monkeypatch):
    monkeypatch.setattr(dataset, "MAX_LINE_TOKENS", 45)
    made = make_dataset({"train": [" ".join(sentences())]}, WORDS, "x")
    assert {len(line) for line in lines_of(made.held_out["dev"])} == {45}


@pytest.mark.parametrize(
    ("lines", "said"),
    [([" "], "no text"), (["a a"] * 50, "too few different"), (map(str, range(50)), "twice")],
)
def test_too_little_text_is_refused(lines, said):
    with pytest.raises(nearword.InvalidFile, match=said):
        make_dataset({"train": lines}, WORDS, "x")


@given(LINES)
def test_an_epoch_holds_each_line_once(lines):
    read_in_order = shuffled_streams(stream_of(lines), np.random.default_rng(0)).T.flatten()
    assert Counter(lines_of(read_in_order[1:])) == Counter(map(tuple, lines))


@given(LINES, LINES, st.integers(1, 6))
def test_the_bigrams_probabilities_sum_to_one(train, dev, before):
    bigram = Bigram(stream_of(train), stream_of(dev), 7)
    losses = [bigram.losses(np.array([before, token]))[1] for token in range(7)]
    assert np.exp(-np.array(losses)).sum() == pytest.approx(1)


def test_the_bigram_approaches_a_markov_chains_entropy():
    random = np.random.default_rng(0)
    chain, tokens = random.dirichlet(np.full(12, 0.3), 12), [END]
    for chance in random.random(30_000):
        tokens.append(int(np.searchsorted(chain[tokens[-1]].cumsum(), chance)))
    train, dev, test = np.split(np.array(tokens), [24_000, 27_000])
    truth = -np.log(chain[test[:-1], test[1:]]).mean()
    assert Bigram(train, dev, 12).losses(test)[1:].mean() == pytest.approx(truth, abs=0.01)


@pytest.mark.parametrize("dim", [16, 200])
def test_embeddings_start_with_the_vectors_geometry(tmp_path, dim):
    space = random_model(tmp_path / "m", 60, dim).space
    tokens = ["</s>", "<unk>", "absent", *space.vocabulary.first()]
    embedding, count = _initial_embedding(tokens, space, 1)
    centred = space.unit(slice(None)) - space.unit(slice(None)).mean(axis=0)
    grams = [(rows @ rows.T).flatten() for rows in (embedding[3:, :dim], centred)]
    assert (count, np.corrcoef(grams)[0, 1]) == (60, pytest.approx(1, abs=1e-4))
    assert np.array_equal(embedding[:3], _initial_embedding(tokens, None, 1)[0][:3])


@pytest.mark.parametrize("form", [pandas.Series, lambda texts: pandas.DataFrame({"text": texts})])
def test_text_in_memory_trains_as_its_file_does(directory, tmp_path, form):
    with without_torch():
        from_file = train_lm(directory, write_sentences(tmp_path / "a.txt"), name="a")
        in_memory = train_lm(directory, form(sentences()), name="b")
    assert in_memory.scores == from_file.scores and in_memory.trained_on == "data in memory"


def test_token_lists_are_kept_as_they_are(directory):
    with without_torch():
        train_lm(directory, (["SKU-12", at % 3, f"{at}"] for at in range(40)))
    tokens = nearword.load(directory).lm_score(["SKU-12 2"]).results[0].tokens
    assert [(t.label, t.known) for t in tokens] == [
        (w, True) for w in ("SKU-12", "2", "(end of line)")
    ]
