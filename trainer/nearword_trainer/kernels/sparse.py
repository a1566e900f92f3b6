"""Products of a sparse matrix with a few dense columns."""

from nearword.runtime.arrays import Floats, Ints
from nearword_trainer.kernels.compiling import kernel
from nearword_trainer.kernels.matrices import prefetch_row
from nearword_trainer.kernels.simd import broadcast, fma, load, store

# The columns that are multiplied together. More would fall out of the cache.
PANEL = 32
CELLS_AHEAD = 96


@kernel
def there_and_back(
    rows: tuple[Ints, Ints, Floats], right: Floats, left: Floats, back: Floats
) -> None:
    """For some sparse rows A, set `left` to `A @ right`, and add `A.T @ left` to `back`.

    Each row is used both ways while it is in cache, so A needs no transposed copy.
    """
    starts, columns, values = rows
    last = len(columns) - 1
    for row in range(len(left)):
        cells, summed = range(starts[row], starts[row + 1]), broadcast(0, PANEL)
        for cell in cells:
            prefetch_row(right, columns[min(cell + CELLS_AHEAD, last)], PANEL)
            summed = fma(load(right, (columns[cell], 0), PANEL), values[cell], summed)
        store(left, (row, 0), summed)
        for cell in cells:
            prefetch_row(back, columns[min(cell + CELLS_AHEAD, last)], PANEL)
            place = columns[cell], 0
            store(back, place, fma(summed, values[cell], load(back, place, PANEL)))
