"""The default site: every stage runs in this process, on its threads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.progress import Progress
from nearword.store.draft import Draft
from nearword.vectors.phrases import put_phrases
from nearword_trainer.algorithms.interface import Fitted
from nearword_trainer.backends.fitting import fit, labelled
from nearword_trainer.backends.replicates import check_resampling, fit_replicate
from nearword_trainer.cooccurrence.collocations import with_phrases
from nearword_trainer.corpus.encode import Ingested, encode_corpus
from nearword_trainer.corpus.metadata import metadata_columns
from nearword_trainer.corpus.splits import Portion, extract, portions
from nearword_trainer.corpus.summary import Summary
from nearword_trainer.kept_text.writing import put_passages
from nearword_trainer.planning.plan import Plan


def ingest(plan: Plan, folder: Path, progress: Progress) -> Ingested:
    ingested = encode_corpus(
        plan.paths,
        folder,
        plan.tokenizer,
        plan.reading.before_phrases(),
        threads=plan.threads,
        keep_text=plan.keep_text,
        progress=progress,
    )
    return with_phrases(ingested, plan.reading, progress)


@dataclass(frozen=True)
class LocalDataset:
    ingested: Ingested

    @property
    def summary(self) -> Summary:
        return self.ingested.summary

    def vocabulary(self) -> tuple[list[str], Ints]:
        return self.ingested.corpus.words, self.ingested.corpus.counts

    def fit(self, plan: Plan, checkpoints: Path, progress: Progress) -> Fitted:
        if plan.replicates:
            check_resampling(self.ingested.corpus)
        return fit(self.ingested.corpus, plan, checkpoints / "main", progress)

    def replicates(self, plan: Plan, checkpoints: Path, progress: Progress) -> Iterator[Floats]:
        for number in range(plan.replicates):
            shown = labelled(progress, f"Replicate {number + 1} of {plan.replicates}")
            folder = checkpoints / f"replicate-{number}"
            sample = self.ingested.corpus.path.with_name("resample.bin")
            yield fit_replicate(self.ingested.corpus, plan, number, sample, folder, shown)

    def put_phrases(self, draft: Draft) -> None:
        put_phrases(draft, self.ingested.phrases)

    def put_text(self, draft: Draft, progress: Progress) -> None:
        put_passages(draft, self.ingested, progress)

    def portions(self, column: str, period: int | None, plan: Plan) -> list[Portion]:
        return portions(self.ingested, column, period, plan.reading)

    def foresee(self, parts: Sequence[tuple[Portion, Plan]], progress: Progress) -> None:
        """One at a time already fills the cores."""

    def extract(self, portion: Portion, plan: Plan, folder: Path) -> "LocalDataset":
        return LocalDataset(extract(self.ingested, portion, plan.reading, folder))


class LocalSite:
    def read(self, plan: Plan, folder: Path, progress: Progress) -> LocalDataset:
        return LocalDataset(ingest(plan, folder, progress))

    def metadata_columns(self, plan: Plan) -> list[str]:
        return metadata_columns(plan.reading)

    def account(self, cost: dict[str, float]) -> dict[str, Any]:
        return cost
