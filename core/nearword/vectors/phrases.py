"""Words that a model treats as one word, such as `new_york` or `angle_of_attack`."""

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
MAX_LENGTH = 3


def phrases_to_join(ranks: Ints, no_phrase: int) -> tuple[Ints, Ints]:
    """The positions and lengths of the phrases to join.

    The two rows of `ranks` have the rank among the phrases of the two words, and of the three, that
    start at each position. Of phrases that share a word the commoner wins, or else the earlier.
    Since a phrase's fate depends on its neighbours alone, a piece of a line is joined just as the
    whole line was.
    """
    best, long = ranks.min(axis=0), ranks[1] < ranks[0]
    wins = best < no_phrase
    for step, overlaps in (1, True), (2, long[:-2]):
        earlier_wins = best[:-step] <= best[step:]
        wins[step:] &= ~(overlaps & earlier_wins)
        wins[:-step] &= ~(overlaps & ~earlier_wins)
    places = np.flatnonzero(wins)
    return places, 2 + long[places]


@dataclass(frozen=True)
class Phrases:
    """A model's phrases, the commonest first, and how they are joined in a text.

    Each of `pairs` is two words, with any connector between them.
    """

    pairs: Sequence[tuple[str, ...]] = ()

    @classmethod
    def open(cls, snapshot: Snapshot) -> "Phrases":
        stored = snapshot.json(PART, "pairs") if snapshot.has(PART) else []
        if not (isinstance(stored, list) and all(map(_is_pair, stored))):
            raise snapshot.damaged("its phrases are not pairs of words")
        return cls(list(map(tuple, stored)))

    def spans(self, tokens: Sequence[str]) -> Iterator[tuple[str, int, int]]:
        """Each word of a line once its phrases are joined, with its first and last token."""
        lengths, at = self._lengths(tokens), 0
        while at < len(tokens):
            stop = at + lengths.get(at, 1)
            yield JOINER.join(tokens[at:stop]), at, stop - 1
            at = stop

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

    def _lengths(self, tokens: Sequence[str]) -> dict[int, int]:
        """The length of each phrase that is joined, by its position."""
        if not self.pairs:
            return {}
        ranks = np.full((2, len(tokens)), len(self.pairs))
        triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
        for row, runs in zip(ranks, (pairwise(tokens), triples), strict=True):
            found = list(map(self._ranks.get, runs, repeat(len(self.pairs))))
            row[: len(found)] = found
        places, lengths = phrases_to_join(ranks, len(self.pairs))
        return dict(zip(places.tolist(), lengths.tolist(), strict=True))

    @cached_property
    def _ranks(self) -> dict[tuple[str, ...], int]:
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
    return isinstance(entry, list) and list(map(type, entry)) in ([str] * 2, [str] * 3)
