"""GloVe's cells, and the AdaGrad steps over them.

The counts are symmetric, so a stored cell (i, j) stands for two steps: word i with context j, and
word j with context i. They share no row, which lets the CPU overlap them.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from nearword.arrays import Array, Floats, Ints
from nearword_trainer.kernels.compiling import inlined, kernel
from nearword_trainer.kernels.matrices import LINE, prefetch_row
from nearword_trainer.kernels.simd import LANES, fma, load, store, total

# `row` and `column` are places within their groups; the target is log N and the weight f(N).
CELL = np.dtype(
    [("row", np.uint16), ("column", np.uint16), ("target", np.float32), ("weight", np.float32)],
    align=True,
)
POWER = 0.75
CELLS_AHEAD = 2

# The word in slot s has row 2s, and row 2s + 1 as a context. A row is a vector, then these numbers.
EXTRAS = 4
BIAS, BIAS_SUM, VECTOR_SUM, SQUARED_LENGTH = range(EXTRAS)

# The learning rate, and the share of a gradient's squared length that goes to its row's sum.
Rates = tuple[float, float]


@kernel
def deal_cells(
    band: tuple[Ints, Ints, Ints, Ints],
    unit: int,
    x_max: float,
    seed: int,
    cursors: Ints,
    firsts: Ints,
    cells: Array,
) -> None:
    """Deal a band's cells into one shuffled pile for each column group, starting at `firsts`."""
    words, starts, columns, sums = band
    groups, random = np.uint32(len(cursors)), np.uint64(seed)
    for number in range(len(words)):
        for source in range(starts[number], starts[number + 1]):
            column, group = divmod(np.uint32(columns[source]), groups)
            random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            # Fisher and Yates's shuffle, from the inside out.
            end, first = cursors[group], firsts[group]
            place = first + (np.int64(random >> np.uint64(33)) * (end - first + 1) >> 31)
            cursors[group] += 1
            cells[end] = cells[place]
            cell, count = cells[place], np.float32(sums[source] / unit)
            cell["row"], cell["column"] = np.uint32(words[number]) // groups, column
            cell["target"] = np.log(count)
            cell["weight"] = min(1, np.float32(count / x_max) ** np.float32(POWER))


@inlined
def _dot(rows: Floats, word: int, context: int, width: int, tile: int) -> float:
    dot: Any = np.float32(0)
    for at in range(0, width, tile):
        dot += total(load(rows, (word, at), tile) * load(rows, (context, at), tile))
    return dot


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
    rows: Floats, word: int, context: int, width: int, cell: Any, dot: float, rates: Rates
) -> float:
    """Move both rows against the gradient of the cell's loss, and return that loss."""
    error = dot + rows[word, width + BIAS] + rows[context, width + BIAS] - cell["target"]
    slope = cell["weight"] * error
    word_length = rows[word, width + SQUARED_LENGTH]
    context_length = rows[context, width + SQUARED_LENGTH]
    of_context = _adapt(rows, word, width, slope, dot, context_length, rates)
    of_word = _adapt(rows, context, width, slope, dot, word_length, rates)
    for at in range(0, width, LANES):
        w, c = load(rows, (word, at), LANES), load(rows, (context, at), LANES)
        store(rows, (word, at), fma(-of_context, c, w))
        store(rows, (context, at), fma(-of_word, w, c))
    return slope * error


@inlined
def _rows_of(cell: Any, firsts: tuple[int, int]) -> tuple[Any, Any]:
    return np.uint32(2 * (firsts[0] + cell["row"])), np.uint32(2 * (firsts[1] + cell["column"]))


@cache
def cell_trainer(width: int, tile: int) -> Any:
    both_rows = 2 * LINE * math.ceil((width + EXTRAS) / LINE)

    @kernel
    def train_cells(
        cells: Array, rows: Floats, firsts: tuple[int, int], rates: Rates
    ) -> tuple[float, int]:
        """Return the summed loss and the steps taken. `firsts` are the two groups' first slots."""
        loss, steps = 0.0, 0
        for number in range(len(cells)):
            i, j = _rows_of(cells[min(number + CELLS_AHEAD, len(cells) - 1)], firsts)
            prefetch_row(rows, i, both_rows)
            prefetch_row(rows, j, both_rows)
            cell = cells[number]
            i, j = _rows_of(cell, firsts)
            dot, mirrored = _dot(rows, i, j + 1, width, tile), _dot(rows, j, i + 1, width, tile)
            loss += _step(rows, i, j + 1, width, cell, dot, rates)
            if i != j:
                loss += _step(rows, j, i + 1, width, cell, mirrored, rates)
            steps += 1 + (i != j)
        return loss, steps

    return train_cells
