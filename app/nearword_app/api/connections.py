"""Limits on connections: how many, how slow, and how much they may leave in buffers.

They work below ASGI, since middleware sees a request only once its headers are whole, and never
sees an answer that is not collected.
"""

import asyncio
import sys
import time
from collections import Counter, OrderedDict
from contextlib import suppress
from http import HTTPStatus

from httptools import HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from nearword import NearwordError, TooLarge
from nearword_app.api.errors import Overloaded, RequestTimeout, error_response
from nearword_app.api.settings import ServiceSettings
from nearword_app.api.telemetry import log

MAX_HEADER_BYTES = 64 << 10
MAX_UNSENT_BYTES = 128 << 20
# A client gets its time again for each piece of this size, so that a trickle is no progress.
PROGRESS_BYTES = 64 << 10
# Closing while the client still sends would reset the connection and lose the answer.
SECONDS_TO_LINGER = 2
SECONDS_BETWEEN_SWEEPS = 1
BACKLOG = 2048
# Windows's select() takes 512 sockets, and those being accepted count.
WINDOWS_CONNECTIONS, WINDOWS_BACKLOG = 400, 64


class Connections:
    """One worker's open connections, ordered by when each last made progress."""

    def __init__(self, settings: ServiceSettings) -> None:
        self.client_seconds = settings.client_seconds
        self.max_open, self.backlog = _capacity(settings)
        self._progressed_at: OrderedDict[LimitedProtocol, float] = OrderedDict()
        self._closed: Counter[str] = Counter()

    def admit(self, new: "LimitedProtocol") -> None:
        """Add a connection. At the limit it replaces the one that has kept us waiting longest."""
        if len(self._progressed_at) >= self.max_open:
            full = Overloaded("The server has too many connections. Try again in a moment.")
            reason = f"the limit of {self.max_open:,} connections was reached"
            idlest = next((old for old in self._progressed_at if old.awaits_client), None)
            self._close(idlest or new, full, reason)
            if idlest is None:
                return
        self._progressed_at[new] = time.monotonic()

    def note_progress(self, connection: "LimitedProtocol") -> None:
        if connection in self._progressed_at:
            self._progressed_at[connection] = time.monotonic()
            self._progressed_at.move_to_end(connection)

    def forget(self, connection: "LimitedProtocol") -> None:
        self._progressed_at.pop(connection, None)

    def keep_closing_stalled(self) -> None:
        asyncio.get_running_loop().call_later(SECONDS_BETWEEN_SWEEPS, self.keep_closing_stalled)
        self.close_stalled()

    def close_stalled(self) -> None:
        """Close the connections that are too slow or hold too much, and log why."""
        late = RequestTimeout(f"The request made no progress for {self.client_seconds:g} seconds.")
        unsent = 0
        for connection in reversed(list(self._progressed_at)):
            pending = connection.unsent_bytes()
            waited = time.monotonic() - self._progressed_at[connection]
            if connection.awaits_client and waited > self.client_seconds:
                self._close(connection, late, "the client had stalled")
            elif pending and unsent > MAX_UNSENT_BYTES:
                self._close(connection, late, "too many answers were waiting to be read")
            else:
                unsent += pending
        for reason, count in self._closed.items():
            log.warning("Closed %d connection%s: %s.", count, "s" * (count > 1), reason)
        self._closed.clear()

    def _close(self, connection: "LimitedProtocol", error: NearwordError, reason: str) -> None:
        self.forget(connection)
        self._closed[reason] += 1
        connection.drop(error)


