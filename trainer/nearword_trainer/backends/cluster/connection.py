"""Reaching a scheduler, or starting a cluster on this machine."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import dask
from distributed import Client, LocalCluster, Security
from distributed.comm import get_address_host_port, parse_address

from nearword.runtime.errors import InvalidRequest

LOCAL = "local"
SECONDS_TO_CONNECT = 10
MAX_LOCAL_WORKERS = 4
LOCAL_SETTINGS = {
    # It wakes a hundred times a second, for a dashboard that is not there.
    "distributed.worker.profile.enabled": False,
    # Dask's default makes malloc fetch fresh pages for every array of over 128 KB.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}


@contextmanager
def connect(address: str, threads: int, scratch: Path) -> Iterator[Client]:
    """A client of the scheduler at `address`. `threads` and `scratch` are for a local cluster."""
    if address != LOCAL:
        with _client(address) as client:
            yield client
        return
    workers = min(threads, MAX_LOCAL_WORKERS)
    with (
        local_cluster(workers, threads // workers, scratch) as cluster,
        _client(cluster.scheduler_address) as client,
    ):
        yield client


def local_cluster(workers: int, threads: int, scratch: Path, *, quiet: bool = True) -> LocalCluster:
    """Start worker processes on this machine, on loopback."""
    with dask.config.set(LOCAL_SETTINGS):
        return LocalCluster(
            n_workers=workers,
            threads_per_worker=threads,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            # The workers share one machine's memory, and hold nothing that Dask could spill.
            memory_limit=None,
            local_directory=str(scratch.absolute()),
            silence_logs=quiet and logging.CRITICAL,
        )


@contextmanager
def _client(address: str) -> Iterator[Client]:
    try:
        _check_address(address)
        client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InvalidRequest(
            f"The scheduler {address} cannot be reached ({error}). Give `scheduler` the address "
            'that `dask scheduler` prints, such as tcp://10.0.0.5:8786, or "local".',
            "scheduler",
        ) from error
    try:
        yield client
    finally:
        with suppress(TimeoutError):
            client.close(timeout=SECONDS_TO_CONNECT)


def _check_address(address: str) -> None:
    """Reject a malformed address, or TLS without certificates.

    A `Client` that fails in these ways hangs when it is collected.
    """
    scheme, _ = parse_address(address)
    if scheme != "inproc":
        get_address_host_port(address)
    if scheme in ("tls", "wss") and not Security().get_connection_args("client")["ssl_context"]:
        raise ValueError("Dask's configuration has no certificates for it")
