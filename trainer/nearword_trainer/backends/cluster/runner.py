"""The client's side of a task: submitting it, waiting for it, and explaining its failure."""

from __future__ import annotations

import logging
import secrets
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from distributed import Client, Future, KilledWorker

import nearword
from nearword.runtime.errors import NearwordError
from nearword.runtime.progress import Progress, Step, silent
from nearword_trainer.backends.cluster.store import Range, Records, StageCost
from nearword_trainer.backends.cluster.task import (
    Job,
    Task,
    TaskResult,
    TaskSpec,
    Value,
    out_of_memory,
)
from nearword_trainer.runtime.checkpoint import Stopped

log = logging.getLogger("nearword")

SECONDS_FOR_A_WORKER = 30
POLL_SECONDS = 0.5
Item = TypeVar("Item")
FAN_IN = 8


@dataclass
class Pending(Generic[Value]):
    """A submitted task. `on` is the address of the worker that it should run on, if any."""

    stage: str
    spec: TaskSpec[Value]
    on: str | None
    future: Future[TaskResult[Value]]


class Runner:
    """Submits one run's tasks to Dask, and collects their results, logs and costs.

    `run` names this run's tasks, events and folders, since others may share the cluster.
    """

    def __init__(self, client: Client, address: str, run: str, store: str) -> None:
        self.client, self.address, self.run, self.store = client, address, run, store
        self.costs: dict[str, StageCost] = defaultdict(StageCost)
        self._unfinished: dict[Any, Future[Any]] = {}
        self._steps: dict[Any, Step] = {}
        self._logged: set[str] = set()
        self._submitted = 0
        client.subscribe_topic(run, self._on_progress)

    def workers(self) -> dict[str, int]:
        """Each worker's threads, by its address. If there is none, it waits a while for one."""
        deadline = time.monotonic() + SECONDS_FOR_A_WORKER
        while not (threads := self._threads()):
            self._log_once(logging.INFO, f"Waiting for a worker to join {self.address}.")
            if time.monotonic() > deadline:
                raise Stopped(
                    f"The scheduler {self.address} has had no worker for {SECONDS_FOR_A_WORKER} "
                    f"seconds. Start some with `dask worker {self.address}`.",
                    "scheduler",
                )
            time.sleep(POLL_SECONDS)
        return dict(sorted(threads.items()))

    def slots(self) -> int:
        """How many tasks of one thread can run at once."""
        return sum(self.workers().values())

    def submit(
        self, stage: str, job: Job[Value], *, threads: int | None = 1, on: str | None = None
    ) -> Pending[Value]:
        """Start a task without waiting for it.

        Earlier tasks go first. One that is `on` a worker moves only if that worker is lost.
        """
        spec = TaskSpec(job, self.run, self.store, nearword.__version__, threads)
        return Pending(stage, spec, on, self._schedule(stage, spec, on))

    def result(self, pending: Pending[Value], progress: Progress = silent) -> Value:
        """Wait for a task's value, once only. `progress` is told what the task reports."""
        started = time.perf_counter()
        outcome = self._wait(pending, progress)
        self._steps.pop(pending.future.key, None)
        self._unfinished.pop(pending.future.key).release()
        self.costs[pending.stage].add(outcome.cost)
        self.costs[pending.stage].seconds += time.perf_counter() - started
        for level, message in outcome.logs:
            self._log_once(level, message)
        if isinstance(outcome.value, NearwordError):
            raise outcome.value
        return outcome.value

    def call(self, stage: str, job: Job[Value], progress: Progress = silent) -> Value:
        """Run one task with a worker to itself, and return its value."""
        return self.result(self.submit(stage, job, threads=None), progress)

    def map(
        self, stage: str, jobs: Iterable[Job[Value]], progress: Progress = silent
    ) -> list[Value]:
        """Run tasks of one thread each, wherever there is room."""
        return self._gather([self.submit(stage, job) for job in jobs], progress)

    def spread(self, stage: str, jobs: Sequence[Job[Value]]) -> list[Value]:
        """Run tasks of a whole worker each. While the workers stay, job n has the same one."""
        workers = list(self.workers())
        pending = [
            self.submit(stage, job, threads=None, on=workers[place % len(workers)])
            for place, job in enumerate(jobs)
        ]
        return self._gather(pending, silent)

    def discard(self, files: Iterable[Range | Records]) -> None:
        """Delete files in the background. What is missed goes with the whole folder."""
        self.submit("remove", partial(_remove, {file.name for file in files}))
        for key, future in list(self._unfinished.items()):
            if key.startswith("remove-") and future.done():
                del self._unfinished[key]

    def cancel(self) -> None:
        self.client.cancel(list(self._unfinished.values()))
        self.client.unsubscribe_topic(self.run)

    def _schedule(
        self, stage: str, spec: TaskSpec[Value], on: str | None
    ) -> Future[TaskResult[Value]]:
        self._submitted += 1
        future = self.client.submit(
            # A partial, so that Dask does not look inside for futures.
            partial(spec),
            key=f"{stage}-{secrets.token_hex(16)}",
            priority=-self._submitted,
            workers=on,
            allow_other_workers=on is not None,
        )
        self._unfinished[future.key] = future
        return future

    def _resubmit_if_stranded(self, pending: Pending[Value], workers: dict[str, int]) -> None:
        """Resubmit a task whose worker has gone.

        If a task's worker was the last to go, Dask gives the task to none that joins later.
        """
        if pending.on is None or pending.on in workers:
            return
        key = pending.future.key
        if not any(key in keys for keys in self.client.processing().values()):
            self._unfinished.pop(key).cancel()
            pending.future = self._schedule(pending.stage, pending.spec, None)
            pending.on = None

    def _gather(self, pending: Sequence[Pending[Value]], progress: Progress) -> list[Value]:
        values: list[Value] = []
        for task in pending:
            progress(Step(task.stage.capitalize(), len(values), len(pending), "tasks"))
            values.append(self.result(task))
        if pending:
            self.costs[pending[0].stage].rounds += 1
        return values

    def _wait(self, pending: Pending[Value], progress: Progress) -> TaskResult[Value]:
        while True:
            try:
                # Only the wait is timed: a limit on `result` would also cut a large transfer short.
                pending.future.exception(timeout=POLL_SECONDS)
                return pending.future.result()
            except TimeoutError:
                # Asked for any task: it also ends the wait if the cluster is lost or empty.
                workers = self.workers()
                self._resubmit_if_stranded(pending, workers)
            except KilledWorker as error:
                raise out_of_memory(
                    f"A task of the stage {pending.stage!r} lost {error.allowed_failures + 1} "
                    f"workers in turn, the last {error.last_worker.address}. Dask stops a worker "
                    "that passes its memory limit."
                ) from error
            except (CancelledError, OSError) as error:
                raise self._connection_lost() from error
            if step := self._steps.pop(pending.future.key, None):
                progress(step)

    def _threads(self) -> dict[str, int]:
        if self.client.status != "running":
            raise self._connection_lost()
        try:
            return self.client.nthreads()
        except OSError as error:
            raise self._connection_lost() from error

    def _connection_lost(self) -> Stopped:
        return Stopped(
            f"Lost the connection to the scheduler {self.address}. Check it, and run again.",
            "scheduler",
        )

    def _on_progress(self, event: tuple[float, dict[str, Any]]) -> None:
        self._steps[event[1]["key"]] = Step(**event[1]["step"])

    def _log_once(self, level: int, message: str) -> None:
        """Log a message once, however many tasks send it."""
        if message not in self._logged:
            self._logged.add(message)
            log.log(level, message)


def _remove(names: set[str], task: Task) -> None:
    task.store.remove(names)


def tree_groups(level: Sequence[Item]) -> list[Sequence[Item]]:
    """Group one level of a tree reduction, in order, into each next node's children."""
    return [level[start : start + FAN_IN] for start in range(0, len(level), FAN_IN)]
