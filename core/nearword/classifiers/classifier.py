"""A trained classifier: how it is stored, and the probabilities that it gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nearword.arrays import Floats
from nearword.classifiers.encoding import Encoded, Encoder
from nearword.classifiers.linear import Linear
from nearword.classifiers.recurrent import Recurrent
from nearword.space import Space
from nearword.store.draft import Content
from nearword.store.manifest import Manifest
from nearword.store.snapshot import Snapshot

PREFIX = "classifier."
ARCHITECTURE = "bilstm+tfidf"


class Calibration(NamedTuple):
    """`mix` weighs the recurrent and the linear logits; `offset` corrects the labels' prior."""

    mix: Floats
    offset: Floats

    def log_probabilities(self, halves: Floats) -> Floats:
        return log_softmax(np.tensordot(self.mix, halves, 1) + self.offset)


@dataclass(frozen=True)
class Classifier:
    encoder: Encoder
    recurrent: Recurrent
    linear: Linear
    calibration: Calibration

    @classmethod
    def open(cls, snapshot: Snapshot, space: Space, name: str) -> "Classifier":
        part = PREFIX + name
        meta = snapshot.meta(part)
        if meta.get("architecture") != ARCHITECTURE:
            raise snapshot.damaged(f"the classifier {name!r} is of a kind that is not known here")

        def arrays(*roles: str) -> list[Any]:
            return [snapshot.array(part, role) for role in roles]

        try:
            terms = {term: at for at, term in enumerate(snapshot.json(part, "terms"), 1)}
            classifier = cls(
                Encoder(space, terms, *arrays("centre", "scale")),
                Recurrent(*arrays(*Recurrent._fields)),
                Linear(*arrays(*Linear._fields)),
                Calibration(*arrays(*Calibration._fields)),
            )
            trial, _ = classifier.judge([list(terms)[-2:]])
            if trial.shape[1] != len(meta["labels"]) or not np.isfinite(trial).all():
                raise ValueError("no probability for each label")
        except (ValueError, LookupError, TypeError) as error:
            raise snapshot.damaged(f"the arrays of the classifier {name!r} disagree") from error
        return classifier

    def files(self) -> dict[str, Content]:
        encoder = self.encoder
        return {
            "terms": list(encoder.terms),
            "centre": encoder.centre,
            "scale": encoder.scale,
            **self.recurrent._asdict(),
            **self.linear._asdict(),
            **self.calibration._asdict(),
        }

    def judge(self, texts: Iterable[Sequence[str]]) -> tuple[Floats, Floats]:
        """Each text's log-probabilities and coverage. With no known word, all labels tie."""
        encoded = self.encoder.encode(texts)
        logs = self.calibration.log_probabilities(halves(self.recurrent, self.linear, encoded))
        logs[encoded.coverage == 0] = -np.log(logs.shape[1])
        return logs, encoded.coverage


def halves(recurrent: Recurrent, linear: Linear, texts: Encoded) -> Floats:
    """Logits as [half, text, label]."""
    return np.stack([recurrent.logits(texts), linear.logits(texts)])


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def classifiers_in(manifest: Manifest | None) -> dict[str, dict[str, Any]]:
    """What the manifest records of each classifier, by name."""
    parts = manifest.parts if manifest else {}
    return {
        name.removeprefix(PREFIX): part.meta
        for name, part in parts.items()
        if name.startswith(PREFIX)
    }
