"""Recording which close words often stand within three words of each other.

The record must not give the text away. So it has no counts and no order, only pairs whose vectors
are close already, and none that met just once or twice. The pairs of a repeated passage would
still chain up into its wording, so words that are seldom apart are stored only as a set.
"""

from dataclasses import replace

import numpy as np

from nearword.parts.collocates import PART
from nearword.runtime.arrays import Ints
from nearword.store.draft import Draft
from nearword.vectors.space import Space
from nearword_trainer.cooccurrence import UNIT, Band, Window, count_cooccurrences
from nearword_trainer.corpus.encoded import LINE_END, EncodedCorpus
from nearword_trainer.runtime.run import Run

WINDOW = Window([1, 1, 1], [1, 1, 1])
MIN_MEETINGS = 3
# A pair meets often if it does so in this share of the rarer word's uses, beyond chance.
MIN_SHARE = 0.01
# It belongs to a fixed expression if it meets in this share of the commoner word's uses.
MIN_FIXED_SHARE = 0.8
MIN_COSINE = 0.5
# Only the start of a larger corpus is counted, which bounds the time and memory.
MAX_ENTRIES = 1 << 25
COUNTING_MEMORY = 1 << 27
BLOCK = 1 << 20


def frequent_pairs(corpus: EncodedCorpus, run: Run) -> Ints:
    """A row for each two words that often meet: the lower row, the higher, and 1 if it is fixed."""
    length, counts = min(corpus.length, MAX_ENTRIES), np.zeros_like(corpus.counts)
    for start in range(0, length, BLOCK):
        block = corpus.read(start, min(start + BLOCK, length))
        counts += np.bincount(block[block != LINE_END], minlength=len(counts))
    chance = WINDOW.size / length

    def frequent(band: Band) -> Ints:
        cells = np.flatnonzero(band.sums >= MIN_MEETINGS * UNIT)
        lower = band.words[band.starts.searchsorted(cells, side="right") - 1]
        higher, meetings = band.columns[cells], band.sums[cells] // UNIT
        rarer, commoner = np.sort([counts[lower], counts[higher]], axis=0)
        often = (meetings >= rarer * (MIN_SHARE + chance * commoner)) & (lower < higher)
        fixed = meetings >= MIN_FIXED_SHARE * commoner
        return np.stack([lower, higher, fixed], axis=1, dtype=np.int32)[often]

    counted = replace(corpus, counts=counts, document_starts=np.array([0, length]))
    return np.concatenate(
        count_cooccurrences(counted, WINDOW, frequent, run, memory=COUNTING_MEMORY, triangle=True)
    )


def put_collocates(draft: Draft, frequent: Ints) -> None:
    """Stage the `collocates` part: those of the `frequent_pairs` whose vectors are close."""
    space = Space.open(draft.preview())
    batches = np.array_split(frequent, len(frequent) * space.dim // BLOCK + 1)
    cosines = [np.vecdot(space.unit(batch[:, 0]), space.unit(batch[:, 1])) for batch in batches]
    lower, higher, fixed = frequent[np.concatenate(cosines) >= MIN_COSINE].T.astype(np.int64)
    groups = _components(len(space), np.stack([lower, higher])[:, fixed > 0])
    pairs = np.sort((lower << 32 | higher)[groups[lower] != groups[higher]])
    draft.put(PART, {"pairs": pairs, "groups": groups}, {"pairs": len(pairs)})


def _components(words: int, links: Ints) -> Ints:
    """For each word, the lowest row that it is linked to. Importing scipy's takes longer."""
    groups = np.arange(words, dtype=np.int32)
    while np.diff(ends := groups[links], axis=0).any():
        for side in links:
            np.minimum.at(groups, side, ends.min(axis=0))
        groups = groups[groups]
    return groups
