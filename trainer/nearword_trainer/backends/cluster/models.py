"""Whole models as single tasks, run by the single machine's own code."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from nearword.runtime.arrays import Floats
from nearword.runtime.errors import InvalidFile
from nearword.store.draft import Content
from nearword_trainer.algorithms.interface import Fitted
from nearword_trainer.backends.cluster.counting import read_bands
from nearword_trainer.backends.cluster.store import Records
from nearword_trainer.backends.cluster.stream import (
    StoredCorpus,
    fetch,
    get_metadata,
    put_corpus,
    streamed,
)
from nearword_trainer.backends.cluster.task import Task
from nearword_trainer.backends.local import fit_on_cpu, start_run
from nearword_trainer.backends.replicates import fit_replicate
from nearword_trainer.backends.resampling import Spread, Units
from nearword_trainer.cooccurrence import Window
from nearword_trainer.cooccurrence.counter import CountedCorpus
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.corpus.splits import CorpusSplit, extract_split, split_corpus
from nearword_trainer.planning.plan import Plan
from nearword_trainer.runtime.run import Run


@dataclass(frozen=True)
class PackedFit:
    """A fit's result, packed for the client. A part's file travels as bytes, by part and role."""

    fitted: Fitted
    files: dict[tuple[str, str], tuple[str, bytes]]

    @classmethod
    def of(cls, fitted: Fitted) -> "PackedFit":
        files = {
            (name, role): (content.suffix, content.read_bytes())
            for name, part in fitted.parts.items()
            for role, content in part.items()
            if isinstance(content, Path)
        }
        return cls(replace(fitted, context=None), files)

    def unpack(self, folder: Path) -> Fitted:
        parts: dict[str, dict[str, Content]] = {n: dict(p) for n, p in self.fitted.parts.items()}
        for (name, role), (suffix, content) in self.files.items():
            parts[name][role] = path = folder / f"{name}.{role}{suffix}"
            path.write_bytes(content)
        return replace(self.fitted, parts=parts)


def fit_whole(corpus: StoredCorpus, plan: Plan, task: Task) -> PackedFit:
    """Train a model on the whole corpus, in this one task."""
    return _fit(fetch(corpus, task).corpus, plan, task)


def fit_counted(
    corpus: StoredCorpus, plan: Plan, window: Window, band_groups: list[Records], task: Task
) -> PackedFit:
    """Train a model on co-occurrences that the workers have already counted."""
    whole, bands = streamed(corpus, task), partial(read_bands, band_groups, task.store)
    counted = CountedCorpus(
        whole.path, whole.words, whole.counts, whole.document_starts, window, bands
    )
    return _fit(counted, plan, task)


def fit_resample(corpus: StoredCorpus, plan: Plan, number: int, task: Task) -> Floats:
    """Train one bootstrap replicate."""
    encoded, sample = fetch(corpus, task).corpus, task.scratch / "resample.bin"
    return fit_replicate(fit_on_cpu, encoded, plan, number, sample, _run(plan, task))


def measure_spread(corpus: StoredCorpus, task: Task) -> Spread:
    """Count each word's effective number of documents."""
    return Units.of(fetch(corpus, task).corpus).spread()


def list_splits(
    corpus: StoredCorpus, columns: list[str], period: int | None, plan: Plan, task: Task
) -> list[CorpusSplit]:
    """Find the splits of the corpus by `columns`."""
    whole = replace(fetch(corpus, task), metadata=get_metadata(corpus, task))
    return split_corpus(whole, columns, period, plan.reading)


def store_split(
    corpus: StoredCorpus, split: CorpusSplit, plan: Plan, task: Task
) -> StoredCorpus | str:
    """Store one split as a corpus, or return why it has too little text.

    That is returned and not raised, since it must not stop the other splits.
    """
    whole = fetch(corpus, task)
    try:
        return put_corpus(extract_split(whole, split, plan.reading, task.scratch), task.store)
    except InvalidFile as error:
        return error.message


def _fit(corpus: EncodedCorpus, plan: Plan, task: Task) -> PackedFit:
    return PackedFit.of(fit_on_cpu(corpus, plan, _run(plan, task)))


def _run(plan: Plan, task: Task) -> Run:
    return start_run(replace(plan, threads=task.threads), task.scratch / "fit", task.progress)
