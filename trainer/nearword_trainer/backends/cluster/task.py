"""The worker's side of a task: its resources, progress, logs and errors."""

import logging
import shutil
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Generic, TypeVar

from distributed import Worker, get_worker
from filelock import FileLock

import nearword
from nearword.runtime.errors import NearwordError
from nearword.runtime.progress import Progress, Step
from nearword_trainer.algorithms.epochs import StepResult
from nearword_trainer.backends.cluster.store import StageCost, Store
from nearword_trainer.runtime.checkpoint import Stopped

Value = TypeVar("Value")

SECONDS_BETWEEN_REPORTS = 1.0


@dataclass(frozen=True)
class Task:
    """What a job is given to work with on a worker.

    `scratch` lasts as long as the task, and `cache` as the run. Both are the worker's own.
    """

    store: Store
    threads: int
    scratch: Path
    cache: Path
    progress: Progress

    def cached(self, name: str, fill: Callable[[Path], None]) -> Path:
        """A folder that is filled once on each worker, by the first task to need it."""
        folder = self.cache / name
        with FileLock(self.cache / f"{name}.lock"):
            if not folder.exists():
                (unfinished := self.scratch / f"{name}.unfinished").mkdir()
                fill(unfinished)
                unfinished.rename(folder)
        return folder

    def train(self, steps: Iterable[StepResult]) -> StepResult:
        """Carry out the steps, and add up what they did."""
        started, total = time.perf_counter(), StepResult(0, 0, 0)
        for work in steps:
            total = StepResult(
                total.done + work.done, total.loss + work.loss, total.examples + work.examples
            )
            self.progress(Step("Training", total.done))
        self.store.cost.kernel_seconds += time.perf_counter() - started
        return total


Job = Callable[[Task], Value]


@dataclass(frozen=True)
class TaskResult(Generic[Value]):
    """A task's value or error, with its cost and the levels and messages that it logged."""

    value: Value | NearwordError
    logs: list[tuple[int, str]]
    cost: StageCost


@dataclass(frozen=True)
class TaskSpec(Generic[Value]):
    """The callable that Dask runs: a job and its context. `threads` is None for all of them."""

    job: Job[Value]
    run: str
    store: str
    version: str
    threads: int | None

    def __call__(self) -> TaskResult[Value]:
        worker, store, started = get_worker(), Store(self.store), time.perf_counter()
        with _capturing_logs() as logs:
            try:
                value: Value | NearwordError = self._perform(worker, store)
            except NearwordError as error:
                value = error
            except MemoryError:
                value = out_of_memory(f"The worker {worker.address} ran out of memory.")
            except OSError as error:
                value = Stopped(
                    f"The worker {worker.address} failed: {error}. "
                    f"Check the free space in its folder {worker.local_directory}."
                )
        store.cost.add(StageCost(tasks=1, task_seconds=time.perf_counter() - started))
        return TaskResult(value, logs, store.cost)

    def _perform(self, worker: Worker, store: Store) -> Value:
        # A worker may have joined since the client checked them all.
        check_version(f"The worker {worker.address}", nearword.__version__, self.version)
        cache = _cache(worker, self.run)
        cache.mkdir(exist_ok=True)
        threads = min(self.threads or worker.state.nthreads, worker.state.nthreads)
        with TemporaryDirectory(dir=cache, ignore_cleanup_errors=True) as scratch:
            return self.job(Task(store, threads, Path(scratch), cache, _reporter(worker, self.run)))


def check_version(who: str, theirs: str | None, ours: str) -> None:
    if theirs != ours:
        has = f"has nearword {theirs}" if theirs else "cannot import nearword's trainer"
        raise Stopped(
            f"{who} {has}, and this machine has nearword {ours}. Install that version with "
            "the cluster extra on the scheduler and every worker, and restart them.",
            "scheduler",
        )


def out_of_memory(cause: str) -> Stopped:
    return Stopped(
        f"{cause} Give workers more memory or fewer threads, or lower `dim` or `max_vocab`."
    )


def clear_cache(run: str, dask_worker: Worker) -> None:
    shutil.rmtree(_cache(dask_worker, run), ignore_errors=True)


def _cache(worker: Worker, run: str) -> Path:
    return Path(worker.local_directory, run)


def _reporter(worker: Worker, topic: str) -> Progress:
    """A progress callback that sends steps to the client.

    It also ends a task that the client no longer wants, which Dask itself cannot do.
    """
    key, reported = worker.get_current_task(), time.monotonic()
    state = worker.state.tasks[key]

    def report(step: Step) -> None:
        nonlocal reported
        if state.state == "cancelled":
            raise CancelledError
        if time.monotonic() - reported > SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            worker.log_event(topic, {"key": key, "step": _plain(asdict(step))})

    return report


def _plain(fields: dict[str, Any]) -> dict[str, Any]:
    """Convert numpy's numbers, which Dask's events cannot hold."""
    return {
        name: value.item() if hasattr(value, "item") else value for name, value in fields.items()
    }


@contextmanager
def _capturing_logs() -> Iterator[list[tuple[int, str]]]:
    """Hold back what this thread logs, for the client to show."""
    log, thread, logs = logging.getLogger("nearword"), threading.get_ident(), []

    def passes(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            logs.append((record.levelno, record.getMessage()))
        return record.thread != thread

    log.setLevel(logging.INFO)
    log.addFilter(passes)
    try:
        yield logs
    finally:
        log.removeFilter(passes)
