"""Models whose replicates are given as arrays."""

import numpy as np

import nearword
from nearword.store.writer import amended_model
from nearword.vectors.space import lengths
from support.models import build_model


def replicated_model(folder, words, vectors, replicates, counts=None):
    """A zero row in a replicate is a word that it never saw."""
    build_model(folder, words, vectors, counts)
    files = {}
    for number, values in enumerate(np.asarray(replicates, np.float32)):
        files |= {f"values-{number}": values, f"norms-{number}": lengths(values)}
    with amended_model(folder, "test") as draft:
        draft.put("replicates", files, {"count": len(replicates), "resampling": "given"})
    return nearword.load(folder)
