"""A fine-tuned transformer as a classifier. torch answers for it, in a process of its own."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from nearword.classifiers.classifier import PREFIX, Calibration, Item, Verdicts
from nearword.classifiers.encoding import Reader
from nearword.runtime.arrays import Floats
from nearword.runtime.child_process import Remote
from nearword.runtime.errors import check_limit
from nearword.store.snapshot import Snapshot
from nearword.text.tokenizer import Tokenizer

TRANSFORMER = "transformer"
ROLES = ("config", "tokenizer", "weights")
OPENER = "nearword.neural.classifier:open_stored"
MOST_CHARACTERS_EXPLAINED = 4_000


class TransformerClassifier:
    """Opening one starts nothing. The process starts at the first question."""

    most_explained: ClassVar[int] = 200

    def __init__(self, snapshot: Snapshot, name: str) -> None:
        part = PREFIX + name
        meta, files = snapshot.meta(part), snapshot.manifest.parts[part].files
        self._snapshot, self._name = snapshot, name
        self._calibration = Calibration(*(snapshot.array(part, r) for r in Calibration._fields))
        mix, offset = self._calibration
        self._check(files.keys() >= {*ROLES} and (mix.shape, offset.ndim) == ((1,), 1))
        self._check(len(offset) == len(meta["labels"]) and np.isfinite([*mix, *offset]).all())
        paths = {role: str(snapshot.directory.absolute() / files[role].name) for role in ROLES}
        typed = bool(meta.get("segment_ids"))
        self.remote = Remote(OPENER, paths, typed, purpose=f"The classifier {name!r}")

    def verdicts(self, items: Sequence[Item]) -> Verdicts:
        logits, coverage = self.remote.call("judge", list(items))
        logits[coverage == 0] = 0  # A model may make NaN of an empty text.
        self._check(logits.shape[1] == len(self._calibration.offset) and np.isfinite(logits).all())
        return self._calibration.verdicts(logits[None], coverage)

    def words(self, item: Item) -> list[str]:
        check_limit(
            "texts", sum(map(len, item)), MOST_CHARACTERS_EXPLAINED, "characters to explain"
        )
        return [item[text][start:end] for text, start, end in _spans(item)]

    def without_each(self, item: Item) -> Floats:
        variants = [
            (*item[:at], item[at][:start] + item[at][end:], *item[at + 1 :])
            for at, start, end in _spans(item)
        ]
        return self.verdicts([*variants, item]).logs

    def _check(self, sound: object) -> None:
        if not sound:
            raise self._snapshot.damaged(f"the files of the classifier {self._name!r} disagree")


def _spans(item: Item) -> list[tuple[int, int, int]]:
    reader = Reader(Tokenizer())
    return [(at, *span) for at, text in enumerate(item) for span in reader.spans(text)]
