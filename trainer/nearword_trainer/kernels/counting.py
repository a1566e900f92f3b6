"""Co-occurrence counts, one row of the matrix at a time.

With the tokens indexed by word, all windows around one word can be summed into a dense row that
stays in cache, so there is no hash table and no sorting. A sparse row lists its columns in the
order in which the text first showed them, however the text was cut into chunks.
"""

import numpy as np

from nearword.runtime.arrays import Ints
from nearword_trainer.kernels.compiling import inlined, kernel
from nearword_trainer.kernels.simd import prefetch

WINDOWS_AHEAD = 8
SCRAMBLE = 0x9E3779B1


@kernel
def count_words(tokens: Ints, start: int, stop: int, counts: Ints) -> None:
    """Add the words of `tokens[start:stop]` to `counts`."""
    for position in range(start, stop):
        if tokens[position] >= 0:
            counts[tokens[position]] += 1


@kernel
def list_positions(
    tokens: Ints, start: int, stop: int, seen: Ints, shifts: Ints, firsts: Ints, positions: Ints
) -> None:
    """List the position of one in each `2 ** shifts[word]` uses of a word, after those `seen`."""
    for position in range(start, stop):
        word = tokens[position]
        if word >= 0:
            use, shift = seen[word], shifts[word]
            seen[word] += 1
            place = firsts[word] + (use >> shift)
            # Another one of each run, since text may repeat in step with the runs.
            if (
                not (use ^ (place * SCRAMBLE >> 16)) & ((1 << shift) - 1)
                and place < firsts[word + 1]
            ):
                positions[place] = position


@inlined
def _add(row: Ints, seen: Ints, size: int, column: int, amount: int) -> int:
    """Add to a dense row whose `size` columns in use are listed in `seen`; return the new size."""
    at = np.uint32(column)
    before = row[at]
    row[at] = before + amount
    # No branch: whether a column is new cannot be predicted.
    seen[np.uint32(size)] = column
    return size + (before == 0)


@inlined
def _add_side(
    row: Ints, seen: Ints, size: int, tokens: Ints, position: int, step: int, weights: Ints
) -> int:
    for distance in range(len(weights)):
        position += step
        column = tokens[np.uint32(position)]
        if column < 0:
            break
        size = _add(row, seen, size, column, weights[distance])
    return size


@inlined
def _rank(word: int, groups: int) -> int:
    """Orders words by group, then by number."""
    return (word & (groups - 1)) << 32 | word


@inlined
def _drain(
    row: Ints, columns: Ints, sums: Ints, start: int, stop: int, groups: int, least_rank: int
) -> int:
    """Empty the row into `sums`, drop the columns of lower rank, and return the new `stop`."""
    kept = start
    for cell in range(start, stop):
        column = np.uint32(columns[cell])
        columns[kept], sums[kept] = column, row[column]
        row[column] = 0
        kept += _rank(np.int64(column), groups) >= least_rank
    return kept


@kernel
def count_rows(
    index: tuple[Ints, Ints, Ints],
    weights: tuple[Ints, Ints],
    words: Ints,
    groups: int,
    triangle: bool,
    row: Ints,
    out: tuple[Ints, Ints, Ints],
) -> None:
    """Fill `out` with the sparse rows of `words`. `row` is all zeros, before and after."""
    tokens, positions, firsts = index
    before, after = weights
    starts, columns, sums = out
    last, size = len(positions) - 1, 0
    for number in range(len(words)):
        word = words[number]
        for occurrence in range(firsts[word], firsts[word + 1]):
            coming = positions[min(occurrence + WINDOWS_AHEAD, last)]
            prefetch(tokens, coming - len(before))
            prefetch(tokens, coming)
            prefetch(tokens, coming + len(after))
            size = _add_side(row, columns, size, tokens, positions[occurrence], -1, before)
            size = _add_side(row, columns, size, tokens, positions[occurrence], 1, after)
        least_rank = _rank(word, groups) if triangle else 0
        size = _drain(row, columns, sums, starts[number], size, groups, least_rank)
        starts[number + 1] = size


@kernel
def sum_rows(parts: tuple[Ints, Ints, Ints], row: Ints, out: tuple[Ints, Ints, Ints]) -> None:
    """Add up several counts of the same rows. The starts in `parts` have a line for each count."""
    part_starts, part_columns, part_sums = parts
    starts, columns, sums = out
    size = 0
    for number in range(len(starts) - 1):
        for part in range(len(part_starts)):
            for cell in range(part_starts[part, number], part_starts[part, number + 1]):
                size = _add(row, columns, size, part_columns[cell], part_sums[cell])
        starts[number + 1] = _drain(row, columns, sums, starts[number], size, 1, 0)
