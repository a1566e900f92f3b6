"""The classifier over word vectors: how it is stored, and the probabilities that it gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats
from nearword.runtime.cancellation import check_cancelled
from nearword.runtime.errors import check_limit
from nearword.store.draft import Content
from nearword.store.manifest import Manifest
from nearword.store.snapshot import Snapshot
from nearword.text_models.classifiers.encoding import TermEncoder, TermTokenizer
from nearword.text_models.classifiers.linear import LinearModel
from nearword.text_models.classifiers.recurrent import BiLstmEnsemble
from nearword.vectors.space import Space

PREFIX = "classifier."
ARCHITECTURE = "bilstm+tfidf"

# A classifier's input: one text, or a pair.
Item = tuple[str, ...]


class Predictions(NamedTuple):
    """A classifier's output: each text's log-probabilities, and the share of its words known."""

    log_probs: Floats
    coverage: Floats


class Calibration(NamedTuple):
    """Turns logits into calibrated probabilities. The field names are stored.

    `mix` weighs each component's logits, and `offset` corrects the labels' prior.
    """

    mix: Floats
    offset: Floats

    def apply(self, logits: Floats, coverage: Floats) -> Predictions:
        """Calibrate logits shaped [component, text, label]. With no known word, all labels tie."""
        log_probs = log_softmax(np.tensordot(self.mix, logits, 1) + self.offset)
        log_probs[coverage == 0] = -np.log(log_probs.shape[1])
        return Predictions(log_probs, coverage)


@dataclass(frozen=True)
class WordVectorClassifier:
    """A calibrated mix of BiLSTMs and a linear model, over a model's word vectors."""

    max_explained_words: ClassVar[int] = 1_000

    encoder: TermEncoder
    recurrent: BiLstmEnsemble
    linear: LinearModel
    calibration: Calibration

    @classmethod
    def open(cls, snapshot: Snapshot, space: Space, name: str) -> "WordVectorClassifier":
        """Load the stored classifier called `name`, and check that its arrays fit together."""
        part = PREFIX + name
        meta = snapshot.meta(part)
        if meta.get("architecture") != ARCHITECTURE:
            raise snapshot.damaged(f"the classifier {name!r} is of a kind that is not known here")

        def arrays(*roles: str) -> list[Any]:
            return [snapshot.array(part, role) for role in roles]

        try:
            terms = {term: at for at, term in enumerate(snapshot.json(part, "terms"), 1)}
            classifier = cls(
                TermEncoder(space, terms, *arrays("centre", "scale")),
                BiLstmEnsemble(*arrays(*BiLstmEnsemble._fields)),
                LinearModel(*arrays(*LinearModel._fields)),
                Calibration(*arrays(*Calibration._fields)),
            )
            probe = classifier.predict_terms([list(terms)[-2:]]).log_probs
            if probe.shape[1] != len(meta["labels"]) or not np.isfinite(probe).all():
                raise ValueError("no probability for each label")
        except (ValueError, LookupError, TypeError) as error:
            raise snapshot.damaged(f"the arrays of the classifier {name!r} disagree") from error
        return classifier

    def files(self) -> dict[str, Content]:
        """The contents to store, by role."""
        encoder = self.encoder
        return {
            "terms": list(encoder.terms),
            "centre": encoder.centre,
            "scale": encoder.scale,
            **self.recurrent._asdict(),
            **self.linear._asdict(),
            **self.calibration._asdict(),
        }

    def predict_terms(self, texts: Iterable[Sequence[str]]) -> Predictions:
        """Classify texts that are already split into terms."""
        encoded = self.encoder.encode(texts)
        logits = np.stack([self.recurrent.logits(encoded), self.linear.logits(encoded)])
        return self.calibration.apply(logits, encoded.coverage)

    def predict_items(self, items: Sequence[Item]) -> Predictions:
        """Classify texts as they were typed."""
        tokenizer = self._tokenizer()
        return self.predict_terms(tokenizer.read(text) for (text,) in items)

    def check_size(self, items: Sequence[Item], limit: int) -> None:
        """Refuse texts of more than `limit` words and marks in all."""
        if sum(len(text) for (text,) in items) > limit:
            tokenizer, count = self._tokenizer(), 0
            for (text,) in items:
                check_cancelled()
                count += tokenizer.count(text, limit + 1 - count)
                check_limit("texts", count, limit, "or more words and marks in all")

    def words(self, item: Item) -> list[str]:
        """The words and marks that an explanation leaves out in turn."""
        return self._tokenizer().tokens(item[0])

    def leave_one_out(self, item: Item) -> Floats:
        """Log-probabilities with each of `words` left out in turn, and lastly with none."""
        tokenizer, words = self._tokenizer(), self.words(item)
        variants = (words[:at] + words[at + 1 :] for at in range(len(words) + 1))
        return self.predict_terms(map(tokenizer.terms, variants)).log_probs

    def _tokenizer(self) -> TermTokenizer:
        """A new tokenizer for each call, because it caches every token that it meets."""
        return TermTokenizer(self.encoder.space.tokenizer)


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
