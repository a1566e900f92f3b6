"""How close two words are."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nearword.model import Model


@dataclass(frozen=True)
class Similarity:
    """`score` is the cosine, from -1 to 1."""

    score: float


def similarity(model: Model, a: str, b: str) -> Similarity:
    first, second = model.space.unit([model.space.row(a, "a"), model.space.row(b, "b")])
    return Similarity(float((first @ second).clip(-1, 1)))
