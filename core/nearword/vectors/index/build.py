"""Choosing, building and tuning the index of a draft's vectors."""

import errno
import logging
import math
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.environment import usable_cores
from nearword.runtime.parameters import Metavar
from nearword.runtime.progress import Progress, Step, silent
from nearword.store.draft import Content, Draft
from nearword.vectors.index import ivf
from nearword.vectors.index.search import SearchParams, faiss_search, scan, without_self
from nearword.vectors.space import Space

IndexKind = Annotated[
    Literal["auto", "exact", "approximate", "compressed"],
    "The search index; auto goes by size.",
    Metavar("KIND"),
]
# Up to this many numbers (64 MB) an exact search takes a few milliseconds.
MAX_FLAT_NUMBERS = 1 << 24
# Between these sizes inverted lists are quicker than a graph, to search and to build. A smaller
# graph stays in the cache, and a search of more codes grows slow while each worker has a copy.
MIN_IVF_WORDS, MAX_IVF_WORDS = 100_000, 1 << 27
HNSW_M = 24
EF_CONSTRUCTION = 80
EF_SEARCH_STEPS = (16, 32, 48, 64, 96, 128, 160, 192, 256, 320, 384, 512, 768, 1024, 2048)
RERANK_STEPS = (32, 48, 64, 96, 128, 256, 512, 1024, 2048)
# Each number of probes that is tried is this many times the last.
PROBES_GROWTH, PROBES_STEPS = 1.1, 56
RECALL_AT = 10
SAMPLED_QUERIES = 2000
MIN_RECALL = 0.99
# The codes may lose only this little, which leaves most of the slack to the costlier probes.
MIN_RECALL_OF_CODES = 0.997
# The neighbour table stores this many for each of the commonest words. Inverted lists take much
# longer to find more than the usual ten.
TABLE_WIDTH, IVF_TABLE_WIDTH = 20, 10
# These bound the table's words times a graph's effort and dimensions, or times the bytes of codes
# that a search reads, to about the work of building the index. Most questions are of common words.
TABLE_WORK, IVF_TABLE_WORK = 8e9, 1.2e11
# A word's row of the table is larger than its code, so a compressed index keeps few.
COMPRESSED_TABLE = 10_000
# FAISS cannot be interrupted, so each call is kept short.
BATCH = 1000
LARGE_BATCH, TUNING_BATCH = 1 << 15, 250

# The files of the `index` part, and its `meta`.
IndexFiles = tuple[dict[str, Content], dict[str, Any]]
log = logging.getLogger("nearword")


def limited_threads(threads: int) -> AbstractContextManager[object]:
    """Limit the threads of FAISS and of BLAS within a block."""
    import faiss  # noqa: F401 (a limit reaches only the libraries that are already loaded)
    from threadpoolctl import threadpool_limits

    return threadpool_limits(threads)


def build_index(draft: Draft, kind: str, progress: Progress = silent) -> None:
    """Stage an index of the draft's vectors. `kind` is an `IndexKind`."""
    import faiss

    started = time.perf_counter()
    draft.parts.pop("index", None)
    space = Space.open(draft.preview())
    path = draft.scratch / "index.faiss"
    built = None
    # A caller's lower limit stands.
    with limited_threads(min(usable_cores(), faiss.omp_get_max_threads())):
        if kind == "compressed":
            built = _compressed(space, path, progress)
        elif kind == "approximate" or (kind == "auto" and space.vectors.size > MAX_FLAT_NUMBERS):
            built = _ivf(space, path, progress) or _hnsw(space, path, progress)
        files, meta = built or _flat(space, path, progress)
    seconds = round(time.perf_counter() - started, 2)
    draft.put(
        "index", files, meta | {"requested": kind, "seconds": seconds, "faiss": faiss.__version__}
    )


def _flat(space: Space, path: Path, progress: Progress) -> IndexFiles:
    meta = {"kind": "exact", "recall": 1.0}
    if space.vectors.size > MAX_FLAT_NUMBERS:
        return {}, meta  # Scanning the mapped vectors saves a second copy of them.
    import faiss

    index = faiss.IndexFlatIP(space.dim)
    # Reserves the room, since growing by doubling would hold the vectors more than twice over.
    index.codes.resize(space.vectors.nbytes)
    index.codes.resize(0)
    return {"faiss": _save(_add_vectors(index, space, progress), path)}, meta


def _hnsw(space: Space, path: Path, progress: Progress) -> IndexFiles | None:
    import faiss

    if len(space) <= TABLE_WIDTH:
        return None
    index = faiss.IndexHNSWFlat(space.dim, HNSW_M, faiss.METRIC_INNER_PRODUCT)
    index.hnsw.efConstruction = EF_CONSTRUCTION
    tuner = _RecallTuner(_add_vectors(index, space, progress), space, progress)
    tuned = tuner.first_to_reach(MIN_RECALL, ({"effort": effort} for effort in EF_SEARCH_STEPS))
    if tuned is None:
        return _fall_back_to_exact("An approximate")
    words = int(TABLE_WORK / (tuned["effort"] * space.dim))
    meta = {"kind": "hnsw", **tuned}
    return _with_table(index, space, meta, (words, TABLE_WIDTH), path, progress)


def _ivf(space: Space, path: Path, progress: Progress) -> IndexFiles | None:
    if len(space) < MIN_IVF_WORDS or space.vectors.size > MAX_IVF_WORDS:
        return None
    index, tuned = _tuned_lists(space, ivf.FAST, progress)
    if tuned is None:
        return None
    words = int(IVF_TABLE_WORK / ivf.bytes_scanned(index, IVF_TABLE_WIDTH + 1, tuned["probes"]))
    meta = {"kind": "ivf", **tuned}
    return _with_table(index, space, meta, (words, IVF_TABLE_WIDTH), path, progress)


