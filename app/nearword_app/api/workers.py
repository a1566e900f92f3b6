"""Worker processes. They are spawned, since OpenMP's threads do not survive a fork."""

import logging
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
from nearword_app.api.heads import LimitingHeads
from nearword_app.api.logs import start_logging
from nearword_app.api.settings import Settings

SECONDS_BETWEEN_RESTARTS = 1.0
# Python's default of 5 ms is what the event loop would wait, each turn, behind a heavy request.
GIL_SWITCH_SECONDS = 0.0005

log = logging.getLogger("nearword.service")


def run_worker(app: FastAPI, listener: socket.socket, on_ready: Callable[[], object]) -> None:
    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            on_ready()

    config = uvicorn.Config(
        app,
        http=LimitingHeads,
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


def supervise(settings: Settings, listener: socket.socket, on_ready: Callable[[], object]) -> None:
    """Keep `settings.workers` processes serving. Raises if they cannot start in the first place."""
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    workers: list[Worker] = []
    with TemporaryDirectory(prefix="nearword-metrics-") as folder:
        # prometheus_client reads this on being imported, so the workers must inherit it.
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        try:
            workers.extend(Worker(settings, listener, folder) for _ in range(settings.workers))
            if all(worker.came_up() for worker in workers):
                on_ready()
            elif not stop.is_set():
                raise DamagedModel("A worker could not start. The log above says why.")
            while not stop.is_set():
                for dead in [worker for worker in workers if not worker.process.is_alive()]:
                    log.error("A worker ended with status %s. Starting another.", dead.end())
                    workers[workers.index(dead)] = Worker(settings, listener, folder)
                    stop.wait(SECONDS_BETWEEN_RESTARTS)
                stop.wait(0.1)
        finally:
            listener.close()
            for worker in workers:
                worker.process.terminate()
            for worker in workers:
                worker.end()


class Worker:
    def __init__(self, settings: Settings, listener: socket.socket, metrics_folder: str) -> None:
        context = multiprocessing.get_context("spawn")
        self._metrics_folder = metrics_folder
        self._line, far_end = context.Pipe()
        arguments = (settings, listener, metrics_folder, far_end)
        self.process: BaseProcess = context.Process(target=_work, args=arguments)
        self.process.start()
        far_end.close()

    def came_up(self) -> bool:
        try:
            return self._line.recv()
        except EOFError:
            return False

    def end(self) -> int | None:
        self.process.join()
        self._line.close()
        mark_process_dead(self.process.pid, self._metrics_folder)
        return self.process.exitcode


def _work(settings: Settings, listener: socket.socket, folder: str, parent: Connection) -> None:
    # Ctrl-C reaches the whole group. The parent turns it into a SIGTERM for each worker.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    start_logging(settings.log_format)
    threading.Thread(target=_stop_with, args=[parent], daemon=True).start()
    try:
        run_worker(create_app(settings, folder), listener, lambda: parent.send(True))
    except NearwordError as error:
        log.error(error.message)
        sys.exit(1)


def _stop_with(parent: Connection) -> None:
    """A killed parent must not leave workers holding the port. It never writes: this is its end."""
    wait([parent])
    os.kill(os.getpid(), signal.SIGTERM)
