"""How close the skip-gram kernel comes to what one core's arithmetic and memory allow."""

import argparse
import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

import numba
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.report import print_markdown
from nearword.runtime.progress import silent
from nearword_trainer.algorithms.architectures import SKIPGRAM
from nearword_trainer.algorithms.word2vec.blocks import Blocks
from nearword_trainer.backends.local import ingest
from nearword_trainer.kernels.compiling import OPTIONS
from nearword_trainer.kernels.matrices import add_row, aligned_zeros, prefetch_row, tiling
from nearword_trainer.kernels.sampling import Windows
from nearword_trainer.kernels.scratch import make_scratch
from nearword_trainer.kernels.word2vec import skipgram_kernel
from nearword_trainer.planning.plan import make_plan
from nearword_trainer.runtime.settings import Settings

BLOCKS, BLOCK_SIZE = 30, 1 << 15
CACHED_ROWS = 48
AHEAD = 12


@numba.njit
def touch(matrix: np.ndarray, rows: np.ndarray, change: np.ndarray, width: int) -> None:
    """Read and write each row, and do nothing else."""
    for at in range(len(rows)):
        prefetch_row(matrix, rows[min(at + AHEAD, len(rows) - 1)], width)
        add_row(matrix, rows[at], change, 0, 1.0)


def fastest(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def peak_flops() -> float:
    square = np.ones((1500, 1500), np.float32)
    with threadpool_limits(1):
        return 2 * len(square) ** 3 / fastest(lambda: square @ square)


def in_cache(windows: Windows) -> Windows:
    return Windows(windows.words % CACHED_ROWS, windows.spans, windows.targets % CACHED_ROWS)


def multiply_adds(assembly: str) -> str:
    found = re.findall(r"v(?:fn?m(?:add|sub)\d+|dpbf16)([ps])s\s.*%([xyz]mm)", assembly)
    kinds = Counter("scalar" if shape == "s" else register for shape, register in found)
    return ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()) or "not x86"


def figures(blocks: Blocks, dim: int) -> dict[str, str]:
    width, tile = tiling(dim)
    # Compiled afresh, since numba cannot show the code of a kernel from its cache.
    kernel = numba.njit(**OPTIONS)(skipgram_kernel(width, tile).py_func)
    inputs, outputs = (aligned_zeros(len(blocks.corpus.words), width) for _ in range(2))
    inputs[:, :dim] = np.random.default_rng(0).normal(0, 1 / dim, (len(inputs), dim))
    scratch = make_scratch(width, blocks.shape, blocks.settings.negatives)
    change = aligned_zeros(1, width)
    chosen = list(islice(blocks.shuffled(0), BLOCKS))
    batches = list(map(blocks.windows, chosen))
    tokens = sum(block.stop - block.start for block in chosen)
    scales = np.ones(max(len(batch.words) for batch in batches), np.float32)

    def train(windows: list[Windows]) -> int:
        return sum(kernel(inputs, outputs, batch, scales, 0.025, scratch)[1] for batch in windows)

    def move() -> None:
        for batch in batches:
            touch(outputs, batch.targets, change, width)
            touch(inputs, batch.words, change, width)

    windows = sum(len(batch.spans) for batch in batches)
    flops = 6 * dim * (train(batches) + windows * blocks.shape.negatives)
    rows = sum(len(batch.targets) + len(batch.words) for batch in batches)
    seconds = {
        "The arithmetic at a large matrix product's speed": flops / peak_flops(),
        "Reading and writing the rows, with no arithmetic": fastest(move),
        "The kernel, with all rows in cache": fastest(partial(train, [*map(in_cache, batches)])),
        "The kernel": fastest(partial(train, batches)),
        "Subsampling, windows and negatives": fastest(lambda: [*map(blocks.windows, chosen)]),
    }
    return {
        "Floating-point operations": f"{flops / tokens:,.0f}",
        "Bytes of rows read, and as many written": f"{rows * inputs.strides[0] / tokens:,.0f}",
        **{name: f"{1e9 * spent / tokens:.0f} ns" for name, spent in seconds.items()},
        "Multiply-adds in the machine code": multiply_adds("".join(kernel.inspect_asm().values())),
    }


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("corpus", help="raw text: a file, folder or glob")
    arguments.add_argument("--dims", type=int, nargs="*", default=[100, 300])
    options = arguments.parse_args()
    columns = []
    with tempfile.TemporaryDirectory() as folder:
        plan = make_plan([options.corpus], {})
        corpus = ingest(plan, Path(folder), silent).corpus
        for dim in options.dims:
            settings = Settings(**plan.settings | {"dim": dim})
            columns.append(figures(Blocks(SKIPGRAM, corpus, settings, plan.seed, BLOCK_SIZE), dim))
    header = ["For one token of the corpus", *(f"{dim} dimensions" for dim in options.dims)]
    print_markdown(header, [[name, *(column[name] for column in columns)] for name in columns[0]])


if __name__ == "__main__":
    main()
