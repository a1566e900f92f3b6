"""One call of `Word2Vec.train`: gensim's settings and callbacks around word2vec's own epochs."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nearword.compat.lookup import lock_factors
from nearword.runtime.environment import usable_cores
from nearword.runtime.progress import Step
from nearword.runtime.progress_bar import Meter
from nearword_trainer.algorithms.architectures import CBOW, SKIPGRAM
from nearword_trainer.algorithms.epochs import StepResult, run_epochs
from nearword_trainer.algorithms.word2vec.blocks import Blocks
from nearword_trainer.algorithms.word2vec.learner import WordLearner
from nearword_trainer.algorithms.word2vec.parallel import Hogwild
from nearword_trainer.compat.state import Word2VecState, output_vectors
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.kernels.sampling import Reach, keep_probabilities
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings
from nearword_trainer.runtime.threads import ThreadPool

MAX_WINDOW = 2**31 - 1

log = logging.getLogger("nearword")


def fit(
    model: Word2VecState, text: EncodedCorpus, callbacks: Sequence[Any], report_delay: float
) -> int:
    """Train the model's two matrices on, and return how many words subsampling left, on average."""
    wv, started, meter = model.wv, time.perf_counter(), Meter(report_delay)

    def notify(event: str) -> None:
        wv.norms = None
        for callback in callbacks:
            getattr(callback, event)(model)

    def report(step: Step) -> None:
        if line := meter.line(step):
            log.info(line)

    def epoch(number: int) -> Iterator[StepResult]:
        notify("on_epoch_begin")
        for result in schedule.epoch(number):
            model.running_training_loss += result.loss if model.compute_loss else 0
            yield result
        notify("on_epoch_end")

    notify("on_train_begin")
    # Each call draws other windows and negatives.
    seed = int(np.random.default_rng([model.seed, model.train_count]).integers(1 << 62))
    run = Run(text.path.parent, min(model.workers, usable_cores()), seed, progress=report)
    learner, blocks = _prepare(model, text, run)
    inputs, outputs = (rows[:, : model.vector_size] for rows in (learner.inputs, learner.outputs))
    inputs[:], outputs[:], learner.scales[:] = wv.vectors, output_vectors(model), lock_factors(wv)
    wv.vectors, model.syn1neg = inputs, outputs  # Callbacks see them change.
    try:
        if text.tokens:
            with ThreadPool(run.threads) as workers:
                schedule = Hogwild(learner, blocks, workers)
                arrays = {"inputs": inputs, "outputs": outputs}
                run_epochs(epoch, arrays, blocks.settings, run, size=text.length)
        else:
            log.warning("The corpus has no word of the vocabulary, so nothing was trained.")
    finally:  # A callback may stop the training by raising.
        wv.vectors, wv.norms, model.syn1neg = inputs.copy(), None, outputs.copy()
    model.train_count += 1
    model.total_train_time += time.perf_counter() - started
    model.min_alpha_yet_reached = model.min_alpha
    notify("on_train_end")
    kept = text.counts @ keep_probabilities(blocks.corpus.counts, blocks.settings.subsample)
    return round(blocks.settings.epochs * float(kept))


def _prepare(model: Word2VecState, text: EncodedCorpus, run: Run) -> tuple[WordLearner, Blocks]:
    """The learner and its blocks. The vocabulary's counts decide subsampling and negatives."""
    model.wv.allocate_vecattrs(["count"], [int])
    corpus = replace(text, counts=np.maximum(model.wv.expandos["count"], 1))
    architecture = SKIPGRAM if model.sg else CBOW
    if not model.shrink_windows:
        architecture = replace(architecture, reach=Reach.FULL)
    # Baskets are often given a vast window. Steps and blocks are sized for the words that it
    # holds, and must agree, since a block draws the negatives that its steps read.
    longest = int(np.diff(text.document_starts).max(initial=2)) - 1
    settings = Settings(
        dim=model.vector_size,
        window=min(model.window, longest),
        negatives=model.negative,
        subsample=_subsample(model.sample or 0, corpus.tokens),
        epochs=model.epochs,
        learning_rate=model.alpha,
    )
    blocks = Blocks(
        architecture,
        corpus,
        settings,
        run.seed,
        min(Hogwild.block_size(text.length, run.threads), model.batch_words),
        final_rate=model.min_alpha,
        noise_power=model.ns_exponent,
    )
    blocks.settings = replace(settings, window=min(model.window, MAX_WINDOW))
    # The vocabulary may have been counted on far more text than this.
    blocks.curvatures *= text.tokens / corpus.tokens
    return WordLearner(architecture, len(model.wv), settings, run.seed, run.threads), blocks


def _subsample(sample: float, tokens: int) -> float:
    """gensim's `sample` as a share of the tokens. From 1 up, it is a count of them."""
    return sample if sample < 1 else sample * (3 + math.sqrt(5)) / 2 / tokens
