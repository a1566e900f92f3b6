"""Whether a word's neighbours are still its neighbours in the replicates."""

from collections.abc import Sequence

import numpy as np

from nearword.arrays import Ints
from nearword.index.scan import best
from nearword.replicates import saw
from nearword.space import Space


def votes(
    replicates: Sequence[Space], row: int, found: Ints, candidates: slice | Ints
) -> tuple[Ints, Ints]:
    """For each of the k words `found`: the replicates with it in their top k, and that saw it."""
    agreeing, voting = np.zeros((2, len(found)), np.int64)
    for replicate in replicates:
        if not (len(found) and saw(replicate, row)):
            continue
        rows = np.arange(len(replicate))[candidates]
        eligible = saw(replicate, candidates) & (rows != row)
        scores = replicate.cosines(replicate.unit(row), candidates)
        agreeing += np.isin(found, rows[eligible][best(scores[eligible], len(found))])
        voting += saw(replicate, found)
    return agreeing, voting
