"""A stored transformer classifier, as a proxy for `nearword.neural.classifier` in a child."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from nearword.classifiers.classifier import PREFIX, Calibration, Item, Predictions
from nearword.classifiers.encoding import TermTokenizer
from nearword.runtime.arrays import Floats
from nearword.runtime.child_process import Remote
from nearword.runtime.errors import check_limit
from nearword.store.snapshot import Snapshot
from nearword.text.tokenizer import Tokenizer

TRANSFORMER = "transformer"
ROLES = ("config", "tokenizer", "weights")
FACTORY = "nearword.neural.classifier:open_stored"
MAX_EXPLAINED_CHARACTERS = 4_000


class TransformerClassifier:
    """A fine-tuned transformer with the methods of `WordVectorClassifier`.

    Opening one starts nothing. Its process starts at the first question.
    """

    max_explained_words: ClassVar[int] = 200

    def __init__(self, snapshot: Snapshot, name: str) -> None:
        part = PREFIX + name
        meta, files = snapshot.meta(part), snapshot.manifest.parts[part].files
        self._snapshot, self._name = snapshot, name
        self._calibration = Calibration(*(snapshot.array(part, r) for r in Calibration._fields))
        mix, offset = self._calibration
        self._check(files.keys() >= {*ROLES} and (mix.shape, offset.ndim) == ((1,), 1))
        self._check(len(offset) == len(meta["labels"]) and np.isfinite([*mix, *offset]).all())
        paths = {role: str(snapshot.directory.absolute() / files[role].name) for role in ROLES}
        segment_ids = bool(meta.get("segment_ids"))
        self.remote = Remote(FACTORY, paths, segment_ids, purpose=f"The classifier {name!r}")

    def predict_items(self, items: Sequence[Item]) -> Predictions:
        logits, coverage = self.remote.call("predict", list(items))
        logits[coverage == 0] = 0  # A model may make NaN of an empty text.
        self._check(logits.shape[1] == len(self._calibration.offset) and np.isfinite(logits).all())
        return self._calibration.apply(logits[None], coverage)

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
