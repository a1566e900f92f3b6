"""Writing answers as JSON without holding up other requests.

pydantic holds the GIL until it has written a whole value, which for the largest answers is a fifth
of a second. So those are written in pieces, in a thread.
"""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from types import GenericAlias
from typing import Any

from fastapi import Response
from pydantic import TypeAdapter

# These take about a quarter of a millisecond.
VALUES_AT_ONCE = 2_000
# Below this, a thread would cost more than it saves.
MAX_SMALL_ANSWER = 5 * VALUES_AT_ONCE


async def json_response(answer: Any, may_be_large: bool) -> Response:
    """One of the library's dataclasses as a response."""
    if not may_be_large or _size(answer) <= MAX_SMALL_ANSWER:
        content = _writer(_kind(answer))(answer)
    else:
        content = await asyncio.to_thread(b"".join, json_pieces(answer))
    return Response(content, media_type="application/json")


def json_pieces(value: Any) -> Iterator[bytes]:
    """A value's JSON, in pieces that each take a moment to write."""
    if _size(value) <= VALUES_AT_ONCE:
        yield _writer(_kind(value))(value)
    elif isinstance(value, list):
        step = VALUES_AT_ONCE // _size(value[0])
        for start in range(0, len(value), step or 1):
            yield b"," if start else b"["
            if step:
                write = _writer(GenericAlias(list, _kind(value[0])))
                yield write(value[start : start + step])[1:-1]
            else:
                yield from json_pieces(value[start])
        yield b"]"
    else:
        for at, field in enumerate(fields(value)):
            yield b'%s"%s":' % (b"," if at else b"{", field.name.encode())
            yield from json_pieces(getattr(value, field.name))
        yield b"}"


def _size(value: Any) -> int:
    """About how many values there are, taking a list's items to be like its first."""
    if isinstance(value, list):
        return len(value) * _size(value[0]) if value else 1
    if is_dataclass(value):
        return max(1, sum(_size(getattr(value, field.name)) for field in fields(value)))
    return 1


def _kind(value: Any) -> Any:
    return type(value) if is_dataclass(value) else Any


@cache
def _writer(kind: Any) -> Callable[[Any], bytes]:
    return TypeAdapter(kind).serializer.to_json
