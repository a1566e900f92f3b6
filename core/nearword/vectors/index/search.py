"""Nearest-neighbour search, through a model's stored index or exactly."""

import logging
import math
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.store.snapshot import Snapshot
from nearword.vectors.index import ivf
from nearword.vectors.index.forking import end_threads_before_forks
from nearword.vectors.space import Space

end_threads_before_forks()

# Scores held at once by a search for many queries.
SCORES_AT_ONCE = 1 << 24
# Another version of FAISS may read an index without error and search it wrongly, so it is tried.
SPOT_QUERIES, SPOT_K, MIN_SPOT_RECALL = 50, 10, 0.9
# A search that reads no more than this takes about half a millisecond at most.
QUICK_FLAT_BYTES, QUICK_CODE_BYTES, MAX_QUICK_K = 8 << 20, 4 << 20, 100


def top_k(scores: Floats, k: int, exclude: Collection[int] = ()) -> Ints:
    """Positions of the `k` highest scores, best first, with ties going to the earlier one."""
    wanted = k + len(exclude)
    if wanted < len(scores):
        threshold = np.partition(scores, -wanted)[-wanted]
        positions = np.flatnonzero(scores >= threshold)
    else:
        positions = np.arange(len(scores))
    ranked = positions[np.argsort(-scores[positions], kind="stable")][:wanted]
    return ranked[~np.isin(ranked, list(exclude))][:k]


