"""Threads with a bounded queue, which keep slow work off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect
from threadpoolctl import threadpool_limits

from nearword_app.api.errors import Overloaded
from nearword_app.api.exchange import exchange_of
from nearword_app.api.metrics import Metrics

T = TypeVar("T")


class Lane:
    def __init__(self, name: str, threads: int, queue: int, metrics: Metrics) -> None:
        # Requests are the parallelism. OpenMP's limit is per thread, so each thread sets it.
        self._pool = ThreadPoolExecutor(threads, name, threadpool_limits, (1,))
        self._turn = asyncio.Semaphore(threads)
        self._room = threads + queue
        self._depth = metrics.queue_depth.labels(name)

    async def run(self, request: Request, work: Callable[[], T]) -> T:
        if not self._room:
            raise Overloaded("The server has too much work waiting. Try again in a moment.")
        self._room -= 1
        try:
            with self._depth.track_inprogress():
                result = await self._in_turn(request, work)
        finally:
            self._room += 1
        exchange_of(request.scope).had_unknown_word |= bool(getattr(result, "missing", None))
        return result

    async def _in_turn(self, request: Request, work: Callable[[], T]) -> T:
        must_wait = self._turn.locked()
        async with self._turn:
            # Clients that time out and retry would otherwise keep the queue full of dead work.
            if must_wait and await request.is_disconnected():
                raise ClientDisconnect
            return await asyncio.get_running_loop().run_in_executor(self._pool, work)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
