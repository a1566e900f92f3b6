"""Training the networks side by side, each in a process of its own.

That keeps torch away from faiss, whose OpenMP runtimes clash on macOS, and two small networks on
a core each are both quicker and more accurate than one on two.
"""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from typing import TypeVar

import numpy as np

from nearword.classifiers.recurrent import Recurrent
from nearword.errors import TrainingFailed
from nearword.progress import Progress, Step
from nearword_trainer.classifier.lesson import Lesson

MEMBERS = 2
WORKER = (sys.executable, "-P", "-m", "nearword_trainer.classifier.worker")
SECONDS_BETWEEN_REPORTS = 0.2
LOSS_SMOOTHING = 0.01

T = TypeVar("T")


class Member:
    def __init__(self, stack: ExitStack) -> None:
        self.done = 0
        self.loss: float | None = None
        self._errors = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._process = subprocess.Popen(
            WORKER, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors
        )
        stack.callback(self._process.wait)
        stack.callback(self._process.kill)

    def learn(self, lesson: Lesson, seed: int) -> Recurrent:
        to_worker, from_worker = self._process.stdin, self._process.stdout
        assert to_worker is not None and from_worker is not None
        with from_worker, suppress(OSError, EOFError, pickle.UnpicklingError):
            with to_worker:
                pickle.dump((lesson, seed), to_worker)
            while not isinstance(message := pickle.load(from_worker), Recurrent):
                terms, loss = message
                self.done += terms
                self.loss = loss + (1 - LOSS_SMOOTHING) * ((self.loss or loss) - loss)
            return message
        self._process.kill()
        status = self._process.wait()
        self._errors.seek(0)
        said = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise TrainingFailed(
            f"The process that trains the classifier stopped: {said or f'status {status}'}. "
            "Check that `import torch` works and that there is enough memory."
        )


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
