"""Training a classifier's BiLSTMs in parallel, each in a process of its own.

Two small networks on a core each are both quicker and more accurate than one on two.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import TypeVar

import numpy as np

from nearword.runtime.progress import Progress, Step
from nearword.text_models.classifiers.recurrent import BiLstmEnsemble
from nearword_trainer.classifier.dataset import UNGRADED, TrainingSet
from nearword_trainer.runtime.torch_process import TorchProcess

MEMBERS = 2
TRAIN = "nearword_trainer.classifier.network:train"
SECONDS_BETWEEN_REPORTS = 0.2
LOSS_SMOOTHING = 0.01
MAX_EPOCHS = 12
# Terms read in all, which bounds the time that any data takes.
MAX_TERMS_READ = 3_000_000
# Passes over a teacher's ungraded texts that come on top, so that they displace no graded ones.
UNGRADED_EPOCHS = 3

T = TypeVar("T")


def term_budget(training_set: TrainingSet) -> int:
    """The number of terms that each network trains on, over all epochs."""
    ungraded = int(training_set.texts.lengths[training_set.targets == UNGRADED].sum())
    return min(
        MAX_EPOCHS * len(training_set.texts.ids), MAX_TERMS_READ + UNGRADED_EPOCHS * ungraded
    )


def train_ensemble(
    training_set: TrainingSet,
    seed: int,
    progress: Progress,
    meanwhile: Callable[[Callable[[], None]], T],
) -> tuple[BiLstmEnsemble, T]:
    """Train the networks, and return them with the result of `meanwhile`.

    `meanwhile` runs here as the workers train. It gets a function that reports their progress.
    """
    # The stack ends first: killing the workers is what frees the pool's threads.
    with ThreadPoolExecutor(MEMBERS) as pool, ExitStack() as stack:
        members = [_Member(stack) for _ in range(MEMBERS)]
        seeds = np.random.SeedSequence(seed).generate_state(MEMBERS).tolist()
        futures = [
            pool.submit(m.train, training_set, s) for m, s in zip(members, seeds, strict=True)
        ]
        total = MEMBERS * term_budget(training_set)

        def report_progress(finished: bool = False) -> None:
            for future in futures:
                if future.done():
                    future.result()
            done = total if finished else min(sum(m.done for m in members), total - 1)
            progress(Step("Training the classifier", done, total, loss=members[0].loss))

        result = meanwhile(report_progress)
        while wait(futures, SECONDS_BETWEEN_REPORTS).not_done:
            report_progress()
        report_progress(finished=True)
    arrays = zip(*(future.result() for future in futures), strict=True)
    return BiLstmEnsemble(*map(np.concatenate, arrays)), result


class _Member:
    """One network's process, with its progress and smoothed loss."""

    def __init__(self, stack: ExitStack) -> None:
        self.done = 0
        self.loss: float | None = None
        self._process = stack.enter_context(TorchProcess("trains the classifier"))

    def train(self, training_set: TrainingSet, seed: int) -> BiLstmEnsemble:
        return self._process.call(TRAIN, training_set, seed, report=self._record_batch)

    def _record_batch(self, terms: int, loss: float) -> None:
        self.done += terms
        self.loss = loss + (1 - LOSS_SMOOTHING) * ((self.loss or loss) - loss)
