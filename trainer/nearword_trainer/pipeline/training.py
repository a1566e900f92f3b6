"""The work of `train`: the whole run, from text to a published model."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from nearword import Model, load
from nearword.parts.publishing import Publication, publishing, put_vectors
from nearword.runtime.progress import Progress
from nearword.store.manifest import Origin
from nearword.store.writer import checkpoints
from nearword.text_models.classifiers.classifier import PREFIX as CLASSIFIER
from nearword.vectors.index.build import limited_threads
from nearword_trainer.backends.interface import Backend, Dataset, open_backend
from nearword_trainer.backends.replicates import put_replicates
from nearword_trainer.classifier.training import retrain_classifier
from nearword_trainer.cooccurrence.collocates import put_collocates
from nearword_trainer.pipeline.collapse import warn_of_collapse
from nearword_trainer.pipeline.first_run import compiling_aside
from nearword_trainer.pipeline.resuming import resumable
from nearword_trainer.planning.corpus import planned_corpus
from nearword_trainer.planning.parent import inherited_parts
from nearword_trainer.planning.plan import Options, Plan
from nearword_trainer.planning.requirements import check_requirements
from nearword_trainer.runtime.memory import release_freed_memory
from nearword_trainer.runtime.run import Stopwatch

log = logging.getLogger("nearword")


def train_model(
    corpus: Any, texts: Iterable[Any] | None, directory: Path, options: Options, progress: Progress
) -> Model:
    """Read the corpus, learn its vectors and publish them in `directory`."""
    stopwatch = Stopwatch()
    with (
        planned_corpus(corpus, texts, options) as plan,
        publishing_plan(directory, plan, progress) as new,
        compiling_aside(new.draft.scratch, plan.threads),
        open_backend(plan, new.draft.scratch) as backend,
    ):
        dataset = backend.read(plan, new.draft.scratch, progress)
        plan = plan.tuned(dataset.vocabulary()[1])
        train_into(new, backend, dataset, plan, stopwatch, progress)
    log.info(dataset.summary.describe())
    return log_written(load(directory))


@contextmanager
def publishing_plan(directory: Path, plan: Plan, progress: Progress) -> Iterator[Publication]:
    """`publishing`, with the plan's options."""
    with publishing(
        directory, "train", overwrite=plan.overwrite, index=plan.index, progress=progress
    ) as new:
        if plan.parent:  # Under the lock, so that no other writer comes in between.
            plan.parent.check_target(directory)
        yield new


def train_into(
    new: Publication,
    backend: Backend,
    dataset: Dataset,
    plan: Plan,
    stopwatch: Stopwatch,
    progress: Progress,
) -> None:
    """Fill an empty publication with the vectors and every part that the plan asks for."""
    dataset.summary.check_contexts(windowed="window" in plan.settings)
    draft, saved = new.draft, checkpoints(new.draft.directory)
    origin = Origin(plan.algorithm, asdict(plan.tokenizer), plan.recipe(), asdict(dataset.summary))
    with resumable(saved, plan, dataset.summary.fingerprint), threadpool_limits(plan.threads):
        words, counts = dataset.vocabulary()
        if inherited := plan.parent and plan.parent.inherit(words, plan.tokenizer):
            log.info(inherited.describe())
            words, counts = inherited.vocabulary(words, counts)
        fitted = dataset.fit(plan, saved, progress)
        warn_of_collapse(fitted.vectors, plan)
        if inherited:
            fitted = replace(
                fitted,
                vectors=inherited.vectors(fitted.vectors),
                parts=inherited_parts(inherited.parent),
            )
        put_vectors(draft, origin, words, fitted.vectors, counts)
        dataset.put_phrases(draft)
        for name in fitted.parts:
            draft.put(name, fitted.parts[name])
        # The weights are on disk now, and the replicates and the index need their room.
        losses = fitted.losses
        del fitted
        release_freed_memory()
        scores = check_requirements(Model(draft.preview()), plan.requirements)
        if not inherited:  # The new text alone cannot say which words the parent saw apart.
            put_collocates(draft, dataset.frequent_pairs(plan, draft.scratch))
        if plan.keep_text:
            dataset.put_text(draft, progress)
        if plan.replicates:
            replicates = dataset.replicates(plan, saved, progress)
            whole = map(inherited.vectors, replicates) if inherited else replicates
            put_replicates(draft, whole, dataset.spread())
        with limited_threads(plan.threads):
            new.complete({CLASSIFIER: retrain_classifier})
    record = {"losses": losses, "scores": scores, "threads": plan.threads}
    record |= {"corpus": plan.corpus_name}
    draft.origin = replace(origin, training=record | backend.total_cost(stopwatch.read()))


def log_written(model: Model) -> Model:
    """Log a summary of a model that was just trained, and return it."""
    info = model.info()
    assert info.training is not None
    log.info(
        f"Wrote {model.snapshot.directory}: {info.words:,} words of {info.dim} dimensions, "
        f"{info.index.kind} index with recall {info.index.recall:.3f}, "
        f"in {info.training['seconds']:.1f} s ({info.training['core_seconds']:.1f} core-seconds)."
    )
    return model
