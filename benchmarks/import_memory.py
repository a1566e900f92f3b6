"""Peak memory and time of importing a generated word2vec binary file of GoogleNews's size."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.processes import measure, nearword
from benchmarks.report import print_markdown

BLOCK = 10_000


def write_vectors(path: Path, words: int, dim: int) -> None:
    block = np.random.default_rng(0).normal(0, 0.1, (BLOCK, dim)).astype("<f4")
    records = [vector.tobytes() for vector in block]
    with path.open("wb") as file:
        file.write(b"%d %d\n" % (words, dim))
        file.writelines(b"phrase_%d %b\n" % (row, records[row % BLOCK]) for row in range(words))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, default=3_000_000)
    parser.add_argument("--dim", type=int, default=300)
    parser.add_argument("--work", type=Path, help="a folder with room for the vectors twice")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.work) as folder:
        file, model = Path(folder, "vectors.bin"), Path(folder, "model")
        write_vectors(file, options.words, options.dim)
        cost = measure(nearword("import", file, "--out", model, "--index", "exact"))
    size = options.words * options.dim * 4 / 2**20
    row = [f"{size:,.0f}", f"{cost.peak_mb:,.0f}", f"{cost.peak_mb / size:.2f}"]
    print_markdown(["Vectors, MB", "Peak MB", "Ratio", "Seconds"], [[*row, f"{cost.seconds:.0f}"]])


if __name__ == "__main__":
    main()
