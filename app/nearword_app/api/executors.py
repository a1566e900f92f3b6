"""Thread pools with bounded queues, which keep slow work off the event loop.

There are three (light, heavy and neural), so that slow requests never hold up quick ones.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect
from threadpoolctl import threadpool_limits

from nearword.runtime.cancellation import Cancellation
from nearword_app.api.context import context_of
from nearword_app.api.errors import DeadlineExceeded, Overloaded
from nearword_app.api.telemetry import Metrics

T = TypeVar("T")


class BoundedExecutor:
    """A thread pool that refuses work once `queue` requests are waiting for a thread.

    It cancels work whose client leaves, or that is not done `seconds` after it was given.
    """

    def __init__(
        self, name: str, threads: int, queue: int, seconds: float, metrics: Metrics
    ) -> None:
        # Requests are the parallelism. OpenMP's limit is per thread, so each thread sets it.
        self._pool = ThreadPoolExecutor(threads, name, threadpool_limits, (1,))
        self._free_threads = asyncio.Semaphore(threads)
        self._capacity_left = threads + queue
        self._seconds = seconds
        self._depth = metrics.queue_depth.labels(name)
        self.running = 0

    async def run(self, request: Request, work: Callable[[], T]) -> T:
        if not self._capacity_left:
            raise Overloaded("The server has too much work waiting. Try again in a moment.")
        self._capacity_left -= 1
        try:
            with self._depth.track_inprogress():
                result = await self._run_while_wanted(request, work)
        finally:
            self._capacity_left += 1
        context_of(request.scope).had_unknown_word |= bool(getattr(result, "missing", None))
        return result

    async def _run_while_wanted(self, request: Request, work: Callable[[], T]) -> T:
        cancellation, deadline = Cancellation(), asyncio.timeout(self._seconds or None)
        departure = asyncio.create_task(_expire_when_client_leaves(request, deadline))
        try:
            async with deadline:
                await self._free_threads.acquire()
                job = self._start(partial(cancellation.run, work))
                # Awaiting the job itself would end it at the deadline, while its thread is busy.
                await asyncio.wait([job])
        except TimeoutError:
            if departure.done():
                raise ClientDisconnect from None
            raise DeadlineExceeded(
                f"The request was not done after {self._seconds:g} seconds. Ask for less at a "
                "time, or raise the server's NEARWORD_REQUEST_SECONDS."
            ) from None
        finally:
            departure.cancel()
            cancellation.cancel()
        return job.result()

    def _start(self, work: Callable[[], T]) -> asyncio.Future[T]:
        self.running += 1
        job = asyncio.get_running_loop().run_in_executor(self._pool, work)
        job.add_done_callback(self._finish)
        return job

    def _finish(self, job: asyncio.Future[Any]) -> None:
        self.running -= 1
        self._free_threads.release()
        if not job.cancelled():
            job.exception()  # Or asyncio would log that of abandoned work, with its user's words.

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


async def _expire_when_client_leaves(request: Request, deadline: asyncio.Timeout) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    if not deadline.expired():
        deadline.reschedule(0)
