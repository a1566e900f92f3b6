"""Each kind of index over one model's vectors: its recall, memory and speed.

python -m benchmarks.indexes MODEL --work FOLDER
"""

import argparse
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import nearword
from benchmarks.report import print_markdown
from nearword.parts.publishing import put_vectors
from nearword.store.writer import new_model
from nearword.vectors.index.build import build_index
from nearword.vectors.index.search import scan, without_self

KINDS = ("exact", "auto", "compressed")
QUERIES, SCANS = 500, 50
KS = (10, 100)
HEADER = ["--index", "Built", "Build s", "FAISS MB", "Table MB", "Recorded recall"]
HEADER += [f"{figure}@{k}" for k in KS for figure in ("Recall", "ms")]


def reindexed(model: nearword.Model, kind: str, work: Path) -> nearword.Model:
    """Kept between runs, since a build takes far longer than its measurement."""
    if model.snapshot.meta("index")["requested"] == kind:
        return model
    if not (work / kind / "manifest.json").exists():
        with new_model(work / kind, "benchmark", overwrite=False) as draft:
            put_vectors(draft, model.snapshot.manifest.origin, model.words(), model.space.vectors)
            build_index(draft, kind)
    return nearword.load(work / kind)


def measure(model: nearword.Model, rows: np.ndarray, truth: np.ndarray) -> list[str]:
    """CPU time of one query at a time on one thread, never from the table of stored neighbours."""
    part = model.snapshot.manifest.parts["index"]
    sizes = {role: file.size / 1e6 for role, file in part.files.items()}
    cells = [part.meta["kind"], f"{part.meta['seconds']:.0f}", f"{sizes.pop('faiss', 0):.1f}"]
    cells += [f"{sum(sizes.values()):.1f}", f"{part.meta['recall']:.3f}"]
    rows = rows[:SCANS] if part.meta["kind"] == "exact" else rows
    queries = model.space.unit(rows)[:, None]
    for k in KS:
        with threadpool_limits(1):
            for _ in ("to bring the files into memory", "timed"):
                started = time.thread_time()
                found = [model.index.search(query, k + 1) for query in queries]
                seconds = time.thread_time() - started
        neighbors, _ = without_self(*map(np.vstack, zip(*found, strict=True)), rows)
        recall = np.mean([np.isin(a, b[:k]) for a, b in zip(neighbors, truth, strict=False)])
        cells += [f"{recall:.3f}", f"{1000 * seconds / len(rows):.2f}"]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="a folder for the copies")
    parser.add_argument("--kinds", nargs="+", default=KINDS)
    arguments = parser.parse_args()
    model = nearword.load(arguments.model)
    # Not the seed of the words that an index is tuned on.
    rows = np.random.default_rng(1).permutation(len(model))[:QUERIES]
    truth, _ = without_self(*scan(model.space, model.space.unit(rows), max(KS) + 1), rows)
    print(f"{model!r}, {model.space.vectors.nbytes / 1e6:.0f} MB of vectors\n")
    table = [
        [kind, *measure(reindexed(model, kind, arguments.work), rows, truth)]
        for kind in arguments.kinds
    ]
    print_markdown(HEADER, table)


if __name__ == "__main__":
    main()
