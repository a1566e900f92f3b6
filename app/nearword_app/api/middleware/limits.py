"""Limits on request bodies, applied before anything parses them."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nearword import InvalidRequest, TooLarge
from nearword.runtime.errors import check_limit
from nearword_app.api.bodies import BYTES_AT_ONCE, PARSED_KEY, check_json_size, parse_json
from nearword_app.api.errors import Overloaded, error_response

# A small body never waits for its turn, and is never refused for what others have sent.
MAX_SMALL_BODY_BYTES = BYTES_AT_ONCE
MAX_FULL_BODIES = 8
MIN_CHUNK_SIZE = 4 << 10
# Validation holds the event loop, which is then left to others for this many times as long.
REST_PER_VALIDATION = 3


class BodyLimitMiddleware:
    """Reads a POST's body, and answers 413 if it is too long, too deep or has too many values.

    Large bodies share an allowance of bytes from their arrival to their answer, past which the
    answer is 503. They are parsed one at a time.
    """

    def __init__(self, app: ASGIApp, most_bytes: int) -> None:
        self.app, self.most_bytes = app, most_bytes
        self._allowance = MAX_FULL_BODIES * most_bytes
        self._turn = asyncio.Lock()
        self._thread = ThreadPoolExecutor(1, "parser")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            await self.app(scope, receive, send)
            return
        with ExitStack() as held:
            try:
                body = await self._read(Request(scope, receive), held)
                if len(body) > MAX_SMALL_BODY_BYTES:
                    scope[PARSED_KEY] = await self._parse_in_turn(body)
                else:
                    check_json_size(body)
            except (InvalidRequest, Overloaded, TooLarge) as error:
                await error_response(error)(scope, receive, send)
                return
            # Every body is JSON, though `curl -d` labels it a form. No route changes anything, so
            # there is no forged request to guard against.
            MutableHeaders(scope=scope)["content-type"] = "application/json"
            unread: list[Message] = [{"type": "http.request", "body": body}]

            async def replay() -> Message:
                return unread.pop() if unread else await receive()

            await self.app(scope, replay, send)

    async def _read(self, request: Request, held: ExitStack) -> bytes:
        """The whole body. Closing `held` returns its bytes to the allowance."""
        check_limit("body", int(request.headers.get("content-length", 0)), self.most_bytes, "bytes")
        chunks, size, charged = [b""], 0, 0

        @held.callback
        def refund() -> None:
            self._allowance += charged

        async for chunk in request.stream():
            # A trickle's many tiny chunks would take far more memory than they are charged for.
            chunks.append(chunks.pop() + chunk if len(chunks[-1]) < MIN_CHUNK_SIZE else chunk)
            size += len(chunk)
            check_limit("body", size, self.most_bytes, "bytes")
            if size > MAX_SMALL_BODY_BYTES:
                if size - charged > self._allowance:
                    raise Overloaded("The server has too many large bodies. Try again shortly.")
                self._allowance -= size - charged
                charged = size
        # Joining megabytes takes milliseconds, but lets go of the GIL.
        return await asyncio.to_thread(b"".join, chunks) if charged else b"".join(chunks)

    async def _parse_in_turn(self, body: bytes) -> asyncio.Future[Any]:
        """Check and parse a large body in a thread. Its route reports what the parser raised."""
        await self._turn.acquire()
        loop = asyncio.get_running_loop()
        try:
            await loop.run_in_executor(self._thread, check_json_size, body)
            parsed = loop.run_in_executor(self._thread, parse_json, body)
            await asyncio.wait([parsed])
            parsed.exception()  # Or asyncio would log it, if no route asked.
            return parsed
        finally:
            started = time.perf_counter()

            def rest() -> None:
                seconds = REST_PER_VALIDATION * (time.perf_counter() - started)
                loop.call_later(seconds, self._turn.release)

            # It runs once this request next waits, by when its body has been validated.
            loop.call_soon(rest)
