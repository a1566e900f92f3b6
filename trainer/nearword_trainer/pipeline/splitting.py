"""The work of `train_split`: one model for each value of a column, from one pass over the text."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from nearword import InvalidFile, Model, WriteRefused, load
from nearword.files.columns import column_key
from nearword.runtime.errors import abridged
from nearword.runtime.progress import Progress
from nearword.store.lock import LOCK, WORK, writer_lock
from nearword.store.manifest import MANIFEST
from nearword.store.privacy import without_folders
from nearword.store.writer import check_target, current_manifest, explaining_failure
from nearword_trainer.backends.interface import Backend, Dataset, open_backend
from nearword_trainer.corpus.splits import CorpusSplit
from nearword_trainer.corpus.summary import FEW_TOKENS
from nearword_trainer.pipeline.resuming import RESOURCE_SETTINGS, changed_setting
from nearword_trainer.pipeline.retiring import retire_others
from nearword_trainer.pipeline.training import log_written, publishing_plan, train_into
from nearword_trainer.planning.corpus import planned_corpus
from nearword_trainer.planning.plan import Options, Plan
from nearword_trainer.runtime.run import Stopwatch, labelled

log = logging.getLogger("nearword")


def train_models(
    corpus: Any,
    root: Path,
    columns: list[str],
    period: int | None,
    options: Options,
    progress: Progress,
) -> dict[str, Model]:
    """Publish a model in `root/VALUE` for each value of the `columns`, and return them."""
    title = " by ".join(columns)
    with (
        planned_corpus(corpus, None, options, columns) as plan,
        _scratch(root) as scratch,
        open_backend(plan, scratch) as backend,
    ):
        whole = backend.read(_plan_for_reading(backend, plan, columns), scratch, progress)
        found = whole.find_splits(columns, period, plan)
        plan = plan.tuned(whole.vocabulary()[1], models=max(1, len(found)))
        splits = [(split, _plan_for(plan, split)) for split in found]
        unfinished = [
            (split, own_plan)
            for split, own_plan in splits
            if not _is_finished(root, split, own_plan)
        ]
        for split, _ in unfinished:
            check_target(root / split.folder, plan.overwrite)
        log.info(f"Read {whole.summary.tokens_read:,} tokens; {title} has {len(splits)} values.")
        whole.start_splits(unfinished, progress)
        models = {}
        for split, own_plan in splits:
            try:
                shown = labelled(progress, split.value)
                models[split.value] = _train(root, backend, whole, split, own_plan, shown)
            except InvalidFile as error:
                log.warning(f"No model for {title}={split.value}: {error.message}")
        if not models:
            raise InvalidFile(f"No value of {title} has enough text. Split by a coarser column.")
        if plan.overwrite:
            current = {split.folder for split, _ in splits if split.value in models}
            retire_others(root, current, columns, plan)
    if small := [value for value, model in models.items() if _tokens(model) < FEW_TOKENS]:
        log.warning(
            f"{abridged(small)}: fewer than {FEW_TOKENS:,} tokens each, so some differences "
            "between the models are noise. `nearword trend` shows how much."
        )
    return models


def _train(
    root: Path,
    backend: Backend,
    whole: Dataset,
    split: CorpusSplit,
    plan: Plan,
    progress: Progress,
) -> Model:
    """Train and publish one split's model, unless a resumed run has done so already."""
    directory, stopwatch = root / split.folder, Stopwatch()
    if _is_finished(root, split, plan):
        log.info(f"{directory} is already finished.")
        return load(directory)
    with publishing_plan(directory, plan, progress) as new:
        train_into(
            new, backend, whole.extract(split, plan, new.draft.scratch), plan, stopwatch, progress
        )
    return log_written(load(directory))


def _plan_for_reading(backend: Backend, plan: Plan, columns: list[str]) -> Plan:
    """The plan for reading the whole corpus, with the split's columns and every word.

    Which words are too rare is decided for each value, by its own counts.
    """
    reading, metadata = plan.reading, plan.reading.metadata
    keeps_all_columns = reading.metadata_table is not None and not metadata
    if keeps_all_columns:
        metadata = tuple(backend.metadata_columns(plan))
    for column in columns:
        if column_key(column) not in map(column_key, metadata):
            metadata = (*metadata, column)
    return replace(plan, reading=replace(reading, metadata=metadata, min_count=1, max_vocab=None))


def _plan_for(plan: Plan, split: CorpusSplit) -> Plan:
    """One split's plan, recorded as the `where` that would train its model alone."""
    others = [
        condition
        for condition in plan.reading.where
        if column_key(condition.partition("=")[0]) not in map(column_key, split.cells)
    ]
    own = (f"{column}={cell}" for column, cells in split.cells.items() for cell in cells)
    return replace(plan, reading=replace(plan.reading, where=(*others, *own)))


def _is_finished(root: Path, split: CorpusSplit, plan: Plan) -> bool:
    """Whether the run that is being resumed has already published this model."""
    manifest = current_manifest(root / split.folder) if plan.resume else None
    if manifest is None or ("text" in manifest.parts) != plan.keep_text:
        return False
    origin = without_folders(manifest.origin)
    recipe = without_folders(replace(origin, settings=plan.recipe())).settings
    return (
        (origin.algorithm, (origin.corpus or {}).get("fingerprint"))
        == (plan.algorithm, split.fingerprint)
    ) and changed_setting(origin.settings, recipe, RESOURCE_SETTINGS) is None


def _tokens(model: Model) -> int:
    assert model.space.counts is not None
    return int(model.space.counts.sum())


@contextmanager
def _scratch(root: Path) -> Iterator[Path]:
    """A folder for the whole corpus's tokens, on the models' disk. It leaves no trace."""
    if root.is_file() or (root / MANIFEST).exists():
        raise WriteRefused(
            f"{root} is a file or a model. With `split_by`, `out` is a folder for the models.",
            "out",
        )
    made = [folder for folder in (root, *root.parents) if not folder.exists()]
    with explaining_failure(root):
        root.mkdir(parents=True, exist_ok=True)
        with writer_lock(root, "train --split-by"):
            try:
                shutil.rmtree(root / WORK / "scratch", ignore_errors=True)
                yield root / WORK / "scratch"
            finally:
                shutil.rmtree(root / WORK, ignore_errors=True)
                with suppress(OSError):
                    (root / LOCK).unlink()
                    for folder in made:
                        folder.rmdir()
