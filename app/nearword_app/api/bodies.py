"""Reading a request's body as JSON, within limits.

A call into C holds the GIL to its end, and with it every other request. So a large body is parsed
in a thread, by `json_steps`.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import numpy as np
from starlette.requests import Request

from nearword import InvalidRequest
from nearword.runtime.errors import check_limit
from nearword_app.api.errors import MAX_PARAM_LENGTH, Overloaded
from nearword_app.api.json_steps import loads_in_steps

T = TypeVar("T")

MAX_JSON_DEPTH = 32
MAX_JSON_VALUES = 500_000
# Keys are what is slowest to parse, and the fullest valid body has two thirds as many.
MAX_JSON_KEYS = 60_000
NOT_DELIMITERS = bytes(set(range(256)) - set(b'"[]{},:'))
BYTES_AT_ONCE = 64 << 10
# A small body never waits for its turn, and is never refused for what others have sent.
MAX_SMALL_BODY_BYTES = BYTES_AT_ONCE
MAX_FULL_BODIES = 8
MIN_CHUNK_SIZE = 4 << 10
# Validation holds the event loop, which is then left to others for this many times as long.
REST_PER_VALIDATION = 3


class BodyReader:
    """Reads bodies, and refuses one that is too long, too deep or has too many values.

    Large bodies share an allowance of bytes from their arrival to their answer, past which the
    answer is 503. They are parsed one at a time.
    """

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._allowance = MAX_FULL_BODIES * max_bytes
        self._turn = asyncio.Lock()
        self._thread = ThreadPoolExecutor(1, "parser")

    @asynccontextmanager
    async def read(self, request: Request, validate: Callable[[Any], T]) -> AsyncIterator[T]:
        """The validated body, whose bytes return to the allowance when the block ends.

        Every body is JSON, though `curl -d` labels it a form. No route changes anything, so there
        is no forged request to guard against.
        """
        check_limit("body", int(request.headers.get("content-length", 0)), self._max_bytes, "bytes")
        chunks, size, charged = [b""], 0, 0
        try:
            async for chunk in request.stream():
                # A trickle's many tiny chunks would take far more memory than they are charged for.
                chunks.append(chunks.pop() + chunk if len(chunks[-1]) < MIN_CHUNK_SIZE else chunk)
                size += len(chunk)
                check_limit("body", size, self._max_bytes, "bytes")
                if size > MAX_SMALL_BODY_BYTES:
                    if size - charged > self._allowance:
                        raise Overloaded("The server has too many large bodies. Try again shortly.")
                    self._allowance -= size - charged
                    charged = size
            yield await self._in_turn(chunks, validate) if charged else validate(parse_json(chunks))
        finally:
            self._allowance += charged

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def _in_turn(self, chunks: list[bytes], validate: Callable[[Any], T]) -> T:
        await self._turn.acquire()
        loop, started = asyncio.get_running_loop(), None
        try:
            value = await loop.run_in_executor(self._thread, parse_json, chunks)
            started = time.perf_counter()
            return validate(value)
        finally:
            seconds = time.perf_counter() - started if started else 0
            loop.call_later(REST_PER_VALIDATION * seconds, self._turn.release)


def parse_json(chunks: list[bytes]) -> Any:
    """The value of a body, which is taken out of `chunks`. It may not give one key two values."""
    body = b"".join(chunks)
    chunks.clear()
    check_json_size(body)
    loads: Any = loads_in_steps if len(body) > MAX_SMALL_BODY_BYTES else json.loads
    try:
        return loads(body, object_pairs_hook=_as_object)
    except InvalidRequest:
        raise
    except json.JSONDecodeError as error:
        message = f"The body is not JSON: {error.msg} (character {error.pos})."
    except (ValueError, RecursionError):
        message = "The body cannot be read. Send JSON in UTF-8."
    raise InvalidRequest(message, "body")


def check_json_size(body: bytes) -> None:
    """Refuse JSON with too many values, levels or keys, without parsing it.

    Parsed, a body of many tiny values takes thirty times its size, and a deep one the stack.
    """
    if len(body) <= MAX_JSON_KEYS and body.count(b"[") + body.count(b"{") <= MAX_JSON_DEPTH:
        return
    marks = np.frombuffer(b"".join(_delimiters(body)), np.uint8)
    marks = marks[~np.logical_xor.accumulate(marks == ord('"'))]
    opens = (marks == ord("[")) | (marks == ord("{"))
    closes = (marks == ord("]")) | (marks == ord("}"))
    values = np.count_nonzero(opens | (marks == ord(",")))
    check_limit("body", int(values), MAX_JSON_VALUES, "JSON values")
    depths = np.cumsum(opens.view(np.int8) - closes.view(np.int8), dtype=np.int32)
    check_limit("body", int(depths.max(initial=0)), MAX_JSON_DEPTH, "levels of nesting")
    if (keys := np.count_nonzero(marks == ord(":"))) > MAX_JSON_KEYS:
        raise InvalidRequest(
            f"The body has {keys:,} fields, more than any route takes. /docs lists them.", "body"
        )


def refuse_repeats(pairs: Iterable[tuple[str, Any]]) -> None:
    """Refuse a name with two values. The same value twice cannot be misread."""
    first: dict[str, Any] = {}
    for name, value in pairs:
        if first.setdefault(name, value) != value:
            name = name[:MAX_PARAM_LENGTH]
            raise InvalidRequest(f"{name}: It is given more than once. Give it one value.", name)


def _delimiters(body: bytes) -> Iterator[bytes]:
    """The body's brackets, commas, colons and unescaped quotes, in pieces."""
    escape = b""
    for start in range(0, len(body), BYTES_AT_ONCE):
        piece = (escape + body[start : start + BYTES_AT_ONCE]).replace(b"\\\\", b"")
        escape = b"\\" if piece.endswith(b"\\") else b""
        yield piece.replace(b'\\"', b"").translate(None, NOT_DELIMITERS)


def _as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        refuse_repeats(pairs)
    return fields
