"""The cluster back end: opening and closing a run, and dividing each kind of fit among workers."""

import logging
import math
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidFile
from nearword.runtime.progress import Progress, Step
from nearword.store.draft import Draft
from nearword.vectors.phrases import Phrases, put_phrases
from nearword_trainer.algorithms import find_algorithm
from nearword_trainer.algorithms.finishing import finish
from nearword_trainer.algorithms.interface import (
    BlockParallel,
    DataParallel,
    Fitted,
    ParallelCounting,
)
from nearword_trainer.backends.cluster import checks, glove, models, word2vec
from nearword_trainer.backends.cluster.connection import connect
from nearword_trainer.backends.cluster.counting import Counting, count
from nearword_trainer.backends.cluster.encoding import encode
from nearword_trainer.backends.cluster.runner import Pending, Runner
from nearword_trainer.backends.cluster.store import Store
from nearword_trainer.backends.cluster.stream import StoredCorpus, get_vocabulary, streamed
from nearword_trainer.backends.cluster.task import Task, clear_cache
from nearword_trainer.backends.local import start_run
from nearword_trainer.backends.resampling import Spread
from nearword_trainer.cooccurrence.collocates import frequent_pairs
from nearword_trainer.cooccurrence.counter import COUNTING_MEMORY
from nearword_trainer.corpus.metadata import metadata_columns
from nearword_trainer.corpus.splits import CorpusSplit
from nearword_trainer.planning.plan import Plan
from nearword_trainer.runtime.run import Run
from nearword_trainer.runtime.settings import Settings

log = logging.getLogger("nearword")


