"""One call of `Word2Vec.train`: token lists become ids on disk, and the kernels train on those."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.progress import Progress, Step
from nearword_trainer.algorithms.architectures import CBOW, SKIPGRAM
from nearword_trainer.algorithms.epochs import StepResult, run_epochs
from nearword_trainer.algorithms.word2vec.blocks import Blocks
from nearword_trainer.algorithms.word2vec.learner import WordLearner
from nearword_trainer.algorithms.word2vec.parallel import Hogwild
from nearword_trainer.compat.vocabulary import Sentences
from nearword_trainer.corpus.encoded import LINE_END, TOKEN, EncodedCorpus
from nearword_trainer.kernels.sampling import Reach, keep_probabilities
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings
from nearword_trainer.runtime.threads import ThreadPool

UNKNOWN = LINE_END - 1
WRITTEN_AT_ONCE = 1 << 18
MAX_WINDOW = 2**31 - 1


@dataclass(frozen=True)
class EncodedSentences:
    """Sentences as a file of rows. `counts` has each row's tokens, and `words` the unknown too."""

    path: Path
    counts: Ints
    sentences: int
    words: int
    longest: int


@dataclass(frozen=True)
class Hyperparameters:
    """What decides the vectors: nearword's settings, and those that only gensim has."""

    settings: Settings
    skipgram: bool
    final_rate: float
    noise_power: float
    shrink_windows: bool
    batch_words: int


def encode(sentences: Sentences, rows: Mapping[Any, int], path: Path) -> EncodedSentences:
    """Read the sentences once, and write the rows of their known words."""
    counts = np.zeros(len(rows), np.int64)
    pending: list[int] = []
    entries = lines = longest = 0

    def flush(file: BinaryIO) -> int:
        block = np.array(pending, TOKEN)
        np.add.at(counts, block[block >= 0], 1)
        file.write(block[block != UNKNOWN].tobytes())
        pending.clear()
        return len(block)

    with path.open("wb") as file:
        for sentence in sentences:
            start = len(pending)
            pending += map(rows.get, sentence, repeat(UNKNOWN))
            longest, lines = max(longest, len(pending) - start), lines + 1
            pending.append(LINE_END)
            if len(pending) >= WRITTEN_AT_ONCE:
                entries += flush(file)
        entries += flush(file)
    return EncodedSentences(path, counts, lines, entries - lines, longest)


def subsample_share(sample: float, tokens: int) -> float:
    """gensim's `sample` as a share of the tokens. From 1 up, it is a count of them."""
    return sample if sample < 1 else sample * (3 + math.sqrt(5)) / 2 / tokens


def logged_every(seconds: float) -> Progress:
    """A progress callback that logs no more often than this."""
    last = time.monotonic()

    def report(step: Step) -> None:
        nonlocal last
        if step.total and time.monotonic() - last >= seconds:
            last = time.monotonic()
            logging.getLogger("nearword").info(f"{step.stage}: {step.done / step.total:.1%}")

    return report


class Training:
    """Trains copies of a model's two matrices, which `inputs` and `outputs` show as they change.

    `counts` are the vocabulary's, which decide the subsampling and the negatives.
    """

    def __init__(
        self, text: EncodedSentences, counts: Ints, parameters: Hyperparameters, run: Run
    ) -> None:
        self._text, self._counts, self._parameters, self._run = text, counts, parameters, run
        architecture = SKIPGRAM if parameters.skipgram else CBOW
        if not parameters.shrink_windows:
            architecture = replace(architecture, reach=Reach.FULL)
        # Baskets are often given a vast window. Steps and blocks are sized for the words that it
        # holds, and must agree, since a block draws the negatives that its steps read.
        window = max(1, min(parameters.settings.window, text.longest))
        self._sizing = replace(parameters.settings, window=window)
        self._learner = WordLearner(architecture, len(counts), self._sizing, run.seed, run.threads)
        self.inputs: Floats = self._learner.inputs[:, : parameters.settings.dim]
        self.outputs: Floats = self._learner.outputs[:, : parameters.settings.dim]
        self.locks: Floats = self._learner.scales

    @property
    def kept_words(self) -> int:
        """How many words subsampling leaves to train on, on average, over all the epochs."""
        settings = self._parameters.settings
        kept = self._text.counts @ keep_probabilities(self._counts, settings.subsample)
        return round(settings.epochs * float(kept))

    def run(self, before_epoch: Callable[[], None], after_epoch: Callable[[float], None]) -> None:
        """Run every epoch. `after_epoch` is given its summed loss."""
        blocks = self._blocks()
        with ThreadPool(self._run.threads) as workers:
            schedule = Hogwild(self._learner, blocks, workers)

            def epoch(number: int) -> Iterator[StepResult]:
                before_epoch()
                loss = 0.0
                for result in schedule.epoch(number):
                    loss += result.loss
                    yield result
                after_epoch(loss)

            arrays = {"inputs": self.inputs, "outputs": self.outputs}
            run_epochs(
                epoch, arrays, self._parameters.settings, self._run, size=blocks.corpus.length
            )

    def _blocks(self) -> Blocks:
        text, parameters, settings = self._text, self._parameters, self._parameters.settings
        tokens = int(text.counts.sum())
        length = tokens + text.sentences
        blocks = Blocks(
            self._learner.architecture,
            EncodedCorpus(text.path, [], self._counts, np.array([0, length])),
            self._sizing,
            self._run.seed,
            min(Hogwild.block_size(length, self._run.threads), parameters.batch_words),
            final_rate=parameters.final_rate,
            noise_power=parameters.noise_power,
        )
        blocks.settings = replace(settings, window=min(settings.window, MAX_WINDOW))
        # The vocabulary may have been counted on far more text than this.
        blocks.pulls *= tokens / self._counts.sum()
        return blocks
