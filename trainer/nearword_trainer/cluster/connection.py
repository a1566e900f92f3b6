"""Reaching a scheduler, or starting a cluster on this machine."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from distributed import Client, LocalCluster

from nearword.errors import InvalidRequest

LOCAL = "local"
SECONDS_TO_CONNECT = 10
MOST_LOCAL_WORKERS = 4


@contextmanager
def connect(address: str, threads: int, scratch: Path) -> Iterator[Client]:
    """`threads` and `scratch` are for a local cluster."""
    if address != LOCAL:
        with _client(address) as client:
            yield client
        return
    workers = min(threads, MOST_LOCAL_WORKERS)
    with (
        LocalCluster(
            n_workers=workers,
            threads_per_worker=threads // workers,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            # The workers share one machine's memory, and hold nothing that Dask could spill.
            memory_limit=None,
            local_directory=str(scratch.absolute()),
            silence_logs=logging.CRITICAL,
        ) as cluster,
        _client(cluster.scheduler_address) as client,
    ):
        yield client


@contextmanager
def _client(address: str) -> Iterator[Client]:
    try:
        # An empty address would start a cluster of Dask's choosing.
        if not address.strip():
            raise ValueError("it is empty")
        client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InvalidRequest(
            f"The scheduler {address} cannot be reached ({error}). Give --scheduler the address "
            "that `dask scheduler` prints, such as tcp://10.0.0.5:8786, or `local`.",
            "scheduler",
        ) from error
    try:
        yield client
    finally:
        client.close()
