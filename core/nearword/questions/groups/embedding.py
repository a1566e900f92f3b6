"""A vector for each use of a word, from the words around it: "a la carte" (Khodak et al. 2018)."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from nearword.parts.kept_text import NO_WORD, StoredText
from nearword.parts.loaded import LoadedModel
from nearword.questions.groups.encoding import PassageEncoder
from nearword.questions.groups.options import Transform, UseOptions
from nearword.questions.groups.uses import (
    Span,
    Target,
    TokenizedText,
    all_segments,
    sampled_segments,
    segments_near,
)
from nearword.runtime.arrays import Floats, Ints, Mask
from nearword.runtime.cancellation import check_cancelled
from nearword.runtime.errors import InvalidFile, InvalidRequest
from nearword.vectors.space import Space, normalised

# A commoner word is judged by a fixed random sample of this many uses.
MAX_USES = 50_000
MAX_ENCODED_USES = 1_000
BACKGROUND_USES = 20_000
# The transform is fitted to the commonest words, each from some of its uses.
TRANSFORM_WORDS = 5_000
TRANSFORM_USES = 100
TRANSFORM_MIN_COUNT = 10
WORDS_PER_DIMENSION = 3
# Thousands of words are looked up at once, and a dict is quicker than the stored binary search.
HASHED_WORDS = 50_000


@dataclass(frozen=True)
class Uses:
    """The uses of a target that have a known word in their window, with a vector for each.

    `found` counts all its uses, and `without_context` those dropped for having no such word.
    """

    target: Target
    places: Ints
    lengths: Ints
    documents: Ints
    vectors: Floats
    found: int
    without_context: int

    def subset(self, kept: np.ndarray) -> "Uses":
        arrays = self.places[kept], self.lengths[kept], self.documents[kept], self.vectors[kept]
        return Uses(self.target, *arrays, self.found, self.without_context)

    def spans(self) -> list[Span]:
        return list(zip(self.places.tolist(), self.lengths.tolist(), strict=True))


class UseEmbedder:
    """Embeds the uses of some targets, or with None of any word, in a model's kept text.

    `space` holds the word vectors: the model's own, or borrowed ones. An `encoder` reads the uses
    in their place.
    """

    def __init__(
        self,
        model: LoadedModel,
        targets: Sequence[Target] | None,
        window: int,
        source: LoadedModel,
        transform: Transform | None,
        encoder: PassageEncoder | None = None,
    ) -> None:
        self.source, self.encoder, self._has_all = source, encoder, targets is None
        self.space, self.window = self.source.space, window
        self._model, self._transform = model, transform
        self.warnings: list[str] = []
        near = all_segments(model) if targets is None else segments_near(model, targets, window)
        self.text = TokenizedText(model, near, self.space.phrases)

    @classmethod
    def open(
        cls, model: LoadedModel, targets: Sequence[Target] | None, options: UseOptions
    ) -> "UseEmbedder":
        named: Any = options.transformer
        encoder = model.opened(PassageEncoder, named) if named else None
        return cls(
            model, targets, options.window, options.source(model), options.transform, encoder
        )

    def for_rows(self, rows: Sequence[int], documents: Mask, limit: int) -> "UseEmbedder":
        """An embedder like this one that holds about `limit` uses of each of some words."""
        if self._has_all:
            return self
        other, near = copy(self), sampled_segments(self._model, rows, documents, limit, self.window)
        other.text = TokenizedText(self._model, near, self.space.phrases)
        vars(other).pop("_table", None)
        return other

    def uses(self, target: Target, documents: Mask | None = None, limit: int = MAX_USES) -> Uses:
        """Up to `limit` of a target's uses in some documents, with their neighbours' mean."""
        check_cancelled()
        places, lengths = self.text.spans(target)
        kept = np.arange(len(places))
        if documents is not None:
            kept = kept[documents[self.text.documents[places]]]
        if (found := len(kept)) > limit:
            kept = np.sort(np.random.default_rng(0).choice(kept, limit, replace=False))
        slots, table = self._table
        contexts = slots[self.text.around(places[kept], lengths[kept], self.window)]
        known = (contexts != NO_WORD).any(axis=1)
        places, lengths = places[kept[known]], lengths[kept[known]]
        vectors, dropped = _context_means(contexts[known], table), len(known) - len(places)
        return Uses(target, places, lengths, self.text.documents[places], vectors, found, dropped)

    def read(self, target: Target, documents: Mask | None, limit: int) -> Uses:
        """The same uses, with the encoder's vectors if there is one."""
        uses = self.uses(target, documents, limit)
        if self.encoder is None:
            return uses
        passages = [self.text.quote(span) for span in uses.spans()]
        uses = uses.subset(np.array([passage is not None for passage in passages], bool))
        return replace(uses, vectors=self.encoder.vectors(list(filter(None, passages))))

    def directions(self, uses: Uses) -> Floats:
        """How each use departs from the corpus's average context, as a unit vector."""
        return normalised(uses.vectors if self.encoder else uses.vectors - self._average)

    def background(self, documents: Mask) -> tuple[Ints, Floats]:
        """The documents and directions of a fixed random sample of all the contexts in some."""
        stored, random = self.text.stored, np.random.default_rng(0)
        sizes = np.diff(stored.document_starts) * documents
        chosen = random.choice(len(sizes), BACKGROUND_USES, p=sizes / sizes.sum())
        positions = stored.document_starts[chosen] + random.integers(sizes[chosen])
        near = np.delete(stored.around(positions, self.window), self.window, axis=1)
        contexts = _vector_lookup(self._model, self.source).rows[near]
        known = (contexts != NO_WORD).any(axis=1)
        means = _context_means(contexts[known], self.space.vectors) @ self._matrix.T.astype(
            np.float32
        )
        return chosen[known], normalised(means - self._average)

    def corpus_rows(self) -> Ints:
        """The rows in `space` of the words that the corpus has in its own vocabulary."""
        rows = _vector_lookup(self._model, self.source).rows
        return np.unique(rows[rows != NO_WORD])

    @cached_property
    def _average(self) -> Floats:
        counts = self.text.stored.counts[:HASHED_WORDS]
        rows = _vector_lookup(self._model, self.source).rows[: len(counts)]
        counts, vectors = counts[rows != NO_WORD], self.space.vectors[rows[rows != NO_WORD]]
        return (self._matrix @ (counts @ vectors / max(counts.sum(), 1))).astype(np.float32)

    @cached_property
    def _table(self) -> tuple[Ints, Floats]:
        """Each word's row in a table of transformed vectors. Index NO_WORD gives NO_WORD."""
        rows = _vector_lookup(self._model, self.source).rows_of(self.space, self.text.words)
        known = rows != NO_WORD
        table = self.space.vectors[rows[known]] @ self._matrix.T.astype(np.float32)
        return np.where(known, known.cumsum() - 1, NO_WORD), table

    @cached_property
    def _matrix(self) -> Floats:
        if isinstance(self._transform, str) and self._transform.lower() == "none":
            return np.eye(self.space.dim)
        if self._transform is not None:
            return _given_transform(self._transform, self.space.dim)
        matrix, words = _vector_lookup(self._model, self.source).transform(self.space, self.window)
        if words < WORDS_PER_DIMENSION * self.space.dim and not self.encoder:
            self.warnings.append(
                f"The transform was learnt from only {words:,} words for {self.space.dim} "
                "dimensions. Tests stay valid, but lose power, and nearest words are rough."
            )
        return matrix


