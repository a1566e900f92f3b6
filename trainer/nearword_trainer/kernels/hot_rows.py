"""A thread's own copies of the commonest words' rows, which would otherwise bounce between cores.

The copies are spare rows of the same matrix, from `first` on, so training needs no special case.
"""

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.kernels.compiling import kernel
from nearword_trainer.kernels.matrices import prefetch_row
from nearword_trainer.kernels.merging import copy_row, merge_row

AHEAD = 4


@kernel
def borrow_rows(matrix: Floats, first: int, originals: Floats, targets: Ints) -> None:
    """Copy the top rows to the spare ones and to `originals`, and point the targets at them."""
    for row in range(len(originals)):
        prefetch_row(matrix, row + AHEAD, matrix.shape[1])
        copy_row(matrix, row, matrix, first + row)
        copy_row(matrix, row, originals, row)
    for at in range(len(targets)):
        targets[at] += first * (targets[at] < len(originals))


@kernel
def return_rows(matrix: Floats, first: int, originals: Floats, pulls: Floats, rate: float) -> None:
    for row in range(len(originals)):
        prefetch_row(matrix, row + AHEAD, matrix.shape[1])
        merge_row(matrix, row, matrix, first + row, originals, row, rate * pulls[row])
