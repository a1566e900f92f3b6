"""Training word2vec on from another model's vectors, without leaving that model's space."""

import math
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from nearword.runtime.arrays import Floats, Ints
from nearword.vectors.space import lengths
from nearword_trainer.algorithms.architectures import Architecture
from nearword_trainer.algorithms.interface import Fitted, Start
from nearword_trainer.algorithms.word2vec.fitting import run_learner
from nearword_trainer.algorithms.word2vec.learner import WordLearner
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.runtime.run import Run, labelled
from nearword_trainer.runtime.settings import Settings

# Vectors come in any scale. They are trained at this median length, which suits the rates.
WORKING_LENGTH = 3.0
# Negative sampling shifts every score by a constant, which centred vectors cannot express. So each
# word gets one more coordinate while it trains, which starts at this value.
BIAS = 1.5
# The context vectors are fitted for this share of `epochs`, before those epochs start.
WARM_UP = 0.5
# A common old word keeps its whole move along DOMAIN_AXES axes, and a share of it along the others.
# One that the corpus has HALF_COUNT times keeps half as much.
DOMAIN_AXES, OTHER_AXES_SHARE, HALF_COUNT = 8, 0.3, 40
# Beyond this count a word has no more say in what is fitted to all the words' moves.
WELL_SEEN = 200
RIDGE = 0.01


def fit_from(
    architecture: Architecture, start: Start, corpus: EncodedCorpus, settings: Settings, run: Run
) -> Fitted:
    """Fit context vectors and new words around the known words, and then let those move too."""
    dim, known = settings.dim, start.known
    scale = WORKING_LENGTH / float(np.median(lengths(start.vectors[known])))
    settings = replace(settings, dim=dim + 1)
    learner = WordLearner(architecture, len(corpus.words), settings, run.seed, run.threads)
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
    # One BLAS thread, since its sums would depend on the count.
    with threadpool_limits(1):
        return Fitted(anchored(trained, start, corpus.counts), losses=losses)


def _warm_up(learner: WordLearner, corpus: EncodedCorpus, settings: Settings, run: Run) -> None:
    folder = run.folder / "contexts"
    folder.mkdir(exist_ok=True)
    stage = replace(run, folder=folder, progress=labelled(run.progress, "Context vectors"))
    epochs = math.ceil(WARM_UP * settings.epochs)
    run_learner(learner, corpus, replace(settings, epochs=epochs), stage)


def anchored(trained: Floats, start: Start, counts: Ints) -> Floats:
    """Draw each known word back toward its old vector, the more so the less the corpus says of it.

    The drift that all of them share is removed: it would only part them from the words that the
    corpus lacks. They keep most along the few axes on which they moved most, which hold the
    domain's own distinctions.
    """
    known, dim = start.known, trained.shape[1]
    trained = trained - (trained - start.vectors)[known].mean(axis=0)
    moves, counts = (trained - start.vectors)[known], counts[known, None].astype(np.float32)
    weights = np.minimum(counts, WELL_SEEN)
    axes = np.linalg.eigh(moves.T @ (weights * moves))[1][:, ::-1][:, : min(DOMAIN_AXES, dim // 12)]
    along = moves @ axes @ axes.T
    undone = moves - counts / (counts + HALF_COUNT) * (along + OTHER_AXES_SHARE * (moves - along))
    # New words were placed among the moved words, so they go back as their like do.
    trained[~known] -= trained[~known] @ _ridge(trained[known], undone, weights)
    trained[known] -= undone
    return trained


def _ridge(inputs: Floats, outputs: Floats, weights: Floats) -> Floats:
    """The linear map that best predicts `outputs`, damped where few inputs determine it."""
    weighted = (weights * inputs).T
    gram = (weighted @ inputs).astype(np.float64)
    damping = RIDGE * gram.diagonal().mean() or 1
    return np.linalg.solve(gram + damping * np.eye(len(gram)), weighted @ outputs).astype(
        np.float32
    )
