"""Training in large batches: their size, a damped step, and weights that stay on the device."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from nearword.runtime.arrays import Floats
from nearword_trainer.algorithms.epochs import StepResult

# Fewer steps than this cannot learn what the one-at-a-time kernels do.
STEPS_PER_EPOCH = 256
MIN_BATCH_SIZE, MAX_BATCH_SIZE = 1 << 8, 1 << 17
# Bounds each of a step's temporary arrays.
MAX_ELEMENTS = 1 << 25
SECONDS_BETWEEN_REPORTS = 0.2

# A step's units of progress, and its summed loss and number of examples, still on the device.
DeviceResult = tuple[int, Tensor]


def batch_size(examples: int, width: int) -> int:
    """The number of examples in a batch.

    It shapes the result, so it does not depend on the device.
    """
    wanted = min(examples // STEPS_PER_EPOCH, MAX_BATCH_SIZE, MAX_ELEMENTS // width)
    return max(wanted, MIN_BATCH_SIZE)


def summed_by_row(rows: Tensor, values: Tensor, count: int) -> Tensor:
    """For each of `rows`, the sum of `values` over every place that names the same row."""
    sums = values.new_zeros(count).index_add_(0, rows, values)
    return sums.index_select(0, rows)


def damping(relative_step: Tensor) -> Tensor:
    """The fraction of a batch's summed step that a row should take.

    `relative_step`, or p, is how many times over that step would reach the row's optimum. One
    example after another, each would find less left to correct, and the row would go 1 - exp(-p)
    of the way. A rare word's p is near 0 and it takes the whole step; that of "the" can be
    thousands.
    """
    p = relative_step.clamp(min=1e-6)
    return -torch.expm1(-p) / p


class DeviceWeights:
    """Copies of `arrays` on the device, written back after each epoch.

    The arrays are what `run_epochs` restores, checks and saves.
    """

    def __init__(self, arrays: Sequence[Floats], device: torch.device, seed: int) -> None:
        self._arrays, self._device, self._seed = arrays, device, seed
        self._tensors: list[Tensor] = []

    def epoch(
        self, steps: Callable[..., Iterable[DeviceResult]], number: int
    ) -> Iterator[StepResult]:
        """Run `steps(number, *tensors)`, and wait for the device only now and then."""
        torch.manual_seed(int(np.random.default_rng([self._seed, number]).integers(1 << 62)))
        if not self._tensors:
            self._tensors = [torch.tensor(a, device=self._device) for a in self._arrays]
        done, sums, reported = 0, torch.zeros(2, device=self._device).double(), time.monotonic()
        for units, more in steps(number, *self._tensors):
            done, sums = done + units, sums + more
            if time.monotonic() - reported > SECONDS_BETWEEN_REPORTS:
                yield StepResult(done, *sums.tolist())
                done, sums, reported = 0, torch.zeros_like(sums), time.monotonic()
        yield StepResult(done, *sums.tolist())
        for array, tensor in zip(self._arrays, self._tensors, strict=True):
            torch.from_numpy(array).copy_(tensor)
