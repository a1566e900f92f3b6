"""A word as a bag of character n-grams, hashed exactly as fastText hashes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nearword.runtime.arrays import Floats, Ints, Mask

FNV_OFFSET, FNV_PRIME = np.uint32(0x811C9DC5), np.uint32(0x01000193)
HASH_RANGE = 1 << 32
MAX_NGRAM_LENGTH = 64
BATCH_WORDS = 1 << 13


class Bags(NamedTuple):
    """A ragged array of integers, such as the n-gram hashes of each word, in CSR form.

    Bag `n` holds `members[starts[n]:starts[n + 1]]`, repeats included.
    """

    starts: Ints
    members: Ints

    @classmethod
    def of_sizes(cls, sizes: Ints, members: Ints) -> "Bags":
        return cls(np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)]), members)

    @property
    def sizes(self) -> Ints:
        return np.diff(self.starts)

    def filtered(self, kept: Mask) -> "Bags":
        """The same bags with only the members for which `kept` is true."""
        return Bags(np.concatenate([[0], kept.cumsum()])[self.starts], self.members[kept])

    def indexed_in(self, keys: Ints) -> "Bags":
        """Replace each member by its index in the sorted `keys`, dropping those not there."""
        places = keys.searchsorted(self.members)
        found = places < len(keys)
        found[found] = keys[places[found]] == self.members[found]
        return Bags(self.starts, places).filtered(found)

    def sums(self, matrix: Floats) -> Floats:
        """For each bag, the sum of the rows of `matrix` that it names."""
        from scipy import sparse

        cells = np.ones(len(self.members), np.float32), self.members, self.starts
        return sparse.csr_array(cells, (len(self.starts) - 1, len(matrix))) @ matrix


@dataclass(frozen=True)
class NgramScheme:
    """The settings of character n-gram hashing, which are stored with a subword model.

    The n-grams of `<word>` from `shortest` to `longest` characters are hashed into `buckets`.
    """

    shortest: int
    longest: int
    buckets: int = HASH_RANGE
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        whole = all(type(number) is int for number in (self.shortest, self.longest, self.buckets))
        if not (whole and 0 < self.shortest <= self.longest <= MAX_NGRAM_LENGTH):
            raise ValueError(f"n-grams of {self.shortest} to {self.longest} characters")
        if not 0 < self.buckets <= HASH_RANGE:
            raise ValueError(f"{self.buckets} buckets")
        self.encode_word("a")

    def encode_word(self, word: str) -> bytes:
        """Encode a word to the bytes that are hashed."""
        return word.encode(self.encoding, "replace")

    def hashed(self, spellings: Sequence[bytes]) -> Bags:
        """The buckets of each encoded word's n-grams."""
        firsts = range(0, max(1, len(spellings)), BATCH_WORDS)
        batches = [self._hashed(spellings[first : first + BATCH_WORDS]) for first in firsts]
        sizes, hashes = map(np.concatenate, zip(*batches, strict=True))
        return Bags.of_sizes(sizes, hashes)

    def _hashed(self, spellings: Sequence[bytes]) -> tuple[Ints, Ints]:
        """FNV-1a of every n-gram at once: each round lengthens them all by one character."""
        text = np.frombuffer(b"".join(b"<%b>" % word for word in spellings) + b"\0", np.int8)
        # fastText widens a signed char, and UTF-8's continuation bytes are its lowest values.
        values, continues = text.astype(np.uint32), text < -64
        characters = np.flatnonzero(~continues[:-1])
        ends = characters.searchsorted(np.cumsum([len(word) + 2 for word in spellings]))
        owners = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0))
        left = ends[owners] - np.arange(len(characters))
        table = np.full((len(characters), self.longest + 1), FNV_OFFSET)
        for size in range(1, self.longest + 1):
            table[:, size] = table[:, size - 1]
            growing = np.flatnonzero(left >= size)
            at = characters[growing + size - 1]
            while len(at):
                table[growing, size] = (table[growing, size] ^ values[at]) * FNV_PRIME
                more = continues[at + 1]
                growing, at = growing[more], at[more] + 1
        lengths = np.arange(self.longest + 1)
        counted = (lengths >= self.shortest) & (lengths <= left[:, None])
        # The marks alone, at a word's end and so at the next one's start, are not n-grams.
        counted[(left == 1) | np.roll(left == 1, 1), 1] = False
        sizes = np.bincount(owners, counted.sum(axis=1), len(ends)).astype(np.int64)
        return sizes, (table[counted].astype(np.int64) % self.buckets).astype(np.uint32)
