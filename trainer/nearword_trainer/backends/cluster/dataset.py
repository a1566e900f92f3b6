"""A corpus in the working store, and how each kind of model is spread over the workers."""

import logging
import math
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.errors import InvalidFile
from nearword.runtime.progress import Progress, Step
from nearword.store.draft import Draft
from nearword.vectors.phrases import Phrases, put_phrases
from nearword_trainer.algorithms import hal, ppmi
from nearword_trainer.algorithms.interface import Fitted
from nearword_trainer.backends.cluster import glove, models, word2vec
from nearword_trainer.backends.cluster.counting import Counting, count
from nearword_trainer.backends.cluster.runner import Pending, Runner
from nearword_trainer.backends.cluster.stream import StoredCorpus, get_vocabulary
from nearword_trainer.backends.fitting import start_run
from nearword_trainer.cooccurrence.matrix import COUNTING_MEMORY
from nearword_trainer.corpus.splits import Portion
from nearword_trainer.planning.plan import Plan
from nearword_trainer.runtime.settings import Settings

log = logging.getLogger("nearword")

WINDOWS = {"hal": hal.window, "ppmi": ppmi.window}


class ClusterDataset:
    def __init__(self, runner: Runner, corpus: StoredCorpus) -> None:
        self._runner, self._corpus, self.summary = runner, corpus, corpus.summary
        # Asked for now, or it would wait behind every model.
        self._asked = runner.submit("vocabulary", partial(get_vocabulary, corpus.vocabulary))
        self._main: Pending[models.Parcel] | None = None
        self._replicates: list[Pending[Floats]] = []
        self._portions: dict[str, ClusterDataset | str] = {}

    @cached_property
    def _vocabulary(self) -> tuple[list[str], Ints, Phrases]:
        return self._runner.result(self._asked)

    def vocabulary(self) -> tuple[list[str], Ints]:
        return self._vocabulary[:2]

    def put_phrases(self, draft: Draft) -> None:
        put_phrases(draft, self._vocabulary[2])

    def put_text(self, draft: Draft, progress: Progress) -> None:
        raise AssertionError("--keep-text is refused before a cluster is opened")

    def fit(self, plan: Plan, checkpoints: Path, progress: Progress) -> Fitted:
        runner, corpus, settings = self._runner, self._corpus, Settings(**plan.settings)
        run = start_run(plan, checkpoints / "main", progress)
        # With replicates the main model is a task like them, so that their spread describes it.
        if self._main is None and not plan.replicates:
            if plan.algorithm == "glove":
                return glove.fit(runner, corpus, settings, run)
            if plan.algorithm in word2vec.KERNELS and not plan.deterministic:
                return word2vec.fit(plan.algorithm, runner, corpus, settings, run)
            if plan.algorithm in WINDOWS:
                window = WINDOWS[plan.algorithm](settings)
                sheaves = count(runner, corpus, Counting(window, COUNTING_MEMORY), progress)
                job = partial(models.fit_counted, corpus, plan, window, sheaves)
                return runner.call("models", job, progress).unpack(run.folder)
            mode = " with --deterministic" if plan.algorithm in word2vec.KERNELS else ""
            log.info(f"One worker trains this model: {plan.algorithm}{mode} is not divided.")
        main = self._main or self._start(plan, 1 + plan.replicates)
        return runner.result(main, progress).unpack(run.folder)

    def replicates(self, plan: Plan, checkpoints: Path, progress: Progress) -> Iterator[Floats]:
        for number, pending in enumerate(self._replicates):
            progress(Step("Replicates", number, plan.replicates, "models"))
            yield self._runner.result(pending)

    def portions(self, column: str, period: int | None, plan: Plan) -> list[Portion]:
        job = partial(models.find_portions, self._corpus, column, period, plan)
        return self._runner.call("splitting", job)

    def foresee(self, parts: Sequence[tuple[Portion, Plan]], progress: Progress) -> None:
        jobs = [partial(models.extract_portion, self._corpus, part, plan) for part, plan in parts]
        extracted = self._runner.map("splitting", jobs, progress)
        for (part, plan), corpus in zip(parts, extracted, strict=True):
            if isinstance(corpus, str):
                self._portions[part.value] = corpus
            else:
                self._portions[part.value] = dataset = ClusterDataset(self._runner, corpus)
                dataset._start(plan, len(parts) * (1 + plan.replicates))

    def extract(self, portion: Portion, plan: Plan, folder: Path) -> "ClusterDataset":
        if isinstance(dataset := self._portions.pop(portion.value), str):
            raise InvalidFile(dataset)
        return dataset

    def _start(self, plan: Plan, together: int) -> Pending[models.Parcel]:
        """The model and its replicates, among `together` tasks that share the workers."""
        workers = self._runner.workers()
        threads = max(1, max(workers.values()) // math.ceil(together / len(workers)))
        submit = partial(self._runner.submit, "models", threads=threads)
        self._main = submit(partial(models.fit_whole, self._corpus, plan))
        self._replicates = [
            submit(partial(models.fit_resample, self._corpus, plan, number))
            for number in range(plan.replicates)
        ]
        return self._main
