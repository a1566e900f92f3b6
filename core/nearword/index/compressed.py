"""An index of two bits a dimension, whose candidates are ranked again by the vectors themselves.

The words are clustered into lists, and a search reads the `probes` lists nearest to the query.
Within a list, each pair of dimensions is four bits of a product quantizer, which FAISS scans with
SIMD table look-ups. The best `candidates` then get their true cosines from the mapped vectors.
"""

import math
from itertools import chain
from typing import Any

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.vectors.space import Space

DIMENSIONS_A_CODE, BITS_A_CODE = 2, 4
# FAISS wants 39 points for each cluster, and the quantizer has 16 clusters.
FEWEST_WORDS = 1024
POINTS_A_LIST = 48
# The `k` of ten neighbours and the word itself, for which `probes` and `candidates` are tuned.
TUNED_K = 11
CANDIDATES_AT_ONCE = 1 << 20


def trained(space: Space) -> Any:
    """An empty index that suits these vectors."""
    import faiss

    lists = min(math.isqrt(len(space)), len(space) // POINTS_A_LIST)
    sample = np.random.default_rng(0).permutation(len(space))[: lists * POINTS_A_LIST]
    width = code_width(space.dim)
    recipe = f"IVF{lists},PQ{width // DIMENSIONS_A_CODE}x{BITS_A_CODE}fsr"
    # Distance orders unit vectors as the cosine does, and the codes blur it less for close ones.
    index = faiss.index_factory(width, recipe, faiss.METRIC_L2)
    index.train(_padded(space.unit(np.sort(sample)), width))
    return index


def add(index: Any, space: Space, rows: Ints) -> None:
    """Zero vectors are left out: by distance they would seem to have a cosine of 0.5."""
    rows = rows[space.norms[rows] > 0]
    index.add_with_ids(_padded(space.unit(rows), index.d), rows)


def code_width(dim: int) -> int:
    return dim + -dim % DIMENSIONS_A_CODE


def _padded(vectors: Floats, width: int) -> Floats:
    """Zeros fill the last code of an odd dimension, and change no cosine."""
    result = np.zeros((len(vectors), width), np.float32)
    result[:, : vectors.shape[1]] = vectors
    return result


def search(
    index: Any, space: Space, queries: Floats, k: int, probes: int, candidates: int
) -> tuple[Ints, Floats]:
    """Exact cosines, the best first. A short result is padded with row -1, as FAISS's are."""
    import faiss

    # More neighbours lie farther away, and so in more lists.
    growth = max(1, k / TUNED_K)
    params = faiss.SearchParametersIVF(nprobe=min(math.ceil(probes * growth**0.5), index.nlist))
    wanted = max(k, min(math.ceil(candidates * growth), len(space)))
    rows = np.full((len(queries), k), -1, np.int64)
    scores = np.full((len(queries), k), -np.inf, np.float32)
    step = max(1, CANDIDATES_AT_ONCE // wanted)
    parts = (queries[at : at + step] for at in range(0, len(queries), step))
    lines = (index.search(_padded(part, index.d), wanted, params=params)[1] for part in parts)
    for at, (query, line) in enumerate(zip(queries, chain.from_iterable(lines), strict=True)):
        # In the order of the file, which also gives a tie to the commoner word. With a zero
        # vector, every word ties.
        found = np.sort(line[line >= 0]) if query.any() else np.arange(min(k, len(space)))
        cosines = space.cosines(query, found)
        order = np.argsort(-cosines, kind="stable")[:k]
        rows[at, : len(order)], scores[at, : len(order)] = found[order], cosines[order]
    return rows, scores
