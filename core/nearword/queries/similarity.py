"""How close two words are."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from nearword.arrays import Floats
from nearword.replicates import Interval, interval_of, seen_unit

if TYPE_CHECKING:
    from nearword.model import Model


@dataclass(frozen=True)
class Similarity:
    """`score` is the cosine, from -1 to 1. `interval` is null unless two replicates saw both."""

    score: float
    interval: Interval | None


def similarity(model: Model, a: str, b: str) -> Similarity:
    rows = [model.space.row(a, "a"), model.space.row(b, "b")]
    score = _cosine(model.space.unit(rows))
    return Similarity(score, interval_of(model, score, lambda s: _cosine(seen_unit(s, rows))))


def _cosine(units: Floats) -> float:
    return float((units[0] @ units[1]).clip(-1, 1))
