"""Recording which close words often stand within three words of each other.

The record must not give the text away. So it has no counts and no order, only pairs whose vectors
are close already, and none that met just once or twice. The pairs of a repeated passage would
still chain up into its wording, so words that are seldom apart are stored only as a set.
"""

import numpy as np

from nearword.parts.collocates import PART
from nearword.runtime.arrays import Ints
from nearword.store.draft import Draft
from nearword.vectors.space import Space, divided
from nearword_trainer.cooccurrence import UNIT, Window
from nearword_trainer.cooccurrence.chunks import load_chunk
from nearword_trainer.cooccurrence.counter import BandCounter
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.threads import ThreadPool

WINDOW = Window([1, 1, 1], [1, 1, 1])
MIN_MEETINGS = 3
# A pair meets often if it does so in this share of the rarer word's uses, beyond chance.
MIN_SHARE = 0.01
# It belongs to a fixed expression if it meets in this share of the commoner word's uses.
MIN_FIXED_SHARE = 0.8
MIN_COSINE = 0.5
# Only the start of a larger corpus is counted, on few threads, which bounds the time and memory.
MAX_ENTRIES, MAX_THREADS = 1 << 25, 4
# Of a commoner word, an even sample of at least this many uses stands for all.
SAMPLED_USES = 512
NUMBERS_AT_ONCE = 1 << 17


def frequent_pairs(corpus: EncodedCorpus, run: Run) -> Ints:
    """A row for each two words that often meet: the lower row, the higher, and 1 if it is fixed."""
    counter, length = BandCounter(corpus, WINDOW, 1, False), min(corpus.length, MAX_ENTRIES)
    shifts = np.log2((corpus.counts / corpus.length * length / SAMPLED_USES).clip(1)).astype(int)

    def frequent(_: int, words: Ints) -> Ints:
        band = counter.count_band(chunk, words)
        cells = np.flatnonzero(band.sums >= MIN_MEETINGS * UNIT)
        higher = words[band.starts.searchsorted(cells, side="right") - 1]
        lower, meetings = band.columns[cells], band.sums[cells] // UNIT << shifts[higher]
        rarer, commoner = (
            np.minimum(uses[lower], uses[higher]),
            np.maximum(uses[lower], uses[higher]),
        )
        often = meetings >= rarer * (MIN_SHARE + WINDOW.size * commoner / length)
        fixed = meetings >= MIN_FIXED_SHARE * commoner
        return np.stack([lower, higher, fixed], axis=1, dtype=np.int32)[often & (lower < higher)]

    with ThreadPool(min(run.threads, MAX_THREADS)) as workers:
        chunk = load_chunk(corpus, range(length), WINDOW.size, workers, shifts)
        uses = np.diff(chunk.firsts) << shifts
        return np.concatenate(list(workers.map(frequent, counter.bands)))


def put_collocates(draft: Draft, frequent: Ints) -> None:
    """Stage the `collocates` part: those of the `frequent_pairs` whose vectors are close."""
    space = Space.open(draft.preview())
    batches = np.array_split(frequent[:, :2], len(frequent) * space.dim // NUMBERS_AT_ONCE + 1)
    products = np.concatenate([np.vecdot(*space.vectors.take(rows.T, 0)) for rows in batches])
    cosines = divided(products, space.norms[frequent[:, 0]] * space.norms[frequent[:, 1]])
    lower, higher, fixed = frequent[cosines >= MIN_COSINE].T.astype(np.int64)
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
