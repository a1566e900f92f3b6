"""How the changes that threads made to copies of one row are put together."""

import numpy as np
import pytest

from nearword_trainer.algorithms.word2vec.parallel import SHARDS, RowCopies
from nearword_trainer.kernels.copies import copy_hot_rows, merge_hot_rows
from nearword_trainer.kernels.matrices import aligned_zeros

AXES = np.eye(16, dtype=np.float32)


@pytest.mark.parametrize("parts", [1, 4])
def test_shards_add_up_unless_they_each_settled_the_same_error(parts):
    matrix = aligned_zeros(100, 16)
    matrix += 1
    expected = matrix.copy()
    curvatures = np.full(100, 9, np.float32)
    curvatures[90] = 0
    copies = RowCopies(matrix, 4, parts, curvatures)
    for shard in range(SHARDS):
        own = copies.take(shard, np.array([70, 40, shard, 90], np.int32))
        own[:4] += AXES[[shard, 0, 1, 0]]
    for part in range(parts):
        copies.merge(part, SHARDS, 0.5)
    expected[70] += AXES[:SHARDS].sum(axis=0)
    expected[40] += AXES[0]
    expected[90] += SHARDS * AXES[0]
    expected[:SHARDS] += AXES[1]
    np.testing.assert_allclose(matrix, expected, rtol=1e-5)


def test_a_returned_row_adds_only_what_other_threads_have_not():
    matrix, originals = aligned_zeros(8, 16), aligned_zeros(3, 16)
    matrix[:5] = 1
    targets = np.array([0, 4, 2, 3], np.int32)
    copy_hot_rows(matrix, 5, originals, targets)
    matrix[5:] += AXES[0]
    matrix[1] += AXES[0]
    matrix[2] += AXES[1]
    merge_hot_rows(matrix, 5, originals, np.ones(5, np.float32), 1.0)
    assert targets.tolist() == [5, 4, 7, 3]
    np.testing.assert_allclose(matrix[:3], 1 + np.stack([AXES[0], AXES[0], AXES[0] + AXES[1]]))
