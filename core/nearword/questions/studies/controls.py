"""Control words for a trend: what words like the one followed do in the same models.

Scores drift with a model's size and quality though no meaning changes. So a word is said to move
only if it leaves the band that holds nearly all of its controls.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nearword.questions.bias.axis import COMMON_WORDS, NEGLIGIBLE
from nearword.questions.bias.projection import log_frequency
from nearword.runtime.arrays import Floats
from nearword.runtime.cancellation import check_cancelled
from nearword.vectors.index.search import top_k
from nearword.vectors.space import Space

MIN_CONTROLS, MAX_CONTROLS = 40, 200
# The share of controls inside a band. It is over 95% since controls match a word only roughly.
HELD = 0.98


@dataclass(frozen=True)
class ControlBand:
    """What `n` control words do in one model, set at the level of the word followed.

    Controls are about as common as that word, and score about as high over all the models. `score`
    is what they predict here. 98% of them stay between `low` and `high` in every model at once.
    """

    score: float
    low: float
    high: float
    n: int


class ControlWords:
    """The score and the frequency of every common word in each of several models."""

    def __init__(self, spaces: Sequence[Space], directions: Sequence[Floats | None]) -> None:
        """Each model scores a word by its cosine with a direction, or has none."""
        self._spaces = spaces
        self._places = {
            word: at for at, word in enumerate(max(spaces, key=len).vocabulary.first(COMMON_WORDS))
        }
        shape = (2, len(self._places), len(spaces))
        self._scores, self._frequencies = np.full(shape, np.nan, np.float32)
        for column, (space, direction) in enumerate(zip(spaces, directions, strict=True)):
            check_cancelled()
            if direction is not None:
                words = space.vocabulary.first(COMMON_WORDS)
                places = np.array([self._places.get(word, -1) for word in words])
                rows = np.flatnonzero(places >= 0)
                self._scores[places[rows], column] = space.cosines(direction, rows)
                self._frequencies[places[rows], column] = log_frequency(space, rows)

    def bands(
        self, word: str, scores: Sequence[float | None], without: Sequence[str]
    ) -> dict[int, ControlBand]:
        """The band for a word with these `scores`, by model. Empty if there is too little to go on.

        The words in `without` define the measure, and so are no controls.
        """
        check_cancelled()
        scored = [at for at, score in enumerate(scores) if score is not None]
        spaces = [self._spaces[at] for at in scored]
        if len(scored) < 2 or not all(space.find(word) is not None for space in spaces):
            return {}
        usable = np.flatnonzero(np.isfinite(self._scores[:, scored]).all(axis=1))
        own = [spaces[0].vocabulary[row] for row in spaces[0].known([word, *without]).rows]
        usable = usable[~np.isin(usable, [self._places.get(name, -1) for name in own])]
        if len(usable) < MIN_CONTROLS:
            return {}
        frequencies = [log_frequency(space, np.array(space.row(word))) for space in spaces]
        others = self._scores[usable][:, scored].astype(np.float64)
        above = others.mean(axis=1) - np.mean(np.array(scores, float)[scored])
        rarer = self._frequencies[usable][:, scored] - frequencies
        distances = np.square(rarer).mean(axis=1) + above**2 / max(above.var(), NEGLIGIBLE)
        nearest = top_k(-distances, MAX_CONTROLS)
        predicted, reach = _predict(others[nearest], above[nearest], rarer[nearest].mean(axis=1))
        return {
            at: ControlBand(centre, max(-1.0, centre - half), min(1.0, centre + half), len(nearest))
            for at, centre, half in zip(scored, predicted.tolist(), reach.tolist(), strict=True)
        }


def _predict(scores: Floats, *differences: Floats) -> tuple[Floats, Floats]:
    """Each model's score for a control that differs in nothing, and its band's half-width."""
    design = np.column_stack([np.ones(len(scores)), *differences])
    weights = np.linalg.pinv(design)
    fit = weights @ scores
    residuals = scores - design @ fit
    spread = residuals.std(axis=0).clip(min=NEGLIGIBLE)
    furthest = np.quantile(np.abs(residuals / spread).max(axis=1), HELD, method="higher")
    # The prediction has an error of its own, which is large for a word unlike its controls.
    return fit[0], furthest * spread * np.sqrt(1 + weights[0] @ weights[0]) + NEGLIGIBLE
