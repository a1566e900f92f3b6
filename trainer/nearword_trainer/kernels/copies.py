"""Private copies of the rows that a block trains, and how they are merged back."""

from nearword.arrays import Floats, Ints
from nearword_trainer.kernels.compiling import inlined, kernel
from nearword_trainer.kernels.matrices import prefetch_row
from nearword_trainer.kernels.simd import LANES, broadcast, fma, load, store, total

NONE = -1
AHEAD = 6
OVERSHOOT = 1.0
# Rows are shared out in runs, so that no two threads write to one cache line of an index.
RUN_BITS = 4


@kernel
def renumber(words: Ints, slots: Ints, rows: Ints, count: int) -> int:
    """Replace each word by its place in `rows[:count]`, adding new words; return the new count.

    `slots` maps a word to its place, or to NONE. Line ends stay as they are.
    """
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
        _copy(matrix, rows[slot], copies, slot)


@kernel
def chain_copies(
    rows: Ints, counts: Ints, part: int, parts: int, latest: Ints, earlier: Ints, found: Ints
) -> int:
    """For the rows in one part of the vocabulary, link each row's copies in order of shard.

    Copy `shard * capacity + slot` is of `rows[shard, slot]`. A chain starts at `latest[row]` and
    goes on through `earlier`. The distinct rows are put in `found`, and counted.
    """
    count, capacity = 0, rows.shape[1]
    for shard in range(len(counts)):
        for slot in range(counts[shard]):
            row = rows[shard, slot]
            if ((row >> RUN_BITS) * 40503 & 0xFFFF) * parts >> 16 == part:
                found[count] = row
                count += latest[row] == NONE
                earlier[shard * capacity + slot] = latest[row]
                latest[row] = shard * capacity + slot
    return count


@kernel
def merge_copies(
    matrix: Floats, rows: Ints, copies: Floats, latest: Ints, earlier: Ints, summed: Floats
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
        if earlier[latest[row]] == NONE:
            _copy(copies, latest[row], matrix, row)
        else:
            _combine(matrix, row, copies, latest[row], earlier, summed)
        latest[row] = NONE


@inlined
def _copy(source: Floats, row: int, destination: Floats, place: int) -> None:
    for column in range(0, source.shape[1], LANES):
        store(destination, (place, column), load(source, (row, column), LANES))


@inlined
def _combine(
    matrix: Floats, row: int, copies: Floats, copy: int, earlier: Ints, summed: Floats
) -> None:
    """Add changes that are unrelated, and average changes that agree.

    A common word's copies all correct the same error, so their plain sum would overshoot. The
    sum is cut by how much its squared length exceeds the changes' own squared lengths together.
    """
    columns = range(0, matrix.shape[1], LANES)
    apart = together = broadcast(0, LANES)
    while copy != NONE:
        for column in columns:
            change = load(copies, (copy, column), LANES) - load(matrix, (row, column), LANES)
            apart = fma(change, change, apart)
            store(summed, column, load(summed, column, LANES) + change)
        copy = earlier[copy]
    for column in columns:
        together = fma(load(summed, column, LANES), load(summed, column, LANES), together)
    allowed = OVERSHOOT * total(apart)
    share = allowed / total(together) if total(together) > allowed else 1
    for column in columns:
        moved = fma(load(summed, column, LANES), share, load(matrix, (row, column), LANES))
        store(matrix, (row, column), moved)
        store(summed, column, broadcast(0, LANES))
