"""Co-occurrence counts on the workers: the single machine's bands, cell for cell.

Each block of the token stream is counted into every band. Each group of bands is then added up
over the blocks in a tree, in the corpus's order, which is what decides the order of a row's cells.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from nearword.runtime.progress import Progress
from nearword_trainer.backends.cluster.runner import FAN_IN, Runner, tree_groups
from nearword_trainer.backends.cluster.store import Record, Records, Store
from nearword_trainer.backends.cluster.stream import StoredCorpus, streamed
from nearword_trainer.backends.cluster.task import Task
from nearword_trainer.cooccurrence import Band, Window
from nearword_trainer.cooccurrence.bands import sum_bands
from nearword_trainer.cooccurrence.chunks import plan_chunks
from nearword_trainer.cooccurrence.counter import BandCounter
from nearword_trainer.runtime.threads import ThreadPool

BAND_GROUPS_PER_SLOT = 2
# A block's counts grow more slowly than the block, so a small one costs more for each token.
MIN_BLOCK = 1 << 20

Finish = Callable[[Band], Iterable[Record]]


def keep_whole(band: Band) -> Iterable[Record]:
    """Store a band as one record."""
    return [band]


@dataclass(frozen=True)
class Counting:
    """The arguments of `count_cooccurrences`. `finish` makes the records kept for a whole band."""

    window: Window
    memory: int
    groups: int = 1
    triangle: bool = False
    finish: Finish = keep_whole


def count(
    runner: Runner, corpus: StoredCorpus, counting: Counting, progress: Progress
) -> list[Records]:
    """Count co-occurrences on the workers, and return the records of each group of bands."""
    slots, length = runner.slots(), len(corpus.stream)
    spans = runner.call("counting", partial(_plan_spans, corpus, counting))
    blocks = max(spans, min(slots, math.ceil(length / MIN_BLOCK)))
    cuts = [length * block // blocks for block in range(blocks + 1)]
    jobs = [partial(_count_span, corpus, counting, range(*ends)) for ends in pairwise(cuts)]
    counted = runner.map("counting", jobs, progress)
    bands = np.arange(len(counted[0]))
    band_groups = np.array_split(bands, min(len(bands), BAND_GROUPS_PER_SLOT * slots))
    levels: list[Sequence[Records]] = [[part.take(own) for part in counted] for own in band_groups]
    words = corpus.summary.words
    while True:
        last = len(levels[0]) <= FAN_IN
        add = partial(_sum_partial_counts, words, counting.finish if last else keep_whole)
        jobs = [partial(add, children) for level in levels for children in tree_groups(level)]
        sums = runner.map("adding counts", jobs, progress)
        runner.discard(part for level in levels for part in level)
        if last:
            return sums
        width = len(sums) // len(levels)
        levels = [sums[start : start + width] for start in range(0, len(sums), width)]


def read_bands(band_groups: Iterable[Records], store: Store) -> Iterator[Band]:
    """The bands that `count` stored with `keep_whole`, in order."""
    return (Band(*store.get_one(record)) for band_group in band_groups for record in band_group)


def _plan_spans(corpus: StoredCorpus, counting: Counting, task: Task) -> int:
    return len(plan_chunks(streamed(corpus, task), counting.window.size, counting.memory // 2))


def _count_span(corpus: StoredCorpus, counting: Counting, span: range, task: Task) -> Records:
    counter = BandCounter(
        streamed(corpus, task), counting.window, counting.groups, counting.triangle
    )
    with ThreadPool(task.threads) as workers:
        return task.store.put(counter.count(span, lambda _, band: band, workers))


def _sum_partial_counts(
    words: int, finish: Finish, parts: Sequence[Records], task: Task
) -> Records:
    def records() -> Iterator[Record]:
        for same_band in zip(*parts, strict=True):
            bands = (Band(*task.store.get_one(record)) for record in same_band)
            yield from finish(sum_bands(bands, words))

    return task.store.put(records())
