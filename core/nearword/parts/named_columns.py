"""A view of a model that has only the metadata columns that someone named.

`metadata_table` and `add_columns` by default keep every column of a table, and some may be private.
The view's kept text has none of their values, so no question can show them or use them.
"""

from collections.abc import Sequence
from dataclasses import replace

from nearword.files.columns import column_key, split_names
from nearword.parts.kept_text import PART
from nearword.runtime.arrays import Array
from nearword.store.manifest import Manifest
from nearword.store.snapshot import Buffer, Snapshot
from nearword.store.text_columns import OFFSETS, ROWS, without_columns


def unnamed_columns(manifest: Manifest, named: Sequence[str]) -> list[str]:
    """The kept text's columns that are not in `named`, and were not named when they were stored."""
    if PART not in manifest.parts:
        return []
    settings, meta = manifest.origin.settings, manifest.parts[PART].meta
    kept_all = settings.get("metadata_table") and not settings.get("metadata")
    unnamed = meta["columns"] if kept_all else meta.get("unnamed", [])
    conditions = [condition.partition("=")[0] for condition in settings.get("where", [])]
    names = split_names([*named, *conditions, *meta.get("named", [])], meta["columns"])
    keys = set(map(column_key, names))
    return [column for column in unnamed if column_key(column) not in keys]


class WithoutColumns(Snapshot):
    """A snapshot whose kept text lacks the `hidden` columns."""

    def __init__(self, whole: Snapshot, hidden: Sequence[str]) -> None:
        vars(self).update(vars(whole))
        self._whole = whole  # Its private copies last as long as it does.
        self._narrowed = without_columns(whole, hidden)
        text = replace(whole.manifest.parts[PART], meta=self._narrowed.meta)
        self.manifest = replace(whole.manifest, parts=whole.manifest.parts | {PART: text})

    def buffer(self, part: str, role: str) -> Buffer:
        return self._narrowed.rows if (part, role) == (PART, ROWS) else super().buffer(part, role)

    def array(self, part: str, role: str) -> Array:
        is_offsets = (part, role) == (PART, OFFSETS)
        return self._narrowed.offsets if is_offsets else super().array(part, role)
