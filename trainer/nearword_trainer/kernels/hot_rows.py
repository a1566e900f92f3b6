"""A thread's own copies of the commonest words' rows, which would otherwise bounce between cores.

The copies are spare rows of the same matrix, from `first` on, so training needs no special case.
"""

from nearword.arrays import Floats, Ints
from nearword_trainer.kernels.compiling import kernel
from nearword_trainer.kernels.matrices import prefetch_row
from nearword_trainer.kernels.simd import LANES, broadcast, fma, load, store, total

AHEAD = 4


@kernel
def borrow_rows(matrix: Floats, first: int, originals: Floats, targets: Ints) -> None:
    """Copy the top rows to the spare ones and to `originals`, and point the targets at them."""
    for row in range(len(originals)):
        prefetch_row(matrix, row + AHEAD, matrix.shape[1])
        for column in range(0, matrix.shape[1], LANES):
            numbers = load(matrix, (row, column), LANES)
            store(matrix, (first + row, column), numbers)
            store(originals, (row, column), numbers)
    for at in range(len(targets)):
        targets[at] += first * (targets[at] < len(originals))


@kernel
def return_rows(matrix: Floats, first: int, originals: Floats) -> None:
    """Add what this thread learned, less the part that other threads have added meanwhile.

    All threads correct the same error in a common word's row, so a plain sum would overshoot.
    """
    columns = range(0, matrix.shape[1], LANES)
    for row in range(len(originals)):
        prefetch_row(matrix, row + AHEAD, matrix.shape[1])
        overlap = squared = broadcast(0, LANES)
        for column in columns:
            original = load(originals, (row, column), LANES)
            theirs = load(matrix, (row, column), LANES) - original
            overlap = fma(load(matrix, (first + row, column), LANES) - original, theirs, overlap)
            squared = fma(theirs, theirs, squared)
        repeated = min(1, total(overlap) / total(squared)) if total(overlap) > 1e-20 else 0
        for column in columns:
            theirs = load(matrix, (row, column), LANES) - load(originals, (row, column), LANES)
            ours = load(matrix, (first + row, column), LANES)
            store(matrix, (row, column), fma(theirs, 1 - repeated, ours))
