"""Inverted lists of product-quantized codes (IVF-PQ), with exact re-ranking.

The words are clustered into lists, and a search reads the `probes` lists nearest to the query.
Within a list, each dimension or pair of them is a four-bit code, which FAISS scans with SIMD table
look-ups. The best `candidates` then get their true cosines from the mapped vectors.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.vectors.space import Space, divided

BITS_PER_CODE = 4
# FAISS wants 39 points for each cluster, and the quantizer has 16 clusters.
MIN_WORDS = 1024
POINTS_PER_LIST = 48
# The `k` of ten neighbours and the word itself, for which `probes` and `candidates` are tuned.
TUNED_K = 11
# More neighbours lie farther away. These powers of k keep their recall at that of ten.
PROBES_POWER, CANDIDATES_POWER = 1 / 3, 3 / 4
# Where few lists are probed, a large k would outgrow them. They hold at least this many times k.
WORDS_READ_A_NEIGHBOUR = 4
# Of the candidates' vectors, for a search with many queries.
NUMBERS_AT_ONCE = 1 << 23


class Codes(NamedTuple):
    """How vectors are encoded. `metric` is FAISS's name, and `block` the codes scanned together."""

    dimensions_per_code: int
    metric: str
    block: int


# With the inner product one look-up table serves every list, and fine codes need few candidates.
FAST = Codes(1, "METRIC_INNER_PRODUCT", 64)
# Distance orders unit vectors as the cosine does, and coarse codes blur it less for close ones.
SMALL = Codes(2, "METRIC_L2", 32)


def train(space: Space, codes: Codes) -> Any:
    """An empty index, with its clusters and quantizer trained on a sample of the vectors."""
    import faiss

    lists = min(math.isqrt(len(space)), len(space) // POINTS_PER_LIST)
    sample = np.random.default_rng(0).permutation(len(space))[: lists * POINTS_PER_LIST]
    width = code_width(space.dim, codes.dimensions_per_code)
    quantizer = f"PQ{width // codes.dimensions_per_code}x{BITS_PER_CODE}fsr_{codes.block}"
    index = faiss.index_factory(width, f"IVF{lists},{quantizer}", getattr(faiss, codes.metric))
    index.train(_padded(space.unit(np.sort(sample)), width))
    return index


def add(index: Any, space: Space, rows: Ints) -> None:
    """Add these rows to the index.

    Zero vectors are left out: by distance they would seem to have a cosine of 0.5.
    """
    rows = rows[space.norms[rows] > 0]
    index.add_with_ids(_padded(space.unit(rows), index.d), rows)


def code_width(dim: int, dimensions_per_code: int) -> int:
    """The index's dimension: `dim`, rounded up to whole codes."""
    return dim + -dim % dimensions_per_code


def bytes_scanned(index: Any, k: int, probes: int) -> float:
    """How much of the codes one search reads, if its lists are of the mean size."""
    return index.ntotal * index.code_size * _lists_read(index, k, probes) / index.nlist


def search(
    index: Any, space: Space, queries: Floats, k: int, probes: int, candidates: int
) -> tuple[Ints, Floats]:
    """Search the codes, then re-rank the candidates by their exact cosines.

    A short result is padded with row -1, as FAISS's are.
    """
    params = _parameters(_lists_read(index, k, probes))
    wanted = max(k, min(_grown(candidates, k, CANDIDATES_POWER), len(space)))
    rows, scores = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)
    step = max(1, NUMBERS_AT_ONCE // (wanted * space.dim))
    for start in range(0, len(queries), step):
        batch = slice(start, start + step)
        found = index.search(_padded(queries[batch], index.d), wanted, params=params)[1]
        rows[batch], scores[batch] = _reranked(space, queries[batch], found, k)
    return rows, scores


def _reranked(space: Space, queries: Floats, found: Ints, k: int) -> tuple[Ints, Floats]:
    """The `k` best of each query's candidates, by their true cosines."""
    # In the order of the file, which also gives a tie to the commoner word.
    found.sort()
    if (zero := ~queries.any(axis=1)).any():  # Every word ties.
        found[zero] = np.arange(found.shape[1])
    products = (space.vectors.take(found, axis=0) @ queries[:, :, None])[:, :, 0]
    cosines = np.where(found < 0, -np.inf, divided(products, space.norms.take(found)))
    best = np.arange(len(found))[:, None], (-cosines).argsort(kind="stable")[:, :k]
    return found[best], cosines[best]


def _lists_read(index: Any, k: int, probes: int) -> int:
    lists = index.nlist
    fewest = math.ceil(WORDS_READ_A_NEIGHBOUR * k * lists / max(1, index.ntotal))
    return int(min(max(_grown(probes, k, PROBES_POWER), fewest), lists))


def _grown(tuned: int, k: int, power: float) -> int:
    return math.ceil(tuned * max(1, k / TUNED_K) ** power)


@cache
def _parameters(probes: int) -> Any:
    """Kept, since making them takes a tenth as long as a search."""
    import faiss

    return faiss.SearchParametersIVF(nprobe=probes)


def _padded(vectors: Floats, width: int) -> Floats:
    """Pad vectors with zeros to `width`, which changes no cosine."""
    missing = width - vectors.shape[1]
    return np.pad(vectors, [(0, 0), (0, missing)]) if missing else vectors
