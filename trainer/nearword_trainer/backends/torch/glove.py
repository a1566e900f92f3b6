"""GloVe's AdaGrad steps in large batches. The counting is the CPU's, and the cells move once."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nearword_trainer.algorithms.epochs import run_epochs
from nearword_trainer.algorithms.glove import WORST_LOSS, Parameters, count_cells
from nearword_trainer.algorithms.interface import Fitted
from nearword_trainer.backends.torch.batches import (
    DeviceResult,
    DeviceWeights,
    batch_size,
    damping,
    summed_by_row,
)
from nearword_trainer.cooccurrence.spool import open_spool
from nearword_trainer.cooccurrence.tiles import Tile, choose_groups
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.kernels.glove import BIAS, BIAS_SUM, VECTOR_SUM
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings

# Two biases and two vectors all correct the same error at once.
STIFFNESS = 2


class Cells(NamedTuple):
    """Co-occurrence cells on the device.

    `slots` is [cell, 2]. As in the kernels, a cell also stands for its mirror image.
    """

    slots: Tensor
    targets: Tensor
    weights: Tensor


def fit(corpus: EncodedCorpus, settings: Settings, run: Run, device: torch.device) -> Fitted:
    """Count on the CPU, and train GloVe on `device`."""
    groups = choose_groups(len(corpus.words))
    model = Parameters(len(corpus.words), groups, settings)
    model.randomize(run.seed)
    torch.manual_seed(run.seed)
    with open_spool(run.folder / "cells.bin", settings.memory // 2) as spool:
        tiles = list(chain(*count_cells(corpus, settings, run, groups, spool)))
        cells = upload(tiles, model.group_size, device)
    del tiles
    count = len(cells.targets)
    parts = math.ceil(count / batch_size(count, 4 * settings.dim))
    batches = [Cells(*b) for b in zip(*(a.tensor_split(parts) for a in cells), strict=True)]

    def steps(_: int, *weights: Tensor) -> Iterator[DeviceResult]:
        for batch in (batches[number] for number in torch.randperm(parts).tolist()):
            yield len(batch.targets), step(batch, settings.learning_rate, *weights)

    arrays = {"vectors": model.vectors, "biases": model.extras[:, BIAS]}
    arrays |= {"vector_sums": model.extras[:, VECTOR_SUM], "bias_sums": model.extras[:, BIAS_SUM]}
    epoch = partial(DeviceWeights(list(arrays.values()), device, run.seed).epoch, steps)
    return model.fitted(
        run_epochs(epoch, arrays, settings, run, size=count, unit="pairs", worst_loss=WORST_LOSS)
    )


def upload(tiles: Sequence[Tile], group_size: int, device: torch.device) -> Cells:
    """Move the tiles' cells to the device, shuffled.

    Each cell goes to a random place, so that any slice is a fair batch.
    """
    count = sum(tile.size for tile in tiles)
    slots = torch.empty((count, 2), dtype=torch.int32, device=device)
    cells = Cells(slots, *torch.empty((2, count), device=device))
    places = torch.randperm(count, device=device).split([tile.size for tile in tiles])
    for tile, own_places in zip(tiles, places, strict=True):
        read = np.concatenate(list(tile.read()))
        firsts = np.array(tile.groups, np.int32) * group_size
        columns = np.c_[read["row"], read["column"]] + firsts, read["target"], read["weight"]
        for tensor, column in zip(cells, columns, strict=True):
            tensor[own_places] = torch.from_numpy(column.copy()).to(device)
    return cells


def step(
    cells: Cells,
    rate: float,
    vectors: Tensor,
    biases: Tensor,
    vector_sums: Tensor,
    bias_sums: Tensor,
) -> Tensor:
    """Train on one batch, and return its summed loss and its number of examples.

    The word in slot s has row 2s, and row 2s + 1 as a context.
    """
    one, other = 2 * cells.slots.long().T
    rows = torch.cat([one, other, other + 1, one + 1])
    # A word beside itself has no mirror.
    weights = torch.cat([cells.weights, cells.weights * (one != other)])
    gathered = vectors.index_select(0, rows).unflatten(0, (2, -1))
    errors = (gathered[0, :, None] @ gathered[1, :, :, None]).flatten() - cells.targets.repeat(2)
    errors += biases.index_select(0, rows).view(2, -1).sum(dim=0)
    partner_lengths = torch.linalg.vector_norm(gathered, dim=2).square_().flip(0).flatten()
    slopes, both_weights = (weights * errors).repeat(2), weights.repeat(2)

    def amounts(sums: Tensor, step_size: float, curvature: Tensor) -> Tensor:
        step_sizes = step_size * sums.index_select(0, rows).rsqrt_()
        # Only the other cells' steps count, so a row that is met once steps as in the kernels.
        relative_steps = summed_by_row(rows, own := curvature * step_sizes, len(sums)) - own
        return -slopes * step_sizes * damping(STIFFNESS * relative_steps)

    biases.index_add_(0, rows, amounts(bias_sums, 1, both_weights))
    partner_steps = amounts(vector_sums, rate, both_weights * (partner_lengths + 1))
    gathered *= partner_steps.view(2, -1, 1).flip(0)
    vectors.index_add_(0, rows.view(2, -1).flip(0).flatten(), gathered.flatten(0, 1))
    squares = slopes.square()
    bias_sums.index_add_(0, rows, squares)
    vector_sums.index_add_(0, rows, squares * partner_lengths * (rate**2 / vectors.shape[1]))
    return torch.stack([(weights * errors.square()).sum(), (weights > 0).sum()])
