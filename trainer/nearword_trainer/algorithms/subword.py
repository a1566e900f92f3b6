"""Skip-gram over character n-grams (Bojanowski et al. 2017), which gives any word a vector."""

import numpy as np

from nearword.arrays import Floats, Ints
from nearword.errors import InvalidRequest
from nearword.ngrams import Bags, Scheme
from nearword.subwords import PART, subword_files
from nearword_trainer.algorithms.interface import Algorithm, Fitted, Run
from nearword_trainer.algorithms.word2vec.blocks import Block
from nearword_trainer.algorithms.word2vec.fitting import DEFAULTS, run_learner
from nearword_trainer.algorithms.word2vec.learner import Take, Weights
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.epochs import Work
from nearword_trainer.kernels.matrices import drop_padding, tiling
from nearword_trainer.kernels.subword import bags_of, make_means, subword_kernel
from nearword_trainer.kernels.windows import Windows
from nearword_trainer.settings import Settings

MOST_NGRAMS = 2_000_000
# Only the start of a longer token is cut into n-grams, so that it cannot slow a run.
LONGEST_SPELLING = 128


def fit(corpus: EncodedCorpus, settings: Settings, run: Run) -> Fitted:
    if settings.min_ngram > settings.max_ngram:
        raise InvalidRequest(
            f"--min-ngram is {settings.min_ngram}, above --max-ngram's {settings.max_ngram}. "
            "Lower the one or raise the other.",
            "min_ngram",
        )
    scheme, words = Scheme(int(settings.min_ngram), int(settings.max_ngram)), len(corpus.words)
    keys, bags = input_rows(corpus.words, scheme)
    learner = BagLearner(bags, words + len(keys), settings, run)
    losses = run_learner(learner, corpus, settings, run)
    inputs, outputs = (drop_padding(m, settings.dim) for m in (learner.inputs, learner.outputs))
    vectors = bags.sums(inputs)
    vectors /= bags.sizes[:, None]
    return Fitted(vectors, outputs, losses, {PART: subword_files(scheme, inputs[words:], keys)})


def input_rows(words: list[str], scheme: Scheme) -> tuple[Ints, Bags]:
    """The n-grams' hashes, and each word's rows: its own, then its n-grams' after all the words'.

    Each n-gram has a row to itself. Past MOST_NGRAMS, those in the fewest words have none.
    """
    hashed = scheme.hashed([scheme.spelt(word)[:LONGEST_SPELLING] for word in words])
    keys, uses = np.unique(hashed.members, return_counts=True)
    keys = keys[np.sort(np.argsort(-uses, kind="stable")[:MOST_NGRAMS])]
    ngrams = hashed.placed_in(keys)
    rows = np.insert(ngrams.members + len(words), ngrams.starts[:-1], np.arange(len(words)))
    return keys, Bags.of_sizes(ngrams.sizes + 1, rows.astype(np.int32))


class BagLearner(Weights):
    def __init__(self, bags: Bags, rows: int, settings: Settings, run: Run) -> None:
        super().__init__(len(bags.sizes), rows, settings, run.seed, run.threads)
        width, tile = tiling(settings.dim)
        self._bags, self._kernel = bags, subword_kernel(width, tile)
        self._means = [make_means(width, settings.window) for _ in range(run.threads)]

    def train(
        self, worker: int, block: Block, windows: Windows, inputs: Floats, outputs: Floats
    ) -> Work:
        return self.train_on_copies(worker, block, windows, lambda _: inputs, outputs)

    def train_on_copies(
        self, worker: int, block: Block, windows: Windows, take: Take, outputs: Floats
    ) -> Work:
        bags = bags_of(windows.words, self._bags)
        room = self._scratch[worker], self._means[worker]
        loss, pairs = self._kernel(take(bags.members), outputs, windows, bags, block.rate, *room)
        return Work(block.stop - block.start, loss, pairs)

    def most_inputs(self, words: int) -> int:
        return min(int(np.sort(self._bags.sizes)[-words:].sum()), len(self.inputs))

    def input_pulls(self, pulls: Floats) -> Floats:
        each = np.repeat(pulls, self._bags.sizes)
        return np.bincount(self._bags.members, each, len(self.inputs)).astype(np.float32)


ALGORITHM = Algorithm({**DEFAULTS, "learning_rate": 0.05, "min_ngram": 3, "max_ngram": 6}, fit)
