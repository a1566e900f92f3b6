"""Reading a model's `text` part.

lines             the corpus's own lines, as UTF-8
tokens            their vocabulary rows, with -1 after each line; an index into it is a position
postings          the positions of the first word, then of the second, and so on
anchors           rows of (position, byte of `lines`), at most MAX_STRETCH_LENGTH bytes apart
documents         the position at which each document starts, and then the end
metadata          a JSON list for each document, starting at the bytes in `metadata-offsets`
"""

import json
from bisect import bisect_right
from collections import defaultdict
from functools import cached_property
from itertools import count

import numpy as np

from nearword.parts.loaded import LoadedModel
from nearword.runtime.arrays import Ints
from nearword.runtime.cancellation import check_cancelled
from nearword.runtime.errors import MissingPart

PART = "text"
MAX_ANCHOR_GAP = 4096
MAX_METADATA_LENGTH = 1000
NO_WORD = -1
ROWS_AT_ONCE = 2_000


class StoredText:
    """The corpus that `keep_text` stored, with an inverted index of its words."""

    def __init__(self, model: LoadedModel) -> None:
        self._snapshot = snapshot = model.snapshot
        if not snapshot.has(PART):
            raise MissingPart(
                f"The model {model.name!r} does not hold its corpus. "
                "Train it with `keep_text=True`."
            )
        self.lines = snapshot.buffer(PART, "lines")
        self.tokens = snapshot.array(PART, "tokens")
        self.anchors = snapshot.array(PART, "anchors")
        self.counts = snapshot.array("vectors", "counts")
        self._postings = snapshot.array(PART, "postings")
        self.document_starts = snapshot.array(PART, "documents")
        self.columns: list[str] = snapshot.meta(PART)["columns"]
        self._word_starts = np.concatenate([[0], self.counts.cumsum()])
        self.size = len(self._postings)
        ends = [len(self.tokens), len(self.lines)]
        if self.size != self._word_starts[-1] or self.anchors[-1:].tolist() != [ends]:
            raise snapshot.damaged("its text does not match its words")

    def positions(self, row: int, limit: int) -> Ints:
        """Where a word occurs, in order: everywhere, or a fixed random sample of `limit`."""
        found = self._postings[self._word_starts[row] : self._word_starts[row + 1]]
        if len(found) > limit:
            found = found[
                np.sort(np.random.default_rng(0).choice(len(found), limit, replace=False))
            ]
        return found.astype(np.int64)

    def spread_positions(self, rows: Ints, limit: int) -> tuple[Ints, Ints]:
        """Up to `limit` evenly spread positions of each word, and which of `rows` each is of."""
        counts = self.counts[rows].astype(np.int64)
        taken = counts.clip(max=limit)
        words = np.repeat(np.arange(len(rows)), taken)
        ranks = np.arange(len(words)) - (taken.cumsum() - taken)[words]
        places = self._word_starts[rows][words] + ranks * counts[words] // taken[words]
        return self._postings[places].astype(np.int64), words

    def around(self, positions: Ints, radius: int) -> Ints:
        """The rows from `radius` before to `radius` after each position; NO_WORD off its line."""
        # The stream ends with a line end, which index -1 also finds.
        places = (positions[:, None] + np.arange(-radius, radius + 1)).clip(
            -1, len(self.tokens) - 1
        )
        rows = self.tokens[places]
        for side in (rows[:, radius:], rows[:, radius::-1]):
            side[np.logical_or.accumulate(side == NO_WORD, axis=1)] = NO_WORD
        return rows

    def anchor_before(self, position: int) -> int:
        """The index of the last anchor at or before a position."""
        # Not np.searchsorted, which would first copy the whole column.
        return bisect_right(self.anchors[:, 0], position) - 1

    def document(self, position: int) -> int:
        """The number of the document that holds a position."""
        return bisect_right(self.document_starts, position) - 1

    def metadata(self, document: int) -> dict[str, str]:
        """A document's metadata, by column."""
        if not self.columns:
            return {}
        start, stop = self._metadata_offsets[document : document + 2]
        try:
            values = json.loads(self._snapshot.buffer(PART, "metadata")[start:stop])
            cells = zip(self.columns, values, strict=True)
            return {name: text[:MAX_METADATA_LENGTH] for name, text in cells}
        except (ValueError, TypeError) as error:
            raise self._snapshot.damaged("its documents' metadata is not JSON") from error

    def read_columns(self) -> dict[str, tuple[list[str], Ints]]:
        """Each metadata column's distinct values, and for each document an index into them."""
        names, documents = self.columns, len(self.document_starts) - 1
        numberings: list[dict[str, int]] = [defaultdict(count().__next__) for _ in names]
        codes = np.empty((len(names), documents), np.int32)
        try:
            for first in range(0, documents if names else 0, ROWS_AT_ONCE):
                check_cancelled()
                last = min(first + ROWS_AT_ONCE, documents)
                start, stop = self._metadata_offsets[[first, last]]
                # One flat list parses many times faster than a list for each document.
                rows = self._snapshot.buffer(PART, "metadata")[start:stop]
                cells = json.loads(rows.replace(b"]\n[", b","))
                for at, numbering in enumerate(numberings):
                    own = map(numbering.__getitem__, cells[at :: len(names)])
                    codes[at, first:last] = np.fromiter(own, np.int32, last - first)
            return {
                name: ([text[:MAX_METADATA_LENGTH].strip() for text in numbering], column)
                for name, numbering, column in zip(names, numberings, codes, strict=True)
            }
        except (ValueError, TypeError, AttributeError) as error:
            raise self._snapshot.damaged("its documents' metadata is not JSON") from error

    @cached_property
    def _metadata_offsets(self) -> Ints:
        return self._snapshot.array(PART, "metadata-offsets")
