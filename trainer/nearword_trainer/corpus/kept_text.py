"""The corpus's own lines, kept so that a model can quote them."""

from array import array
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nearword.runtime.arrays import Ints
from nearword_trainer.corpus.passages import DOCUMENT_END


@dataclass(frozen=True)
class KeptText:
    """`path` is UTF-8, with one line for each LINE_END of the token stream.

    Line `i` is the bytes from `line_starts[i]` to `line_starts[i + 1]`, its newline included.
    Document `d` is the lines from `document_lines[d]` to `document_lines[d + 1]`.
    """

    path: Path
    line_starts: Ints
    document_lines: Ints


class TextKeeper:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._size = 0
        self._line_starts, self._document_lines = array("q", [0]), array("q", [0])
        path.write_bytes(b"")

    def add(self, batch: bytes) -> None:
        lines = batch.replace(DOCUMENT_END.encode(), b"\n")
        with self._path.open("ab") as file:
            file.write(lines)
        ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n"))
        last = np.flatnonzero(np.frombuffer(batch, np.uint8)[ends] == ord(DOCUMENT_END))
        self._document_lines.frombytes((len(self._line_starts) + last).tobytes())
        self._line_starts.frombytes((self._size + ends + 1).tobytes())
        self._size += len(batch)

    def finish(self) -> KeptText:
        return KeptText(self._path, np.asarray(self._line_starts), np.asarray(self._document_lines))
