"""Private copies of the rows that a block trains, and how they are merged back."""

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.kernels.compiling import kernel
from nearword_trainer.kernels.matrices import prefetch_row
from nearword_trainer.kernels.merging import copy_row, merge_row

NONE = -1
AHEAD = 6
# Rows are shared out in runs, so that no two threads write to one cache line of an index.
RUN_BITS = 4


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
    width = matrix.shape[1]
    for slot in range(len(rows)):
        prefetch_row(matrix, rows[min(slot + AHEAD, len(rows) - 1)], width)
        copy_row(matrix, rows[slot], copies, slot)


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
    pulls: Floats,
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
            copy_row(matrix, row, original, 0)
        copy_row(copies, copy, matrix, row)
        while earlier[copy] != NONE:
            copy = earlier[copy]
            merge_row(matrix, row, copies, copy, original, 0, rate * pulls[row])
