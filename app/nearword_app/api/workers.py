"""Worker processes and their supervisor.

They are spawned, since OpenMP's threads do not survive a fork.
"""

import multiprocessing
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from tempfile import TemporaryDirectory

import uvicorn
from fastapi import FastAPI
from prometheus_client.multiprocess import mark_process_dead

from nearword import DamagedModel, NearwordError
from nearword_app.api.app import create_app
from nearword_app.api.middleware.limits import HeaderLimitProtocol
from nearword_app.api.settings import ServiceSettings
from nearword_app.api.telemetry import log, start_logging

SECONDS_BETWEEN_RESTARTS = 1.0
# Python's default of 5 ms is what the event loop would wait, each turn, behind a heavy request.
GIL_SWITCH_SECONDS = 0.0005


def run_worker(app: FastAPI, listener: socket.socket, on_ready: Callable[[], object]) -> None:
    """Run uvicorn in this process until it is told to stop."""

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            on_ready()

    config = uvicorn.Config(
        app,
        http=HeaderLimitProtocol,
        ws="none",
        workers=1,
        log_config=None,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=app.state.settings.shutdown_seconds,
    )
    server = Server(config)
    # uvicorn raises the signal again once it has drained, which would make a clean stop a crash.
    signal.signal(signal.SIGTERM, server.handle_exit)
    sys.setswitchinterval(GIL_SWITCH_SECONDS)
    server.run([listener])


def supervise(
    settings: ServiceSettings, listener: socket.socket, on_ready: Callable[[], object]
) -> None:
    """Keep `settings.workers` processes serving. Raises if they cannot start in the first place."""
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    workers: list[WorkerProcess] = []
    with TemporaryDirectory(prefix="nearword-metrics-") as folder:
        # prometheus_client reads this on being imported, so the workers must inherit it.
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        try:
            workers.extend(
                WorkerProcess(settings, listener, folder) for _ in range(settings.workers)
            )
            if all(worker.wait_until_ready() for worker in workers):
                on_ready()
            elif not stop.is_set():
                raise DamagedModel("A worker could not start. The log above says why.")
            while not stop.is_set():
                for dead in [worker for worker in workers if not worker.process.is_alive()]:
                    log.error("A worker ended with status %s. Starting another.", dead.join())
                    workers[workers.index(dead)] = WorkerProcess(settings, listener, folder)
                    stop.wait(SECONDS_BETWEEN_RESTARTS)
                stop.wait(0.1)
        finally:
            listener.close()
            for worker in workers:
                worker.process.terminate()
            for worker in workers:
                worker.join()


class WorkerProcess:
    """The supervisor's handle on one serving process."""

    def __init__(
        self, settings: ServiceSettings, listener: socket.socket, metrics_folder: str
    ) -> None:
        context = multiprocessing.get_context("spawn")
        self._metrics_folder = metrics_folder
        self._pipe, child_end = context.Pipe()
        arguments = (settings, listener, metrics_folder, child_end)
        self.process: BaseProcess = context.Process(target=_worker_main, args=arguments)
        self.process.start()
        child_end.close()

    def wait_until_ready(self) -> bool:
        """Block until the worker serves. False if it ended first."""
        try:
            return self._pipe.recv()
        except EOFError:
            return False

    def join(self) -> int | None:
        """Wait for the process to end, retire its metrics and return its exit status."""
        self.process.join()
        self._pipe.close()
        mark_process_dead(self.process.pid, self._metrics_folder)
        return self.process.exitcode


def _worker_main(
    settings: ServiceSettings, listener: socket.socket, folder: str, parent: Connection
) -> None:
    # Ctrl-C reaches the whole group. The parent turns it into a SIGTERM for each worker.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    start_logging(settings.log_format)
    threading.Thread(target=_stop_with_parent, args=[parent], daemon=True).start()
    try:
        run_worker(create_app(settings, folder), listener, lambda: parent.send(True))
    except NearwordError as error:
        log.error(error.message)
        sys.exit(1)


def _stop_with_parent(parent: Connection) -> None:
    """Stop this worker when its parent dies, so that it does not go on holding the port.

    The parent never writes, so the pipe becomes readable only when it closes.
    """
    wait([parent])
    os.kill(os.getpid(), signal.SIGTERM)
