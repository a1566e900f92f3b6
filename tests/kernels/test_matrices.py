import numpy as np
import pytest

from nearword_trainer.kernels.matrices import TILE_REGISTERS, aligned_zeros, drop_padding, tiling
from nearword_trainer.kernels.simd import LANES
from support.settings import RANGES


def test_every_allowed_dimension_splits_into_tiles_that_fit_the_registers():
    for dim in range(1, RANGES["dim"][1] + 1):
        width, tile = tiling(dim)
        assert width % tile == tile % LANES == 0 and tile <= TILE_REGISTERS * LANES
        assert dim <= width < dim * 1.1 + LANES


@pytest.mark.parametrize("columns", [1, 16, 100])
def test_rows_start_on_cache_lines_and_lose_their_padding_intact(columns):
    numbers = np.random.default_rng(0).random((9000, columns), np.float32)
    matrix = aligned_zeros(len(numbers), columns)
    assert matrix.ctypes.data % 64 == matrix.strides[0] % 64 == 0
    matrix[:, :columns] = numbers
    packed = drop_padding(matrix, columns)
    assert packed.flags.c_contiguous and np.array_equal(packed, numbers)
