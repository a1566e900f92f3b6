"""Choosing, building and tuning the index of a draft's vectors."""

import logging
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from nearword.arrays import Floats, Ints
from nearword.index.scan import scan, without_self
from nearword.index.search import faiss_search
from nearword.progress import Progress, Step, silent
from nearword.space import Space
from nearword.store.draft import Content, Draft

INDEX_KINDS = ("auto", "exact", "approximate")
# Up to this many numbers (64 MB) an exact search takes a few milliseconds.
LARGEST_FLAT = 1 << 24
LINKS = 24
BUILD_EFFORT = 80
EFFORTS = (16, 32, 48, 64, 96, 128, 160, 192, 256, 320, 384, 512, 768, 1024, 2048)
RECALL_AT = 10
SAMPLED_QUERIES = 2000
LEAST_RECALL = 0.99
TABLE_WIDTH = 20
# Bounds words x effort x dimensions, so that the table takes a few minutes at most.
TABLE_WORK = 8e9
# FAISS cannot be interrupted, so each call is kept short.
BATCH = 1000

Built = tuple[dict[str, Content], dict[str, Any]]
log = logging.getLogger("nearword")


def build_index(draft: Draft, kind: str, progress: Progress = silent) -> None:
    started = time.perf_counter()
    draft.parts.pop("index", None)
    space = Space.open(draft.preview())
    path = draft.scratch / "index.faiss"
    wants_graph = kind == "approximate" or (kind == "auto" and space.vectors.size > LARGEST_FLAT)
    graph = _graph(space, path, progress) if wants_graph and len(space) > TABLE_WIDTH else None
    files, meta = graph or _flat(space, path, progress)
    seconds = round(time.perf_counter() - started, 2)
    draft.put("index", files, meta | {"requested": kind, "seconds": seconds})


def _flat(space: Space, path: Path, progress: Progress) -> Built:
    meta = {"kind": "exact", "recall": 1.0}
    if space.vectors.size > LARGEST_FLAT:
        return {}, meta  # Scanning the mapped vectors saves a second copy of them.
    import faiss

    return {"faiss": _save(_filled(faiss.IndexFlatIP(space.dim), space, progress), path)}, meta


def _graph(space: Space, path: Path, progress: Progress) -> Built | None:
    import faiss

    index = faiss.IndexHNSWFlat(space.dim, LINKS, faiss.METRIC_INNER_PRODUCT)
    index.hnsw.efConstruction = BUILD_EFFORT
    tuned = _tune(_filled(index, space, progress), space, progress)
    if tuned is None:
        log.warning(
            "An approximate index of these vectors cannot reach a recall of %s, "
            "so searches will be exact, and slower.",
            LEAST_RECALL,
        )
        return None
    effort, recall = tuned
    rows, scores = _table(index, space, effort, progress)
    meta = {"kind": "hnsw", "recall": recall, "effort": effort, "precomputed": len(rows)}
    return {"faiss": _save(index, path), "rows": rows, "scores": scores}, meta


def _filled(index: Any, space: Space, progress: Progress) -> Any:
    for rows in _batches(np.arange(len(space)), "Indexing", progress):
        index.add(space.unit(rows))
    return index


def _tune(index: Any, space: Space, progress: Progress) -> tuple[int, float] | None:
    """The least effort whose recall clears the bar by three standard errors, and that recall."""
    sample = np.random.default_rng(0).permutation(len(space))[:SAMPLED_QUERIES]
    _, true_scores = without_self(*scan(space, space.unit(sample), RECALL_AT + 1), sample)
    for effort in EFFORTS:
        batches = _batches(sample, "Tuning the index", progress)
        found = np.vstack([_neighbors(index, space, b, RECALL_AT, effort)[1] for b in batches])
        # By score rather than by row, so that ties count as hits.
        recalls = (found >= true_scores[:, -1:] - 1e-6).mean(axis=1)
        if recalls.mean() - 3 * recalls.std() / np.sqrt(len(sample)) >= LEAST_RECALL:
            return effort, round(float(recalls.mean()), 4)
    return None


def _table(index: Any, space: Space, effort: int, progress: Progress) -> tuple[Ints, Floats]:
    """The neighbours of the commonest words: of all of them, where the work allows."""
    words = min(len(space), int(TABLE_WORK / (effort * space.dim)))
    rows = np.empty((words, TABLE_WIDTH), np.int32)
    scores = np.empty((words, TABLE_WIDTH), np.float32)
    for batch in _batches(np.arange(words), "Precomputing neighbours", progress):
        rows[batch], scores[batch] = _neighbors(index, space, batch, TABLE_WIDTH, effort)
    short = np.flatnonzero((rows < 0).any(axis=1))
    exact = scan(space, space.unit(short), TABLE_WIDTH + 1)
    rows[short], scores[short] = without_self(*exact, short)
    return rows, scores


def _neighbors(index: Any, space: Space, rows: Ints, k: int, effort: int) -> tuple[Ints, Floats]:
    return without_self(*faiss_search(index, space.unit(rows), k + 1, effort), rows)


def _batches(rows: Ints, stage: str, progress: Progress) -> Iterator[Ints]:
    for start in range(0, len(rows), BATCH):
        yield rows[start : start + BATCH]
        progress(Step(stage, min(start + BATCH, len(rows)), len(rows)))


def _save(index: Any, path: Path) -> Path:
    import faiss

    # Through a Python file, because FAISS's own writer ignores an error on closing.
    with path.open("wb") as file:
        try:
            faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))
        except RuntimeError as error:
            raise OSError("the index did not fit on the disk") from error
    return path
