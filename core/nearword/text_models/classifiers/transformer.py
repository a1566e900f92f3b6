"""A stored transformer classifier, as a proxy for `neural/classifier.py` in a child process."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from nearword.runtime.arrays import Floats
from nearword.runtime.errors import check_limit
from nearword.store.snapshot import Snapshot
from nearword.text.tokenizer import Tokenizer
from nearword.text_models.classifiers.classifier import PREFIX, Calibration, Item, Predictions
from nearword.text_models.classifiers.encoding import TermTokenizer
from nearword.text_models.classifiers.familiarity import Familiarity, Topics
from nearword.text_models.classifiers.hosting import host

TRANSFORMER = "transformer"
# The key in a part's `meta` that says that its encoder answers with 8-bit weights.
QUANTIZED = "quantized"
FACTORY = "nearword.text_models.neural.classifier:SequenceClassifier.open"
QUANTIZED_FACTORY = "nearword.text_models.neural.classifier:open_quantized"
MAX_EXPLAINED_CHARACTERS = 4_000


class TransformerClassifier:
    """A fine-tuned transformer with the methods of `WordVectorClassifier`.

    Opening one starts nothing. Its process starts at the first question.
    """

    max_explained_words: ClassVar[int] = 200

    def __init__(self, snapshot: Snapshot, name: str) -> None:
        part = PREFIX + name
        meta = snapshot.meta(part)
        self._snapshot, self._name = snapshot, name
        self._calibration = Calibration(*(snapshot.array(part, r) for r in Calibration._fields))
        mix, offset = self._calibration
        self._check((mix.shape, offset.ndim) == ((1,), 1))
        self._check(len(offset) == len(meta["labels"]) and np.isfinite([*mix, *offset]).all())
        self._familiarity = Familiarity.stored(snapshot, part)
        self.remote = host(snapshot, part, QUANTIZED_FACTORY if meta.get(QUANTIZED) else FACTORY)

    def predict_items(self, items: Sequence[Item]) -> Predictions:
        logits, coverage = self.remote.call("predict", list(items))
        logits[coverage == 0] = 0  # A model may make NaN of an empty text.
        self._check(logits.shape[1] == len(self._calibration.offset) and np.isfinite(logits).all())
        predictions = self._calibration.apply(logits[None], coverage)
        if self._familiarity is None:
            return predictions
        topics = Topics(*self.remote.call("topics", list(items)))
        self._check(self._familiarity.whitening.shape == topics.means.shape[1:] * 2)
        return predictions._replace(unfamiliar=self._familiarity.is_unfamiliar(topics))

    def check_size(self, items: Sequence[Item], limit: int) -> None:
        count = self.remote.call("count_pieces", list(items))
        check_limit("texts", count, limit, "word pieces in all")

    def words(self, item: Item) -> list[str]:
        check_limit("texts", sum(map(len, item)), MAX_EXPLAINED_CHARACTERS, "characters to explain")
        return [item[text][start:end] for text, start, end in _spans(item)]

    def leave_one_out(self, item: Item) -> Floats:
        variants = [
            (*item[:at], item[at][:start] + item[at][end:], *item[at + 1 :])
            for at, start, end in _spans(item)
        ]
        return self.predict_items([*variants, item]).log_probs

    def _check(self, consistent: object) -> None:
        if not consistent:
            raise self._snapshot.damaged(f"the files of the classifier {self._name!r} disagree")


def _spans(item: Item) -> list[tuple[int, int, int]]:
    """Each word and mark of an item, as its text's index and its character offsets."""
    tokenizer = TermTokenizer(Tokenizer())
    return [(at, *span) for at, text in enumerate(item) for span in tokenizer.spans(text)]
