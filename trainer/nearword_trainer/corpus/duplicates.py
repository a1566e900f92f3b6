"""Dropping documents that repeat an earlier one."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile

from nearword.tokenizer import Tokenizer
from nearword_trainer.corpus.passages import DOCUMENT_END, PIECE, Passage

REPEATED = "repeated documents"


def without_duplicates(
    passages: Iterable[Passage], tokenizer: Tokenizer, skipped: Counter[str]
) -> Iterator[Passage]:
    """Documents are the same when they differ only in white space and what the tokenizer folds."""
    seen: set[bytes] = set()
    digest = hashlib.blake2b(digest_size=12)
    # A document that spans passages waits here, since it may be too long for memory.
    held: list[int] = []
    with SpooledTemporaryFile(PIECE, "w+", encoding="utf-8", newline="", errors="replace") as spool:
        for text, values in passages:
            *endings, rest = text.split(DOCUMENT_END)
            for ending in endings:
                digest.update(_essence(ending, tokenizer))
                key, digest = digest.digest(), hashlib.blake2b(digest_size=12)
                if key in seen:
                    skipped[REPEATED] += 1
                else:
                    seen.add(key)
                    yield from (Passage(piece, values) for piece in _replay(spool, held))
                    yield Passage(ending + DOCUMENT_END, values)
                if held:
                    held.clear()
                    spool.seek(0)
                    spool.truncate()
            if rest:
                digest.update(_essence(rest, tokenizer))
                held.append(len(rest))
                spool.write(rest)


def _essence(text: str, tokenizer: Tokenizer) -> bytes:
    return " ".join([*tokenizer.fold(text).split(), ""]).encode(errors="replace")


def _replay(spool: "SpooledTemporaryFile[str]", lengths: list[int]) -> Iterator[str]:
    if lengths:
        spool.seek(0)
        yield from map(spool.read, lengths)
