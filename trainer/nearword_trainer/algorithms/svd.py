"""Truncated singular value decomposition of a sparse matrix."""

import logging
from collections.abc import Callable
from itertools import count, pairwise

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, svds
from threadpoolctl import threadpool_limits

from nearword.runtime.arrays import Floats
from nearword.runtime.progress import Step
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.threads import ThreadPool

TOLERANCE = 1e-2
SKETCH_ROUNDS, SPARE_COLUMNS = 4, 28

# Gives a matrix's leading left singular vectors and their values, for a number of them and a seed.
Solver = Callable[[LinearOperator, int, int], tuple[Floats, Floats]]


def converged(matrix: LinearOperator, dim: int, seed: int) -> tuple[Floats, Floats]:
    """Lanczos iteration, to within TOLERANCE."""
    start = np.random.default_rng(seed).normal(size=min(matrix.shape)).astype(np.float32)
    left, values, _ = svds(matrix, dim, tol=TOLERANCE, v0=start, rng=seed)
    return left, values


def sketched(matrix: LinearOperator, dim: int, seed: int) -> tuple[Floats, Floats]:
    """A few rounds of subspace iteration: much faster, and rough in the last dimensions."""
    shape = (matrix.shape[0], min(dim + SPARE_COLUMNS, *matrix.shape))
    basis = np.random.default_rng(seed).standard_normal(shape, np.float32)
    for _ in range(SKETCH_ROUNDS):
        # LU keeps the columns apart, at a fraction of the cost of QR.
        basis, _ = linalg.lu(matrix.matmat(matrix.rmatmat(basis)), permute_l=True)
    basis, _ = linalg.qr(basis, mode="economic")
    projected = matrix.rmatmat(basis).astype(np.float64)
    squares, axes = np.linalg.eigh(projected.T @ projected)
    return basis @ axes[:, -dim:].astype(np.float32), np.sqrt(squares[-dim:].clip(min=0))


def reduced_rows(
    matrix: sparse.csr_array, dim: int, power: float, run: Run, solve: Solver = converged
) -> Floats:
    """Reduce the rows to `dim` dimensions: U times the singular values to `power`.

    The bytes are the same on any number of threads.
    """
    # One BLAS thread, since its sums would depend on the count. The sparse products use them all.
    with threadpool_limits(1):
        if dim < min(matrix.shape):
            left, values = _leading(matrix, dim, run, solve)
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


def _leading(matrix: sparse.csr_array, dim: int, run: Run, solve: Solver) -> tuple[Floats, Floats]:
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
    with ThreadPool(run.threads) as workers:
        left, values = solve(operator, dim, run.seed)
    order = np.argsort(-values)
    return left[:, order], values[order]
