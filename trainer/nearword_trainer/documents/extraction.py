"""Extracting many documents at once, in child processes.

The libraries are mostly Python, so threads would share one core. And a file that crashes its
parser costs only that file. A child spools paragraphs to disk, so their number is not limited.
"""

import pickle
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from nearword.files import Source
from nearword.files.archives import copy_decompressed
from nearword.files.source import Decoding
from nearword.runtime.child_process import ChildExited, ChildProcess
from nearword.runtime.errors import InvalidFile, TooLarge
from nearword.runtime.temporary import PrivateFolder, explaining_no_room
from nearword_trainer.documents.formats import read_document
from nearword_trainer.documents.interface import DOCUMENT_ALLOWANCE, Document, Omission, Paragraph
from nearword_trainer.runtime.threads import ThreadPool

Extracted = tuple[Iterator[Paragraph], list[Omission]] | InvalidFile | TooLarge


def extract_all(
    sources: Sequence[Source], decoding: Decoding, *, lemmas: bool, processes: int
) -> Generator[Extracted, None, None]:
    """Each document's paragraphs and omissions, or the error that kept it from being read."""
    children: dict[int, ChildProcess] = {}

    def extract(worker: int, numbered: tuple[int, Source]) -> Extracted:
        number, source = numbered
        copy, spool = Path(folder, f"{number}.in"), Path(folder, f"{number}.out")
        try:
            with explaining_no_room(), copy.open("wb") as file:
                copy_decompressed(source, file, DOCUMENT_ALLOWANCE)
            if worker not in children or not children[worker].is_alive():
                children[worker] = ChildProcess(
                    environment={"OMP_NUM_THREADS": "1"}, capture_stderr=True
                )
                children[worker].request(f"{__name__}:Extractor", [decoding, lemmas])
            name = source.name[: -len(source.compression)] if source.compression else source.name
            omissions = children[worker].request("extract", [name, str(copy), str(spool)])
        except (InvalidFile, TooLarge) as error:
            return error
        except ChildExited as error:
            return InvalidFile(f"{source.name} stopped its reader ({error}). Save it as text.")
        finally:
            copy.unlink(missing_ok=True)
        return _replay(spool), list(map(Omission._make, omissions))

    def end_children() -> None:
        for child in list(children.values()):
            child.kill()

    with ExitStack() as stack:
        folder = stack.enter_context(PrivateFolder())
        workers = stack.enter_context(ThreadPool(min(processes, len(sources))))
        stack.callback(end_children)
        yield from workers.map(extract, enumerate(sources))


class Extractor:
    """What a child process hosts: it reads a document's local copy, and spools the paragraphs."""

    def __init__(self, decoding: Decoding, lemmas: bool) -> None:
        self._decoding, self._lemmas = decoding, lemmas

    def extract(self, name: str, copy: str, spool: str) -> list[Omission]:
        source = Source(name, lambda: Path(copy).open("rb"), Path(copy).stat().st_size)  # noqa: SIM115
        document = Document(source, self._decoding, self._lemmas)
        with explaining_no_room(Path(spool).parent), Path(spool).open("wb") as file:
            for paragraph in read_document(document):
                pickle.dump(tuple(paragraph), file)
        return document.omissions


def _replay(spool: Path) -> Iterator[Paragraph]:
    with spool.open("rb") as file:
        while file.peek(1):
            yield Paragraph(*pickle.load(file))
    spool.unlink()
