"""Thread pools with bounded queues, which keep slow work off the event loop.

There are three (light, heavy and neural), so that slow requests never hold up quick ones.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect
from threadpoolctl import threadpool_limits

from nearword_app.api.context import context_of
from nearword_app.api.errors import Overloaded
from nearword_app.api.telemetry import Metrics

P = ParamSpec("P")
T = TypeVar("T")


class BoundedExecutor:
    """A thread pool that refuses work once `queue` requests are waiting for a thread."""

    def __init__(self, name: str, threads: int, queue: int, metrics: Metrics) -> None:
        # Requests are the parallelism. OpenMP's limit is per thread, so each thread sets it.
        self._pool = ThreadPoolExecutor(threads, name, threadpool_limits, (1,))
        self._free_threads = asyncio.Semaphore(threads)
        self._capacity_left = threads + queue
        self._depth = metrics.queue_depth.labels(name)

    async def run(self, request: Request, work: Callable[[], T]) -> T:
        if not self._capacity_left:
            raise Overloaded("The server has too much work waiting. Try again in a moment.")
        self._capacity_left -= 1
        try:
            with self._depth.track_inprogress():
                result = await self._run_when_free(request, work)
        finally:
            self._capacity_left += 1
        context_of(request.scope).had_unknown_word |= bool(getattr(result, "missing", None))
        return result

    async def _run_when_free(self, request: Request, work: Callable[[], T]) -> T:
        must_wait = self._free_threads.locked()
        async with self._free_threads:
            # Clients that time out and retry would otherwise keep the queue full of dead work.
            if must_wait and await request.is_disconnected():
                raise ClientDisconnect
            return await asyncio.get_running_loop().run_in_executor(self._pool, work)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


async def run_heavy(
    request: Request, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
) -> T:
    """Run slow `work` on the heavy executor, or answer 503 when its queue is full."""
    return await request.app.state.heavy.run(request, partial(work, *args, **kwargs))


async def run_light(
    request: Request, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
) -> T:
    """Run `work` of a few milliseconds on the light executor, where no long job is ahead of it."""
    return await request.app.state.light.run(request, partial(work, *args, **kwargs))


async def run_neural(
    request: Request, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs
) -> T:
    """Run a transformer's `work` on its own executor, as a first call may download for a minute."""
    return await request.app.state.neural.run(request, partial(work, *args, **kwargs))
