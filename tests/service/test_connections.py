"""Clients that stall, crowd in, or ask for work that never ends."""

import asyncio
import socket
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from fastapi import Request

from nearword.runtime.cancellation import check_cancelled
from nearword_app.api import connections
from nearword_app.api.bodies import MAX_FULL_BODIES, MAX_SMALL_BODY_BYTES, BodyReader
from nearword_app.api.errors import Overloaded
from nearword_app.api.route import Call
from nearword_app.api.settings import read_settings
from support.service import client, eventually, read_error, real_server

POST = b"POST /v1/neighbors HTTP/1.1\r\nContent-Length: %d\r\n\r\n"
FEW_FILES = """\
import resource
resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
from nearword_app.cli.main import main
main()
"""


@pytest.mark.slow
def test_a_client_that_stalls_at_any_point_is_cut_off(model):
    large = b'{"words": [%s], "k": 100}' % b",".join([b'"w1"'] * 2500)
    starts = [b"", b"GET /health HTTP/1.1\r\nHost:", POST % 200_000 + b" " * 199_000]
    with real_server(model.snapshot.directory, client_seconds=1) as server, ExitStack() as stack:
        *senders, reader = (stack.enter_context(server.connect()) for _ in range(4))
        reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        for connection, start in zip(senders, starts, strict=True):
            connection.sendall(start)
        reader.sendall(POST % len(large) + large)
        for connection in senders:
            status, error = read_error(connection)
            assert (status, error["code"], connection.recv(1)) == (408, "request_timeout", b"")
        eventually(lambda: "status=200" in server.log().partition("route=/v1/neighbors")[2])
        answered = server.log().index("status=200")
        eventually(lambda: "the client had stalled" in server.log()[answered:])


def test_more_silent_connections_than_open_files_leave_room_for_a_request(model):
    pytest.importorskip("resource")
    with (
        real_server(model.snapshot.directory, program=["-c", FEW_FILES]) as server,
        ExitStack() as stack,
    ):
        silent = [stack.enter_context(server.connect()) for _ in range(200)]
        assert server.http.get("/health").status_code == 200
        status, error = read_error(silent[0])
        assert (status, error["code"]) == (503, "overloaded")
        eventually(lambda: "the limit of 64 connections" in server.log())


class Connection:
    def __init__(self, awaits_client, unsent=0):
        self.awaits_client, self.unsent_bytes, self.dropped = awaits_client, lambda: unsent, None

    def drop(self, error):
        self.dropped = error.code


def test_a_connection_that_awaits_its_answer_is_never_closed(monkeypatch):
    pool = connections.Connections(read_settings(max_connections=3))
    busy, idle, active, second, third, extra = map(Connection, [False, True, True, *[False] * 3])
    for connection in (busy, active, idle):
        pool.admit(connection)
    pool.note_progress(active)
    pool.admit(second)
    assert (busy.dropped, active.dropped, idle.dropped) == (None, None, "overloaded")
    monkeypatch.setattr(connections, "time", SimpleNamespace(monotonic=lambda: float("1e18")))
    pool.close_stalled()
    assert (busy.dropped, second.dropped, active.dropped) == (None, None, "request_timeout")
    pool.admit(third)
    pool.admit(extra)
    assert (busy.dropped, third.dropped, extra.dropped) == (None, None, "overloaded")


def test_unread_answers_are_bounded_and_the_oldest_go():
    pool = connections.Connections(read_settings())
    unread = [Connection(True, connections.MAX_UNSENT_BYTES * 2 // 3) for _ in range(4)]
    for connection in unread:
        pool.admit(connection)
    pool.close_stalled()
    assert [bool(connection.dropped) for connection in unread] == [True, True, False, False]


def test_large_bodies_share_an_allowance_that_small_ones_do_not_need():
    size = 2 * MAX_SMALL_BODY_BYTES
    reader = BodyReader(size)

    async def post(size, whole):
        pieces = asyncio.Queue()
        pieces.put_nowait(
            {"type": "http.request", "body": b"0".ljust(size), "more_body": not whole}
        )
        try:
            async with reader.read(Request({"type": "http", "headers": []}, pieces.get), int):
                return 200
        except Overloaded:
            return 503

    async def main():
        stalled = [asyncio.create_task(post(size, False)) for _ in range(MAX_FULL_BODIES)]
        await asyncio.sleep(0)
        assert (await post(size, True), await post(MAX_SMALL_BODY_BYTES, True)) == (503, 200)
        stalled[0].cancel()
        await asyncio.wait(stalled[:1])
        assert [await post(size, True) for _ in range(3)] == [200] * 3

    asyncio.run(main())


def test_work_is_cancelled_at_its_deadline(model, monkeypatch):
    def endless(*_, **__):
        while True:
            check_cancelled()
            time.sleep(0.01)

    monkeypatch.setattr(Call, "run", endless)
    with client(model, request_seconds=0.2) as http:
        answer = http.post("/v1/neighbors", json={"words": ["w1"]})
        assert (answer.status_code, answer.json()["error"]["code"]) == (503, "deadline_exceeded")
        eventually(lambda: not http.app.state.heavy.running)
