"""GloVe's cells, and the AdaGrad steps over them.

The counts are symmetric, so a stored cell (i, j) stands for two steps: word i with context j, and
word j with context i. They share no row, which lets the CPU overlap them.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from nearword.runtime.arrays import Array, Floats, Ints
from nearword_trainer.kernels.compiling import inlined, kernel
from nearword_trainer.kernels.matrices import LINE, prefetch_row
from nearword_trainer.kernels.simd import LANES, broadcast, fma, load, store, total

# `row` and `column` are places within their groups; the target is log N and the weight f(N).
CELL = np.dtype(
    [("row", np.uint16), ("column", np.uint16), ("target", np.float32), ("weight", np.float32)],
    align=True,
)
POWER = 0.75
CELLS_AHEAD = 2
# A pair that never occurs weighs as much as one with this count.
UNSEEN_WEIGHS_AS = 0.4

# The word in slot s has row 2s, and row 2s + 1 as a context. A row is a vector, then these numbers.
EXTRAS = 4
BIAS, BIAS_SUM, VECTOR_SUM, SQUARED_LENGTH = range(EXTRAS)

# The learning rate, and the share of a gradient's squared length that goes to its row's sum.
Rates = tuple[float, float]


@inlined
def _next_random(random: Any) -> Any:
    return random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@kernel
def add_unseen(
    band: tuple[Ints, Ints, Ints, Ints],
    pool: Ints,
    firsts: Ints,
    strides: Array,
    seed: int,
    last_rows: Ints,
    out: tuple[Ints, Ints, Ints],
) -> None:
    """Copy a band to `out`, and add cells with a sum of 0 for some columns that a row lacks.

    Row `n` draws one column from each `strides[n]` entries of `pool[firsts[n]:]`. `last_rows` has
    an entry for each column, and starts below 0.
    """
    words, starts, columns, sums = band
    new_starts, new_columns, new_sums = out
    size, random = 0, np.uint64(seed)
    for number in range(len(words)):
        for source in range(starts[number], starts[number + 1]):
            new_columns[size], new_sums[size] = columns[source], sums[source]
            last_rows[columns[source]] = number
            size += 1
        for draw in range(math.ceil((len(pool) - firsts[number]) / strides[number])):
            random = _next_random(random)
            fraction = np.int64(random >> np.uint64(33)) / (1 << 31)
            place = firsts[number] + int((draw + fraction) * strides[number])
            if place < len(pool) and last_rows[pool[place]] != number:
                new_columns[size], new_sums[size] = pool[place], 0
                last_rows[pool[place]] = number
                size += 1
        new_starts[number + 1] = size


@kernel
def bucket_cells(
    band: tuple[Ints, Ints, Ints, Ints],
    unit: int,
    x_max: float,
    unseen_count: float,
    seed: int,
    cursors: Ints,
    firsts: Ints,
    cells: Array,
) -> None:
    """Put a band's cells into one shuffled bucket for each column group, from `firsts`.

    A cell with a sum of 0 is fitted to `unseen_count`.
    """
    words, starts, columns, sums = band
    groups, random = np.uint32(len(cursors)), np.uint64(seed)
    for number in range(len(words)):
        for source in range(starts[number], starts[number + 1]):
            column, group = divmod(np.uint32(columns[source]), groups)
            random = _next_random(random)
            # Fisher and Yates's shuffle, from the inside out.
            end, first = cursors[group], firsts[group]
            place = first + (np.int64(random >> np.uint64(33)) * (end - first + 1) >> 31)
            cursors[group] += 1
            cells[end] = cells[place]
            cell, count = cells[place], np.float32(sums[source] / unit)
            cell["row"], cell["column"] = np.uint32(words[number]) // groups, column
            cell["target"] = np.log(count if count else np.float32(unseen_count))
            count = count if count else np.float32(UNSEEN_WEIGHS_AS)
            cell["weight"] = min(1, np.float32(count / x_max) ** np.float32(POWER))


@inlined
def _dot(rows: Floats, word: int, context: int, width: int) -> float:
    # Two sums take turns, which halves the chain of additions that wait for each other.
    one = other = broadcast(0, LANES)
    for at in range(0, width, LANES):
        w, c = load(rows, (word, at), LANES), load(rows, (context, at), LANES)
        one, other = other, fma(w, c, one)
    return total(one + other)


@inlined
def _biases(rows: Floats, word: int, context: int, width: int) -> float:
    return rows[word, width + BIAS] + rows[context, width + BIAS]


@inlined
def _adapt(
    rows: Floats, row: int, width: int, slope: float, dot: float, other: float, rates: Rates
) -> float:
    """Step a row's bias and sums, and return how much of the other vector to take from it.

    `other` is that vector's squared length. Lengths follow from the step, with no pass over them.
    """
    rate, growth = rates
    amount = slope * (rate / np.sqrt(rows[row, width + VECTOR_SUM]))
    rows[row, width + BIAS] -= slope / np.sqrt(rows[row, width + BIAS_SUM])
    rows[row, width + BIAS_SUM] += slope * slope
    rows[row, width + VECTOR_SUM] += slope * slope * growth * other
    rows[row, width + SQUARED_LENGTH] += amount * (amount * other - dot - dot)
    return amount


@inlined
def _step(
    rows: Floats, word: int, context: int, width: int, slope: float, dot: float, rates: Rates
) -> None:
    """Move both rows against the gradient. `slope` is the cell's weight times its error."""
    word_length = rows[word, width + SQUARED_LENGTH]
    context_length = rows[context, width + SQUARED_LENGTH]
    of_context = _adapt(rows, word, width, slope, dot, context_length, rates)
    of_word = _adapt(rows, context, width, slope, dot, word_length, rates)
    for at in range(0, width, LANES):
        w, c = load(rows, (word, at), LANES), load(rows, (context, at), LANES)
        store(rows, (word, at), fma(-of_context, c, w))
        store(rows, (context, at), fma(-of_word, w, c))


