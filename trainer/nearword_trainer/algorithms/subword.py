"""Skip-gram over character n-grams (Bojanowski et al. 2017), which gives any word a vector."""

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidRequest
from nearword.text.ngrams import Bags, NgramScheme
from nearword.vectors.subwords import PART, subword_files
from nearword_trainer.algorithms import tuning
from nearword_trainer.algorithms.architectures import SUBWORD_SKIPGRAM
from nearword_trainer.algorithms.epochs import StepResult
from nearword_trainer.algorithms.interface import Algorithm, Fitted
from nearword_trainer.algorithms.word2vec import DEFAULTS, run_learner
from nearword_trainer.algorithms.word2vec.blocks import Block
from nearword_trainer.algorithms.word2vec.learner import GatherRows, Learner
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.kernels.matrices import drop_padding, tiling
from nearword_trainer.kernels.sampling import (
    Windows,
    expected_kept,
)
from nearword_trainer.kernels.scratch import SOURCES
from nearword_trainer.kernels.subword import bags_of, subword_kernel
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings

MAX_NGRAMS = 2_000_000
# Only the start of a longer token is cut into n-grams, so that it cannot slow a run.
MAX_WORD_LENGTH = 128


def fit(corpus: EncodedCorpus, settings: Settings, run: Run) -> Fitted:
    """Train word and n-gram rows, and give each word the mean of its own."""
    if settings.min_ngram > settings.max_ngram:
        raise InvalidRequest(
            f"min_ngram is {settings.min_ngram}, above the {settings.max_ngram} of `max_ngram`. "
            "Lower the one or raise the other.",
            "min_ngram",
        )
    scheme, words = NgramScheme(int(settings.min_ngram), int(settings.max_ngram)), len(corpus.words)
    keys, bags = input_rows(corpus.words, scheme)
    learner = SubwordLearner(bags, step_scales(bags, corpus.counts, settings), settings, run)
    losses = run_learner(learner, corpus, settings, run)
    inputs, outputs = (drop_padding(m, settings.dim) for m in (learner.inputs, learner.outputs))
    vectors = bags.sums(inputs)
    vectors /= bags.sizes[:, None]
    return Fitted(vectors, outputs, losses, {PART: subword_files(scheme, inputs[words:], keys)})


def input_rows(words: list[str], scheme: NgramScheme) -> tuple[Ints, Bags]:
    """The n-grams' hashes, and each word's rows: its own, then its n-grams' after all the words'.

    Each n-gram has a row to itself. Past MAX_NGRAMS, those in the fewest words have none.
    """
    hashed = scheme.hashed([scheme.encode_word(word)[:MAX_WORD_LENGTH] for word in words])
    keys, uses = np.unique(hashed.members, return_counts=True)
    keys = keys[np.sort(np.argsort(-uses, kind="stable")[:MAX_NGRAMS])]
    ngrams = hashed.indexed_in(keys)
    rows = np.insert(ngrams.members + len(words), ngrams.starts[:-1], np.arange(len(words)))
    return keys, Bags.of_sizes(ngrams.sizes + 1, rows.astype(np.int32))


def step_scales(bags: Bags, counts: Ints, settings: Settings) -> Floats:
    """The fraction of a mean's step that each row takes: as in fastText 1, with one exception.

    A row that several words of a step are likely to hold, such as the prefix of every product
    code, would get the same correction from each and overshoot. It takes their average.
    """
    kept = expected_kept(counts, settings.subsample)
    present = -np.expm1(-SOURCES * kept / kept.sum())
    return 1 / _by_row(bags, present).clip(1)


def _by_row(bags: Bags, of_words: Floats) -> Floats:
    """For each row, the sum over the words that hold it."""
    return np.bincount(bags.members, np.repeat(of_words, bags.sizes)).astype(np.float32)


class SubwordLearner(Learner):
    """A learner whose input vector for a word is the mean of the rows in its bag."""

    def __init__(self, bags: Bags, scales: Floats, settings: Settings, run: Run) -> None:
        words, rows = len(bags.sizes), len(scales)
        super().__init__(SUBWORD_SKIPGRAM, words, rows, settings, run.seed, run.threads)
        self._bags, self._scales, self._kernel = bags, scales, subword_kernel(*tiling(settings.dim))

    def train_on_copies(
        self, worker: int, block: Block, windows: Windows, gather: GatherRows, outputs: Floats
    ) -> StepResult:
        bags = bags_of(windows.words, self._bags)
        scales, scratch = self._scales.take(bags.members), self._scratch[worker]
        inputs = gather(bags.members)
        loss, pairs = self._kernel(inputs, outputs, windows, bags, scales, block.rate, scratch)
        return StepResult(block.stop - block.start, loss, pairs)

    def max_inputs(self, words: int) -> int:
        return min(int(np.sort(self._bags.sizes)[-words:].sum()), len(self.inputs))

    def input_curvatures(self, curvatures: Floats) -> Floats:
        return _by_row(self._bags, curvatures)


SUBWORD = Algorithm(
    {**DEFAULTS, "learning_rate": 0.05, "min_ngram": 3, "max_ngram": 6},
    fit,
    tune=tuning.at_usual_rate,
)
