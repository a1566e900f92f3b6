"""Running quick searches that arrive together as one.

A search sweeps the core's cache, which slows the event loop's next request as much again. A batch
runs on another core, and its requests share the cost of the thread and of each call into numpy.
"""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")

# Small enough that the event loop answers one batch while the next is searched.
BATCH_SIZE = 8

# A batch's items, and the future of their results.
Batch = tuple[list[Any], asyncio.Future[Sequence[Any]]]


class Batcher:
    """Joins the calls of one turn of the event loop that differ only in their item.

    Work must take under a millisecond an item, and never fail because of one item. Nothing cancels
    it, and the limit on connections bounds its queue.
    """

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1, "batches", threadpool_limits, (1,))
        self._filling: dict[Hashable, Batch] = {}
        self._running = 0

    async def run(self, work: Callable[..., Sequence[T]], item: object, *shared: Hashable) -> T:
        """The result for `item` of `work(items, *shared)`."""
        key = (work, *shared)
        if key not in self._filling or len(self._filling[key][0]) == BATCH_SIZE:
            items: list[Any] = []
            job = partial(work, items, *shared)
            self._filling[key] = items, asyncio.create_task(self._results(key, items, job))
        items, results = self._filling[key]
        items.append(item)
        position = len(items) - 1
        # Shielded, or one cancelled caller would cancel the whole batch.
        return (await asyncio.shield(results))[position]

    async def _results(
        self, key: Hashable, items: list[Any], work: Callable[[], Sequence[T]]
    ) -> Sequence[T]:
        """Starts on the next turn of the event loop, by when the batch has its items."""
        self._filling.pop(key, None)
        if len(items) == 1 and not self._running:  # A lone request is answered sooner here.
            return work()
        self._running += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._pool, work)
        finally:
            self._running -= 1

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
