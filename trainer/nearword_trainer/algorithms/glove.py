"""GloVe (Pennington et al. 2014): vectors whose dot products fit the log co-occurrence counts."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from nearword.runtime.arrays import Ints
from nearword_trainer.algorithms import tuning
from nearword_trainer.algorithms.epochs import StepResult, run_epochs
from nearword_trainer.algorithms.interface import Algorithm, BlockParallel, Fitted
from nearword_trainer.cooccurrence import Window, count_cooccurrences
from nearword_trainer.cooccurrence.counter import nothing_to_count
from nearword_trainer.cooccurrence.spool import Spool, open_spool
from nearword_trainer.cooccurrence.tiles import (
    CellMaker,
    Tile,
    balance_tiles,
    choose_groups,
    stratify,
    visiting_order,
)
from nearword_trainer.cooccurrence.unseen import UnseenPairs
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.kernels import glove as kernels
from nearword_trainer.kernels.matrices import aligned_zeros
from nearword_trainer.kernels.simd import LANES
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings
from nearword_trainer.runtime.threads import ThreadPool

# Cells times dimensions in one task: short enough for Ctrl-C, long enough to hide its hand-over.
MAX_WORK = 1 << 27
MIN_WORK = 1 << 19
# Worse than predicting 0 for the largest count there can be.
WORST_LOSS = 1000
# A pair that never occurs counts as this share of one that meets once, at the window's edge.
UNSEEN_SHARE = 1 / 8


def fit(corpus: EncodedCorpus, settings: Settings, run: Run) -> Fitted:
    """Count co-occurrences, and train GloVe on them.

    Every run is deterministic: the vectors depend on neither the threads nor the memory.
    """
    groups = choose_groups(len(corpus.words))
    with open_spool(run.folder / "cells.bin", settings.memory // 2) as spool:
        strata = count_cells(corpus, settings, run, groups, spool)
        model = Parameters(len(corpus.words), groups, settings)
        model.randomize(run.seed)
        losses = _train(model, strata, settings, run)
    return model.fitted(losses)


def window(settings: Settings) -> Window:
    """GloVe's symmetric window, in which a context at distance d weighs 1 / d to some power."""
    weights = [1 / distance**settings.distance_power for distance in range(1, settings.window + 1)]
    return Window(weights, weights)


def cell_maker(counts: Ints, settings: Settings, groups: int, seed: int) -> CellMaker:
    """How a corpus with these word counts gets its cells."""
    unseen = UnseenPairs(counts, groups, settings.unseen_pairs) if settings.unseen_pairs else None
    unseen_count = UNSEEN_SHARE * window(settings).after[-1]
    return CellMaker(groups, settings.x_max, seed, unseen, unseen_count)


def count_cells(
    corpus: EncodedCorpus, settings: Settings, run: Run, groups: int, spool: Spool
) -> list[list[Tile]]:
    """Count co-occurrences into `spool`, and return their tiles, stratum by stratum."""
    use = partial(cell_maker(corpus.counts, settings, groups, run.seed).spooled, spool)
    memory = settings.memory // 2
    bands = count_cooccurrences(
        corpus, window(settings), use, run, memory=memory, groups=groups, triangle=True
    )
    if strata := stratify(list(bands), groups):
        return strata
    raise nothing_to_count()


class Parameters:
    """Vectors, biases and AdaGrad's sums. The words of a group have neighbouring slots."""

    def __init__(self, vocabulary: int, groups: int, settings: Settings) -> None:
        self.dim, self.group_size = settings.dim, math.ceil(vocabulary / groups)
        places, of_group = np.divmod(np.arange(vocabulary), groups)
        self.slots = of_group * self.group_size + places
        width = math.ceil(self.dim / LANES) * LANES
        self.rows = aligned_zeros(2 * groups * self.group_size, width + kernels.EXTRAS)
        self.vectors, self.extras = self.rows[:, : self.dim], self.rows[:, width:]
        self.extras[:, [kernels.BIAS_SUM, kernels.VECTOR_SUM]] = 1
        # As in the authors' program, a sum grows by the square of the gradient times the rate.
        rate = settings.learning_rate
        self._rates = np.float32(rate), np.float32(rate**2 / self.dim)
        self._train_cells = kernels.cell_trainer(width)

    def randomize(self, seed: int) -> None:
        """Set the initial vectors.

        A word's two vectors start close together, so that less of them cancels in W + C.
        """
        random, shape = np.random.default_rng(seed), (2, self.group_size, self.dim)
        for start in range(0, len(self.rows), 2 * self.group_size):
            shared, jitter = (random.random(shape, np.float32) - 0.5) / (2 * math.sqrt(self.dim))
            vectors = self.vectors[start : start + 2 * self.group_size]
            vectors[0::2], vectors[1::2] = shared, shared + jitter / 20
        self.extras[:, kernels.SQUARED_LENGTH] = np.einsum("ij,ij->i", self.vectors, self.vectors)

    def train(self, tiles: Sequence[Tile]) -> StepResult:
        """Take an AdaGrad step for every cell of the tiles."""
        loss, steps = 0.0, 0
        for tile in tiles:
            firsts = tile.groups[0] * self.group_size, tile.groups[1] * self.group_size
            for cells in tile.read():
                more_loss, more_steps = self._train_cells(cells, self.rows, firsts, self._rates)
                loss, steps = loss + more_loss, steps + more_steps
        return StepResult(sum(tile.size for tile in tiles), loss, steps)

    def fitted(self, losses: list[float]) -> Fitted:
        """The result, in the vocabulary's order. `finish` adds the context vectors."""
        return Fitted(self.vectors[2 * self.slots], self.vectors[2 * self.slots + 1], losses)


def _train(
    model: Parameters, strata: list[list[Tile]], settings: Settings, run: Run
) -> list[float]:
    sizes = [sum(tile.size for tile in stratum) for stratum in strata]
    tasks = [
        balance_tiles(stratum, _count_tasks(size * settings.dim, run.threads))
        for stratum, size in zip(strata, sizes, strict=True)
    ]

    def epoch(number: int) -> Iterator[StepResult]:
        for stratum in visiting_order(strata, run.seed, number):
            yield from workers.map(lambda _, tiles: model.train(tiles), tasks[stratum])

    arrays = {"rows": model.rows}
    with ThreadPool(run.threads) as workers:
        return run_epochs(
            epoch, arrays, settings, run, size=sum(sizes), unit="pairs", worst_loss=WORST_LOSS
        )


def _count_tasks(work: int, threads: int) -> int:
    return min(threads * math.ceil(work / threads / MAX_WORK), math.ceil(work / MIN_WORK))


GLOVE = Algorithm(
    {
        "dim": 100,
        "window": 10,
        "epochs": 15,
        "learning_rate": 0.05,
        "x_max": 10,
        "distance_power": 1.0,
        "unseen_pairs": 0.0,
        "context_weight": 1.0,
        "center": False,
        "memory": 2 << 30,
    },
    fit,
    tune=tuning.glove,
    torch_fit="nearword_trainer.backends.torch.glove:fit",
    cluster=BlockParallel(),
)
