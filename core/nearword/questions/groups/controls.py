"""Control words: equally common ones, whose change is the corpus's general drift."""

from collections.abc import Collection, Sequence

import numpy as np

from nearword.parts.kept_text import NO_WORD, StoredText
from nearword.parts.loaded import LoadedModel
from nearword.questions.groups.design import SIGNIFICANCE
from nearword.runtime.arrays import Ints, Mask

# A word exceeds the drift if it differs significantly, and by more than this share of its controls.
DRIFT_PERCENTILE = 75
MIN_CONTROLS = 10
# A control word is judged by a sample of this many uses.
CONTROL_USES = 500
TOKENS_AT_ONCE = 1 << 22


class Frequencies:
    """The words' `counts` in some documents, and their rows in `order`, the commonest first."""

    def __init__(self, model: LoadedModel, documents: Mask) -> None:
        stored = model.opened(StoredText)
        self.counts: Ints = stored.counts
        if not documents.all():
            kept = np.repeat(documents, np.diff(stored.document_starts))
            self.counts = np.zeros(len(model), np.int64)
            for start in range(0, len(kept), TOKENS_AT_ONCE):
                block = slice(start, start + TOKENS_AT_ONCE)
                tokens = stored.tokens[block][kept[block]]
                self.counts += np.bincount(tokens[tokens != NO_WORD], minlength=len(model))
        ascending = np.argsort(self.counts[::-1], kind="stable")
        self.order = (len(model) - 1 - ascending[::-1])[: np.count_nonzero(self.counts)]
        self._negated = -self.counts[self.order].astype(np.int64)

    def like(self, count: float, wanted: int, without: Collection[int] = ()) -> list[int]:
        """The rows of `wanted` words that rank around a word with that count."""
        rank = sum(int(self._negated.searchsorted(-count, side)) for side in ("left", "right")) // 2
        first = max(0, min(rank - wanted // 2, len(self.order) - wanted))
        return [row for row in self.order[first : first + wanted].tolist() if row not in without]


def rounded_count(count: int) -> float:
    """The nearest power of two. Where controls are costly, words of like counts share theirs."""
    return float(2 ** np.log2(max(count, 1)).round())


def percentile_among(value: float, controls: Sequence[float]) -> float | None:
    """The percentage of the controls below a value, with half of the ties, if there are enough."""
    if len(controls) < MIN_CONTROLS:
        return None
    return float(50 * (np.less(controls, value).mean() + np.less_equal(controls, value).mean()))


def exceeds_drift(p_value: float | None, percentile: float | None) -> bool | None:
    """Whether a change is significant and unusually large, or None if that cannot be told."""
    if p_value is None or (percentile is None and p_value <= SIGNIFICANCE):
        return None
    return p_value <= SIGNIFICANCE and (percentile or 0) >= DRIFT_PERCENTILE


def drift_verdict(subject: str, by: str, p_value: float | None, percentile: float | None) -> str:
    """A sentence that says whether `subject` differs, and whether beyond the general drift."""
    if p_value is None:
        return f"{subject} was not tested for a difference by {by}."
    if p_value > SIGNIFICANCE:
        return f"{subject} shows no clear difference by {by} (p = {p_value:.2g})."
    differs = f"{subject} differs by {by} (p = {p_value:.2g})"
    if percentile is None:
        return f"{differs}."
    share = "all" if percentile == 100 else f"{min(percentile, 99):.0f}% of"
    how = "beyond" if exceeds_drift(p_value, percentile) else "but within"
    return (
        f"{differs}, {how} the corpus's general drift: it changes more than {share} "
        "equally common words."
    )
