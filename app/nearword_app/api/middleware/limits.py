"""Limits on request bodies, applied before anything parses them."""

import asyncio
import time
from contextlib import ExitStack

import numpy as np
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nearword import InvalidRequest, TooLarge
from nearword.runtime.errors import check_limit
from nearword_app.api.errors import Overloaded, error_response

DEEPEST_JSON = 32
MOST_JSON_VALUES = 500_000
# Keys are what is slowest to parse, and the fullest valid body has two thirds as many.
MOST_JSON_KEYS = 60_000
NOT_DELIMITERS = bytes(set(range(256)) - set(b'"[]{},:'))
# A small body never waits for its turn, and is never refused for what others have sent.
LARGEST_SMALL_BODY = 64 << 10
MOST_FULL_BODIES = 8
# After parsing a large body, the event loop is left to other requests for this many times as long.
REST_PER_PARSE = 3


class BodyLimitMiddleware:
    """Reads a POST's body, and answers 413 if it is too long, too deep or has too many values.

    Large bodies share an allowance of bytes from their arrival to their answer, past which the
    answer is 503. They are parsed one at a time.
    """

    def __init__(self, app: ASGIApp, most_bytes: int) -> None:
        self.app, self.most_bytes = app, most_bytes
        self._allowance = MOST_FULL_BODIES * most_bytes
        self._turn = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            await self.app(scope, receive, send)
            return
        with ExitStack() as held:
            try:
                body = await self._read(Request(scope, receive), held)
                if len(body) > LARGEST_SMALL_BODY:
                    await self._wait_for_turn()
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
        body, charged = bytearray(), 0

        @held.callback
        def refund() -> None:
            self._allowance += charged

        async for chunk in request.stream():
            body += chunk
            check_limit("body", len(body), self.most_bytes, "bytes")
            if len(body) > LARGEST_SMALL_BODY:
                if len(body) - charged > self._allowance:
                    raise Overloaded("The server has too many large bodies. Try again shortly.")
                self._allowance -= len(body) - charged
                charged = len(body)
        return bytes(body)

    async def _wait_for_turn(self) -> None:
        """Parsing holds the event loop, so let it answer others between two large bodies."""
        await self._turn.acquire()
        loop, started = asyncio.get_running_loop(), time.perf_counter()

        def rest() -> None:
            loop.call_later(REST_PER_PARSE * (time.perf_counter() - started), self._turn.release)

        # It runs once this request next waits, by when its body has been parsed and validated.
        loop.call_soon(rest)


def check_json_size(body: bytes) -> None:
    """Refuse JSON with too many values, levels or keys, without parsing it.

    Parsed, a body of many tiny values takes thirty times its size, and a deep one the stack.
    """
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    delimiters = np.frombuffer(unescaped.translate(None, NOT_DELIMITERS), "S1")
    delimiters = delimiters[~np.logical_xor.accumulate(delimiters == b'"')]
    opens, closes = (
        (delimiters == b"[") | (delimiters == b"{"),
        (delimiters == b"]") | (delimiters == b"}"),
    )
    values = np.count_nonzero(opens | (delimiters == b","))
    check_limit("body", int(values), MOST_JSON_VALUES, "JSON values")
    depths = np.cumsum(opens.view(np.int8) - closes.view(np.int8), dtype=np.int32)
    check_limit("body", int(depths.max(initial=0)), DEEPEST_JSON, "levels of nesting")
    if (keys := np.count_nonzero(delimiters == b":")) > MOST_JSON_KEYS:
        raise InvalidRequest(
            f"The body has {keys:,} fields, more than any route takes. /docs lists them.", "body"
        )