class _VectorLookup:
    """What a model keeps about one set of vectors: its words' rows there, and the transforms."""

    def __init__(self, model: LoadedModel, space: Space) -> None:
        self._stored = model.opened(StoredText)
        self._transforms: dict[int, tuple[Floats, int]] = {}
        self._common = {word: row for row, word in enumerate(space.vocabulary.first(HASHED_WORDS))}
        own = space is model.space
        words = [] if own else model.space.vocabulary.first()
        self.rows = np.r_[: len(space), NO_WORD] if own else self.rows_of(space, words)

    def rows_of(self, space: Space, words: Sequence[str]) -> Ints:
        """Each word's row or NO_WORD, and then NO_WORD, for index NO_WORD to find."""
        rows = (self._common[word] if word in self._common else space.find(word) for word in words)
        return np.array([*(NO_WORD if row is None else row for row in rows), NO_WORD])

    def transform(self, space: Space, window: int) -> tuple[Floats, int]:
        """The matrix that takes words' mean contexts to their vectors, and how many it fits."""
        if window not in self._transforms:
            self._transforms[window] = self._learn(space, window)
        return self._transforms[window]

    def _learn(self, space: Space, window: int) -> tuple[Floats, int]:
        stored = self._stored
        words = np.flatnonzero(self.rows != NO_WORD)[:TRANSFORM_WORDS]
        common = np.count_nonzero(stored.counts[words] >= TRANSFORM_MIN_COUNT)
        words = words[: max(common, WORDS_PER_DIMENSION * space.dim)]
        positions, owners = stored.spread_positions(words, TRANSFORM_USES)
        contexts = self.rows[np.delete(stored.around(positions, window), window, axis=1)]
        known = (contexts != NO_WORD).any(axis=1)
        if not known.any():
            raise InvalidRequest(
                "The vectors know too few of the corpus's words to learn a transform. Borrow "
                'vectors of the same language, or give `transform="none"`.',
                "vectors",
            )
        present, sizes = np.unique(owners[known], return_counts=True)
        words, means = words[present], _context_means(contexts[known], space.vectors, sizes)
        root = np.sqrt(np.log(stored.counts[words].clip(min=2)))[:, None]
        return _least_squares(root * means, root * space.vectors[self.rows[words]]).T, len(words)


