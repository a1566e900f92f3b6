"""The metadata of a model's kept text, with only some of its columns."""

import json
from collections.abc import Collection
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from nearword.runtime.arrays import Ints
from nearword.store.snapshot import Snapshot

TEXT, ROWS, OFFSETS = "text", "metadata", "metadata-offsets"
# The documents of one file follow each other, and have the same row.
REMEMBERED_ROWS = 1024


class Narrowed(NamedTuple):
    """What replaces the text part's two files of metadata, and its `meta`."""

    rows: bytes
    offsets: Ints
    meta: dict[str, Any]


def without_columns(snapshot: Snapshot, hidden: Collection[str]) -> Narrowed:
    """The documents' metadata, less the `hidden` columns."""
    meta = snapshot.meta(TEXT)
    kept = {at: column for at, column in enumerate(meta["columns"]) if column not in hidden}

    @lru_cache(REMEMBERED_ROWS)
    def narrowed(row: bytes) -> bytes:
        cells = json.loads(row)
        return f"{json.dumps([cells[at] for at in kept], ensure_ascii=False)}\n".encode()

    stored, offsets = snapshot.buffer(TEXT, ROWS), snapshot.array(TEXT, OFFSETS)
    try:
        rows = [narrowed(stored[start:stop]) for start, stop in pairwise(offsets.tolist())]
    except (ValueError, TypeError, LookupError) as error:
        raise snapshot.damaged("its documents' metadata is not JSON") from error
    ends = np.cumsum([0, *map(len, rows)])
    return Narrowed(b"".join(rows), ends, meta | {"columns": list(kept.values())})
