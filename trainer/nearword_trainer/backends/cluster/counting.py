"""Co-occurrence counts on the workers: the single machine's bands, cell for cell.

Each block of the token stream is counted into every band. Each sheaf of bands is then added up
over the blocks in a tree, in the corpus's order, which is what decides the order of a row's cells.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from nearword.runtime.progress import Progress
from nearword_trainer.backends.cluster.runner import FAN_IN, Runner, families
from nearword_trainer.backends.cluster.store import Record, Records, Store
from nearword_trainer.backends.cluster.stream import StoredCorpus, streamed
from nearword_trainer.backends.cluster.task import Task
from nearword_trainer.cooccurrence import Band, Window
from nearword_trainer.cooccurrence.bands import sum_bands
from nearword_trainer.cooccurrence.chunks import plan_chunks
from nearword_trainer.cooccurrence.counter import BandCounter
from nearword_trainer.runtime.threads import Workers

SHEAVES_A_SLOT = 2
# A block's counts grow more slowly than the block, so a small one costs more for each token.
LEAST_BLOCK = 1 << 20

Finish = Callable[[Band], Iterable[Record]]


def as_it_is(band: Band) -> Iterable[Record]:
    return [band]


@dataclass(frozen=True)
class Counting:
    """The arguments of `count_cooccurrences`. `finish` makes the records kept for a whole band."""

    window: Window
    memory: int
    groups: int = 1
    triangle: bool = False
    finish: Finish = as_it_is


def count(
    runner: Runner, corpus: StoredCorpus, counting: Counting, progress: Progress
) -> list[Records]:
    """Every band's records, in order."""
    slots, length = runner.slots(), len(corpus.stream)
    spans = runner.call("counting", partial(_plan_spans, corpus, counting))
    blocks = max(spans, min(slots, math.ceil(length / LEAST_BLOCK)))
    cuts = [length * block // blocks for block in range(blocks + 1)]
    jobs = [partial(_count_span, corpus, counting, range(*ends)) for ends in pairwise(cuts)]
    counted = runner.map("counting", jobs, progress)
    bands = np.arange(len(counted[0]))
    sheaves = np.array_split(bands, min(len(bands), SHEAVES_A_SLOT * slots))
    levels: list[Sequence[Records]] = [[part.take(own) for part in counted] for own in sheaves]
    words = corpus.summary.words
    while True:
        last = len(levels[0]) <= FAN_IN
        add = partial(_add, words, counting.finish if last else as_it_is)
        jobs = [partial(add, family) for level in levels for family in families(level)]
        sums = runner.map("adding counts", jobs, progress)
        runner.discard(part for level in levels for part in level)
        if last:
            return sums
        width = len(sums) // len(levels)
        levels = [sums[start : start + width] for start in range(0, len(sums), width)]


def read_bands(sheaves: Iterable[Records], store: Store) -> Iterator[Band]:
    return (Band(*store.get_one(record)) for sheaf in sheaves for record in sheaf)


def _plan_spans(corpus: StoredCorpus, counting: Counting, task: Task) -> int:
    return len(plan_chunks(streamed(corpus, task), counting.window.size, counting.memory // 2))


def _count_span(corpus: StoredCorpus, counting: Counting, span: range, task: Task) -> Records:
    counter = BandCounter(
        streamed(corpus, task), counting.window, counting.groups, counting.triangle
    )
    with Workers(task.threads) as workers:
        return task.store.put(counter.count(span, lambda _, band: band, workers))


def _add(words: int, finish: Finish, parts: Sequence[Records], task: Task) -> Records:
    def records() -> Iterator[Record]:
        for same_band in zip(*parts, strict=True):
            bands = (Band(*task.store.get_one(record)) for record in same_band)
            yield from finish(sum_bands(bands, words))

    return task.store.put(records())
