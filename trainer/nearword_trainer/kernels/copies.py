"""Threads' private copies of rows, and how they are merged back.

Hogwild copies only the hot rows, those of the commonest words, which would otherwise bounce between
cores. Their copies are spare rows of the same matrix, from `first` on, so training needs no special
case. Deterministic rounds copy every row that a block trains.
"""

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.kernels.compiling import inlined, kernel
from nearword_trainer.kernels.matrices import prefetch_row
from nearword_trainer.kernels.simd import LANES, broadcast, fma, load, store, total

NEGLIGIBLE = 1e-20
HOT_ROWS_AHEAD = 4
NONE = -1
AHEAD = 6
# Rows are shared out in runs, so that no two threads write to one cache line of an index.
RUN_BITS = 4


@inlined
def _copy_row(source: Floats, row: int, destination: Floats, place: int) -> None:
    for column in range(0, source.shape[1], LANES):
        store(destination, (place, column), load(source, (row, column), LANES))


@inlined
def _merge_row(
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


@kernel
def copy_hot_rows(matrix: Floats, first: int, originals: Floats, targets: Ints) -> None:
    """Copy the top rows to the spare ones and to `originals`, and point the targets at them."""
    for row in range(len(originals)):
        prefetch_row(matrix, row + HOT_ROWS_AHEAD, matrix.shape[1])
        _copy_row(matrix, row, matrix, first + row)
        _copy_row(matrix, row, originals, row)
    for at in range(len(targets)):
        targets[at] += first * (targets[at] < len(originals))


@kernel
def merge_hot_rows(
    matrix: Floats, first: int, originals: Floats, curvatures: Floats, rate: float
) -> None:
    """Merge the spare rows back into the rows that `copy_hot_rows` copied."""
    for row in range(len(originals)):
        prefetch_row(matrix, row + HOT_ROWS_AHEAD, matrix.shape[1])
        _merge_row(matrix, row, matrix, first + row, originals, row, rate * curvatures[row])


@kernel
def renumber(words: Ints, slots: Ints, rows: Ints) -> int:
    """Put the distinct words in `rows`, replace each word by its place there, and count them.

    `slots` maps a word to its place, or to NONE. Line ends stay as they are.
    """
    count = 0
    for at in range(len(words)):
        word = words[at]
        if word >= 0:
            # Without a branch, since whether a word is new cannot be predicted.
            new = slots[word] == NONE
            words[at] = slots[word] = slots[word] + new * (count - NONE)
            rows[count] = word
            count += new
    return count


@kernel
def copy_rows(matrix: Floats, rows: Ints, copies: Floats) -> None:
    """Copy `matrix[rows]` to the first rows of `copies`."""
    width = matrix.shape[1]
    for slot in range(len(rows)):
        prefetch_row(matrix, rows[min(slot + AHEAD, len(rows) - 1)], width)
        _copy_row(matrix, rows[slot], copies, slot)


@kernel
def chain_copies(
    rows: Ints, counts: Ints, part: int, parts: int, latest: Ints, earlier: Ints, found: Ints
) -> int:
    """For the rows in one part of the vocabulary, link each row's copies in order of shard.

    `parts` is a power of two.
    Copy `shard * capacity + slot` is of `rows[shard, slot]`. A chain starts at `latest[row]` and
    goes on through `earlier`. The distinct rows are put in `found`, and counted.
    """
    count, capacity = 0, rows.shape[1]
    for shard in range(len(counts)):
        for slot in range(counts[shard]):
            row = rows[shard, slot]
            if (row >> RUN_BITS) & (parts - 1) == part:
                found[count] = row
                count += latest[row] == NONE
                earlier[shard * capacity + slot] = latest[row]
                latest[row] = shard * capacity + slot
    return count


@kernel
def merge_copies(
    matrix: Floats,
    rows: Ints,
    copies: Floats,
    latest: Ints,
    earlier: Ints,
    original: Floats,
    curvatures: Floats,
    rate: float,
) -> None:
    """Move each row by what its chain of copies learned, and clear the chain."""
    width = matrix.shape[1]
    for n in range(len(rows)):
        coming = rows[min(n + AHEAD, len(rows) - 1)]
        prefetch_row(matrix, coming, width)
        copy = latest[coming]
        while copy != NONE:
            prefetch_row(copies, copy, width)
            copy = earlier[copy]
        row = rows[n]
        copy, latest[row] = latest[row], NONE
        if earlier[copy] != NONE:
            _copy_row(matrix, row, original, 0)
        _copy_row(copies, copy, matrix, row)
        while earlier[copy] != NONE:
            copy = earlier[copy]
            _merge_row(matrix, row, copies, copy, original, 0, rate * curvatures[row])
