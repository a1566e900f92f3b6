"""Limits on a request's body and headers, applied before anything parses them."""

import numpy as np
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from nearword import TooLarge
from nearword.runtime.errors import check_limit
from nearword_app.api.errors import error_response

DEEPEST_JSON = 32
MOST_JSON_VALUES = 500_000
NOT_DELIMITERS = bytes(set(range(256)) - set(b'"[]{},'))

MOST_HEADER_BYTES = 64 << 10
# Closing while the client still sends would reset the connection and lose the answer.
SECONDS_TO_LINGER = 2


class BodyLimitMiddleware:
    """Reads a POST's body, and answers 413 if it is too long, too deep or has too many values."""

    def __init__(self, app: ASGIApp, most_bytes: int) -> None:
        self.app, self.most_bytes = app, most_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST":
            await self.app(scope, receive, send)
            return
        try:
            body = await self._read(Request(scope, receive))
            check_json_size(body)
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


def check_json_size(body: bytes) -> None:
    """Refuse JSON with too many values or levels, without parsing it.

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


class HeaderLimitProtocol(HttpToolsProtocol):
    """uvicorn's HTTP protocol, with the limit on the URL and headers that it lacks.

    It works below ASGI, since middleware sees a request only once its headers are whole. It counts
    the bytes since the parser last finished the headers or passed on a piece of body.
    """

    _bytes_left = MOST_HEADER_BYTES

    def data_received(self, data: bytes) -> None:
        while data and self._bytes_left and not self.transport.is_closing():
            piece, data = data[: self._bytes_left], data[self._bytes_left :]
            self._bytes_left -= len(piece)
            super().data_received(piece)
            if not self._bytes_left and not self.transport.is_closing():
                self._refuse(MOST_HEADER_BYTES + max(1, len(data)))

    def on_headers_complete(self) -> None:
        self._bytes_left = MOST_HEADER_BYTES
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._bytes_left = MOST_HEADER_BYTES
        super().on_body(body)

    def _refuse(self, size: int) -> None:
        message = (
            f"The URL and headers have at least {size:,} bytes; the limit is "
            f"{MOST_HEADER_BYTES:,}. Send a long list in the body of a POST."
        )
        response = error_response(TooLarge(message, "url", limit=MOST_HEADER_BYTES, value=size))
        headers = [*response.raw_headers, (b"connection", b"close")]
        lines = [STATUS_LINE[response.status_code], *(b"%s: %s\r\n" % pair for pair in headers)]
        self.transport.write(b"".join([*lines, b"\r\n", response.body]))
        self.loop.call_later(SECONDS_TO_LINGER, self.transport.close)
