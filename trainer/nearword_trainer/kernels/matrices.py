"""Matrices laid out for the kernels: rows on cache lines, in huge pages where there are any."""

import math

import numpy as np

from nearword.runtime.arrays import Floats
from nearword_trainer.kernels.compiling import inlined
from nearword_trainer.kernels.simd import LANES, REGISTERS, fma, load, prefetch, store

LINE_BYTES = 64
LINE = LINE_BYTES // 4
# Three registers in 16 stay free for operands.
TILE_REGISTERS = REGISTERS * 13 // 16


def tiling(dim: int) -> tuple[int, int]:
    """(width, tile): a kernel works on `width` columns, in equal tiles that fit the registers."""
    registers = math.ceil(dim / LANES)
    tiles = math.ceil(registers / TILE_REGISTERS)
    tile = math.ceil(registers / tiles) * LANES
    return tiles * tile, tile


def aligned_zeros(rows: int, columns: int) -> Floats:
    """A float32 matrix of zeros whose rows start on cache lines.

    Rows are padded to whole cache lines. numpy itself asks for huge pages from 4 MB on.
    """
    stride = math.ceil(columns / LINE) * LINE
    memory = np.zeros(rows * stride + LINE, np.float32)
    skip = -memory.ctypes.data % LINE_BYTES // memory.itemsize
    return memory[skip : skip + rows * stride].reshape(rows, stride)


def drop_padding(matrix: Floats, columns: int) -> Floats:
    """The first columns as a contiguous matrix. It takes over the memory, to need no more."""
    packed = matrix.reshape(-1)[: len(matrix) * columns].reshape(len(matrix), columns)
    for start in range(0, len(matrix), 4096):
        packed[start : start + 4096] = matrix[start : start + 4096, :columns]
    return packed


@inlined
def prefetch_tile(matrix: Floats, row: int, column: int, size: int) -> None:
    for line in range(0, size, LINE):
        prefetch(matrix, (row, column + line))


@inlined
def prefetch_row(matrix: Floats, row: int, width: int) -> None:
    prefetch_tile(matrix, row, 0, width)


@inlined
def add_row(matrix: Floats, row: int, changes: Floats, change: int, scale: float) -> None:
    """Add `scale` times `changes[change]` to `matrix[row]`."""
    for column in range(0, matrix.shape[1], LINE):
        step = load(changes, (change, column), LINE)
        store(matrix, (row, column), fma(step, scale, load(matrix, (row, column), LINE)))
