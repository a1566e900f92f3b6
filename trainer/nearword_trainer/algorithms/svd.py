"""Truncated singular value decomposition of a sparse matrix."""

import logging
from collections.abc import Callable
from itertools import count, pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, svds
from threadpoolctl import threadpool_limits

from nearword.runtime.arrays import Floats
from nearword.runtime.progress import Step
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.threads import ThreadPool

TOLERANCE = 1e-2


def reduced_rows(matrix: sparse.csr_array, dim: int, power: float, run: Run) -> Floats:
    """Reduce the rows to `dim` dimensions: U times the singular values to `power`.

    The bytes are the same on any number of threads.
    """
    # One BLAS thread, since its sums would depend on the count. The sparse products use them all.
    with threadpool_limits(1):
        if dim < min(matrix.shape):
            left, values = _leading(matrix, dim, run)
        else:
            left, values, _ = np.linalg.svd(matrix.toarray(), full_matrices=False)
    if len(values) < dim:
        logging.getLogger("nearword").warning(
            "The corpus supports only %d of the %d dimensions; the rest are zero.", len(values), dim
        )
    signs = np.sign(left[np.abs(left).argmax(axis=0), np.arange(len(values))])
    vectors = np.zeros((matrix.shape[0], dim), np.float32)
    vectors[:, : len(values)] = left * (signs * values**power)
    # Rounding noise would give an empty row a direction.
    vectors[np.diff(matrix.indptr) == 0] = 0
    return vectors


def _leading(matrix: sparse.csr_array, dim: int, run: Run) -> tuple[Floats, Floats]:
    """The `dim` leading left singular vectors and their values, largest first."""
    products = count(1)

    def parallel_product(factor: sparse.csr_array) -> Callable[[Floats], Floats]:
        cuts = np.searchsorted(factor.indptr, np.linspace(0, factor.nnz, run.threads + 1)[1:-1])
        bands = [factor[start:stop] for start, stop in pairwise([0, *cuts, factor.shape[0]])]

        def multiply(other: Floats) -> Floats:
            run.progress(Step("Factorizing", next(products), unit="products"))
            return np.concatenate(list(workers.map(lambda _, band: band @ other, bands)))

        return multiply

    forward, backward = parallel_product(matrix), parallel_product(matrix.T.tocsr())
    operator = LinearOperator(matrix.shape, forward, backward, forward, np.float32, backward)
    start = np.random.default_rng(run.seed).normal(size=min(matrix.shape)).astype(np.float32)
    with ThreadPool(run.threads) as workers:
        left, values, _ = svds(operator, dim, tol=TOLERANCE, v0=start, rng=run.seed)
    order = np.argsort(-values)
    return left[:, order], values[order]
