"""A stored transformer classifier, as a proxy for `neural/classifier.py` in a child process."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from nearword.runtime.arrays import Floats
from nearword.runtime.errors import check_limit
from nearword.store.snapshot import Snapshot
from nearword.text_models.classifiers.classifier import PREFIX, Calibration, Item, Predictions
from nearword.text_models.classifiers.hosting import host
from nearword.text_models.classifiers.omissions import omissions, words_to_omit

TRANSFORMER = "transformer"
# The key in a part's `meta` that says that its encoder answers with 8-bit weights.
QUANTIZED = "quantized"
FACTORY = "nearword.text_models.neural.classifier:SequenceClassifier.open"
QUANTIZED_FACTORY = "nearword.text_models.neural.classifier:open_quantized"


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
        self.remote = host(snapshot, part, QUANTIZED_FACTORY if meta.get(QUANTIZED) else FACTORY)

    def predict_items(self, items: Sequence[Item]) -> Predictions:
        logits, coverage = self.remote.call("predict", list(items))
        logits[coverage == 0] = 0  # A model may make NaN of an empty text.
        self._check(logits.shape[1] == len(self._calibration.offset) and np.isfinite(logits).all())
        return self._calibration.apply(logits[None], coverage)

    def check_size(self, items: Sequence[Item], limit: int) -> None:
        count = self.remote.call("count_pieces", list(items))
        check_limit("texts", count, limit, "word pieces in all")

    def words(self, item: Item) -> list[str]:
        return words_to_omit(item)

    def leave_one_out(self, item: Item) -> Floats:
        return self.predict_items([*omissions(item), item]).log_probs

    def _check(self, consistent: object) -> None:
        if not consistent:
            raise self._snapshot.damaged(f"the files of the classifier {self._name!r} disagree")