def _least_squares(inputs: Floats, outputs: Floats) -> Floats:
    """A linear fit, with a ridge that is negligible unless there are few rows for the columns.

    Without one, a small vocabulary's fit magnifies directions that its contexts hardly span.
    """
    rows, columns = inputs.shape
    gram = inputs.T @ inputs
    ridge = (columns / rows) ** 2 * rows * inputs.var(axis=0).mean()
    return np.linalg.lstsq(gram + ridge * np.eye(columns), inputs.T @ outputs)[0]


def _vector_lookup(model: LoadedModel, source: LoadedModel) -> _VectorLookup:
    # Kept by version, so that a model does not hold the files of replaced vectors open.
    kept, key = model.opened(_vector_lookups), (source.snapshot.directory, source.version)
    if key not in kept:
        kept[key] = _VectorLookup(model, source.space)
    return kept[key]


def _vector_lookups(model: LoadedModel) -> dict[tuple[Path, str], _VectorLookup]:
    return {}


def _context_means(contexts: Ints, vectors: Floats, sizes: Ints | None = None) -> Floats:
    """Each context's mean known vector. With `sizes`, those are averaged in runs that long."""
    from scipy.sparse import csr_array

    known = contexts != NO_WORD
    counts = known.sum(axis=1)
    weights, ends = 1 / counts, counts.cumsum()
    if sizes is not None:
        weights, ends = weights / np.repeat(sizes, sizes), ends[sizes.cumsum() - 1]
    entries = np.repeat(weights.astype(np.float32), counts), contexts[known], np.r_[0, ends]
    return csr_array(entries, shape=(len(ends), len(vectors))) @ vectors


def _given_transform(transform: Transform, dim: int) -> Floats:
    matrix = transform
    if not isinstance(matrix, np.ndarray):
        try:
            matrix = np.lib.format.open_memmap(matrix, "r")
        except (OSError, ValueError) as error:
            raise InvalidFile(
                f"Cannot read the transform {transform}: {error}. Give a .npy file, or none.",
                "transform",
            ) from error
    if matrix.shape != (dim, dim) or matrix.dtype.kind not in "fiu":
        raise InvalidRequest(
            f"The transform is {matrix.dtype} of shape {matrix.shape}, and the vectors have {dim} "
            f"dimensions. Give {dim} by {dim} numbers made for them, or their model as `vectors`.",
            "transform",
        )
    if not np.isfinite(matrix).all():
        raise InvalidRequest("The transform holds NaN or infinity. Make it again.", "transform")
    return np.array(matrix)
