"""Skip-gram with the whole softmax: P(o | c) = exp(u_o . v_c) / sum over w of exp(u_w . v_c)."""

from dataclasses import replace

from nearword.parts.contexts import CONTEXT_VECTORS
from nearword.runtime.environment import require
from nearword.runtime.errors import TooLarge
from nearword.runtime.progress import silent
from nearword_trainer.algorithms.interface import Algorithm, Fitted
from nearword_trainer.cooccurrence import Window
from nearword_trainer.cooccurrence.matrix import cooccurrence_matrix
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.kernels.sampling import (
    keep_probabilities,
)
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings
from nearword_trainer.runtime.torch_process import TorchProcess

MAX_WORDS = 20_000


def window(settings: Settings) -> Window:
    """Weigh each distance by the probability that SGNS's random window size reaches it."""
    weights = [reach / settings.window for reach in range(settings.window, 0, -1)]
    return Window(weights, weights)


def fit(corpus: EncodedCorpus, settings: Settings, run: Run) -> Fitted:
    """Count pairs here, and minimise the exact loss in a torch process."""
    if len(corpus.words) > MAX_WORDS:
        raise TooLarge(
            f"softmax scores every word against every other, so it takes up to {MAX_WORDS:,} "
            f"words, and this corpus has {len(corpus.words):,}. "
            'Use `algorithm="sgns"`, which approximates it, or give `max_vocab`.',
            "algorithm",
        )
    require("torch", '`algorithm="softmax"`')
    counts = cooccurrence_matrix(corpus, window(settings), run)
    # Subsampling weighs centre words only, since thinning contexts would change P(o | c).
    weights = keep_probabilities(corpus.counts, settings.subsample)
    # The order of a product's sums depends on the number of threads.
    with TorchProcess("trains softmax", 1 if run.deterministic else run.threads) as process:
        arguments = counts, weights, settings, replace(run, progress=silent)
        fitted = process.call(f"{__name__}.descent:descend", *arguments, report=run.progress)
    return replace(fitted, parts={CONTEXT_VECTORS: {"values": fitted.context}})


SOFTMAX = Algorithm(
    {"dim": 100, "window": 5, "subsample": 1e-4, "epochs": 15, "learning_rate": 0.1}, fit
)
