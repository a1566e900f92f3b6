"""Training word2vec on from another model's vectors, without leaving that model's space."""

import math
from dataclasses import replace

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.vectors.space import lengths
from nearword_trainer.algorithms.interface import Fitted, Start
from nearword_trainer.algorithms.word2vec.fitting import run_learner
from nearword_trainer.algorithms.word2vec.learner import WordLearner
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.kernels.word2vec import KernelFactory
from nearword_trainer.runtime.run import Run, labelled
from nearword_trainer.runtime.settings import Settings

# Vectors come in any scale. They are trained at this median length, which suits the rates.
WORKING_LENGTH = 3.0
# Negative sampling shifts every score by a constant, which centred vectors cannot express. So each
# word gets one more coordinate while it trains, which starts at this value.
BIAS = 1.5
# The context vectors are fitted for this share of --epochs, before those epochs start.
WARM_UP = 0.5
# An old word takes at most MAX_SHARE of the move that training made, and half of that if the
# corpus has it HALF_COUNT times.
MAX_SHARE, HALF_COUNT = 0.5, 100


def fit_from(
    kernel_for: KernelFactory, start: Start, corpus: EncodedCorpus, settings: Settings, run: Run
) -> Fitted:
    """Fit context vectors and new words around the known words, and then let those move too."""
    dim, known = settings.dim, start.known
    scale = WORKING_LENGTH / float(np.median(lengths(start.vectors[known])))
    settings = replace(settings, dim=dim + 1)
    learner = WordLearner(kernel_for, len(corpus.words), settings, run.seed, run.threads)
    learner.inputs[known, :dim] = start.vectors[known] * scale
    learner.inputs[:, dim] = BIAS
    learner.scales[known] = 0
    if not start.frozen:
        _warm_up(learner, corpus, settings, run)
        learner.scales[known] = 1
    losses = run_learner(learner, corpus, settings, run)
    trained = learner.inputs[:, :dim] / np.float32(scale)
    if start.frozen:
        return Fitted(np.where(known[:, None], start.vectors, trained), losses=losses)
    return Fitted(anchored(trained, start, corpus.counts), losses=losses)


def _warm_up(learner: WordLearner, corpus: EncodedCorpus, settings: Settings, run: Run) -> None:
    folder = run.folder / "contexts"
    folder.mkdir(exist_ok=True)
    stage = replace(run, folder=folder, progress=labelled(run.progress, "Context vectors"))
    epochs = math.ceil(WARM_UP * settings.epochs)
    run_learner(learner, corpus, replace(settings, epochs=epochs), stage)


def anchored(trained: Floats, start: Start, counts: Ints) -> Floats:
    """Draw each known word back toward its old vector, the more so the less the corpus says of it.

    The drift that all of them share is removed first: it would only part them from the words that
    the corpus lacks.
    """
    trained = trained - (trained - start.vectors)[start.known].mean(axis=0)
    shares = np.where(start.known, MAX_SHARE * counts / (counts + HALF_COUNT), 1)
    return start.vectors + shares[:, None].astype(np.float32) * (trained - start.vectors)
