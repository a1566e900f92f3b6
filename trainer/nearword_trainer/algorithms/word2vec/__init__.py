"""word2vec: skip-gram and CBOW with negative sampling (Mikolov et al. 2013).

The pairs of a window share its negatives (Ji et al. 2016).
"""

import logging
import math
from collections.abc import Callable, Iterable
from functools import partial

from nearword_trainer.algorithms.epochs import StepResult, run_epochs
from nearword_trainer.algorithms.interface import Algorithm, DataParallel, Fitted
from nearword_trainer.algorithms.word2vec.blocks import Blocks
from nearword_trainer.algorithms.word2vec.learner import Learner, WordLearner
from nearword_trainer.algorithms.word2vec.parallel import DeterministicRounds, Hogwild
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.kernels.matrices import drop_padding
from nearword_trainer.kernels.word2vec import KernelFactory, cbow_kernel, skipgram_kernel
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings
from nearword_trainer.runtime.threads import ThreadPool

DEFAULTS = {"dim": 100, "window": 5, "negatives": 5, "subsample": 1e-4, "epochs": 5}


def fit(kernel_for: KernelFactory, corpus: EncodedCorpus, settings: Settings, run: Run) -> Fitted:
    """Train one vector for each word with the given kernel."""
    learner = WordLearner(kernel_for, len(corpus.words), settings, run.seed, run.threads)
    losses = run_learner(learner, corpus, settings, run)
    dim = settings.dim
    return Fitted(drop_padding(learner.inputs, dim), drop_padding(learner.outputs, dim), losses)


def run_learner(
    learner: Learner, corpus: EncodedCorpus, settings: Settings, run: Run
) -> list[float]:
    """Train `learner` on this machine's threads, and return each epoch's loss."""
    schedule = DeterministicRounds if run.deterministic else Hogwild
    blocks = Blocks(corpus, settings, run.seed, schedule.block_size(corpus.length, run.threads))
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
            "Give more text or longer lines, or --subsample 0."
        )
    return losses


SGNS = Algorithm(
    {**DEFAULTS, "learning_rate": 0.025},
    partial(fit, skipgram_kernel),
    torch_fit="nearword_trainer.backends.torch.sgns:fit",
    cluster=DataParallel(skipgram_kernel),
)
CBOW = Algorithm(
    {**DEFAULTS, "learning_rate": 0.05},
    partial(fit, cbow_kernel),
    cluster=DataParallel(cbow_kernel, averages_context=True),
)
