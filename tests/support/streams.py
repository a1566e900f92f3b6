"""Token streams written straight from arrays, and word2vec runs over them."""

import tempfile
from pathlib import Path

import numpy as np

from nearword_trainer.algorithms import find_algorithm
from nearword_trainer.corpus.encoded import LINE_END, TOKEN, EncodedCorpus
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings

TOPICS, TOPIC_WORDS = 8, 25


def write_stream(folder, lines, size=None):
    entries = np.concatenate([np.append(line, LINE_END) for line in lines]).astype(TOKEN)
    path = Path(tempfile.mkdtemp(dir=folder), "tokens.bin")
    entries.tofile(path)
    counts = np.bincount(entries[entries != LINE_END], minlength=size or 0)
    words = [f"w{row}" for row in range(len(counts))]
    return EncodedCorpus(path, words, counts, np.array([0, len(entries)]))


def topic_lines(count=1600, *, by_topic=False):
    """Word `w` belongs to topic `w % TOPICS`. A fifth of each line strays from its topic."""
    random = np.random.default_rng(0)
    topics = random.integers(TOPICS, size=(count, 1))
    if by_topic:
        topics.sort(axis=0)
    strays = random.integers(TOPICS, size=(count, 20))
    topics = np.where(random.random(strays.shape) < 0.2, strays, topics)
    return random.integers(TOPIC_WORDS, size=topics.shape) * TOPICS + topics


def topic_gap(vectors):
    """The mean cosine within a topic, less the mean cosine between topics."""
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    topics = np.arange(len(vectors)) % TOPICS
    cosines, same = units @ units.T, topics[:, None] == topics
    return cosines[same].mean() - cosines[~same].mean()


def small_settings(name="sgns", **changes):
    return Settings(**{**find_algorithm(name).defaults, "dim": 16, "subsample": 0, **changes})


def fit_stream(name, corpus, settings=None, *, folder=None, **run):
    folder = folder or Path(tempfile.mkdtemp(dir=corpus.path.parent))
    settings = small_settings(name, **settings or {})
    return find_algorithm(name).fit(corpus, settings, Run(folder, **run))
