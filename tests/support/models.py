"""Models made straight from arrays."""

from dataclasses import asdict

import numpy as np

import nearword
from nearword.parts.publishing import publishing, put_vectors
from nearword.store.manifest import Origin
from nearword.text.tokenizer import Tokenizer


def build_model(folder, words, vectors, counts=None, *, index="auto", overwrite=False):
    origin = Origin("imported", asdict(Tokenizer()))
    with publishing(folder, "test", overwrite=overwrite, index=index) as new:
        counts = None if counts is None else np.asarray(counts)
        put_vectors(new.draft, origin, list(words), np.asarray(vectors, np.float32), counts)
    return nearword.load(folder)


def random_model(folder, size=200, dim=16, seed=0, **options):
    """Words `w0`, `w1`... with random vectors and falling counts."""
    vectors = np.random.default_rng(seed).normal(size=(size, dim))
    words = [f"w{row}" for row in range(size)]
    return build_model(folder, words, vectors, np.arange(size, 0, -1), **options)


def read_word2vec(path):
    from gensim.models import KeyedVectors

    return KeyedVectors.load_word2vec_format(path, binary=path.suffix == ".bin")
