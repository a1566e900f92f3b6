from dataclasses import replace
from itertools import chain, combinations, pairwise

import numpy as np
import pytest

from nearword.runtime.errors import InvalidFile, TrainingFailed
from nearword_trainer.algorithms import glove
from nearword_trainer.cooccurrence import bands
from nearword_trainer.cooccurrence.spool import open_spool
from nearword_trainer.cooccurrence.tiles import balance_tiles, choose_groups
from nearword_trainer.runtime import checkpoint
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings
from support.settings import RANGES

SETTINGS = replace(Settings(**glove.GLOVE.defaults), dim=8, epochs=4, unseen_pairs=1)
TOPICS, WORDS = 3, 300


@pytest.fixture(scope="module")
def corpus(encode):
    """Word w belongs to topic w % TOPICS, and a line keeps to one topic."""
    lines = np.random.default_rng(0).integers(0, WORDS // TOPICS, (1500, 20)) * TOPICS
    return encode((lines + np.arange(len(lines))[:, None] % TOPICS).tolist(), WORDS)


@pytest.fixture(autouse=True)
def share_even_small_work(monkeypatch):
    monkeypatch.setattr(glove, "MIN_WORK", 1)
    monkeypatch.setattr(bands, "BAND_CELLS", 1)


def test_words_of_one_topic_become_neighbours(encode, tmp_path):
    random = np.random.default_rng(0)
    topical = random.integers(0, 20, (1500, 20)) * TOPICS + np.arange(1500)[:, None] % TOPICS
    lines = np.where(
        random.random(topical.shape) < 0.2, random.integers(0, 60, topical.shape), topical
    )
    fitted = glove.fit(encode(lines.tolist(), 60), replace(SETTINGS, epochs=15), Run(tmp_path, 2))
    unit = fitted.vectors / np.linalg.norm(fitted.vectors, axis=1, keepdims=True)
    nearest = (unit @ unit.T - 2 * np.eye(60)).argmax(axis=1)
    assert np.array_equal(nearest % TOPICS, np.arange(60) % TOPICS)
    assert len(fitted.losses) == 15
    assert fitted.losses[-1] < fitted.losses[0] / 3
    assert (fitted.vectors.shape, fitted.vectors.dtype) == ((60, 8), np.float32)


def test_the_bytes_depend_on_the_seed_but_not_on_threads_or_memory(corpus, tmp_path):
    def fit(threads, memory=SETTINGS.memory, seed=1):
        run = Run(tmp_path, threads, seed, deterministic=True)
        vectors = glove.fit(corpus, replace(SETTINGS, memory=memory), run).vectors
        run.checkpoint().path.unlink(missing_ok=True)
        return vectors.tobytes()

    assert fit(1) == fit(2) == fit(16) == fit(3, memory=100_000) != fit(1, seed=2)


def test_an_epoch_takes_every_cell_once_and_threads_share_no_group(corpus, tmp_path):
    groups, stream = choose_groups(WORDS), corpus.read(0, corpus.length).reshape(-1, 21)[:, :20]
    expected = {(min(pair), max(pair)) for line in stream.tolist() for pair in pairwise(line)}
    found = []
    with open_spool(tmp_path / "cells", 10_000) as spool:
        for stratum in glove.count_cells(
            corpus, replace(SETTINGS, window=1, unseen_pairs=0), Run(tmp_path), groups, spool
        ):
            tiles = [tile for task in balance_tiles(stratum, 3) for tile in task]
            touched = [group for tile in tiles for group in set(tile.groups)]
            assert len(touched) == len(set(touched))
            for tile in tiles:
                places = np.concatenate(list(tile.read()))[["row", "column"]].tolist()
                found += np.sort(np.array(places) * groups + tile.groups).tolist()
    assert sorted(map(tuple, found)) == sorted(expected)


def targets_by_pair(corpus, settings, folder):
    groups, found = choose_groups(len(corpus.words)), []
    with open_spool(folder / "cells", 1 << 30) as spool:
        for tile in chain(*glove.count_cells(corpus, settings, Run(folder), groups, spool)):
            cells = np.concatenate(list(tile.read()))
            pairs = np.sort(np.c_[cells["row"], cells["column"]] * groups + tile.groups)
            found += zip(map(tuple, pairs.tolist()), cells["target"].tolist(), strict=True)
    assert len(dict(found)) == len(found)
    return dict(found)


def test_unseen_pairs_are_an_even_sample_of_the_pairs_that_never_occur(corpus, tmp_path):
    settings = replace(SETTINGS, window=4, distance_power=0.5)
    seen, some, every = (
        targets_by_pair(corpus, replace(settings, unseen_pairs=number), tmp_path)
        for number in (0, 0.3, 100)
    )
    assert seen.items() <= some.items() and seen.items() <= every.items()
    never = set(combinations(range(WORDS), 2)) - seen.keys()
    assert every.keys() - seen.keys() == never
    added = some.keys() - seen.keys()
    chance = 0.3 * corpus.tokens / (WORDS**2 / 2)
    assert len(added) == pytest.approx(chance * len(never), rel=0.1)
    assert np.bincount(np.ravel(list(added)), minlength=WORDS).min() > chance * 200 / 3
    assert [some[pair] for pair in added] == pytest.approx([np.log(1 / 16)] * len(added))


def test_a_word_that_a_resample_lacks_is_in_no_unseen_pair(encode, tmp_path):
    resample, settings = encode([[0, 2], [3, 5]], 6), replace(SETTINGS, unseen_pairs=100)
    assert set(targets_by_pair(resample, settings, tmp_path)) == set(combinations([0, 2, 3, 5], 2))


@pytest.mark.parametrize("stage", ["Counting", "Training"])
def test_a_stopped_run_resumes_to_the_same_bytes(corpus, tmp_path, monkeypatch, stage):
    monkeypatch.setattr(checkpoint, "BYTES_PER_SECOND", float("inf"))
    settings = replace(SETTINGS, memory=100_000)
    (tmp_path / "unbroken").mkdir()
    unbroken = glove.fit(corpus, settings, Run(tmp_path / "unbroken", 2))

    def interrupt(step):
        if step.stage == stage and step.done > 0.6 * step.total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        glove.fit(corpus, settings, Run(tmp_path, 2, progress=interrupt))
    assert not list(tmp_path.glob("*.bin"))

    steps = []
    resumed = glove.fit(corpus, settings, Run(tmp_path, 3, progress=steps.append))
    first = next(step for step in steps if step.stage == "Training")
    assert (first.done > first.total / 2) == (stage == "Training")
    assert resumed.vectors.tobytes() == unbroken.vectors.tobytes()
    assert resumed.losses == pytest.approx(unbroken.losses)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, end) for name in ("window", "x_max", "memory") for end in RANGES[name]),
        *((name, end) for name in ("distance_power", "unseen_pairs") for end in RANGES[name]),
        *((name, RANGES[name][0]) for name in ("dim", "epochs", "learning_rate")),
        *(
            pytest.param(name, RANGES[name][1], marks=pytest.mark.slow)
            for name in ("dim", "epochs")
        ),
    ],
)
def test_the_ends_of_each_range_work_on_a_tiny_corpus_with_absent_words(
    encode, tmp_path, name, value
):
    settings = replace(SETTINGS, **{name: value})
    vectors = glove.fit(encode([[3, 1, 3], [], [4]], 6), settings, Run(tmp_path, 4)).vectors
    assert vectors.shape == (6, settings.dim)
    assert np.all(np.linalg.norm(vectors, axis=1) > 0)


def test_a_vocabulary_of_one_word(encode, tmp_path):
    losses = glove.fit(encode([[0] * 9], 1), SETTINGS, Run(tmp_path)).losses
    assert losses[-1] < losses[0]


def test_a_corpus_of_one_word_lines_is_refused(encode, tmp_path):
    with pytest.raises(InvalidFile, match="two known words"):
        glove.fit(encode([[0], [1], [0]], 2), SETTINGS, Run(tmp_path))
    assert not list(tmp_path.iterdir())


def test_divergence_names_the_learning_rate(corpus, tmp_path):
    with pytest.raises(TrainingFailed, match="`learning_rate`"):
        glove.fit(corpus, replace(SETTINGS, learning_rate=1e6), Run(tmp_path, 2))
