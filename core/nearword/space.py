"""A vocabulary with its vectors: looking words up and taking cosines."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearword.arrays import Floats, Ints
from nearword.errors import InvalidRequest, UnknownWord
from nearword.store.snapshot import Snapshot
from nearword.tokenizer import Tokenizer
from nearword.vocabulary import Vocabulary


class Known(NamedTuple):
    """A word list split by what the model knows. `words` are as typed, in step with `rows`."""

    words: list[str]
    rows: list[int]
    missing: list[str]


def lengths(vectors: Floats) -> Floats:
    # Summed in float64, where the squares of float32 values cannot overflow or vanish.
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors, dtype=np.float64)).astype("f4")


def normalised(vectors: Floats) -> Floats:
    """Unit vectors. A zero vector stays zero, so its cosine with anything is 0 and never NaN."""
    return _divided(vectors, lengths(vectors)[..., None])


def _divided(values: Floats, norms: Floats) -> Floats:
    return values / np.where(norms > 0, norms, 1)


@dataclass(frozen=True)
class Space:
    """Rows run from the commonest word to the rarest. `vectors` keep their raw lengths."""

    vocabulary: Vocabulary
    tokenizer: Tokenizer
    vectors: Floats
    norms: Floats
    counts: Ints | None

    @classmethod
    def open(cls, snapshot: Snapshot) -> "Space":
        vocabulary = Vocabulary(snapshot)
        vectors, norms = snapshot.array("vectors", "values"), snapshot.array("vectors", "norms")
        counts = snapshot.array("vectors", "counts") if snapshot.has("vectors", "counts") else None
        rows = {vectors.shape[:-1], norms.shape, norms.shape if counts is None else counts.shape}
        if rows != {(len(vocabulary),)} or vectors.dtype != np.float32:
            raise snapshot.damaged("its vectors do not match its words")
        try:
            tokenizer = Tokenizer(**snapshot.manifest.origin.tokenizer)
        except (TypeError, InvalidRequest) as error:
            raise snapshot.damaged("its tokenizer's settings are not valid") from error
        return cls(vocabulary, tokenizer, vectors, norms, counts)

    def __len__(self) -> int:
        return len(self.vectors)

    @property
    def dim(self) -> int:
        return self.vectors.shape[1]

    def find(self, word: str) -> int | None:
        """The word as typed, or else as the model's tokenizer folds it."""
        row = self.vocabulary.find(word)
        return self.vocabulary.find(self.tokenizer.fold(word.strip())) if row is None else row

    def row(self, word: str, param: str = "word") -> int:
        row = self.find(word)
        if row is None:
            suggestions = self.vocabulary.spelt_like(word)
            remedy = (
                f"Did you mean {', '.join(map(repr, suggestions))}?"
                if suggestions
                else "Try a commoner word."
            )
            raise UnknownWord(
                f"{word!r} is not in the model's vocabulary. {remedy}",
                param,
                suggestions=suggestions,
            )
        return row

    def known(self, words: Iterable[str], param: str = "words") -> Known:
        if isinstance(words, str):
            raise InvalidRequest(f"{param} is one string; give a list of words.", param)
        found = [(word, self.find(word)) for word in words]
        return Known(
            [word for word, row in found if row is not None],
            [row for _, row in found if row is not None],
            list(dict.fromkeys(word for word, row in found if row is None)),
        )

    def unit(self, rows: int | slice | list[int] | Ints) -> Floats:
        return _divided(self.vectors[rows], self.norms[rows][..., None])

    def cosines(self, queries: Floats, rows: slice | Ints = slice(None)) -> Floats:
        """Of one unit query, or a matrix of them, with each of `rows`."""
        return _divided(queries @ self.vectors[rows].T, self.norms[rows])
