"""Limits on a request's body, applied before anything parses it."""

import numpy as np
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nearword import TooLarge
from nearword.runtime.errors import check_limit
from nearword_app.api.errors import error_response

DEEPEST_JSON = 32
MOST_JSON_VALUES = 500_000
NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))


class LimitingBodies:
    def __init__(self, app: ASGIApp, most_bytes: int) -> None:
        self.app, self.most_bytes = app, most_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            await self.app(scope, receive, send)
            return
        try:
            body = await self._read(Request(scope, receive))
            check_structure(body)
        except TooLarge as error:
            await error_response(error)(scope, receive, send)
            return
        # Every body is JSON, though `curl -d` labels it a form. No route changes anything, so
        # there is no forged request to guard against.
        MutableHeaders(scope=scope)["content-type"] = "application/json"
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self.app(scope, replay, send)

    async def _read(self, request: Request) -> bytes:
        check_limit("body", int(request.headers.get("content-length", 0)), self.most_bytes, "bytes")
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            check_limit("body", len(body), self.most_bytes, "bytes")
        return bytes(body)


def check_structure(body: bytes) -> None:
    """Parsed, a body of many tiny values takes thirty times its size, and a deep one the stack."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, NOT_STRUCTURE), "S1")
    marks = marks[~np.logical_xor.accumulate(marks == b'"')]
    opens, closes = (marks == b"[") | (marks == b"{"), (marks == b"]") | (marks == b"}")
    values = np.count_nonzero(opens | (marks == b","))
    check_limit("body", int(values), MOST_JSON_VALUES, "JSON values")
    depths = np.cumsum(opens.view(np.int8) - closes.view(np.int8), dtype=np.int32)
    check_limit("body", int(depths.max(initial=0)), DEEPEST_JSON, "levels of nesting")
