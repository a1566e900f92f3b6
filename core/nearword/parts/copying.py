"""Saving a whole copy of a model in another directory."""

from pathlib import Path
from typing import Annotated

from nearword.parts.loaded import AskedModel
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    Out,
)
from nearword.store.draft import Content, Draft
from nearword.store.snapshot import Snapshot
from nearword.store.writer import new_model


@operation
def save(
    model: AskedModel,
    directory: Out,
    *,
    overwrite: Annotated[
        bool, "Replace a model that is there, and keep it for a rollback."
    ] = False,
) -> None:
    """Write a copy of this version of the model, with every part, that `load` can open."""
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