@inlined
def _rows_of(cell: Any, firsts: tuple[int, int]) -> tuple[Any, Any]:
    return np.uint32(2 * (firsts[0] + cell["row"])), np.uint32(2 * (firsts[1] + cell["column"]))


@cache
def cell_trainer(width: int) -> Any:
    """The kernel for vectors padded to `width`, a multiple of LANES."""
    both_rows = 2 * LINE * math.ceil((width + EXTRAS) / LINE)

    @kernel
    def train_cells(
        cells: Array, rows: Floats, firsts: tuple[int, int], rates: Rates
    ) -> tuple[float, int]:
        """Return the summed loss and the steps taken. `firsts` are the two groups' first slots."""
        loss, steps = 0.0, 0
        for number in range(len(cells)):
            cell = cells[number]
            i, j = _rows_of(cell, firsts)
            dot, mirror_dot = _dot(rows, i, j + 1, width), _dot(rows, j, i + 1, width)
            error = dot + _biases(rows, i, j + 1, width) - cell["target"]
            mirror_error = mirror_dot + _biases(rows, j, i + 1, width) - cell["target"]
            slope = cell["weight"] * error
            # A word beside itself has no mirror. A branch here would keep the steps apart.
            mirror_slope = cell["weight"] * np.float32(i != j) * mirror_error

            coming = _rows_of(cells[min(number + CELLS_AHEAD, len(cells) - 1)], firsts)
            prefetch_row(rows, coming[0], both_rows)
            prefetch_row(rows, coming[1], both_rows)

            _step(rows, i, j + 1, width, slope, dot, rates)
            _step(rows, j, i + 1, width, mirror_slope, mirror_dot, rates)
            loss += slope * error + mirror_slope * mirror_error
            steps += 1 + (i != j)
        return loss, steps

    return train_cells
