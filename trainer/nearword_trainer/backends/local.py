"""The default back end: every stage runs in this process, on its threads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.progress import Progress
from nearword.store.draft import Draft
from nearword.vectors.phrases import put_phrases
from nearword_trainer.algorithms import find_algorithm
from nearword_trainer.algorithms.finishing import finish
from nearword_trainer.algorithms.interface import Fitted
from nearword_trainer.algorithms.joining import join_ppmi
from nearword_trainer.backends.replicates import Fit, fit_replicate
from nearword_trainer.backends.resampling import Spread, Units
from nearword_trainer.cooccurrence.collocates import frequent_pairs
from nearword_trainer.cooccurrence.collocations import with_phrases
from nearword_trainer.corpus.encode import IngestedCorpus, encode_corpus
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.corpus.metadata import metadata_columns
from nearword_trainer.corpus.splits import CorpusSplit, extract_split, split_corpus
from nearword_trainer.corpus.summary import Summary
from nearword_trainer.kept_text.writing import put_passages
from nearword_trainer.planning.plan import Plan
from nearword_trainer.runtime.memory import release_freed_memory
from nearword_trainer.runtime.run import Run, labelled
from nearword_trainer.runtime.settings import Settings


def ingest(plan: Plan, folder: Path, progress: Progress) -> IngestedCorpus:
    """Tokenize and encode the plan's corpus into `folder`, joining phrases if it asks."""
    ingested = encode_corpus(
        plan.paths,
        folder,
        plan.tokenizer,
        plan.reading.before_phrases(),
        threads=plan.threads,
        keep_text=plan.keep_text,
        progress=progress,
    )
    ingested = with_phrases(ingested, plan.reading, progress)
    release_freed_memory()
    return ingested


def start_run(plan: Plan, folder: Path, progress: Progress) -> Run:
    """Make `folder`, and return the `Run` of a fit that keeps its checkpoints there."""
    folder.mkdir(exist_ok=True)
    return Run(folder, plan.threads, plan.seed, plan.deterministic, progress)


def fit_on_cpu(corpus: EncodedCorpus, plan: Plan, run: Run) -> Fitted:
    """Train the plan's algorithm once, on this process's threads."""
    algorithm, settings = find_algorithm(plan.algorithm), Settings(**plan.settings)
    if plan.parent is None:
        fitted = finish(algorithm.fit(corpus, settings, run), corpus.counts, settings)
        return join_ppmi(fitted, corpus, settings, run)
    assert algorithm.fit_from is not None
    start = plan.parent.inherit(corpus.words, plan.tokenizer).start()
    return algorithm.fit_from(start, corpus, settings, run)


@dataclass(frozen=True)
class LocalDataset:
    """A `Dataset` whose tokens are in a file on this machine."""

    ingested: IngestedCorpus
    fit_once: Fit

    @property
    def summary(self) -> Summary:
        return self.ingested.summary

    def vocabulary(self) -> tuple[list[str], Ints]:
        return self.ingested.corpus.words, self.ingested.corpus.counts

    def fit(self, plan: Plan, checkpoints: Path, progress: Progress) -> Fitted:
        run = start_run(plan, checkpoints / "main", progress)
        return self.fit_once(self.ingested.corpus, plan, run)

    def replicates(self, plan: Plan, checkpoints: Path, progress: Progress) -> Iterator[Floats]:
        for number in range(plan.replicates):
            shown = labelled(progress, f"Replicate {number + 1} of {plan.replicates}")
            run = start_run(plan, checkpoints / f"replicate-{number}", shown)
            sample = self.ingested.corpus.path.with_name("resample.bin")
            yield fit_replicate(self.fit_once, self.ingested.corpus, plan, number, sample, run)

    def frequent_pairs(self, plan: Plan, folder: Path) -> Ints:
        return frequent_pairs(self.ingested.corpus, Run(folder, plan.threads))

    def spread(self) -> Spread:
        return Units.of(self.ingested.corpus).spread()

    def put_phrases(self, draft: Draft) -> None:
        put_phrases(draft, self.ingested.phrases)

    def put_text(self, draft: Draft, progress: Progress) -> None:
        put_passages(draft, self.ingested, progress)

    def find_splits(self, columns: list[str], period: int | None, plan: Plan) -> list[CorpusSplit]:
        return split_corpus(self.ingested, columns, period, plan.reading)

    def start_splits(self, parts: Sequence[tuple[CorpusSplit, Plan]], progress: Progress) -> None:
        """Do nothing: one model at a time already fills the cores."""

    def extract(self, split: CorpusSplit, plan: Plan, folder: Path) -> "LocalDataset":
        return LocalDataset(
            extract_split(self.ingested, split, plan.reading, folder), self.fit_once
        )


@dataclass(frozen=True)
class LocalBackend:
    """A `Backend` that reads the corpus in this process, and trains with `fit_once`."""

    fit_once: Fit = fit_on_cpu

    def read(self, plan: Plan, folder: Path, progress: Progress) -> LocalDataset:
        return LocalDataset(ingest(plan, folder, progress), self.fit_once)

    def metadata_columns(self, plan: Plan) -> list[str]:
        return metadata_columns(plan.reading)

    def total_cost(self, cost: dict[str, float]) -> dict[str, Any]:
        return cost
