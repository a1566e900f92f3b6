"""Moving aside the models of an earlier split that the present one has not replaced."""

import logging
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

from nearword.files.columns import column_key, split_names
from nearword.runtime.errors import abridged
from nearword.store.lock import writer_lock
from nearword.store.text_columns import TEXT
from nearword.store.writer import amended_model, current_manifest
from nearword_trainer.planning.plan import Plan

# Hidden, so that the shell's `DIR/*` leaves it out.
RETIRED = ".retired"


def retire_others(root: Path, current: Collection[str], columns: Sequence[str], plan: Plan) -> None:
    """Move the split models under `root`, but for the folders `current`, into `RETIRED`.

    A value that `where` left out of this run has not left the data, so its model stays.
    """
    keys = set(map(column_key, [*columns, *split_names(columns, [])]))
    if keys & set(map(column_key, plan.reading.conditions())):
        return
    found = [folder for folder in sorted(root.iterdir()) if _is_split_model(folder, keys)]
    # Not by name, since a file system may ignore letter case.
    stale = [old for old in found if not any(old.samefile(root / name) for name in current)]
    for folder in stale:
        with writer_lock(folder, "train --split-by"):
            pass  # It only refuses a model that is being written.
        (root / RETIRED).mkdir(exist_ok=True)
        shutil.rmtree(root / RETIRED / folder.name, ignore_errors=True)
        folder.rename(root / RETIRED / folder.name)
    if stale:
        logging.getLogger("nearword").warning(
            f"This run made no model for {abridged([folder.name for folder in stale])}, so the "
            f"old ones were moved to {root / RETIRED}."
        )
    for folder in () if plan.keep_text else (root / RETIRED).glob("*"):
        if (manifest := current_manifest(folder)) and TEXT in manifest.parts:
            with amended_model(folder, "train --split-by", undoable=False) as draft:
                del draft.parts[TEXT]


def _is_split_model(folder: Path, keys: set[str]) -> bool:
    """Whether it was trained on a value of one of these columns, or is named after its value."""
    manifest = None if folder.is_symlink() else current_manifest(folder)
    conditions = manifest.origin.settings.get("where", []) if manifest else []
    pairs = [condition.partition("=")[::2] for condition in conditions]
    return any(
        column_key(column) in keys or value in folder.name.split("_") for column, value in pairs
    )