def scan(
    space: Space, queries: Floats, k: int, among: slice | Ints = slice(None)
) -> tuple[Ints, Floats]:
    """Exact search: for each unit query, the rows and cosines of its `k` nearest, or of all."""
    candidates = np.arange(len(space))[among]
    width = min(k, len(candidates))
    rows = np.empty((len(queries), width), np.int64)
    scores = np.empty((len(queries), width), np.float32)
    step = max(1, SCORES_AT_ONCE // max(1, len(candidates)))
    for start in range(0, len(queries), step):
        for query, cosines in enumerate(space.cosines(queries[start : start + step], among), start):
            positions = top_k(cosines, width)
            rows[query], scores[query] = candidates[positions], cosines[positions]
    return rows, scores


def without_self(rows: Ints, scores: Floats, own_rows: Ints) -> tuple[Ints, Floats]:
    """Drop one column of each result: the query's own row, or the last where that is absent."""
    keep = np.argsort(rows == own_rows[:, None], axis=1, kind="stable")[:, :-1]
    return np.take_along_axis(rows, keep, 1), np.take_along_axis(scores, keep, 1)


# Past this many neighbours a scan is both exact and about as quick.
MAX_INDEXED_K = 1000

# How hard to search: HNSW's `effort` (efSearch), or inverted lists' `probes` and `candidates`.
SearchParams = Mapping[str, Any]


def faiss_search(
    index: Any, space: Space, queries: Floats, k: int, params: SearchParams
) -> tuple[Ints, Floats]:
    """Search a FAISS index for the rows and cosines of each unit query's `k` nearest.

    The parameters are given for each call: setting them on the shared index would race.
    """
    import faiss

    if isinstance(index, faiss.IndexIVF):
        return ivf.search(index, space, queries, k, params["probes"], params["candidates"])
    effort = params.get("effort")
    hnsw = None if effort is None else faiss.SearchParametersHNSW(efSearch=effort + k)
    scores, rows = index.search(np.ascontiguousarray(queries, np.float32), k, params=hnsw)
    return rows, scores


class Index:
    """A model's index: its table of precomputed neighbours, then FAISS, then an exact scan."""

    def __init__(self, snapshot: Snapshot, space: Space) -> None:
        self._snapshot = snapshot
        self._space = space
        self._table_rows: Ints = np.empty((0, 0), np.int32)
        self._table_scores: Floats = np.empty((0, 0), np.float32)
        if snapshot.has("index", "rows"):
            self._table_rows = snapshot.array("index", "rows")
            self._table_scores = snapshot.array("index", "scores")

    def is_precomputed(self, row: int, k: int) -> bool:
        words, width = self._table_rows.shape
        return row < words and k <= width

    def is_quick(self, k: int) -> bool:
        """Whether one search for `k` neighbours takes well under a millisecond."""
        return k <= self._largest_quick_k

    def neighbors(self, row: int, k: int) -> tuple[Ints, Floats]:
        """The `k` nearest other rows to one row, and their cosines."""
        if self.is_precomputed(row, k):
            return self._table_rows[row, :k], self._table_scores[row, :k]
        rows, scores = self.neighbors_of_each(np.array([row]), k)
        return rows[0], scores[0]

    def neighbors_of_each(self, own_rows: Ints, k: int) -> tuple[Ints, Floats]:
        """For each row, its `k` nearest other rows, or all there are, and their cosines."""
        if len(own_rows) and self.is_precomputed(own_rows.max(), k):
            return self._table_rows[own_rows, :k], self._table_scores[own_rows, :k]
        found = self.search(self._space.unit(own_rows), min(k + 1, len(self._space)))
        return without_self(*found, own_rows)

    def search(self, queries: Floats, k: int) -> tuple[Ints, Floats]:
        """For each unit query, its `k` nearest rows and their cosines."""
        if k > MAX_INDEXED_K or self.faiss_index is None:
            return scan(self._space, queries, k)
        rows, scores = self._faiss_search(self.faiss_index, queries, k)
        # FAISS pads a short result with -1, which would read as the last word.
        if rows.min(initial=0) < 0:
            short = np.flatnonzero((rows < 0).any(axis=1))
            rows[short], scores[short] = scan(self._space, queries[short], k)
        return rows, scores

    @cached_property
    def faiss_index(self) -> Any:
        """The FAISS index, or None if the model stores none that this FAISS searches well.

        It is read in place from the mapped file, which processes share. Only codes are copied.
        """
        if not self._snapshot.has("index", "faiss"):
            return None
        import faiss

        data = np.frombuffer(self._snapshot.buffer("index", "faiss"), np.uint8)
        try:
            # The flag keeps FAISS from opening other files, which an IVF index can name.
            reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(data), data.size)
            index = faiss.read_index(reader, faiss.IO_FLAG_SKIP_IVF_DATA)
        except (RuntimeError, MemoryError) as error:
            raise self._snapshot.damaged("FAISS cannot read its index") from error
        if not _matches(index, self._space):
            raise self._snapshot.damaged("its index does not match its vectors")
        built_by = self._snapshot.meta("index").get("faiss")
        if built_by != faiss.__version__ and (recall := self._spot_recall(index)) < MIN_SPOT_RECALL:
            logging.getLogger("nearword").warning(
                f"FAISS {faiss.__version__} finds only {recall:.0%} of the true neighbours in the "
                f"index of {self._snapshot.directory}, so searches will be exact, and slower. "
                f"Install the faiss-cpu that built it ({built_by or 'not recorded'})."
            )
            return None
        return index

    @cached_property
    def _largest_quick_k(self) -> int:
        if (index := self.faiss_index) is None:
            return 0
        import faiss

        if isinstance(index, faiss.IndexFlat):
            return MAX_QUICK_K if self._space.vectors.nbytes <= QUICK_FLAT_BYTES else 0
        if not isinstance(index, faiss.IndexIVF) or index.metric_type == faiss.METRIC_L2:
            return 0
        probes, ks = self._snapshot.meta("index")["probes"], range(1, MAX_QUICK_K + 1)
        return sum(ivf.bytes_scanned(index, k, probes) <= QUICK_CODE_BYTES for k in ks)

    def _spot_recall(self, index: Any) -> float:
        """How much of a sample of the neighbour table `index` finds again. A flat one has none."""
        words, width = self._table_rows.shape
        if not words:
            return 1.0
        rows, k = np.arange(0, words, math.ceil(words / SPOT_QUERIES)), min(SPOT_K, width)
        found = self._faiss_search(index, self._space.unit(rows), k + 1)
        # By score rather than by row, so that ties count as hits.
        thresholds = self._table_scores[rows, k - 1 : k] - 1e-5
        return float(np.mean(without_self(*found, rows)[1] >= thresholds))

    def _faiss_search(self, index: Any, queries: Floats, k: int) -> tuple[Ints, Floats]:
        try:
            return faiss_search(index, self._space, queries, k, self._snapshot.meta("index"))
        except (RuntimeError, LookupError, TypeError, ValueError, OverflowError) as error:
            raise self._snapshot.damaged("its index cannot be searched") from error


def _matches(index: Any, space: Space) -> bool:
    import faiss

    if isinstance(index, faiss.IndexIVFPQFastScan):
        shape = np.count_nonzero(space.norms), ivf.code_width(space.dim, max(1, index.pq.dsub))
        return index.invlists is not None and (index.invlists.compute_ntotal(), index.d) == shape
    is_graph = isinstance(index, faiss.IndexHNSWFlat) and index.storage is not None
    known = is_graph or isinstance(index, faiss.IndexFlat)
    return known and (index.ntotal, index.d) == space.vectors.shape
