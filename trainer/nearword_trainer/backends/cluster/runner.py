"""Tasks as the client sees them: handing them out, waiting, and what it means when one fails."""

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
from nearword_trainer.backends.cluster.store import Cost, Range, Records
from nearword_trainer.backends.cluster.task import (
    Assignment,
    Job,
    Outcome,
    Task,
    Value,
    out_of_memory,
)
from nearword_trainer.runtime.checkpoint import Stopped

log = logging.getLogger("nearword")

SECONDS_FOR_A_WORKER = 30
SECONDS_BETWEEN_LOOKS = 0.5
Item = TypeVar("Item")
FAN_IN = 8


@dataclass
class Pending(Generic[Value]):
    stage: str
    assignment: Assignment[Value]
    on: str | None
    future: Future[Outcome[Value]]


class Runner:
    """`run` names this run's tasks, events and folders, since others may share the cluster."""

    def __init__(self, client: Client, address: str, run: str, store: str) -> None:
        self.client, self.address, self.run, self.store = client, address, run, store
        self.costs: dict[str, Cost] = defaultdict(Cost)
        self._unfinished: dict[Any, Future[Any]] = {}
        self._steps: dict[Any, Step] = {}
        self._said: set[str] = set()
        self._submitted = 0
        client.subscribe_topic(run, self._hear)

    def workers(self) -> dict[str, int]:
        """Each worker's threads, by its address. If there is none, it waits a while for one."""
        deadline = time.monotonic() + SECONDS_FOR_A_WORKER
        while not (threads := self._threads()):
            self._say(logging.INFO, f"Waiting for a worker to join {self.address}.")
            if time.monotonic() > deadline:
                raise Stopped(
                    f"The scheduler {self.address} has had no worker for {SECONDS_FOR_A_WORKER} "
                    f"seconds. Start some with `dask worker {self.address}`.",
                    "scheduler",
                )
            time.sleep(SECONDS_BETWEEN_LOOKS)
        return dict(sorted(threads.items()))

    def slots(self) -> int:
        """How many tasks of one thread can run at once."""
        return sum(self.workers().values())

    def submit(
        self, stage: str, job: Job[Value], *, threads: int | None = 1, on: str | None = None
    ) -> Pending[Value]:
        """Earlier tasks go first. One that is `on` a worker moves only if that worker is lost."""
        assignment = Assignment(job, self.run, self.store, nearword.__version__, threads)
        return Pending(stage, assignment, on, self._hand_out(stage, assignment, on))

    def result(self, pending: Pending[Value], progress: Progress = silent) -> Value:
        """To be asked once. `progress` is told what the task itself reports."""
        started = time.perf_counter()
        outcome = self._wait(pending, progress)
        self._steps.pop(pending.future.key, None)
        self._unfinished.pop(pending.future.key).release()
        self.costs[pending.stage].add(outcome.cost)
        self.costs[pending.stage].seconds += time.perf_counter() - started
        for level, message in outcome.notes:
            self._say(level, message)
        if isinstance(outcome.value, NearwordError):
            raise outcome.value
        return outcome.value

    def call(self, stage: str, job: Job[Value], progress: Progress = silent) -> Value:
        """One task, with a worker to itself."""
        return self.result(self.submit(stage, job, threads=None), progress)

    def map(
        self, stage: str, jobs: Iterable[Job[Value]], progress: Progress = silent
    ) -> list[Value]:
        """Tasks of one thread each, wherever there is room."""
        return self._gather([self.submit(stage, job) for job in jobs], progress)

    def spread(self, stage: str, jobs: Sequence[Job[Value]]) -> list[Value]:
        """Tasks of a whole worker each. While the workers stay, each gets the same place's job."""
        workers = list(self.workers())
        pending = [
            self.submit(stage, job, threads=None, on=workers[place % len(workers)])
            for place, job in enumerate(jobs)
        ]
        return self._gather(pending, silent)

    def discard(self, files: Iterable[Range | Records]) -> None:
        """Free their space in the background. What is missed goes with the whole folder."""
        self.submit("remove", partial(_remove, {file.name for file in files}))
        for key, future in list(self._unfinished.items()):
            if key.startswith("remove-") and future.done():
                del self._unfinished[key]

    def cancel(self) -> None:
        self.client.cancel(list(self._unfinished.values()))
        self.client.unsubscribe_topic(self.run)

    def _hand_out(
        self, stage: str, assignment: Assignment[Value], on: str | None
    ) -> Future[Outcome[Value]]:
        self._submitted += 1
        future = self.client.submit(
            # A partial, so that Dask does not look inside for futures.
            partial(assignment),
            key=f"{stage}-{secrets.token_hex(16)}",
            priority=-self._submitted,
            workers=on,
            allow_other_workers=on is not None,
        )
        self._unfinished[future.key] = future
        return future

    def _free_if_stranded(self, pending: Pending[Value], workers: dict[str, int]) -> None:
        """If a task's worker was the last to go, Dask gives the task to none that joins later."""
        if pending.on is None or pending.on in workers:
            return
        key = pending.future.key
        if not any(key in keys for keys in self.client.processing().values()):
            self._unfinished.pop(key).cancel()
            pending.future = self._hand_out(pending.stage, pending.assignment, None)
            pending.on = None

    def _gather(self, pending: Sequence[Pending[Value]], progress: Progress) -> list[Value]:
        values: list[Value] = []
        for task in pending:
            progress(Step(task.stage.capitalize(), len(values), len(pending), "tasks"))
            values.append(self.result(task))
        if pending:
            self.costs[pending[0].stage].rounds += 1
        return values

    def _wait(self, pending: Pending[Value], progress: Progress) -> Outcome[Value]:
        while True:
            try:
                # Only the wait is timed: a limit on `result` would also cut a large transfer short.
                pending.future.exception(timeout=SECONDS_BETWEEN_LOOKS)
                return pending.future.result()
            except TimeoutError:
                # Asked for any task: it also ends the wait if the cluster is lost or empty.
                workers = self.workers()
                self._free_if_stranded(pending, workers)
            except KilledWorker as error:
                raise out_of_memory(
                    f"A task of the stage {pending.stage!r} lost {error.allowed_failures + 1} "
                    f"workers in turn, the last {error.last_worker.address}. Dask stops a worker "
                    "that passes its memory limit."
                ) from error
            except (CancelledError, OSError) as error:
                raise self._lost() from error
            if step := self._steps.pop(pending.future.key, None):
                progress(step)

    def _threads(self) -> dict[str, int]:
        if self.client.status != "running":
            raise self._lost()
        try:
            return self.client.nthreads()
        except OSError as error:
            raise self._lost() from error

    def _lost(self) -> Stopped:
        return Stopped(
            f"Lost the connection to the scheduler {self.address}. Check it, and run again.",
            "scheduler",
        )

    def _hear(self, event: tuple[float, dict[str, Any]]) -> None:
        self._steps[event[1]["key"]] = Step(**event[1]["step"])

    def _say(self, level: int, message: str) -> None:
        """Many tasks may have the same thing to say."""
        if message not in self._said:
            self._said.add(message)
            log.log(level, message)


def _remove(names: set[str], task: Task) -> None:
    task.store.remove(names)


def families(level: Sequence[Item]) -> list[Sequence[Item]]:
    """The children of each node on the next level. They keep their order."""
    return [level[start : start + FAN_IN] for start in range(0, len(level), FAN_IN)]
