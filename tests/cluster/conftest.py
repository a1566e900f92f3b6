import csv
import gzip
import os
from itertools import count

import numpy as np
import pytest
from dask import config
from distributed import Client

from nearword_trainer import train
from nearword_trainer.backends.cluster import counting, encoding
from support.clusters import start_cluster
from support.topics import topic_documents


@pytest.fixture(scope="session")
def dask(tmp_path_factory):
    """A client of a scheduler with two worker processes."""
    environment = dict(os.environ)
    # Dask gives up on a killed worker that a busy machine is slow to start again.
    patience = config.set({"distributed.deploy.lost-worker-timeout": "10m"})
    with patience, start_cluster(2, tmp_path_factory.mktemp("workers")) as cluster:
        # Dask sets its workers' thread limits in this process too.
        os.environ.clear()
        os.environ.update(environment)
        with Client(cluster, set_as_default=False) as client:
            yield client


@pytest.fixture
def scheduler(dask):
    dask.wait_for_workers(2, timeout=120)
    return dask.scheduler.address


@pytest.fixture
def both(scheduler, tmp_path):
    """Train on one machine and on the cluster."""
    numbers = count()

    def both(corpus, run=train, **options):
        options = {"dim": 16, "deterministic": True, "replicates": 0} | options
        return [
            run(corpus, tmp_path / f"model-{next(numbers)}", **options, **where)
            for where in ({}, {"scheduler": scheduler})
        ]

    return both


@pytest.fixture
def small_tasks(monkeypatch):
    """Sizes at which a small corpus is cut into blocks and needs trees of two levels."""
    monkeypatch.setattr(encoding, "PARTITION_BYTES", (1 << 16, 1 << 16))
    monkeypatch.setattr(counting, "MIN_BLOCK", 1000)


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """A folder with files of every layout, in which 1,500 words follow Zipf's law."""
    folder, random = tmp_path_factory.mktemp("library"), np.random.default_rng(0)

    def lines(number):
        ranks = (1500 ** random.random((number, 12))).astype(int)
        return [" ".join(f"{'wéв'[rank % 3]}{rank}" for rank in line) for line in ranks]

    paragraphs = ("\r\n".join(lines(3)) for _ in range(1000))
    (folder / "a.txt").write_bytes(" \r\n\r\n".join(paragraphs).encode("utf-8-sig"))
    (folder / "b.txt").write_bytes("\n".join(lines(3000)).encode())
    (folder / "c.txt").write_bytes(" ".join(lines(3000)).encode())
    (folder / "d.txt.gz").write_bytes(gzip.compress("\n\n".join(lines(500)).encode()))
    (folder / "e.txt").write_bytes(b"")
    (folder / "f.png").write_bytes(bytes(range(256)))
    return folder


@pytest.fixture(scope="session")
def speeches(tmp_path_factory):
    """Three tables of dated texts. Only one text is from 1700, and some are repeated."""
    folder = tmp_path_factory.mktemp("speeches")
    rows = [(1990 + n % 20, text + " new york") for n, (_, text) in enumerate(topic_documents(450))]
    for name, own in {"a": rows[:200], "b": rows[150:], "c": [(1700, "cat"), (1990, "")]}.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("year", "text"), *own])
    return folder