class ClusterDataset:
    """A `Dataset` whose tokens are in the cluster's working store."""

    def __init__(self, runner: Runner, corpus: StoredCorpus) -> None:
        self._runner, self._corpus, self.summary = runner, corpus, corpus.summary
        # Asked for now, or it would wait behind every model.
        self._pending_vocabulary = runner.submit(
            "vocabulary", partial(get_vocabulary, corpus.vocabulary)
        )
        self._main: Pending[models.PackedFit] | None = None
        self._replicates: list[Pending[Floats]] = []
        self._splits: dict[str, ClusterDataset | str] = {}

    @cached_property
    def _vocabulary(self) -> tuple[list[str], Ints, Phrases]:
        return self._runner.result(self._pending_vocabulary)

    def vocabulary(self) -> tuple[list[str], Ints]:
        return self._vocabulary[:2]

    def frequent_pairs(self, plan: Plan, folder: Path) -> Ints:
        return self._runner.call("collocates", partial(_frequent_pairs, self._corpus))

    def put_phrases(self, draft: Draft) -> None:
        put_phrases(draft, self._vocabulary[2])

    def put_text(self, draft: Draft, progress: Progress) -> None:
        raise AssertionError("`keep_text` is refused before a cluster is opened")

    def fit(self, plan: Plan, checkpoints: Path, progress: Progress) -> Fitted:
        """Divide the model as its algorithm declares, or else train it as one task."""
        runner, corpus, settings = self._runner, self._corpus, Settings(**plan.settings)
        run, (_, counts) = start_run(plan, checkpoints / "main", progress), self.vocabulary()
        # With replicates the main model is a task like them, so that their spread describes it.
        if self._main is None and not plan.replicates:
            match strategy := find_algorithm(plan.algorithm).cluster:
                case BlockParallel():
                    fitted = glove.fit(runner, corpus, counts, settings, run)
                    return finish(fitted, counts, settings)
                case DataParallel() if not (plan.deterministic or settings.ppmi_weight):
                    fitted = word2vec.fit(strategy, runner, corpus, settings, run)
                    return finish(fitted, counts, settings)
                case ParallelCounting():
                    window = strategy.window(settings)
                    band_groups = count(runner, corpus, Counting(window, COUNTING_MEMORY), progress)
                    job = partial(models.fit_counted, corpus, plan, window, band_groups)
                    return runner.call("models", job, progress).unpack(run.folder)
            cause = "`deterministic`" if plan.deterministic else "`ppmi_weight`"
            mode = f" with {cause}" if strategy else ""
            log.info(f"One worker trains this model: {plan.algorithm}{mode} is not divided.")
        main = self._main or self._start(plan, 1 + plan.replicates)
        return runner.result(main, progress).unpack(run.folder)

    def replicates(self, plan: Plan, checkpoints: Path, progress: Progress) -> Iterator[Floats]:
        for number, pending in enumerate(self._replicates):
            progress(Step("Replicates", number, plan.replicates, "models"))
            yield self._runner.result(pending)

    def spread(self) -> Spread:
        return self._runner.call("spread", partial(models.measure_spread, self._corpus))

    def find_splits(self, columns: list[str], period: int | None, plan: Plan) -> list[CorpusSplit]:
        job = partial(models.list_splits, self._corpus, columns, period, plan)
        return self._runner.call("splitting", job)

    def start_splits(self, parts: Sequence[tuple[CorpusSplit, Plan]], progress: Progress) -> None:
        jobs = [partial(models.store_split, self._corpus, part, plan) for part, plan in parts]
        extracted = self._runner.map("splitting", jobs, progress)
        for (part, plan), corpus in zip(parts, extracted, strict=True):
            if isinstance(corpus, str):
                self._splits[part.value] = corpus
            else:
                self._splits[part.value] = dataset = ClusterDataset(self._runner, corpus)
                dataset._start(plan, len(parts) * (1 + plan.replicates))

    def extract(self, split: CorpusSplit, plan: Plan, folder: Path) -> "ClusterDataset":
        if isinstance(dataset := self._splits.pop(split.value), str):
            raise InvalidFile(dataset)
        return dataset

    def _start(self, plan: Plan, together: int) -> Pending[models.PackedFit]:
        """Submit the model and its replicates, among `together` tasks that share the workers."""
        workers = self._runner.workers()
        threads = max(1, max(workers.values()) // math.ceil(together / len(workers)))
        submit = partial(self._runner.submit, "models", threads=threads)
        self._main = submit(partial(models.fit_whole, self._corpus, plan))
        self._replicates = [
            submit(partial(models.fit_resample, self._corpus, plan, number))
            for number in range(plan.replicates)
        ]
        return self._main


class ClusterBackend:
    """A `Backend` whose workers read the corpus and train."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._core_seconds = self._cpu_times()

    def read(self, plan: Plan, folder: Path, progress: Progress) -> ClusterDataset:
        corpus = encode(self._runner, checks.for_workers(plan), progress)
        return ClusterDataset(self._runner, corpus)

    def metadata_columns(self, plan: Plan) -> list[str]:
        return self._runner.call("listing", partial(_columns, checks.for_workers(plan)))

    def total_cost(self, cost: dict[str, float]) -> dict[str, Any]:
        """Add the workers' core-seconds and each stage's cost. A lost worker's are not counted."""
        before, self._core_seconds = self._core_seconds, self._cpu_times()
        spent = sum(now - before.get(worker, 0) for worker, now in self._core_seconds.items())
        stages = {stage: own.rounded() for stage, own in self._runner.costs.items()}
        self._runner.costs.clear()
        return cost | {
            "core_seconds": round(cost["core_seconds"] + spent, 2),
            "cluster": {"workers": len(self._core_seconds), "stages": stages},
        }

    def _cpu_times(self) -> dict[str, float]:
        try:
            return checks.on_each_worker(self._runner, time.process_time)
        except OSError:  # A lost connection must not fail a model that is already trained.
            return {}


@contextmanager
def open_cluster(plan: Plan, scratch: Path) -> Iterator[ClusterBackend]:
    """Connect, check the workers and make the working store; clean up afterwards."""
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
            yield ClusterBackend(runner)
        finally:
            _clean_up(runner, store if plan.work_dir else None)


def _frequent_pairs(corpus: StoredCorpus, task: Task) -> Ints:
    return frequent_pairs(streamed(corpus, task), Run(task.scratch))


def _create(task: Task) -> None:
    task.store.create()


def _columns(plan: Plan, task: Task) -> list[str]:
    return metadata_columns(plan.reading)


def _clean_up(runner: Runner, store: Store | None) -> None:
    """Cancel unfinished tasks, and remove the workers' caches and the working store.

    The default store goes with the rest of the model's scratch folder.
    """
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
