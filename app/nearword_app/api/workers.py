"""Worker processes and their supervisor.

They are spawned, since OpenMP's threads do not survive a fork.
"""

import gc
import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from nearword import DamagedModel, NearwordError
from nearword.store.copies import PrivateCopies
from nearword_app.api.app import create_app
from nearword_app.api.connections import Connections, LimitedProtocol
from nearword_app.api.settings import ServiceSettings
from nearword_app.api.tallies import GAUGE, Tallies
from nearword_app.api.telemetry import log, start_logging

SECONDS_BETWEEN_RESTARTS = 1.0
SECONDS_FOR_CANCELLED_WORK = 0.5
# Python's default of 5 ms is what the event loop would wait, each turn, behind a heavy request.
GIL_SWITCH_SECONDS = 0.0001
# A full garbage collection holds the GIL for tens of milliseconds. At Python's default of one for
# every 10 lesser ones, a single large answer would set off several.
COLLECTIONS_BETWEEN_FULL_ONES = 200
# Python's usual thresholds for the lesser ones. The command's own is far higher, and until a
# collection the traceback of a refused request holds its whole body.
LESSER_COLLECTIONS = 700, 10


def run_worker(app: FastAPI, listener: socket.socket, on_ready: Callable[[], object]) -> None:
    """Run uvicorn in this process until it is told to stop."""
    settings = app.state.settings
    connections = Connections(settings)

    class Protocol(LimitedProtocol):
        pool = connections

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            connections.keep_closing_stalled()
            on_ready()

    config = uvicorn.Config(
        app,
        http=Protocol,
        ws="none",
        # Above 1, uvicorn avoids Windows's Proactor loop, which cannot share a socket.
        workers=settings.workers,
        backlog=connections.backlog,
        log_config=None,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=settings.shutdown_seconds,
    )
    server = Server(config)
    # uvicorn raises the signal again once it has drained, which would make a clean stop a crash.
    signal.signal(signal.SIGTERM, server.handle_exit)
    sys.setswitchinterval(GIL_SWITCH_SECONDS)
    gc.set_threshold(*LESSER_COLLECTIONS, COLLECTIONS_BETWEEN_FULL_ONES)
    try:
        server.run([listener])
    finally:
        if server.started:
            _exit_soon_despite_work(app)


def _exit_soon_despite_work(app: FastAPI) -> None:
    """Python would wait at exit for a thread that is deep in one long call, past the time limit."""
    if not any(pool.running for pool in (app.state.heavy, app.state.light, app.state.neural)):
        return
    status = 128 + signal.SIGINT if isinstance(sys.exception(), KeyboardInterrupt) else 0

    def exit_now() -> None:
        app.state.models.close()
        os._exit(status)

    timer = threading.Timer(SECONDS_FOR_CANCELLED_WORK, exit_now)
    timer.daemon = True
    timer.start()


def supervise(
    settings: ServiceSettings,
    listener: socket.socket,
    copies: PrivateCopies | None,
    on_ready: Callable[[], object],
) -> None:
    """Keep `settings.workers` processes serving.

    Raises if they cannot start in the first place, or once none is left and none can start. Going
    on would hold the port open with nobody to answer.
    """
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    workers: list[WorkerProcess] = []
    tallies = Tallies.allocate(len(settings.models), settings.workers)

    def start(number: int) -> WorkerProcess:
        return WorkerProcess(settings, listener, replace(tallies, worker=number), copies)

    try:
        workers.extend(map(start, range(settings.workers)))
        if all(worker.is_ready(timeout=None) for worker in workers):
            if copies:
                copies.remove_unused()
            on_ready()
        elif not stop.is_set():
            raise DamagedModel("A worker could not start. The log above says why.")
        while not stop.wait(0.1):
            for dead in [worker for worker in workers if not worker.process.is_alive()]:
                if not dead.is_ready() and not any(w.is_serving() for w in workers):
                    raise DamagedModel("No worker is left. The log above says why.")
                log.error("A worker ended with status %s. Starting another.", dead.join())
                number = workers.index(dead)
                workers[number] = start(number)
                stop.wait(SECONDS_BETWEEN_RESTARTS)
    finally:
        listener.close()
        for worker in workers:
            worker.ask_to_stop()
        for worker in workers:
            worker.join()


class WorkerProcess:
    """The supervisor's handle on one serving process."""

    def __init__(
        self,
        settings: ServiceSettings,
        listener: socket.socket,
        tallies: Tallies,
        copies: PrivateCopies | None,
    ) -> None:
        context = multiprocessing.get_context("spawn")
        self._tallies, self._copies, self._ready = tallies, copies, False
        self._pipe, child_end = context.Pipe()
        arguments = (settings, listener, tallies, copies and copies.folder, child_end)
        self.process: BaseProcess = context.Process(target=_worker_main, args=arguments)
        # Ctrl-C reaches the whole group. The child inherits this, so its imports are not cut short.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self.process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
        child_end.close()

    def is_ready(self, timeout: float | None = 0) -> bool:
        """Whether the worker has begun to serve, waiting up to `timeout` for that or its end."""
        with suppress(EOFError, OSError):
            self._ready = self._ready or (self._pipe.poll(timeout) and self._pipe.recv())
        return self._ready

    def is_serving(self) -> bool:
        return self.process.is_alive() and self.is_ready()

    def ask_to_stop(self) -> None:
        """Let the worker finish its requests and end. On Windows `terminate` would not wait."""
        self._pipe.close()

    def join(self) -> int | None:
        """Wait for the process to end, retire its metrics and copies, and return its status."""
        self._pipe.close()
        self.process.join()
        self._tallies.remove(GAUGE)
        if self._copies and self.process.pid:
            self._copies.remove_those_of(self.process.pid)
        return self.process.exitcode


def _worker_main(
    settings: ServiceSettings,
    listener: socket.socket,
    tallies: Tallies,
    copies_folder: Path | None,
    parent: Connection,
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    start_logging(settings.log_format)
    threading.Thread(target=_stop_with_parent, args=[parent], daemon=True).start()

    def report_ready() -> None:
        with suppress(OSError):  # The parent has already asked this worker to stop.
            parent.send(True)

    try:
        app = create_app(settings, tallies, PrivateCopies(copies_folder))
        run_worker(app, listener, report_ready)
    except NearwordError as error:
        log.error(error.message)
        sys.exit(1)


def _stop_with_parent(parent: Connection) -> None:
    """Stop this worker when its parent asks or dies, so that it does not go on holding the port.

    The parent never writes, so the pipe becomes readable only when it closes.
    """
    wait([parent])
    signal.raise_signal(signal.SIGTERM)
