"""Browsing the vocabulary."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from nearword.errors import check_at_least
from nearword.phrases import JOINER

if TYPE_CHECKING:
    from nearword.model import Model


@dataclass(frozen=True)
class RankedWord:
    """The commonest word has `rank` 1. `count` is null for imported files."""

    word: str
    rank: int
    count: int | None


@dataclass(frozen=True)
class RankedWords:
    """The commonest first."""

    words: list[RankedWord]


def commonest(model: Model, k: int = 10, *, prefix: str = "") -> RankedWords:
    """The `k` commonest words that begin with `prefix`, as typed or as the tokenizer folds it."""
    check_at_least("k", k, 1)
    vocabulary, counts = model.space.vocabulary, model.space.counts
    prefixes = {prefix, model.space.tokenizer.fold(prefix.strip())}
    prefixes |= {JOINER.join(start.split()) for start in prefixes}
    rows = sorted({row for start in prefixes for row in vocabulary.starting_with(start, k)})[:k]
    return RankedWords(
        [RankedWord(vocabulary[r], r + 1, None if counts is None else int(counts[r])) for r in rows]
    )
