"""A vocabulary with its vectors: looking words up and taking cosines."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidRequest, UnknownWord
from nearword.store.snapshot import Snapshot
from nearword.text.tokenizer import Tokenizer
from nearword.vectors.phrases import JOINER, Phrases
from nearword.vectors.phrases import PART as PHRASES
from nearword.vectors.pieces import PART as PIECES
from nearword.vectors.pieces import Pieces
from nearword.vectors.subwords import PART as SUBWORDS
from nearword.vectors.subwords import Subwords
from nearword.vectors.suggestions import Suggester
from nearword.vectors.vocabulary import Vocabulary

# Whether imported words keep their case is judged from this many of the commonest.
CASE_SAMPLE = 50_000


class WordLookup(NamedTuple):
    """A word list split by what the model knows. `words` are as typed, in step with `rows`."""

    words: list[str]
    rows: list[int]
    missing: list[str]


class Term(NamedTuple):
    """A word of a query, in the model's spelling. With no `row`, its vector is a composed one."""

    word: str
    row: int | None
    vector: Floats


def composed_words(terms: Iterable[Term]) -> list[str]:
    """The distinct words whose vectors were composed from n-grams."""
    return list(dict.fromkeys(term.word for term in terms if term.row is None))


def unit_vectors(terms: Iterable[Term]) -> Floats:
    return normalised(np.array([term.vector for term in terms]))


def lengths(vectors: Floats) -> Floats:
    """The Euclidean norm of each vector."""
    # Summed in float64, where the squares of float32 values cannot overflow or vanish.
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors, dtype=np.float64)).astype("f4")


def normalised(vectors: Floats) -> Floats:
    """Unit vectors. A zero vector stays zero, so its cosine with anything is 0 and never NaN."""
    return divided(vectors, lengths(vectors)[..., None])


def divided(values: Floats, norms: Floats) -> Floats:
    """Values over their norms, where a norm of zero counts as one."""
    return values / np.where(norms > 0, norms, 1)


@dataclass(frozen=True)
class Matrix:
    """Vectors with their lengths, from which cosines are taken."""

    vectors: Floats
    norms: Floats

    def unit(self, rows: int | slice | list[int] | Ints) -> Floats:
        """The vectors of these rows, scaled to length 1."""
        return divided(self.vectors[rows], self.norms[rows][..., None])

    def cosines(self, queries: Floats, rows: slice | list[int] | Ints = slice(None)) -> Floats:
        """The cosines of one unit query, or a matrix of them, with each of `rows`."""
        return divided(queries @ self.vectors[rows].T, self.norms[rows])


@dataclass(frozen=True)
class Space(Matrix):
    """A vocabulary and its matrix of vectors.

    Rows run from the commonest word to the rarest. `vectors` keep their raw lengths.
    """

    vocabulary: Vocabulary
    tokenizer: Tokenizer
    counts: Ints | None
    snapshot: Snapshot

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
            raise snapshot.damaged(
                "its tokenizer is not valid, or is a later nearword's"
            ) from error
        return cls(vectors, norms, vocabulary, tokenizer, counts, snapshot)

    def __len__(self) -> int:
        return len(self.vectors)

    @property
    def dim(self) -> int:
        return self.vectors.shape[1]

    @property
    def imported(self) -> bool:
        """Whether the vectors are another tool's, whose words may be cased."""
        return self.snapshot.manifest.origin.algorithm == "imported"

    @cached_property
    def cased(self) -> "Space":
        """This space, in which Bill is never taken for bill if the vocabulary keeps case.

        A trained model's tokenizer knows whether it does. An imported one's does not.
        """
        if self.imported and any(map(str.istitle, self.vocabulary.first(CASE_SAMPLE))):
            return replace(self, tokenizer=replace(self.tokenizer, keep_case=True))
        return self

    @cached_property
    def phrases(self) -> Phrases:
        return Phrases.open(self.snapshot)

    @cached_property
    def subwords(self) -> Subwords | None:
        return Subwords.open(self.snapshot, self.dim) if self.snapshot.has(SUBWORDS) else None

    @cached_property
    def pieces(self) -> Pieces | None:
        return Pieces.open(self.snapshot, self.vectors) if self.snapshot.has(PIECES) else None

    @cached_property
    def suggester(self) -> Suggester:
        return Suggester(self.vocabulary, self.tokenizer, imported=self.imported)

    def find(self, word: str) -> int | None:
        """A word's row, or None. It is tried as typed, then case-folded, then as a phrase."""
        row = self.vocabulary.find(word)
        if row is None:
            others = [other for other in dict.fromkeys(self._respellings(word)) if other != word]
            rows = map(self.vocabulary.find, others)
            return next((row for row in rows if row is not None), None)
        return row

    def row(self, word: str, param: str = "word") -> int:
        """Like `find`, but raises `UnknownWord`, with suggestions."""
        if (row := self.find(word)) is None:
            raise self.unknown(word, param)
        return row

    def term(self, word: str, param: str = "word") -> Term:
        """Like `row`, but a model with n-grams composes a vector for a word that it lacks."""
        if (term := self.terms([word]).get(word)) is None:
            raise self.unknown(word, param)
        return term

    def unknown(self, word: str, param: str) -> UnknownWord:
        """The error for a word that the model lacks, with its cause and suggestions."""
        return self.suggester.unknown(word, param)

    def terms(self, words: Iterable[str]) -> dict[str, Term]:
        """The terms of those words that are known or can be composed, keyed as typed."""
        rows = {word: self.find(word) for word in words}
        return {
            word: Term(self.vocabulary[row], row, self.vectors[row])
            for word, row in rows.items()
            if row is not None
        } | self.composed([word for word, row in rows.items() if row is None])

    def composed(self, unseen: Sequence[str]) -> dict[str, Term]:
        """Terms composed from n-grams or word pieces, for the unseen words that have known ones.

        fastText's n-grams are of the word as typed, so an imported model does not fold it.
        """
        if not (unseen and (composer := self.subwords or self.pieces)):
            return {}
        spellings = [
            (word if self.imported else self.tokenizer.fold(word)).strip() for word in unseen
        ]
        vectors = composer.compose(spellings)
        return {
            word: Term(spelling, None, vector)
            for word, spelling, vector in zip(unseen, spellings, vectors, strict=True)
            if spelling and vector.any()
        }

    def known(self, words: Iterable[str], param: str = "words") -> WordLookup:
        """Look up a list of words, and separate the known from the missing."""
        found = [(word, self.find(word)) for word in words]
        return WordLookup(
            [word for word, row in found if row is not None],
            [row for _, row in found if row is not None],
            list(dict.fromkeys(word for word, row in found if row is None)),
        )

    def _respellings(self, word: str) -> Iterator[str]:
        yield self.tokenizer.fold(word.strip())
        yield self.tokenizer.stored_form(word)
        if len(parts := word.split()) > 1:
            yield JOINER.join(parts)
            yield self.tokenizer.fold(JOINER.join(parts))
        # "Hong-Kong" and "St. Louis" are phrases of their tokens, where training joined tokens.
        if self.snapshot.has(PHRASES) and len(tokens := self.tokenizer.tokenize(word)) > 1:
            yield JOINER.join(tokens)
