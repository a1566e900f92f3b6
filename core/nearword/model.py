"""`Model`, the library's face: a loaded model with every query bound as a method."""

from pathlib import Path
from typing import Annotated

import numpy as np

from nearword.formats.gensim import to_gensim
from nearword.parts.copying import save
from nearword.parts.loaded import LoadedModel
from nearword.questions.bias.audit import audit
from nearword.questions.bias.indirect import indirect_bias
from nearword.questions.bias.projection import projection
from nearword.questions.bias.weat import weat
from nearword.questions.evaluation import evaluate
from nearword.questions.groups.differences import differences
from nearword.questions.groups.regression import regress
from nearword.questions.groups.use_table import uses
from nearword.questions.studies.compare import compare
from nearword.questions.studies.judgements import judgements
from nearword.questions.studies.layout import layout
from nearword.questions.studies.translatability import translatability
from nearword.questions.texts.answer import answer
from nearword.questions.texts.classify import classify, sentiment
from nearword.questions.texts.language import lm_generate, lm_next, lm_score
from nearword.questions.texts.tag import tag
from nearword.questions.words.analogy import analogy
from nearword.questions.words.contexts import contexts, explain
from nearword.questions.words.embeddings import embed
from nearword.questions.words.evidence import evidence
from nearword.questions.words.info import info
from nearword.questions.words.neighbors import neighbors, neighbors_of_each
from nearword.questions.words.search import search
from nearword.questions.words.similarity import (
    odd_one_out,
    set_similarity,
    similarity,
    similarity_of_each,
)
from nearword.questions.words.synonyms import synonyms
from nearword.runtime.arrays import Floats
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    Directory,
    Word,
)
from nearword.store.snapshot import Snapshot


class Model(LoadedModel):
    """One version of a model directory. It is read-only, and safe to share between threads.

    `snapshot`, `space`, `index` and `opened` are for nearword's own modules and may change.
    """

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {len(self):,} words of {self.space.dim} dimensions>"

    @operation
    def words(self, count: Annotated[int | None, "How many. Default: all."] = None) -> list[str]:
        """The words of the vocabulary, the commonest first."""
        return self.space.vocabulary.first(count)

    @operation
    def vector(self, word: Word) -> Floats:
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
    uses = uses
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


@operation
def load(directory: Directory) -> Model:
    """Open a model directory. Its files are mapped, not read, so this is quick at any size.

    Example:
        >>> len(nearword.load("models/royalty"))
        6
    """
    return Model(Snapshot.open(Path(directory)))
