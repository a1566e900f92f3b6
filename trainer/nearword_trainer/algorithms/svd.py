"""Truncated singular value decomposition of a sparse matrix A.

It is subspace iteration on A.T @ A, which is shifted to converge sooner (Feng et al. 2024).
"""

import logging
import math
from collections.abc import Iterator

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from nearword.runtime.arrays import Floats
from nearword.runtime.progress import Step
from nearword_trainer.kernels.matrices import aligned_zeros
from nearword_trainer.kernels.sparse import PANEL, there_and_back
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.threads import ThreadPool

# The rounds end when no squared singular value grows by this fraction, which goes by the matrix's
# cells. A large one then scores as its exact factors do, and a small one costs little to finish.
TOLERANCES = {100_000: 1e-5, 20_000_000: 1e-2}
MAX_ROUNDS = 60
# The last dimensions converge only if there are some more after them.
SPARE_SHARE, MIN_SPARE = 0.2, 16
# Below this fraction of the largest, a squared length is float32's rounding noise.
NEGLIGIBLE = 1e-12
ROWS_AT_ONCE = 2048


class Panels:
    """A tall matrix, stored as panels of its columns. Its sums do not depend on the threads."""

    def __init__(self, rows: int, panels: int, workers: ThreadPool) -> None:
        self.panels = aligned_zeros(panels * rows, PANEL).reshape(panels, rows, PANEL)
        self._blocks = [slice(at, at + ROWS_AT_ONCE) for at in range(0, rows, ROWS_AT_ONCE)]
        self._workers = workers

    def axes(self) -> tuple[Floats, Floats]:
        """The singular values, largest first, and the matrix that makes the columns orthonormal."""

        def gram(_: int, block: slice) -> Floats:
            rows = np.hstack([*self.panels[:, block]], dtype=np.float64)
            return rows.T @ rows

        squares, axes = np.linalg.eigh(sum(self._workers.map(gram, self._blocks)))
        values = np.sqrt(np.where(squares > NEGLIGIBLE * squares[-1], squares, 0))[::-1]
        return values, (axes[:, ::-1] / np.where(values, values, np.inf)).astype(np.float32)

    def multiply(self, factor: Floats) -> None:
        """Multiply by a square matrix, in place."""

        def product(_: int, block: slice) -> None:
            rows = np.hstack([*self.panels[:, block]]) @ factor
            self.panels[:, block] = np.hsplit(rows, len(self.panels))

        list(self._workers.map(product, self._blocks))


def reduced_rows(
    matrix: sparse.csr_array, dim: int, power: float, run: Run, rounds: int = MAX_ROUNDS
) -> Floats:
    """Reduce the rows to `dim` dimensions: U times the singular values to `power`.

    A few `rounds` leave the last dimensions rough. The bytes are the same on any number of threads.
    """
    most = min(dim, *matrix.shape)
    tolerance = np.interp(matrix.nnz, [*TOLERANCES], [*TOLERANCES.values()])
    # One BLAS thread, since its sums would depend on the count.
    with threadpool_limits(1), ThreadPool(run.threads) as workers:
        panels = math.ceil(max(most * (1 + SPARE_SHARE), most + MIN_SPARE) / PANEL)
        left = Panels(matrix.shape[0], panels, workers)
        before: Floats = np.zeros(most)
        for number, squares in enumerate(_iterate(matrix, left, run.seed, workers), 1):
            run.progress(Step("Factorizing", number, unit="rounds"))
            if number >= rounds or np.allclose(squares[:most], before, tolerance, 0):
                break
            before = squares[:most]
        values, axes = left.axes()
        left.multiply(axes * (values**power).astype(np.float32))
    if (rank := np.count_nonzero(values)) < dim:
        logging.getLogger("nearword").warning(
            "The corpus supports only %d of the %d dimensions; the rest are zero.", rank, dim
        )
    whole, rest = divmod(most, PANEL)
    zeros = np.zeros((matrix.shape[0], dim - most), np.float32)
    vectors = np.hstack([*left.panels[:whole], left.panels[whole, :, :rest], zeros])
    vectors *= np.where(vectors.max(axis=0) < -vectors.min(axis=0), -1, 1).astype(np.float32)
    return vectors


def _iterate(
    matrix: sparse.csr_array, left: Panels, seed: int, workers: ThreadPool
) -> Iterator[Floats]:
    """After each round, yield the squared singular values so far, with A @ V in `left`."""
    right, back = (Panels(matrix.shape[1], len(left.panels), workers) for _ in range(2))
    np.random.default_rng(seed).random(out=right.panels, dtype=np.float32)
    right.panels -= 0.5
    cells, shift = (matrix.indptr, matrix.indices, matrix.data.astype(np.float32, copy=False)), 0.0

    def product(_: int, panel: int) -> None:
        np.multiply(right.panels[panel], np.float32(-shift), out=back.panels[panel])
        there_and_back(cells, right.panels[panel], left.panels[panel], back.panels[panel])

    right.multiply(right.axes()[1])
    while True:
        list(workers.map(product, range(len(left.panels))))
        squares, axes = back.axes()
        yield squares + shift
        # Shifted by half the least of them, the unwanted values lie evenly around zero.
        shift = max(shift, (squares[-1] + shift) / 2) if squares[-1] else 0.0
        back.multiply(axes)
        right, back = back, right
