"""Sharing the compiling of a machine's first run with a second process, as numba uses one core."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from nearword.runtime.child_process import ChildError, ChildProcess
from nearword_trainer.algorithms.architectures import SKIPGRAM
from nearword_trainer.algorithms.epochs import StepResult
from nearword_trainer.algorithms.word2vec import run_learner
from nearword_trainer.algorithms.word2vec.learner import Learner
from nearword_trainer.cooccurrence.collocates import frequent_pairs
from nearword_trainer.corpus.encoded import LINE_END, TOKEN, EncodedCorpus
from nearword_trainer.kernels.compiling import cache_folder
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings


@contextmanager
def compiling_aside(scratch: Path, threads: int) -> Iterator[None]:
    """If no kernel is cached yet, have a child compile the small ones. Nothing waits for it."""
    if threads == 1 or (folder := cache_folder()) is None or any(folder.rglob("*.nbi")):
        yield
        return
    child = ChildProcess(capture_stderr=True)

    def ask() -> None:
        with suppress(ChildError):
            child.request(f"{__name__}:rehearse", [str(scratch / "rehearsal")])

    threading.Thread(target=ask, daemon=True).start()
    try:
        yield
    finally:
        child.kill()


class _Idle(Learner):
    def train_on_copies(self, *_: object, **__: object) -> StepResult:
        return StepResult(1, 1.0, 1)


def rehearse(scratch: str) -> None:
    """Run what follows the reading of a default run, on two words, but for the training step."""
    # Only now, since scipy takes long to load.
    from scipy import sparse

    from nearword_trainer.algorithms.svd import reduced_rows

    run, settings = (
        Run(Path(scratch)),
        Settings(dim=1, window=1, negatives=1, epochs=1, learning_rate=0.1),
    )
    run.folder.mkdir()
    np.array([0, 1, LINE_END], TOKEN).tofile(tokens := run.folder / "tokens.bin")
    corpus = EncodedCorpus(tokens, ["a", "b"], np.array([1, 1]), np.array([0, 3]))
    run_learner(_Idle(SKIPGRAM, 2, 2, settings, run.seed, run.threads), corpus, settings, run)
    frequent_pairs(corpus, run)
    reduced_rows(sparse.eye_array(2, dtype=np.float32, format="csr"), 1, 1, run)
