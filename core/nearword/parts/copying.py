"""Saving a whole copy of a model in another directory."""

import os
from pathlib import Path

from nearword.parts.loaded import LoadedModel
from nearword.runtime.operation import operation
from nearword.store.draft import Content, Draft
from nearword.store.snapshot import Snapshot
from nearword.store.writer import new_model


@operation
def save(model: LoadedModel, directory: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write a copy of this version of the model, with every part, that `load` can open.

    With `overwrite`, a model already there is replaced whole, and kept for a rollback.
    """
    snapshot = model.snapshot
    # The copy gets new checksums, which would vouch for any damage to the original.
    snapshot.check_checksums()
    with new_model(Path(directory), "save", overwrite=overwrite) as draft:
        draft.origin = snapshot.manifest.origin
        for part in sorted(snapshot.manifest.parts, key=lambda name: name != "vectors"):
            draft.put(part, _copied_files(snapshot, part, draft), snapshot.meta(part))


def _copied_files(snapshot: Snapshot, part: str, draft: Draft) -> dict[str, Content]:
    """Copy a part from its mapped files, which outlast any later change to their directory."""
    copies: dict[str, Content] = {}
    for number, (role, file) in enumerate(snapshot.manifest.parts[part].files.items()):
        copies[role] = path = draft.scratch / f"{number}{Path(file.name).suffix}"
        path.write_bytes(snapshot.buffer(part, role))
    return copies
