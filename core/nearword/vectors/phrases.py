"""Pairs of words that a model treats as one word, such as `new_york`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, repeat

import numpy as np

from nearword.runtime.arrays import Ints
from nearword.store.draft import Draft
from nearword.store.snapshot import Snapshot

PART = "phrases"
JOINER = "_"


def pairs_to_join(ranks: Ints, no_phrase: int) -> Ints:
    """The positions of the adjacent pairs to join, given each one's rank among the phrases.

    Of two that share a word the commoner wins, or else the earlier. Since a pair's fate depends
    on its neighbours alone, a piece of a line is joined just as the whole line was.
    """
    padded = np.concatenate([[no_phrase], ranks, [no_phrase]])
    return np.flatnonzero((ranks < padded[:-2]) & (ranks <= padded[2:]))


@dataclass(frozen=True)
class Phrases:
    """A model's two-word phrases, the commonest first, and how they are joined in a text."""

    pairs: Sequence[tuple[str, str]] = ()

    @classmethod
    def open(cls, snapshot: Snapshot) -> "Phrases":
        stored = snapshot.json(PART, "pairs") if snapshot.has(PART) else []
        if not (isinstance(stored, list) and all(map(_is_pair, stored))):
            raise snapshot.damaged("its phrases are not pairs of words")
        return cls([(first, second) for first, second in stored])

    def spans(self, tokens: Sequence[str]) -> Iterator[tuple[str, int, int]]:
        """Each word of a line once its phrases are joined, with its first and last token."""
        starts = set(self._starts(tokens))
        for at, token in enumerate(tokens):
            if at in starts:
                yield token + JOINER + tokens[at + 1], at, at + 1
            elif at - 1 not in starts:
                yield token, at, at

    def joined(self, tokens: list[str]) -> list[str]:
        """The tokens, with each phrase joined into one."""
        return [word for word, _, _ in self.spans(tokens)] if self.pairs else tokens

    def covering(self, tokens: Sequence[str]) -> Sequence[str]:
        """For each token, the phrase that it is part of, or else itself."""
        if not self.pairs:
            return tokens
        return [word for word, first, last in self.spans(tokens) for _ in range(first, last + 1)]

    def spaced(self, word: str) -> str:
        """A phrase as people write it. Any other word is unchanged."""
        return self._spaced.get(word, word)

    def _starts(self, tokens: Sequence[str]) -> list[int]:
        if not self.pairs:
            return []
        ranks = map(self._ranks.get, pairwise(tokens), repeat(len(self.pairs)))
        return pairs_to_join(np.fromiter(ranks, np.int64), len(self.pairs)).tolist()

    @cached_property
    def _ranks(self) -> dict[tuple[str, str], int]:
        return {pair: rank for rank, pair in enumerate(self.pairs)}

    @cached_property
    def _spaced(self) -> dict[str, str]:
        return {JOINER.join(pair): " ".join(pair) for pair in self.pairs}


NO_PHRASES = Phrases()


def put_phrases(draft: Draft, phrases: Phrases) -> None:
    """Stage the `phrases` part, unless there are none."""
    if phrases.pairs:
        draft.put(PART, {"pairs": list(phrases.pairs)}, {"count": len(phrases.pairs)})


def _is_pair(entry: object) -> bool:
    return isinstance(entry, list) and list(map(type, entry)) == [str, str]
