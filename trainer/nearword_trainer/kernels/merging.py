"""Putting together what several threads learned about one row."""

from nearword.runtime.arrays import Floats
from nearword_trainer.kernels.compiling import inlined
from nearword_trainer.kernels.simd import LANES, broadcast, fma, load, store, total

NEGLIGIBLE = 1e-20


@inlined
def copy_row(source: Floats, row: int, destination: Floats, place: int) -> None:
    for column in range(0, source.shape[1], LANES):
        store(destination, (place, column), load(source, (row, column), LANES))


@inlined
def merge_row(
    matrix: Floats,
    row: int,
    copies: Floats,
    copy: int,
    originals: Floats,
    original: int,
    settled: float,
) -> None:
    """Add the copy's change to the row, less what the row's own change already holds of it.

    Every copy of a common word's row corrects the same error, so their sum would overshoot. A rare
    word's copies each go only a little of the way, and must add up. `settled` says how far the
    copies get together, where 1 or more is all the way.
    """
    columns = range(0, matrix.shape[1], LANES)
    overlap = squared = broadcast(0, LANES)
    for column in columns:
        before = load(originals, (original, column), LANES)
        theirs = load(matrix, (row, column), LANES) - before
        overlap = fma(load(copies, (copy, column), LANES) - before, theirs, overlap)
        squared = fma(theirs, theirs, squared)
    repeated = min(1, total(overlap) / total(squared)) if total(overlap) > NEGLIGIBLE else 0
    repeated *= min(1, settled)
    for column in columns:
        before = load(originals, (original, column), LANES)
        theirs = load(matrix, (row, column), LANES) - before
        store(matrix, (row, column), fma(theirs, 1 - repeated, load(copies, (copy, column), LANES)))
