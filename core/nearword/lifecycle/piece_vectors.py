"""Static vectors for a transformer's own word pieces, whose plain mean embeds a text.

The constants were chosen on the STS benchmark's dev file, with all-MiniLM-L6-v2.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.progress import Progress, Step
from nearword.vectors.space import normalised

MAX_DIMENSIONS = 200
# A piece that is read alone is the state of the opening mark, plus this much of its own.
OWN_STATE = 0.3
# Each principal component is divided by its variance to this power. At 0.5 they would be equal.
WHITENING = 0.25
# A piece's influence is measured in this many random texts, each of this many pieces.
ROUNDS = 3
TEXT_LENGTH = 8
RIDGE = 0.05
MIN_INFLUENCE = 0.01
INFLUENCE_POWER = 0.25
SMOOTHING = 1e-4
RARITY_POWER = 0.75
BATCH_PIECES = 1_000

# Takes texts of one length as rows of ids, and gives what `PieceEncoder.states` does.
Encode = Callable[[Ints], Floats]


def piece_vectors(encode: Encode, ids: Ints, names: Sequence[str], progress: Progress) -> Floats:
    """A vector for each piece, whose length is its weight in a text."""
    batches = _states(encode, ids[:, None], "Distilling", progress)
    alone = np.concatenate([states[:, 0] + OWN_STATE * states[:, 1] for states in batches])
    alone -= alone.mean(axis=0)
    variances, axes = np.linalg.eigh(alone.T @ alone)
    kept = np.flatnonzero(variances > 1e-6 * variances[-1])[::-1][:MAX_DIMENSIONS]
    # Tokenizers list their pieces roughly by frequency, which Zipf's law then gives.
    frequencies = 1 / np.arange(2, len(ids) + 2)
    rarity = SMOOTHING / (SMOOTHING + frequencies / frequencies.sum())
    weights = rarity**RARITY_POWER * _influence(encode, ids, alone, progress) ** INFLUENCE_POWER
    # Digits come early in that list, yet a number is often what tells two texts apart.
    weights[[name.lstrip("#").isdigit() for name in names]] = np.median(weights)
    projection = axes[:, kept] * (variances[kept] / variances[-1]) ** -WHITENING
    return alone @ projection * weights[:, None].astype(np.float32)


def _influence(encode: Encode, ids: Ints, alone: Floats, progress: Progress) -> Floats:
    """How far each piece sways the transformer's vector of a text.

    That is its coefficient when the vectors of random texts are regressed on their pieces'.
    """
    random, units = np.random.default_rng(0), normalised(alone)
    order = np.concatenate([random.permutation(len(ids)) for _ in range(ROUNDS)])
    texts = np.resize(order, (len(order) // TEXT_LENGTH + 1, TEXT_LENGTH))
    batches = _states(encode, ids[texts], "Weighing", progress)
    means = np.concatenate([states.mean(axis=1) for states in batches])
    totals = np.zeros(len(ids))
    for text, mean in zip(texts, normalised(means - means.mean(axis=0)), strict=True):
        gram = units[text] @ units[text].T + RIDGE * np.eye(TEXT_LENGTH)
        np.add.at(totals, text, np.linalg.solve(gram, units[text] @ mean))
    return (totals / np.bincount(texts.ravel())).clip(MIN_INFLUENCE)


def _states(encode: Encode, texts: Ints, stage: str, progress: Progress) -> Iterator[Floats]:
    size = BATCH_PIECES // texts.shape[1]
    for start in range(0, len(texts), size):
        yield encode(texts[start : start + size])
        progress(Step(stage, min(start + size, len(texts)), len(texts)))
