"""Count the corpus chunk by chunk, and add the chunks up band by band."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np

from nearword.runtime.arrays import Ints
from nearword.runtime.errors import InvalidFile
from nearword.runtime.progress import Progress, Step
from nearword_trainer.cooccurrence.bands import UNIT, Band, max_cells, plan_bands, sum_bands
from nearword_trainer.cooccurrence.chunks import Chunk, load_chunk, plan_chunks
from nearword_trainer.cooccurrence.spool import Spool, Spooled, open_spool
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.kernels.counting import count_rows
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.threads import ThreadPool

Result = TypeVar("Result")

# A thread's working memory for each cell that its band can have. Few of those cells occur.
BYTES_PER_CELL = 8
COUNTING_MEMORY = 1 << 30


@dataclass(frozen=True)
class Window:
    """A context window: the weights of the words at distance 1, 2, ... on each side."""

    before: Sequence[float]
    after: Sequence[float] = ()

    def __post_init__(self) -> None:
        # The kernels take a sum of 0 to mean that they have not met the column yet.
        if min([*self.before, *self.after], default=0) < 1 / UNIT:
            raise ValueError(f"A window needs weights, each at least 1 / {UNIT:,}.")

    @property
    def size(self) -> int:
        return len(self.before) + len(self.after)

    def in_units(self) -> tuple[Ints, Ints]:
        """Both sides' weights in fixed point, as multiples of 1 / UNIT."""
        before, after = (np.rint(np.multiply(side, UNIT)) for side in (self.before, self.after))
        return before.astype(np.int64), after.astype(np.int64)


@dataclass(frozen=True)
class CountedCorpus(EncodedCorpus):
    """A corpus whose `bands` have been counted elsewhere, as one whole matrix in this `window`."""

    window: Window
    bands: Callable[[], Iterator[Band]]


def count_cooccurrences(
    corpus: EncodedCorpus,
    window: Window,
    use: Callable[[Band], Result],
    run: Run,
    *,
    memory: int,
    groups: int = 1,
    triangle: bool = False,
) -> Iterator[Result]:
    """Call `use` on each finished band, from several threads, and yield its results in order.

    Word `w` is in group `w % groups`, a power of two, and a band's words are of one group.
    `triangle` keeps half of a symmetric matrix: the cells whose column is in a later group than
    the row, or in the same group and no smaller. The bands and the order of their cells depend on
    neither the threads nor `memory`.
    """
    if isinstance(corpus, CountedCorpus):
        assert (window, groups, triangle) == (corpus.window, 1, False)
        yield from map(use, corpus.bands())
        return
    counter = BandCounter(corpus, window, groups, triangle)
    *early, last = plan_chunks(corpus, window.size, memory // 2)
    threads = max(1, min(run.threads, memory // 2 // counter.thread_memory))
    with open_spool(run.folder / "counts.bin", 0) as spool, ThreadPool(threads) as workers:
        for span in early:
            list(counter.sweep(span, partial(counter.spill, spool), workers, run.progress))
        yield from counter.sweep(last, partial(counter.finish, use), workers, run.progress)


def nothing_to_count() -> InvalidFile:
    """The error for a corpus with no co-occurrences."""
    return InvalidFile(
        "No line of the corpus has two known words, so there is nothing to count. "
        "Give text with a sentence or more on each line, or lower `min_count`.",
        "corpus",
    )


class BandCounter:
    """Counts chunks of a corpus into bands, and adds each band up over the chunks."""

    def __init__(self, corpus: EncodedCorpus, window: Window, groups: int, triangle: bool) -> None:
        self.corpus, self.window, self.groups, self.triangle = corpus, window, groups, triangle
        self.vocabulary = len(corpus.words)
        cells = max_cells(corpus.counts, window.size, self.vocabulary)
        self.bands = plan_bands(cells, groups)
        self.thread_memory = BYTES_PER_CELL * max(
            1, *(int(cells[band].sum()) for band in self.bands)
        )
        self.earlier: list[list[list[Spooled]]] = [[] for _ in self.bands]

    def count(
        self, span: range, take: Callable[[int, Band], Result], workers: ThreadPool
    ) -> Iterator[Result]:
        """Count one chunk, and give `take` the number and the counts of each band."""
        chunk = load_chunk(self.corpus, span, self.window.size, workers)

        def task(_: int, number: int) -> Result:
            return take(number, self.count_band(chunk, self.bands[number]))

        return workers.map(task, range(len(self.bands)))

    def sweep(
        self,
        span: range,
        take: Callable[[int, Band], Result],
        workers: ThreadPool,
        progress: Progress,
    ) -> Iterator[Result]:
        """Like `count`, and report progress."""
        for bands, result in enumerate(self.count(span, take, workers), 1):
            done = span.start + len(span) * bands // len(self.bands)
            progress(Step("Counting", done, self.corpus.length))
            yield result

    def spill(self, spool: Spool, number: int, band: Band) -> None:
        """Keep one chunk's counts of a band until the last chunk."""
        self.earlier[number].append([spool.keep(array) for array in band[1:]])

    def finish(self, use: Callable[[Band], Result], number: int, band: Band) -> Result:
        """Add the earlier chunks' counts to the last one's, and give `use` the sum."""
        earlier = (Band(band.words, *(kept[:] for kept in part)) for part in self.earlier[number])
        return use(sum_bands(chain(earlier, [band]), self.vocabulary))

    def count_band(self, chunk: Chunk, words: Ints) -> Band:
        """Count the windows around the uses of these words that the chunk has indexed."""
        counts = chunk.firsts[words + 1] - chunk.firsts[words]
        band = Band.with_room(words, max_cells(counts, self.window.size, self.vocabulary).sum())
        row, weights = np.zeros(self.vocabulary, np.int64), self.window.in_units()
        count_rows(tuple(chunk), weights, words, self.groups, self.triangle, row, band[1:])
        return band.trimmed()
