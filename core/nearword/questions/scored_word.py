"""The row that many answers list."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ScoredWord:
    """A word and its score."""

    word: str
    score: float
