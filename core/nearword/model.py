"""An open model, and the list of what it can be asked."""

import os
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from nearword.arrays import Floats
from nearword.bias.audit import audit
from nearword.bias.indirect import indirect_bias
from nearword.bias.projection import projection
from nearword.bias.weat import weat
from nearword.classifiers import classify, sentiment
from nearword.evaluation import evaluate
from nearword.evidence.query import evidence
from nearword.index.search import Index
from nearword.language import lm_generate, lm_next, lm_score
from nearword.queries.analogy import analogy
from nearword.queries.contexts import contexts
from nearword.queries.embeddings import embed
from nearword.queries.explain import explain
from nearword.queries.info import info
from nearword.queries.neighbors import neighbors, neighbors_of_each
from nearword.queries.similarity import similarity
from nearword.queries.synonyms import synonyms
from nearword.space import Space
from nearword.store.snapshot import Snapshot
from nearword.studies.compare import compare
from nearword.studies.judgements import judgements
from nearword.studies.layout import layout
from nearword.studies.translatability import translatability

T = TypeVar("T")


class Model:
    """One version of a model directory. It is read-only, and safe to share between threads.

    `snapshot`, `space`, `index` and `opened` are for nearword's own modules and may change.
    """

    def __init__(self, snapshot: Snapshot, name: str | None = None) -> None:
        self.name = name or snapshot.directory.resolve().name
        self.version = snapshot.manifest.version
        self.snapshot = snapshot
        self.space = Space.open(snapshot)
        self.index = Index(snapshot, self.space)
        self._opened: dict[Hashable, Any] = {}

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {len(self):,} words of {self.space.dim} dimensions>"

    def __len__(self) -> int:
        return len(self.space)

    def __contains__(self, word: str) -> bool:
        return self.space.find(word) is not None

    def words(self, count: int | None = None) -> list[str]:
        """The `count` commonest words, or all of them, the commonest first."""
        return self.space.vocabulary.first(count)

    def vector(self, word: str) -> Floats:
        """A copy of the word's vector, at its raw length. Subword models compose unseen words'."""
        return np.array(self.space.term(word).vector)

    def opened(self, opener: Callable[..., T], *arguments: Hashable) -> T:
        """`opener(self, *arguments)`, made once and kept for as long as this model."""
        key = (opener, arguments)
        if key not in self._opened:
            self._opened[key] = opener(self, *arguments)
        return self._opened[key]

    # Each capability is a function of the model, kept in a module of its own.
    info = info
    neighbors = neighbors
    neighbors_of_each = neighbors_of_each
    analogy = analogy
    similarity = similarity
    synonyms = synonyms
    embed = embed
    evaluate = evaluate
    projection = projection
    weat = weat
    indirect_bias = indirect_bias
    audit = audit
    evidence = evidence
    explain = explain
    contexts = contexts
    compare = compare
    translatability = translatability
    judgements = judgements
    layout = layout
    sentiment = sentiment
    classify = classify
    lm_score = lm_score
    lm_next = lm_next
    lm_generate = lm_generate


def load(directory: str | os.PathLike[str]) -> Model:
    """Open a model directory. Its files are mapped, not read, so this is quick at any size."""
    return Model(Snapshot.open(Path(directory)))
