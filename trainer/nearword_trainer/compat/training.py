"""One call of `Word2Vec.train`: gensim's settings and callbacks around word2vec's own epochs."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nearword.compat import KeyedVectors
from nearword.compat.lookup import lock_factors
from nearword.runtime.arrays import Ints
from nearword.runtime.environment import usable_cores
from nearword.runtime.progress import Step
from nearword.runtime.progress_bar import Meter
from nearword.vectors.subwords import Subwords
from nearword_trainer.algorithms.architectures import CBOW, SKIPGRAM, SUBWORD_SKIPGRAM, Architecture
from nearword_trainer.algorithms.epochs import StepResult, run_epochs
from nearword_trainer.algorithms.subword import SubwordLearner, input_rows, step_scales
from nearword_trainer.algorithms.word2vec.blocks import Blocks
from nearword_trainer.algorithms.word2vec.hierarchical import TreeLearner
from nearword_trainer.algorithms.word2vec.learner import Learner, WordLearner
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
        for callback in callbacks:
            getattr(callback, event)(model)

    def show_weights() -> None:
        show_inputs()
        wv.norms, model.syn1neg = None, outputs

    def report(step: Step) -> None:
        if line := meter.line(step):
            log.info(line)

    def epoch(number: int) -> Iterator[StepResult]:
        notify("on_epoch_begin")
        for result in schedule.epoch(number):
            model.running_training_loss += result.loss if model.compute_loss else 0
            yield result
        if callbacks:
            show_weights()
        notify("on_epoch_end")

    notify("on_train_begin")
    # Each call draws other windows and negatives.
    seed = int(np.random.default_rng([model.seed, model.train_count]).integers(1 << 62))
    run = Run(text.path.parent, min(model.workers, usable_cores()), seed, progress=report)
    architecture, settings, blocks = _prepare(model, text, run)
    if wv.subwords:
        learner, show_inputs = _subword_learner(wv, blocks.corpus.counts, settings, run)
    else:
        learner, show_inputs = _word_learner(
            model, architecture, blocks.corpus.counts, settings, run
        )
    outputs = learner.outputs[:, : model.vector_size]
    outputs[:] = output_vectors(model)
    show_weights()  # Callbacks see them change.
    try:
        if text.tokens:
            with ThreadPool(run.threads) as workers:
                schedule = Hogwild(learner, blocks, workers)
                arrays = {"inputs": learner.inputs, "outputs": outputs}
                run_epochs(epoch, arrays, blocks.settings, run, size=text.length)
        else:
            log.warning("The corpus has no word of the vocabulary, so nothing was trained.")
    finally:  # A callback may stop the training by raising.
        show_weights()
        wv.vectors, model.syn1neg = wv.vectors.copy(), outputs.copy()
    model.train_count += 1
    model.total_train_time += time.perf_counter() - started
    model.min_alpha_yet_reached = model.min_alpha
    notify("on_train_end")
    kept = text.counts @ keep_probabilities(blocks.corpus.counts, blocks.settings.subsample)
    return round(blocks.settings.epochs * float(kept))


def _word_learner(
    model: Word2VecState, architecture: Architecture, counts: Ints, settings: Settings, run: Run
) -> tuple[Learner, Callable[[], None]]:
    """A learner that starts from the vectors, and a function that shows its own in them."""
    wv = model.wv
    learner: WordLearner
    if model.hs:
        learner = TreeLearner(architecture, counts, settings, run, model.negative > 0)
        if len(model.syn1) == len(wv):
            learner.nodes[:, : settings.dim] = model.syn1
        model.syn1 = learner.nodes[:, : settings.dim]
    else:
        learner = WordLearner(architecture, len(wv), settings, run.seed, run.threads)
    inputs = learner.inputs[:, : settings.dim]
    inputs[:], learner.scales[:] = wv.vectors, lock_factors(wv)
    return learner, lambda: setattr(wv, "vectors", inputs)


def _subword_learner(
    wv: KeyedVectors, counts: Ints, settings: Settings, run: Run
) -> tuple[Learner, Callable[[], None]]:
    """The same with n-grams. A word's vector is the mean of its own row and theirs."""
    assert wv.subwords is not None
    old, words = wv.subwords, len(wv)
    keys, bags = input_rows(list(map(str, wv.index_to_key)), old.scheme)
    learner = SubwordLearner(bags, step_scales(bags, counts, settings), settings, run)
    inputs, sizes = learner.inputs[:, : settings.dim], bags.sizes[:, None].astype(np.float32)
    known = np.arange(len(old.values)) if old.keys is None else old.keys
    _, rows, old_rows = np.intersect1d(keys, known, assume_unique=True, return_indices=True)
    inputs[:words], inputs[words + rows] = 0, old.values[old_rows]
    inputs[:words] = wv.vectors * sizes - bags.sums(inputs)

    def show() -> None:
        wv.vectors = bags.sums(inputs) / sizes
        wv.subwords = Subwords(old.scheme, inputs[words:].copy(), keys)

    return learner, show


def _prepare(
    model: Word2VecState, text: EncodedCorpus, run: Run
) -> tuple[Architecture, Settings, Blocks]:
    """How to train, and the blocks. The vocabulary's counts decide subsampling and negatives."""
    model.wv.allocate_vecattrs(["count"], [int])
    corpus = replace(text, counts=np.maximum(model.wv.expandos["count"], 1))
    architecture = SKIPGRAM if model.sg else CBOW
    if model.wv.subwords:
        architecture = SUBWORD_SKIPGRAM
    elif not model.shrink_windows:
        architecture = replace(architecture, reach=Reach.FULL)
    # Baskets are often given a vast window. Steps and blocks are sized for the words that it
    # holds, and must agree, since a block draws the negatives that its steps read.
    longest = int(np.diff(text.document_starts).max(initial=2)) - 1
    settings = Settings(
        dim=model.vector_size,
        window=min(model.window, longest),
        negatives=max(1, model.negative),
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
    return architecture, settings, blocks


def _subsample(sample: float, tokens: int) -> float:
    """gensim's `sample` as a share of the tokens. From 1 up, it is a count of them."""
    return sample if sample < 1 else sample * (3 + math.sqrt(5)) / 2 / tokens
