"""How close two words are."""

from dataclasses import dataclass, field

from nearword.parts.loaded import LoadedModel
from nearword.parts.replicates import interval_of, seen_unit
from nearword.runtime.arrays import Floats
from nearword.stats.intervals import Interval
from nearword.vectors.space import composed_words, unit_vectors


@dataclass(frozen=True)
class Similarity:
    """The similarity of two words.

    `score` is the cosine, from -1 to 1. `interval` is null unless two replicates saw both.

    `composed` lists the words outside the vocabulary, whose vectors were made from their n-grams.
    """

    score: float
    interval: Interval | None
    composed: list[str] = field(default_factory=list)


def similarity(model: LoadedModel, a: str, b: str) -> Similarity:
    """The cosine of two words, with an interval if the model has replicates."""
    terms = [model.space.term(a, "a"), model.space.term(b, "b")]
    score = _cosine(unit_vectors(terms))
    if composed := composed_words(terms):
        return Similarity(score, None, composed)
    rows = [term.row for term in terms if term.row is not None]
    return Similarity(score, interval_of(model, score, lambda s: _cosine(seen_unit(s, rows))))


def _cosine(units: Floats) -> float:
    return float((units[0] @ units[1]).clip(-1, 1))