class LimitedProtocol(HttpToolsProtocol):
    """uvicorn's HTTP protocol, with the limits on size and time that it lacks.

    A subclass sets `pool`. The base class's methods, `cycle`, `flow` and `pipeline` are not
    documented, so pyproject.toml caps uvicorn's version.
    """

    pool: Connections
    # Counted since the parser last finished the headers or passed on a piece of body.
    _header_bytes_left = MAX_HEADER_BYTES
    _body_bytes = _unsent_before = 0
    _reading_headers = False
    _upgrade_at: int | None = None

    @property
    def awaits_client(self) -> bool:
        """Whether the next move is the client's: to send a request, or to read an answer."""
        if self.flow.write_paused or self.cycle is None or self.cycle.response_complete:
            return True
        return self.cycle.more_body and not self.pipeline

    def unsent_bytes(self) -> int:
        """How much of an answer the client has yet to collect. Collecting counts as progress."""
        unsent = self.transport.get_write_buffer_size()
        if abs(unsent - self._unsent_before) >= PROGRESS_BYTES:
            self._unsent_before = unsent
            self.pool.note_progress(self)
        return unsent

    def drop(self, error: NearwordError) -> None:
        """Close at once, with `error` as the answer unless one has been given or begun."""
        if self.cycle is None or not self.cycle.response_started or self._reading_headers:
            self._answer(error)
        if self.transport.get_write_buffer_size():
            self.transport.abort()
        else:
            self.transport.close()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.pool.admit(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self.pool.forget(self)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        while data and self._header_bytes_left and not self.transport.is_closing():
            piece, data = data[: self._header_bytes_left], data[self._header_bytes_left :]
            self._header_bytes_left -= len(piece)
            self._parse(piece)
            if not self._header_bytes_left:
                self._refuse_headers(MAX_HEADER_BYTES + max(1, len(data)))

    def _parse(self, piece: bytes) -> None:
        """Parse some bytes, and again without its Upgrade header any request that has one.

        Java's client and `curl --http2` offer HTTP/2 in that way. A server may ignore the offer,
        but the parser would stop at the headers, and lose the body.
        """
        while piece:
            self._upgrade_at = None
            super().data_received(piece)
            if self._upgrade_at is None:
                return
            version = self.parser.get_http_version().encode()
            lines = [b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)]
            lines += [b"%s: %s" % pair for pair in self.headers if pair[0] != b"upgrade"]
            piece = b"\r\n".join([*lines, b"", piece[self._upgrade_at :]])
            self.parser = HttpRequestParser(self)
            self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # As uvicorn does.

    def _should_upgrade(self) -> bool:
        """Makes uvicorn leave such a request unanswered, and call `handle_websocket_upgrade`."""
        return any(name == b"upgrade" for name, _ in self.headers)

    def handle_websocket_upgrade(self) -> None:
        stopped = sys.exception()
        assert isinstance(stopped, HttpParserUpgrade)
        self._upgrade_at = stopped.args[0]

    def on_message_begin(self) -> None:
        self._reading_headers = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._header_bytes_left, self._reading_headers = MAX_HEADER_BYTES, False
        self.pool.note_progress(self)
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes_left = MAX_HEADER_BYTES
        pieces, self._body_bytes = divmod(self._body_bytes + len(body), PROGRESS_BYTES)
        if pieces:
            self.pool.note_progress(self)
        super().on_body(body)

    def on_response_complete(self) -> None:
        self.pool.note_progress(self)
        super().on_response_complete()

    def _refuse_headers(self, size: int) -> None:
        message = (
            f"The URL and headers have at least {size:,} bytes; the limit is "
            f"{MAX_HEADER_BYTES:,}. Send a long list in the body of a POST."
        )
        self._answer(TooLarge(message, "url", limit=MAX_HEADER_BYTES, value=size))
        self.loop.call_later(SECONDS_TO_LINGER, self.transport.close)

    def _answer(self, error: NearwordError) -> None:
        if not self.transport.is_closing():
            response = error_response(error)
            headers = [*response.raw_headers, (b"connection", b"close")]
            status = HTTPStatus(response.status_code)
            lines = [b"HTTP/1.1 %d %s\r\n" % (status, status.phrase.encode())]
            lines += [b"%s: %s\r\n" % pair for pair in headers]
            self.transport.write(b"".join([*lines, b"\r\n", response.body]))


def _capacity(settings: ServiceSettings) -> tuple[int, int]:
    """How many connections a worker may hold, and how many may wait to be accepted.

    It raises the limit on open files as far as it needs and may, and leaves half to the models.
    """
    if sys.platform == "win32":
        return min(settings.max_connections, WINDOWS_CONNECTIONS), WINDOWS_BACKLOG
    import resource

    wanted = 2 * settings.max_connections
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return settings.max_connections, BACKLOG
    raised = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
        soft = raised
    return soft // 2, BACKLOG
