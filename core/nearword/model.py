"""`Model`, the library's face: a loaded model with every query bound as a method."""

import os
from pathlib import Path

import numpy as np

from nearword.bias.audit import audit
from nearword.bias.indirect import indirect_bias
from nearword.evaluation import evaluate
from nearword.formats.gensim import to_gensim
from nearword.groups.differences import differences
from nearword.groups.measures import projection, similarity, weat
from nearword.groups.regression import regress
from nearword.parts.copying import save
from nearword.parts.loaded import LoadedModel
from nearword.queries.analogy import analogy
from nearword.queries.answer import answer
from nearword.queries.classify import classify, sentiment
from nearword.queries.contexts import contexts, explain
from nearword.queries.embeddings import embed
from nearword.queries.evidence import evidence
from nearword.queries.info import info
from nearword.queries.language import lm_generate, lm_next, lm_score
from nearword.queries.neighbors import neighbors, neighbors_of_each
from nearword.queries.search import search
from nearword.queries.similarity import odd_one_out, set_similarity, similarity_of_each
from nearword.queries.synonyms import synonyms
from nearword.queries.tag import tag
from nearword.runtime.arguments import type_checked
from nearword.runtime.arrays import Floats
from nearword.store.snapshot import Snapshot
from nearword.studies.compare import compare
from nearword.studies.judgements import judgements
from nearword.studies.layout import layout
from nearword.studies.translatability import translatability


class Model(LoadedModel):
    """One version of a model directory. It is read-only, and safe to share between threads.

    `snapshot`, `space`, `index` and `opened` are for nearword's own modules and may change.
    """

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {len(self):,} words of {self.space.dim} dimensions>"

    @type_checked
    def words(self, count: int | None = None) -> list[str]:
        """The `count` commonest words, or all of them, the commonest first."""
        return self.space.vocabulary.first(count)

    @type_checked
    def vector(self, word: str) -> Floats:
        """A copy of the word's vector, at its raw length. Subword models compose unseen words'."""
        return np.array(self.space.term(word).vector)

    # Each capability is a function of the model, kept in a module of its own.
    info = info
    save = save
    to_gensim = to_gensim
    neighbors = neighbors
    neighbors_of_each = neighbors_of_each
    search = search
    analogy = analogy
    similarity = similarity
    similarity_of_each = similarity_of_each
    set_similarity = set_similarity
    odd_one_out = odd_one_out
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
    regress = regress
    differences = differences
    compare = compare
    translatability = translatability
    judgements = judgements
    layout = layout
    sentiment = sentiment
    classify = classify
    tag = tag
    answer = answer
    lm_score = lm_score
    lm_next = lm_next
    lm_generate = lm_generate


@type_checked
def load(directory: str | os.PathLike[str]) -> Model:
    """Open a model directory. Its files are mapped, not read, so this is quick at any size."""
    return Model(Snapshot.open(Path(directory)))
