"""Turning words and vectors into the parts that every model has."""

from collections.abc import Sequence

import numpy as np

from nearword.arrays import Floats, Ints
from nearword.space import lengths
from nearword.store.draft import Draft
from nearword.store.manifest import Origin
from nearword.vocabulary import vocabulary_files


def put_vectors(
    draft: Draft, origin: Origin, words: Sequence[str], vectors: Floats, counts: Ints | None = None
) -> None:
    """`words` are distinct and run from the commonest; `vectors` are finite."""
    vectors = vectors.astype(np.float32, copy=False)
    files = vocabulary_files(words) | {"values": vectors, "norms": lengths(vectors)}
    if counts is not None:
        files["counts"] = counts.astype(np.int64)
    draft.origin = origin
    draft.put("vectors", files, {"words": len(words), "dim": vectors.shape[1]})
