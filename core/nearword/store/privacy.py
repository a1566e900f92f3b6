"""What a model directory must not give away when it is shared: its maker's folders, or old text.

Retraining a part needs the place of its data. That is noted in the user's own state folder, under
a checksum of the part, so it is found again wherever the model is moved on that machine.
"""

import json
import logging
import os
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path, PureWindowsPath
from typing import Any

from nearword.runtime.errors import DamagedModel
from nearword.store.draft import Draft
from nearword.store.manifest import Manifest, Origin, Part, checksum
from nearword.store.snapshot import Snapshot
from nearword.store.text_columns import OFFSETS, ROWS, TEXT, without_columns

# In the `meta` of a version's vectors: "text" if that was deleted, or a list of deleted columns.
DELETED = "deleted"
PATH_SETTINGS = ("init", "metadata_table")
# It stands for a path's folders, so that a bare name is not read as another file or a hub's model.
ELIDED = ".../"

log = logging.getLogger("nearword")


def shareable(manifest: Manifest, draft: Draft) -> Manifest:
    """The manifest as it is stored: with no absolute path, and no text that it does not admit."""
    previous = manifest.previous
    if previous and TEXT in previous.parts:
        previous = _with_admitted_text(previous, manifest.parts.get(TEXT), draft)
    return replace(
        manifest,
        origin=without_folders(manifest.origin),
        parts={name: _without_locations(part) for name, part in manifest.parts.items()},
        previous=previous and shareable(previous, draft),
    )


def without_folders(origin: Origin) -> Origin:
    """The origin, with only the name of each file that it mentions."""
    settings, corpus = origin.settings, origin.corpus
    names = {key: file_name(settings[key]) for key in PATH_SETTINGS if settings.get(key)}
    if corpus and corpus.get("skipped_files"):
        corpus = corpus | {"skipped_files": list(map(file_name, corpus["skipped_files"]))}
    return replace(origin, settings=settings | names, corpus=corpus)


def located_meta(part: Part) -> dict[str, Any]:
    """A part's `meta`, with the whole path of each source that this user has a note of."""
    try:
        return part.meta | json.loads(_note_of(part).read_bytes())
    except (OSError, ValueError):
        return part.meta


def file_name(path: object) -> str:
    """The last step of a path, or of a URL without its query, which may hold a signature."""
    text = str(path).partition("?")[0] if "://" in str(path) else str(path)
    # A Windows path splits at either slash, so this serves for a model made anywhere.
    return PureWindowsPath(text).name


def _with_admitted_text(previous: Manifest, admitted: Part | None, draft: Draft) -> Manifest:
    """The previous version, with only the columns of the `admitted` text, or with no text."""
    staging = Draft(draft.directory, draft.stage, draft.scratch)
    parts = staging.parts = dict(previous.parts)
    text = parts.pop(TEXT)
    deleted: str | list[str] = TEXT
    if admitted:
        shown = admitted.meta.get("columns", [])
        if not (extra := [name for name in text.meta.get("columns", []) if name not in shown]):
            return previous
        with suppress(DamagedModel):
            stored = Snapshot(replace(previous, parts={TEXT: text}), [draft.directory])
            stored.check_checksums()  # The new files' checksums would vouch for any damage.
            rows, offsets, meta = without_columns(stored, extra)
            staging.put(TEXT, {ROWS: rows, OFFSETS: offsets}, meta)
            parts[TEXT], deleted = (
                replace(text, files=text.files | parts[TEXT].files, meta=meta),
                extra,
            )
    parts["vectors"] = replace(parts["vectors"], meta=parts["vectors"].meta | {DELETED: deleted})
    return replace(previous, parts=parts)


def _without_locations(part: Part) -> Part:
    """The part without the folders of its sources, which go into a note."""
    sources = {
        key: value
        for key, value in part.meta.items()
        if isinstance(value, dict)
        and isinstance(value.get("path"), str)
        and PureWindowsPath(value["path"]).root
    }
    if not sources:
        return part
    elided = {key: s | {"path": ELIDED + file_name(s["path"])} for key, s in sources.items()}
    stored = replace(part, meta=part.meta | elided)
    note = _note_of(stored)
    try:
        note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        note.write_text(json.dumps(sources), encoding="utf-8")
    except OSError as error:
        log.warning(
            f"Could not note in {note.parent} where the data is ({error.strerror}), so new vectors "
            "will not retrain this part. Set NEARWORD_DATA to a folder that you can write to."
        )
    return stored


def _note_of(part: Part) -> Path:
    from platformdirs import user_state_path

    folder = Path(os.environ.get("NEARWORD_DATA") or user_state_path("nearword")).expanduser()
    return folder / "locations" / f"{checksum(asdict(part))[:32]}.json"
