"""A cluster for the length of one run."""

import logging
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from nearword.runtime.progress import Progress
from nearword_trainer.backends.cluster import checks
from nearword_trainer.backends.cluster.connection import connect
from nearword_trainer.backends.cluster.dataset import ClusterDataset
from nearword_trainer.backends.cluster.encoding import encode
from nearword_trainer.backends.cluster.runner import Runner
from nearword_trainer.backends.cluster.store import Store
from nearword_trainer.backends.cluster.task import Task, clear_cache
from nearword_trainer.corpus.metadata import metadata_columns
from nearword_trainer.planning.plan import Plan

log = logging.getLogger("nearword")


class ClusterSite:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._core_seconds = self._clocks()

    def read(self, plan: Plan, folder: Path, progress: Progress) -> ClusterDataset:
        corpus = encode(self._runner, checks.for_workers(plan), progress)
        return ClusterDataset(self._runner, corpus)

    def metadata_columns(self, plan: Plan) -> list[str]:
        return self._runner.call("listing", partial(_columns, checks.for_workers(plan)))

    def account(self, cost: dict[str, float]) -> dict[str, Any]:
        """A worker that was lost takes its core-seconds with it."""
        before, self._core_seconds = self._core_seconds, self._clocks()
        spent = sum(now - before.get(worker, 0) for worker, now in self._core_seconds.items())
        stages = {stage: own.rounded() for stage, own in self._runner.costs.items()}
        self._runner.costs.clear()
        return cost | {
            "core_seconds": round(cost["core_seconds"] + spent, 2),
            "cluster": {"workers": len(self._core_seconds), "stages": stages},
        }

    def _clocks(self) -> dict[str, float]:
        try:
            return checks.on_each_worker(self._runner, time.process_time)
        except OSError:  # A finished model is worth more than its account.
            return {}


@contextmanager
def open_cluster(plan: Plan, scratch: Path) -> Iterator[ClusterSite]:
    assert plan.scheduler is not None
    checks.check_options(plan)
    run = f"nearword-{secrets.token_hex(8)}"
    store = Store(f"{checks.absolute(plan.work_dir or scratch).rstrip('/')}/{run}")
    with connect(plan.scheduler, plan.threads, scratch) as client:
        runner = Runner(client, plan.scheduler, run, store.url)
        checks.check_versions(runner)
        checks.check_corpus(runner, plan)
        try:
            # Workers that could not see the default folder would each make one of their own.
            if plan.work_dir:
                runner.call("listing", _create)
            else:
                store.create()
            checks.check_store(runner)
            threads = runner.workers().values()
            log.info(f"Running on {len(threads)} workers with {sum(threads)} threads in all.")
            yield ClusterSite(runner)
        finally:
            _clean_up(runner, store if plan.work_dir else None)


def _create(task: Task) -> None:
    task.store.create()


def _columns(plan: Plan, task: Task) -> list[str]:
    return metadata_columns(plan.reading)


def _clean_up(runner: Runner, store: Store | None) -> None:
    """The default store goes with the rest of the model's scratch folder."""
    removed = store is None
    if runner.client.status == "running":
        with suppress(OSError):
            runner.cancel()
            workers = runner.client.run(clear_cache, runner.run, on_error="ignore")
            # Each in turn, since a folder that is not shared is on only one of them.
            for worker in workers if store else []:
                outcome = checks.on_each_worker(runner, Store.destroy, store, workers=[worker])
                removed |= outcome == {worker: None}
    if not removed:
        log.warning(f"The working files in {runner.store} could not be removed.")
