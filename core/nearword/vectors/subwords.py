"""The `subwords` part: vectors of character n-grams, from which an unseen word's is composed.

values    a row for each n-gram
keys      the rows' hashes in rising order; without it, a hash is itself the row
scheme    how words are cut and hashed
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from nearword.runtime.arrays import Floats, Ints
from nearword.store.draft import Content
from nearword.store.snapshot import Snapshot
from nearword.text.ngrams import NgramScheme

PART = "subwords"


@dataclass(frozen=True)
class Subwords:
    """A model's table of character n-gram vectors, as in fastText."""

    scheme: NgramScheme
    values: Floats
    keys: Ints | None

    @classmethod
    def open(cls, snapshot: Snapshot, dim: int) -> "Subwords":
        try:
            scheme = NgramScheme(**snapshot.json(PART, "scheme"))
        except (TypeError, ValueError, LookupError) as error:
            raise snapshot.damaged("its n-grams' settings are not valid") from error
        values = snapshot.array(PART, "values")
        keys = snapshot.array(PART, "keys") if snapshot.has(PART, "keys") else None
        rows = (scheme.buckets,) if keys is None else keys.shape
        typed = values.dtype == np.float32 and (keys is None or keys.dtype == np.uint32)
        if not typed or values.ndim != 2 or values.shape != (*rows, dim):
            raise snapshot.damaged("its n-grams do not match its vectors")
        return cls(scheme, values, keys)

    def compose(self, words: Sequence[str]) -> Floats:
        """The mean of each word's known n-grams, which is zero if it has none."""
        bags = self.scheme.hashed(list(map(self.scheme.encode_word, words)))
        if self.keys is not None:
            bags = bags.indexed_in(self.keys)
        return np.divide(bags.sums(self.values), bags.sizes.clip(1)[:, None], dtype=np.float32)


def subword_files(
    scheme: NgramScheme, values: Floats | Path, keys: Ints | None = None
) -> dict[str, Content]:
    """The files of the `subwords` part, by role."""
    files: dict[str, Content] = {"scheme": asdict(scheme), "values": values}
    return files if keys is None else files | {"keys": keys}
