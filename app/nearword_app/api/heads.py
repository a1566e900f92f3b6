"""A limit on a request's URL and headers, which uvicorn would gather without end."""

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from nearword import TooLarge
from nearword_app.api.errors import error_response

LARGEST_HEAD = 64 << 10
# Closing while the client still sends would reset the connection and lose the answer.
SECONDS_TO_LINGER = 2


class LimitingHeads(HttpToolsProtocol):
    """Counts the bytes since the parser last finished a head or passed on a piece of body."""

    _room = LARGEST_HEAD

    def data_received(self, data: bytes) -> None:
        while data and self._room and not self.transport.is_closing():
            piece, data = data[: self._room], data[self._room :]
            self._room -= len(piece)
            super().data_received(piece)
            if not self._room and not self.transport.is_closing():
                self._refuse(LARGEST_HEAD + max(1, len(data)))

    def on_headers_complete(self) -> None:
        self._room = LARGEST_HEAD
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._room = LARGEST_HEAD
        super().on_body(body)

    def _refuse(self, size: int) -> None:
        message = (
            f"The URL and headers have at least {size:,} bytes; the limit is {LARGEST_HEAD:,}. "
            "Send a long list in the body of a POST."
        )
        response = error_response(TooLarge(message, "url", limit=LARGEST_HEAD, value=size))
        headers = [*response.raw_headers, (b"connection", b"close")]
        lines = [STATUS_LINE[response.status_code], *(b"%s: %s\r\n" % pair for pair in headers)]
        self.transport.write(b"".join([*lines, b"\r\n", response.body]))
        self.loop.call_later(SECONDS_TO_LINGER, self.transport.close)
