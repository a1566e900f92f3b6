"""Training word2vec on this machine's threads."""

import logging
import math
from collections.abc import Callable, Iterable

from nearword_trainer.algorithms.architectures import Architecture
from nearword_trainer.algorithms.epochs import StepResult, run_epochs
from nearword_trainer.algorithms.interface import Fitted
from nearword_trainer.algorithms.word2vec.blocks import Blocks
from nearword_trainer.algorithms.word2vec.learner import Learner, WordLearner
from nearword_trainer.algorithms.word2vec.parallel import DeterministicRounds, Hogwild
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.kernels.matrices import drop_padding
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings
from nearword_trainer.runtime.threads import ThreadPool


def fit(architecture: Architecture, corpus: EncodedCorpus, settings: Settings, run: Run) -> Fitted:
    """Train one vector for each word."""
    learner = WordLearner(architecture, len(corpus.words), settings, run.seed, run.threads)
    # On a first run, another process compiles the other kernels meanwhile.
    learner.compile()
    losses = run_learner(learner, corpus, settings, run)
    dim = settings.dim
    return Fitted(drop_padding(learner.inputs, dim), drop_padding(learner.outputs, dim), losses)


def run_learner(
    learner: Learner, corpus: EncodedCorpus, settings: Settings, run: Run
) -> list[float]:
    """Train `learner` on this machine's threads, and return each epoch's loss."""
    schedule = DeterministicRounds if run.deterministic else Hogwild
    size = schedule.block_size(corpus.length, run.threads, settings.epochs)
    blocks = Blocks(learner.architecture, corpus, settings, run.seed, size)
    with ThreadPool(run.threads) as workers:
        epoch = schedule(learner, blocks, workers).epoch
        return run_schedule(epoch, learner, settings, run, corpus.length)


def run_schedule(
    epoch: Callable[[int], Iterable[StepResult]],
    learner: Learner,
    settings: Settings,
    run: Run,
    size: int,
) -> list[float]:
    """`run_epochs` with word2vec's checkpoint arrays and its bounds on the loss."""
    arrays = {"inputs": learner.inputs, "outputs": learner.outputs}
    untrained_loss = (1 + settings.negatives) * math.log(2)
    losses = run_epochs(epoch, arrays, settings, run, size=size, worst_loss=2 * untrained_loss)
    if not any(losses):
        logging.getLogger("nearword").warning(
            "No two words were left on one line, so the vectors are random. "
            "Give more text or longer lines, or `subsample=0`."
        )
    return losses
