"""A view of a model that has only the metadata columns that someone named.

`metadata_table` and `add_columns` by default keep every column of a table, and some may be private.
The view's kept text has none of their values, so no question can show them or use them.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from nearword.files.columns import column_key, split_names
from nearword.parts.kept_text import PART
from nearword.runtime.arrays import Array
from nearword.store.manifest import Manifest
from nearword.store.snapshot import Buffer, Snapshot

# The documents of one file follow each other, and have the same row.
REMEMBERED_ROWS = 1024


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
        parts, columns = whole.manifest.parts, whole.meta(PART)["columns"]
        shown = [at for at, column in enumerate(columns) if column not in hidden]
        text = replace(
            parts[PART], meta=parts[PART].meta | {"columns": [columns[at] for at in shown]}
        )
        self.manifest = replace(whole.manifest, parts=parts | {PART: text})

        @lru_cache(REMEMBERED_ROWS)
        def narrowed(row: bytes) -> bytes:
            cells = json.loads(row)
            return f"{json.dumps([cells[at] for at in shown], ensure_ascii=False)}\n".encode()

        stored, offsets = whole.buffer(PART, "metadata"), whole.array(PART, "metadata-offsets")
        try:
            rows = [narrowed(stored[start:stop]) for start, stop in pairwise(offsets.tolist())]
        except (ValueError, TypeError, LookupError) as error:
            raise whole.damaged("its documents' metadata is not JSON") from error
        self._rows, self._offsets = b"".join(rows), np.cumsum([0, *map(len, rows)])

    def buffer(self, part: str, role: str) -> Buffer:
        return self._rows if (part, role) == (PART, "metadata") else super().buffer(part, role)

    def array(self, part: str, role: str) -> Array:
        is_offsets = (part, role) == (PART, "metadata-offsets")
        return self._offsets if is_offsets else super().array(part, role)
