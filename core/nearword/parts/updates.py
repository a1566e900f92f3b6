"""The `updates` part: what a model's updates have read, from which the next one starts.

words                  each word that they have read, even if it is still too rare for a vector
counts                 how often they have read it
base                   its vector before the first of them, or zeros
starts, columns, pairs how often each two of the words met, as a sparse matrix in CSR form
"""

from typing import NamedTuple

import numpy as np

from nearword.parts.loaded import LoadedModel
from nearword.runtime.arrays import Floats, Ints

PART = "updates"


class Updates(NamedTuple):
    """The files of the part."""

    words: list[str]
    counts: Ints
    base: Floats
    starts: Ints
    columns: Ints
    pairs: Floats


def updates_of(model: LoadedModel) -> Updates:
    """Open the part, which is empty if the model has none."""
    snapshot, dim = model.snapshot, model.space.dim
    if not snapshot.has(PART):
        none, base = np.zeros(0, np.int32), np.zeros((0, dim), np.float32)
        return Updates([], none, base, np.zeros(1, np.int32), none, np.zeros(0, np.float32))
    arrays = (snapshot.array(PART, role) for role in Updates._fields[1:])
    words, counts, base, starts, columns, pairs = part = Updates(
        snapshot.json(PART, "words"), *arrays
    )
    if not (
        isinstance(words, list)
        and counts.shape == starts[1:].shape == (len(words),)
        and base.shape == (len(words), dim)
        and columns.shape == pairs.shape == (starts[-1],)
        and (np.diff(starts, prepend=0) >= 0).all()
        and 0 <= columns.min(initial=0) <= columns.max(initial=0) < len(words)
    ):
        raise snapshot.damaged("the counts of its updates do not match their words")
    return part
