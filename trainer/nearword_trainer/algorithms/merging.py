"""Merging a model's vectors with those of the text that came after it.

All the later text is factorized afresh from its counts, so that errors do not pile up from one
update to the next, as they do when each trains on from the last.
"""

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from nearword.runtime.arrays import Floats, Ints, Mask
from nearword.runtime.errors import InvalidRequest
from nearword.vectors.space import lengths, normalised
from nearword_trainer.algorithms.ppmi import positive_pmi
from nearword_trainer.algorithms.svd import reduced_rows
from nearword_trainer.runtime.run import Run

# Above PPMI's usual power, since the last axes of a few nights' counts are noise.
SINGULAR_VALUE_POWER = 0.75
# Beyond this count a word has no more say in how the two spaces are aligned.
WELL_SEEN = 200


def merged(base: Floats, pairs: sparse.csr_array, counts: Ints, shares: Floats, run: Run) -> Floats:
    """Move each of the `base` vectors by its share of the way to where the later text puts it.

    That text has the words `counts` times, and `pairs` are its co-occurrences, which are used up.
    A new word's base is zero, and stays so if it has met no other word.
    """
    matrix = positive_pmi(pairs) if pairs.nnz else pairs
    met: Mask = np.diff(matrix.indptr) > 0
    old = base.any(axis=1)
    if not (met & old).any():
        raise InvalidRequest(
            "No word of the model stands beside another in the corpus, so there is nothing to "
            "update. Check the corpus and `tokenizer`, or wait for more text.",
            "init",
        )
    dim = base.shape[1]
    later = reduced_rows(matrix, min(dim, len(base)), SINGULAR_VALUE_POWER, run)
    later, units = np.pad(normalised(later), [(0, 0), (0, dim - later.shape[1])]), normalised(base)
    weights = (np.minimum(counts, WELL_SEEN) * (met & old)).astype(np.float32)
    weights /= weights.sum()
    # One BLAS thread, since its sums would depend on the count.
    with threadpool_limits(1):
        centre = weights @ units
        later, spread = normalised(later - weights @ later), weights @ lengths(units - centre)
        # The rotation that best fits the old words (Schönemann 1966) keeps every later cosine.
        left, _, right = np.linalg.svd(later.T @ (weights[:, None] * (units - centre)))
        later = centre + spread * later @ (left @ right)
    moved = normalised(units + np.where(old, shares, 1)[:, None] * (later - units))
    moved *= np.where(old, lengths(base), np.median(lengths(base[old])))[:, None]
    return np.where(met[:, None], moved, base).astype(np.float32)
