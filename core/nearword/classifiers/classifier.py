"""A trained classifier: how it is stored, and the probabilities that it gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from nearword.classifiers.encoding import Encoded, Encoder, Reader
from nearword.classifiers.linear import Linear
from nearword.classifiers.recurrent import Recurrent
from nearword.runtime.arrays import Floats
from nearword.store.draft import Content
from nearword.store.manifest import Manifest
from nearword.store.snapshot import Snapshot
from nearword.vectors.space import Space

PREFIX = "classifier."
ARCHITECTURE = "bilstm+tfidf"

# One text, or a pair.
Item = tuple[str, ...]


class Verdicts(NamedTuple):
    """Each text's log-probabilities, and the share of its words that are known."""

    logs: Floats
    coverage: Floats


class Calibration(NamedTuple):
    """`mix` weighs each source of logits, and `offset` corrects the labels' prior."""

    mix: Floats
    offset: Floats

    def verdicts(self, logits: Floats, coverage: Floats) -> Verdicts:
        """From [source, text, label]. With no known word, all labels tie."""
        logs = log_softmax(np.tensordot(self.mix, logits, 1) + self.offset)
        logs[coverage == 0] = -np.log(logs.shape[1])
        return Verdicts(logs, coverage)


@dataclass(frozen=True)
class Classifier:
    most_explained: ClassVar[int] = 1_000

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

    def judge(self, texts: Iterable[Sequence[str]]) -> Verdicts:
        """Of texts that have been read as terms."""
        encoded = self.encoder.encode(texts)
        logits = halves(self.recurrent, self.linear, encoded)
        return self.calibration.verdicts(logits, encoded.coverage)

    def verdicts(self, items: Sequence[Item]) -> Verdicts:
        reader = self._reader()
        return self.judge(reader.read(text) for (text,) in items)

    def words(self, item: Item) -> list[str]:
        return self._reader().tokens(item[0])

    def without_each(self, item: Item) -> Floats:
        reader, words = self._reader(), self.words(item)
        variants = (words[:at] + words[at + 1 :] for at in range(len(words) + 1))
        return self.judge(map(reader.terms, variants)).logs

    def _reader(self) -> Reader:
        """A new one each time, because a reader remembers every token that it meets."""
        return Reader(self.encoder.space.tokenizer)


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
