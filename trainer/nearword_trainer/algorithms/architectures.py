"""Skip-gram and CBOW: each one's kernel, its windows, and the size of its steps."""

import math
from dataclasses import dataclass

from nearword_trainer.kernels.sampling import Reach
from nearword_trainer.kernels.scratch import SOURCES, StepShape
from nearword_trainer.kernels.word2vec import KernelFactory, cbow_kernel, skipgram_kernel
from nearword_trainer.runtime.settings import Settings

# A word that took a step on more pairs or negatives than these at once would overshoot.
MAX_PAIRS, MAX_NEGATIVES = 12, 60
# A negative of skip-gram's stays for this many steps, which other words take.
NEGATIVE_USES = 3


@dataclass(frozen=True)
class Architecture:
    """A way to predict words from their neighbours.

    With `averages_context` a window makes one prediction, from the mean of its input rows, and not
    one for each of them. `negative_weight` is what one negative may weigh for one word: fewer and
    heavier ones are faster, but noisier.
    """

    kernel: KernelFactory
    reach: Reach
    averages_context: bool = False
    negative_weight: float = 1.0

    def step_shape(self, settings: Settings) -> StepShape:
        """How many true words and negatives a step has."""
        if self.averages_context:
            return StepShape(SOURCES, settings.negatives, settings.negatives)
        pairs = self._pairs_per_step(settings)
        negatives = math.ceil(pairs * settings.negatives / self.negative_weight)
        # Small windows all fit in one step, even with a line end after each.
        positives = 2 * (settings.window + SOURCES) if pairs == self._pairs(settings) else pairs
        return StepShape(positives, negatives, math.ceil(negatives / NEGATIVE_USES))

    def draws_per_window(self, settings: Settings) -> float:
        """About how many negatives are drawn for each window."""
        steps = math.ceil(self._pairs(settings) / self._pairs_per_step(settings))
        return steps * self.step_shape(settings).fresh / SOURCES

    def _pairs(self, settings: Settings) -> int:
        """The predictions of an average window."""
        if self.averages_context:
            return 1
        return 2 * settings.window if self.reach == Reach.FULL else settings.window + 1

    def _pairs_per_step(self, settings: Settings) -> int:
        return min(self._pairs(settings), MAX_PAIRS, max(1, MAX_NEGATIVES // settings.negatives))


# Each 1 of weight costs skip-gram about 0.012 on analogies. At 1.25 subwords lose 0.02 on WordSim.
SKIPGRAM = Architecture(skipgram_kernel, Reach.SHARED, negative_weight=1.25)
SUBWORD_SKIPGRAM = Architecture(skipgram_kernel, Reach.SHARED)
CBOW = Architecture(cbow_kernel, Reach.RANDOM, averages_context=True)
