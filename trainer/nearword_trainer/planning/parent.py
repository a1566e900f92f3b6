"""The model that `init` starts from, and how its words join those of the new corpus."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from nearword import InvalidRequest, Model, WriteRefused, load
from nearword.runtime.arrays import Floats, Ints
from nearword.store.draft import Content
from nearword.store.writer import current_manifest
from nearword.text.tokenizer import Tokenizer
from nearword.vectors.subwords import PART as SUBWORDS
from nearword.vectors.subwords import subword_files
from nearword_trainer.algorithms.interface import Start

NEW = -1


@dataclass(frozen=True)
class Parent:
    """The model that a run starts from.

    `freeze` keeps the vectors of its words as they are.
    """

    model: Model
    freeze: bool

    @classmethod
    def open(cls, init: str | os.PathLike[str] | Model, *, freeze: bool) -> "Parent":
        return cls(init if isinstance(init, Model) else load(init), freeze)

    @property
    def directory(self) -> Path:
        return self.model.snapshot.directory.resolve()

    def record(self) -> dict[str, Any]:
        """What the new model's manifest says of its parent."""
        checksum = self.model.snapshot.manifest.vectors_checksum
        parent = {"name": self.model.name, "version": self.model.version, "vectors": checksum}
        return {"init": str(self.directory), "freeze": self.freeze, "parent": parent}

    def check_target(self, out: Path) -> None:
        """Refuse to write inside the parent, or to replace a later version of it."""
        if self.directory in out.resolve().parents:
            raise InvalidRequest(
                f"{out} is inside the model of `init`. Give `out` a folder outside it.", "out"
            )
        present = current_manifest(out) if out.resolve() == self.directory else None
        if present and present.vectors_checksum != self.model.snapshot.manifest.vectors_checksum:
            raise WriteRefused(
                f"{out} has changed since `init` was opened, and that change would be lost. "
                "Run again, with the model as it is now.",
                "init",
            )

    def inherit(self, words: list[str], tokenizer: Tokenizer) -> "Inheritance":
        """Match the words of a corpus, which `tokenizer` has read, with the parent's.

        A word that the parent has only in another letter case, as `paris` is in a cased import,
        starts from the commonest such spelling.
        """
        exact = {word: row for row, word in enumerate(self._words)}
        folded = {tokenizer.fold(word): row for word, row in reversed(exact.items())}
        rows = np.array([exact.get(word, folded.get(word, NEW)) for word in words], np.int64)
        rows[self.model.space.norms[rows] == 0] = NEW
        if (rows == NEW).all():
            raise InvalidRequest(
                f"The corpus shares no word with the model {self.model.name!r}, so there is "
                "nothing to start from. Check the language and `tokenizer`, or leave out `init`.",
                "init",
            )
        for word in words:
            exact.pop(word, None)
        return Inheritance(self.model, rows, exact, self.freeze)

    @cached_property
    def _words(self) -> list[str]:
        return self.model.words()


@dataclass(frozen=True)
class Inheritance:
    """What a corpus's model takes from its parent.

    `rows` has the parent's row, or NEW, for each word of the corpus. `unseen` has the rows of the
    parent's other words, which follow the corpus's in the new model, with counts of 0.
    """

    parent: Model
    rows: Ints
    unseen: dict[str, int]
    freeze: bool

    def start(self) -> Start:
        known = self.rows != NEW
        return Start(self.parent.space.vectors[self.rows] * known[:, None], known, self.freeze)

    def vocabulary(self, words: Sequence[str], counts: Ints) -> tuple[list[str], Ints]:
        return [*words, *self.unseen], np.pad(counts, (0, len(self.unseen)))

    def vectors(self, trained: Floats) -> Floats:
        """The whole vocabulary's vectors. An old word that a resample lacks keeps the parent's."""
        vectors = self.parent.space.vectors[np.array([*self.rows, *self.unseen.values()])]
        own = np.flatnonzero(trained.any(axis=1) | (self.rows == NEW))
        vectors[own] = trained[own]
        return vectors

    def describe(self) -> str:
        new = np.count_nonzero(self.rows == NEW)
        return (
            f"Starting from {self.parent.name}: {len(self.rows) - new:,} of the corpus's words are "
            f"{'frozen' if self.freeze else 'known'} and {new:,} are new; "
            f"its other {len(self.unseen):,} words are kept."
        )


def inherited_parts(parent: Model) -> dict[str, dict[str, Content]]:
    """The parent's n-grams, which still compose vectors in the space that the models share."""
    ngrams = parent.space.subwords
    if ngrams is None:
        return {}
    return {SUBWORDS: subword_files(ngrams.scheme, ngrams.values, ngrams.keys)}
