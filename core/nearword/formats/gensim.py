"""gensim's `KeyedVectors` in memory: making one of a model, and reading one's counts."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from nearword.parts.loaded import AskedModel, LoadedModel
from nearword.runtime.arrays import Ints
from nearword.runtime.errors import MissingExtra
from nearword.runtime.operation import operation


@operation
def to_gensim(model: AskedModel) -> Any:
    """A copy of the words, vectors and counts as gensim's own `KeyedVectors`.

    Example:
        >>> pets = nearword.from_vectors(["cat", "dog"], [[1, 0], [1, 1]])
        >>> pets.to_gensim().index_to_key
        ['cat', 'dog']
    """
    vectors = empty_keyed_vectors(model.space.dim)
    fill_keyed_vectors(vectors, model)
    vectors.vectors = vectors.vectors.copy()
    return vectors


def empty_keyed_vectors(dim: int) -> Any:
    """gensim's own `KeyedVectors`, with no keys yet."""
    if find_spec("gensim") is None:
        raise MissingExtra(
            "to_gensim needs gensim, which is not installed. Run: pip install gensim. "
            "nearword.compat.KeyedVectors has the same methods without it."
        )
    return import_module("gensim.models").KeyedVectors(dim)


def fill_keyed_vectors(vectors: Any, model: LoadedModel) -> None:
    """Give an empty `KeyedVectors` a model's words and counts, and its mapped matrix."""
    space = model.space
    set_keys(vectors, space.vocabulary.first())
    vectors.vectors = space.vectors
    counts = stand_in_counts(len(space)) if space.counts is None else space.counts.copy()
    vectors.expandos["count"] = counts


def set_keys(vectors: Any, keys: list[Any]) -> None:
    """Set the `index_to_key` of a `KeyedVectors`, and its `key_to_index` to match."""
    vectors.index_to_key, vectors.next_index = keys, len(keys)
    vectors.key_to_index = {key: row for row, key in enumerate(keys)}


def stand_in_counts(words: int) -> Ints:
    """What gensim calls the counts of a file that has none: they only keep its order."""
    return np.arange(words, 0, -1, dtype=np.int64)


def corpus_counts(vectors: Any) -> Ints | None:
    """The counts of a `KeyedVectors`, or None unless every key has a real one."""
    counts = np.asarray(getattr(vectors, "expandos", {}).get("count", []))
    if len(counts) != len(vectors.index_to_key) or not (counts >= 1).all():
        return None
    # Stand-ins fall by one. They end above 1 if gensim left out a file's repeated words.
    falling = -np.diff(counts.astype(np.int64))
    stand_ins = len(counts) > 1 and (falling > 0).all() and counts[0] <= 1.01 * len(counts)
    return None if stand_ins else counts.astype(np.int64)
