"""What a model directory must not give away when it is shared: its maker's folders, or old text.

Retraining a part needs the place of its data. That is noted in the user's own state folder, under
a checksum of the part, so it is found again wherever the model is moved on that machine.
"""

import json
import logging
import os
from dataclasses import asdict, replace
from pathlib import Path, PureWindowsPath
from typing import Any

from nearword.store.manifest import Manifest, Origin, Part, checksum

TEXT = "text"
# In the `meta` of a previous version's vectors, if its text was deleted.
TEXT_DELETED = "text_deleted"
PATH_SETTINGS = ("init", "metadata_table")
# It stands for a path's folders, so that a bare name is not read as another file or a hub's model.
ELIDED = ".../"

log = logging.getLogger("nearword")


def shareable(manifest: Manifest) -> Manifest:
    """The manifest as it is stored: with no absolute path, and no text that it does not admit."""
    previous = manifest.previous
    if previous and not _admits_text_of(manifest, previous):
        parts = {name: part for name, part in previous.parts.items() if name != TEXT}
        parts["vectors"] = replace(
            parts["vectors"], meta=parts["vectors"].meta | {TEXT_DELETED: True}
        )
        previous = replace(previous, parts=parts)
    return replace(
        manifest,
        origin=without_folders(manifest.origin),
        parts={name: _without_locations(part) for name, part in manifest.parts.items()},
        previous=previous and shareable(previous),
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


def _admits_text_of(manifest: Manifest, previous: Manifest) -> bool:
    """Whether a version says that it holds text, with every column that `previous` holds."""
    old, new = previous.parts.get(TEXT), manifest.parts.get(TEXT)
    if old is None or new is None:
        return old is None
    return set(old.meta.get("columns", [])) <= set(new.meta.get("columns", []))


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
