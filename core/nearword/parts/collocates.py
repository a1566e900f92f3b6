"""The `collocates` part: which close words often stand together, and so are no synonyms.

pairs     the two rows of each pair as `lower << 32 | higher`, in rising order
groups    a number for each word, which the words of a fixed expression share
"""

from dataclasses import dataclass

from nearword.parts.loaded import LoadedModel
from nearword.runtime.arrays import Ints

PART = "collocates"


@dataclass(frozen=True)
class Collocates:
    """Pairs of words that are used together, as `leading edge` and most antonyms are."""

    pairs: Ints
    groups: Ints

    def together(self, first: int, second: int) -> bool:
        key = min(first, second) << 32 | max(first, second)
        at = self.pairs.searchsorted(key)
        return key in self.pairs[at : at + 1] or bool(self.groups[first] == self.groups[second])


def open_collocates(model: LoadedModel) -> Collocates | None:
    """The model's collocates, or None if its training did not record them."""
    snapshot = model.snapshot
    if not snapshot.has(PART):
        return None
    pairs, groups = snapshot.array(PART, "pairs"), snapshot.array(PART, "groups")
    if pairs.ndim != 1 or pairs.dtype != "int64" or groups.shape != (len(model),):
        raise snapshot.damaged("its collocates do not match its words")
    return Collocates(pairs, groups)
