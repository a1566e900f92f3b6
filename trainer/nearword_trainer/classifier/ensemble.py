"""Training the networks side by side, each in a process of its own.

Two small networks on a core each are both quicker and more accurate than one on two.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from typing import TypeVar

import numpy as np

from nearword.classifiers.recurrent import Recurrent
from nearword.runtime.progress import Progress, Step
from nearword_trainer.classifier.lesson import Lesson
from nearword_trainer.runtime.torch_process import TorchProcess

MEMBERS = 2
LEARN = "nearword_trainer.classifier.network:learn"
SECONDS_BETWEEN_REPORTS = 0.2
LOSS_SMOOTHING = 0.01

T = TypeVar("T")


class Member:
    def __init__(self, stack: ExitStack) -> None:
        self.done = 0
        self.loss: float | None = None
        self._process = stack.enter_context(TorchProcess("trains the classifier"))

    def learn(self, lesson: Lesson, seed: int) -> Recurrent:
        return self._process.call(LEARN, lesson, seed, report=self._heard)

    def _heard(self, terms: int, loss: float) -> None:
        self.done += terms
        self.loss = loss + (1 - LOSS_SMOOTHING) * ((self.loss or loss) - loss)


def train_ensemble(
    lesson: Lesson, seed: int, progress: Progress, meanwhile: Callable[[Callable[[], None]], T]
) -> tuple[Recurrent, T]:
    """`meanwhile` runs here as the workers train. It gets a function that shows their progress."""
    # The stack ends first: killing the workers is what frees the pool's threads.
    with ThreadPoolExecutor(MEMBERS) as pool, ExitStack() as stack:
        members = [Member(stack) for _ in range(MEMBERS)]
        seeds = np.random.SeedSequence(seed).generate_state(MEMBERS).tolist()
        futures = [pool.submit(m.learn, lesson, s) for m, s in zip(members, seeds, strict=True)]
        total = MEMBERS * lesson.budget

        def show(finished: bool = False) -> None:
            for future in futures:
                if future.done():
                    future.result()
            done = total if finished else min(sum(m.done for m in members), total - 1)
            progress(Step("Training the classifier", done, total, loss=members[0].loss))

        other = meanwhile(show)
        while wait(futures, SECONDS_BETWEEN_REPORTS).not_done:
            show()
        show(finished=True)
    arrays = zip(*(future.result() for future in futures), strict=True)
    return Recurrent(*map(np.concatenate, arrays)), other