def _compressed(space: Space, path: Path, progress: Progress) -> IndexFiles | None:
    if len(space) < ivf.MIN_WORDS:
        log.info(f"{len(space):,} words are too few to compress, so the index is exact.")
        return None
    index, tuned = _tuned_lists(space, ivf.SMALL, progress)
    if tuned is None:
        return _fall_back_to_exact("A compressed")
    meta = {"kind": "compressed", **tuned}
    return _with_table(index, space, meta, (COMPRESSED_TABLE, TABLE_WIDTH), path, progress)


def _tuned_lists(
    space: Space, codes: ivf.Codes, progress: Progress
) -> tuple[Any, dict[str, Any] | None]:
    """Inverted lists of the vectors, and their parameters if any reach the recall."""
    progress(Step("Clustering the vectors"))
    index = ivf.train(space, codes)
    for rows in _batches(np.arange(len(space)), "Indexing", progress, LARGE_BATCH):
        ivf.add(index, space, rows)
    tuner, lists = _RecallTuner(index, space, progress), index.nlist
    all_lists = ({"probes": lists, "candidates": candidates} for candidates in RERANK_STEPS)
    if (tuned := tuner.first_to_reach(MIN_RECALL_OF_CODES, all_lists)) is None:
        return index, None
    probes = sorted({math.ceil(lists / PROBES_GROWTH**step) for step in range(PROBES_STEPS)})
    fewer = tuner.first_to_reach(MIN_RECALL, ({**tuned, "probes": n} for n in probes))
    return index, fewer or tuned


def _fall_back_to_exact(kind: str) -> IndexFiles | None:
    log.warning(
        f"{kind} index of these vectors cannot reach a recall of {MIN_RECALL}, "
        "so searches will be exact, and slower."
    )
    return None


def _add_vectors(index: Any, space: Space, progress: Progress) -> Any:
    for rows in _batches(np.arange(len(space)), "Indexing", progress):
        index.add(space.unit(rows))
    return index


class _RecallTuner:
    """Finds search parameters that reach a recall, measured on a sample of the words."""

    def __init__(self, index: Any, space: Space, progress: Progress) -> None:
        import faiss

        self._index, self._space, self._progress = index, space, progress
        self._sample = np.random.default_rng(0).permutation(len(space))[:SAMPLED_QUERIES]
        queries = space.unit(self._sample)
        nearest = faiss.ResultHeap(len(queries), RECALL_AT + 1, keep_max=True)
        for rows in _batches(np.arange(len(space)), "Searching exactly", progress, LARGE_BATCH):
            found = faiss.knn(queries, space.unit(rows), RECALL_AT + 1, faiss.METRIC_INNER_PRODUCT)
            nearest.add_result(*found)
        nearest.finalize()
        # By score rather than by row, so that ties count as hits.
        self._thresholds = nearest.D[:, -1:] - 1e-6

    def first_to_reach(
        self, target: float, candidates: Iterable[SearchParams]
    ) -> dict[str, Any] | None:
        """The first parameters whose recall clears `target` by three standard errors, with it."""
        for params in candidates:
            recalls = self._recalls(params, target)
            if recalls.mean() - 3 * recalls.std() / np.sqrt(len(recalls)) >= target:
                return {**params, "recall": round(float(recalls.mean()), 4)}
        return None

    def _recalls(self, params: SearchParams, target: float) -> Floats:
        """Each sampled word's recall, stopping early once the target is out of reach."""
        recalls = np.empty(0)
        for batch in _batches(self._sample, "Tuning the index", self._progress, TUNING_BATCH):
            scores = _neighbors(self._index, self._space, batch, RECALL_AT, params)[1]
            thresholds = self._thresholds[len(recalls) : len(recalls) + len(batch)]
            recalls = np.append(recalls, (scores >= thresholds).mean(axis=1))
            if (1 - recalls).sum() > (1 - target) * len(self._sample):
                break
        return recalls


def _with_table(
    index: Any,
    space: Space,
    meta: dict[str, Any],
    shape: tuple[int, int],
    path: Path,
    progress: Progress,
) -> IndexFiles:
    """The index's files, with a table of the commonest words' neighbours of at most `shape`."""
    words, width = min(len(space), shape[0]), shape[1]
    rows, scores = np.empty((words, width), np.int32), np.empty((words, width), np.float32)
    for batch in _batches(np.arange(words), "Precomputing neighbours", progress):
        rows[batch], scores[batch] = _neighbors(index, space, batch, width, meta)
    short = np.flatnonzero((rows < 0).any(axis=1))
    exact = scan(space, space.unit(short), width + 1)
    rows[short], scores[short] = without_self(*exact, short)
    files: dict[str, Content] = {"faiss": _save(index, path), "rows": rows, "scores": scores}
    return files, meta | {"precomputed": words}


def _neighbors(
    index: Any, space: Space, rows: Ints, k: int, params: SearchParams
) -> tuple[Ints, Floats]:
    return without_self(*faiss_search(index, space, space.unit(rows), k + 1, params), rows)


def _batches(rows: Ints, stage: str, progress: Progress, size: int = BATCH) -> Iterator[Ints]:
    for start in range(0, len(rows), size):
        yield rows[start : start + size]
        progress(Step(stage, min(start + size, len(rows)), len(rows)))


def _save(index: Any, path: Path) -> Path:
    import faiss

    # Through a Python file, because FAISS's own writer ignores an error on closing.
    with path.open("wb") as file:
        try:
            faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))
        except RuntimeError as error:
            raise OSError(errno.ENOSPC, "the index did not fit on the disk") from error
    return path
