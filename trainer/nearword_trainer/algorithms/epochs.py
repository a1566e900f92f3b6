"""The loop that every iterative algorithm shares: progress, losses, checkpoints, divergence."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Array
from nearword.runtime.errors import TrainingFailed
from nearword.runtime.progress import Step
from nearword_trainer.runtime.checkpoint import State
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings

# Far beyond any useful weight, and small enough that a vector's squared length fits a float32.
MAX_WEIGHT = 1e15


class StepResult(NamedTuple):
    """What one training task did: `done` units of progress, and a loss summed over `examples`."""

    done: int
    loss: float
    examples: float


def run_epochs(
    epoch: Callable[[int], Iterable[StepResult]],
    arrays: Mapping[str, Array],
    settings: Settings,
    run: Run,
    *,
    size: int,
    unit: str = "words",
    worst_loss: float = math.inf,
) -> list[float]:
    """Run the epochs that the checkpoint lacks, and return the mean loss of every epoch.

    `epoch(number)` trains `arrays` in place and does `size` units. For a resumed run to match an
    unbroken one, it must depend on nothing but its number, the seed and those arrays.
    """
    checkpoint = run.checkpoint()
    losses = _restore(checkpoint.restore(), arrays)
    for number in range(len(losses), settings.epochs):
        done, loss, examples, mean = number * size, 0.0, 0.0, 0.0
        for work in epoch(number):
            done, loss, examples = done + work.done, loss + work.loss, examples + work.examples
            mean = loss / examples if examples else 0.0
            if not math.isfinite(mean):
                raise _diverged(number, settings)
            run.progress(Step("Training", done, settings.epochs * size, unit, mean))
        if mean > worst_loss or not all(map(_is_bounded, arrays.values())):
            raise _diverged(number, settings)
        losses.append(mean)
        if len(losses) < settings.epochs:
            checkpoint.offer(State(losses, arrays))
    return losses


def _restore(state: State | None, arrays: Mapping[str, Array]) -> list[float]:
    if state is None:
        return []
    for name, array in arrays.items():
        array[...] = state.arrays[name]
    return state.losses


def _is_bounded(array: Array) -> bool:
    extremes = [array.min(initial=0), array.max(initial=0)]
    return bool(np.all(np.abs(extremes) < MAX_WEIGHT))


def _diverged(number: int, settings: Settings) -> TrainingFailed:
    return TrainingFailed(
        f"Training diverged in epoch {number + 1}: the loss grew instead of falling. "
        f"Give a `learning_rate` well below {settings.learning_rate:g}.",
        "learning_rate",
    )
