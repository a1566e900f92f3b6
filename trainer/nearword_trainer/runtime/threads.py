"""Threads that run short tasks while the calling thread stays free to be interrupted."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, Self, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

TASKS_AHEAD = 4
JOIN_SECONDS = 0.5


class ThreadPool:
    """A thread pool, as a context manager. Leaving it drops the tasks that have not started.

    Unlike ThreadPoolExecutor it does not wait long for the others, one of which may be compiling.
    """

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._queue: SimpleQueue[Any] = SimpleQueue()
        self._stopped = False
        self._pool = [
            threading.Thread(target=self._work, args=(worker,), daemon=True)
            for worker in range(threads)
        ]

    def __enter__(self) -> Self:
        for thread in self._pool:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped = True
        for _thread in self._pool:
            self._queue.put(None)
        deadline = time.monotonic() + JOIN_SECONDS
        for thread in self._pool:
            thread.join(max(0, deadline - time.monotonic()))

    def map(self, task: Callable[[int, Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Yield `task(worker, item)` in the items' order, taking only a few items ahead.

        `worker` numbers the thread from 0, so that a task can use that thread's scratch space.
        """
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(Future())
            self._queue.put((task, item, pending[-1]))
            if len(pending) >= TASKS_AHEAD * self.threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def _work(self, worker: int) -> None:
        while (job := self._queue.get()) and not self._stopped:
            task, item, future = job
            try:
                future.set_result(task(worker, item))
            except BaseException as error:
                future.set_exception(error)
