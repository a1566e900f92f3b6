"""The compressed index: IVF with product quantization at two bits a dimension, and re-ranking.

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

DIMENSIONS_PER_CODE, BITS_PER_CODE = 2, 4
# FAISS wants 39 points for each cluster, and the quantizer has 16 clusters.
MIN_WORDS = 1024
POINTS_PER_LIST = 48
# The `k` of ten neighbours and the word itself, for which `probes` and `candidates` are tuned.
TUNED_K = 11
MAX_CANDIDATES_PER_BATCH = 1 << 20


def train(space: Space) -> Any:
    """An empty index, with its clusters and quantizer trained on a sample of the vectors."""
    import faiss

    lists = min(math.isqrt(len(space)), len(space) // POINTS_PER_LIST)
    sample = np.random.default_rng(0).permutation(len(space))[: lists * POINTS_PER_LIST]
    width = code_width(space.dim)
    factory_string = f"IVF{lists},PQ{width // DIMENSIONS_PER_CODE}x{BITS_PER_CODE}fsr"
    # Distance orders unit vectors as the cosine does, and the codes blur it less for close ones.
    index = faiss.index_factory(width, factory_string, faiss.METRIC_L2)
    index.train(_padded(space.unit(np.sort(sample)), width))
    return index


def add(index: Any, space: Space, rows: Ints) -> None:
    """Add these rows to the index.

    Zero vectors are left out: by distance they would seem to have a cosine of 0.5.
    """
    rows = rows[space.norms[rows] > 0]
    index.add_with_ids(_padded(space.unit(rows), index.d), rows)


def code_width(dim: int) -> int:
    """The index's dimension: `dim`, rounded up to whole codes."""
    return dim + -dim % DIMENSIONS_PER_CODE


def _padded(vectors: Floats, width: int) -> Floats:
    """Pad vectors with zeros to `width`, which changes no cosine."""
    result = np.zeros((len(vectors), width), np.float32)
    result[:, : vectors.shape[1]] = vectors
    return result


def search(
    index: Any, space: Space, queries: Floats, k: int, probes: int, candidates: int
) -> tuple[Ints, Floats]:
    """Search the codes, then re-rank the candidates by their exact cosines.

    A short result is padded with row -1, as FAISS's are.
    """
    import faiss

    # More neighbours lie farther away, and so in more lists.
    growth = max(1, k / TUNED_K)
    params = faiss.SearchParametersIVF(nprobe=min(math.ceil(probes * growth**0.5), index.nlist))
    wanted = max(k, min(math.ceil(candidates * growth), len(space)))
    rows = np.full((len(queries), k), -1, np.int64)
    scores = np.full((len(queries), k), -np.inf, np.float32)
    step = max(1, MAX_CANDIDATES_PER_BATCH // wanted)
    batches = (queries[at : at + step] for at in range(0, len(queries), step))
    shortlists = (
        index.search(_padded(batch, index.d), wanted, params=params)[1] for batch in batches
    )
    for at, (query, shortlist) in enumerate(
        zip(queries, chain.from_iterable(shortlists), strict=True)
    ):
        # In the order of the file, which also gives a tie to the commoner word. With a zero
        # vector, every word ties.
        found = np.sort(shortlist[shortlist >= 0]) if query.any() else np.arange(min(k, len(space)))
        cosines = space.cosines(query, found)
        order = np.argsort(-cosines, kind="stable")[:k]
        rows[at, : len(order)], scores[at, : len(order)] = found[order], cosines[order]
    return rows, scores
