"""From text to a published model."""

import logging
import os
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Unpack

from threadpoolctl import threadpool_limits

from nearword import Model, load
from nearword.assembly import put_vectors
from nearword.index.build import build_index
from nearword.progress import Progress, silent
from nearword.store.draft import Draft
from nearword.store.manifest import Origin
from nearword.store.writer import checkpoints, new_model
from nearword_trainer.classifier import carry_over
from nearword_trainer.corpus.encode import Ingested, encode_corpus
from nearword_trainer.fitting import fit
from nearword_trainer.gate import check_requirements
from nearword_trainer.passages import put_passages
from nearword_trainer.plan import CorpusPaths, Options, Plan, make_plan
from nearword_trainer.replicates import put_replicates
from nearword_trainer.resuming import resumable

log = logging.getLogger("nearword")


class Stopwatch:
    def __init__(self) -> None:
        self._wall, self._cpu = time.perf_counter(), time.process_time()

    def read(self) -> dict[str, float]:
        return {
            "seconds": round(time.perf_counter() - self._wall, 2),
            "core_seconds": round(time.process_time() - self._cpu, 2),
        }


def train(
    corpus: CorpusPaths,
    out: str | os.PathLike[str],
    *,
    progress: Progress = silent,
    **options: Unpack[Options],
) -> Model:
    """Learn vectors from `corpus` and publish them at `out`. Options are the command's flags."""
    stopwatch = Stopwatch()
    plan = make_plan(corpus, options)
    with new_model(Path(out), "train", overwrite=plan.overwrite) as draft:
        ingested = ingest(plan, draft.scratch, progress)
        learn(draft, ingested, plan, stopwatch, progress)
    log.info(ingested.summary.describe())
    return announced(load(out))


def ingest(plan: Plan, folder: Path, progress: Progress) -> Ingested:
    return encode_corpus(
        plan.paths,
        folder,
        plan.tokenizer,
        plan.reading,
        threads=plan.threads,
        keep_text=plan.keep_text,
        progress=progress,
    )


def learn(
    draft: Draft, ingested: Ingested, plan: Plan, stopwatch: Stopwatch, progress: Progress
) -> None:
    """Fill an empty draft with the vectors and every part that the plan asks for."""
    corpus, saved = ingested.corpus, checkpoints(draft.directory)
    origin = Origin(plan.algorithm, asdict(plan.tokenizer), plan.recipe(), asdict(ingested.summary))
    with resumable(saved, plan, ingested.summary.fingerprint), threadpool_limits(plan.threads):
        fitted = fit(corpus, plan, saved / "main", progress)
        put_vectors(draft, origin, corpus.words, fitted.vectors, corpus.counts)
        for name, files in fitted.parts.items():
            draft.put(name, files)
        scores = check_requirements(Model(draft.preview()), plan.requirements)
        if plan.keep_text:
            put_passages(draft, ingested, progress)
        if plan.replicates:
            put_replicates(draft, corpus, plan, saved, progress)
        build_index(draft, plan.index, progress)
        carry_over(draft, progress)
    record = {"losses": fitted.losses, "scores": scores, "threads": plan.threads}
    draft.origin = replace(origin, training=record | stopwatch.read())


def announced(model: Model) -> Model:
    info = model.info()
    assert info.training is not None
    log.info(
        f"Wrote {model.snapshot.directory}: {info.words:,} words of {info.dim} dimensions, "
        f"{info.index.kind} index with recall {info.index.recall:.3f}, "
        f"in {info.training['seconds']:.1f} s ({info.training['core_seconds']:.1f} core-seconds)."
    )
    return model
