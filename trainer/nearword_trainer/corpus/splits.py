"""Splitting a corpus by the values of metadata columns or by periods, for `split_by`."""

import hashlib
import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np

from nearword.files.columns import column_key, split_names
from nearword.files.periods import holds_years, natural_order, period_of
from nearword.runtime.arrays import Ints
from nearword.runtime.errors import InvalidFile, TooLarge, abridged
from nearword_trainer.corpus.batches import KeptText
from nearword_trainer.corpus.encode import IngestedCorpus
from nearword_trainer.corpus.options import CorpusOptions
from nearword_trainer.corpus.subsets import drop_rare, select_documents
from nearword_trainer.corpus.vocabulary import rank_words

MAX_VALUES = 1000
MAX_NAME_LENGTH = 60
COPY_BYTES = 1 << 22
# What a file system forbids, hides or trims, or what `nearword serve` would read as an option.
UNSAFE = re.compile(
    r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*=]|\A[.\-]|[. ]\Z|\A(?=(con|prn|aux|nul|com\d|lpt\d)(\.|\Z))',
    re.IGNORECASE,
)

log = logging.getLogger("nearword")


@dataclass(frozen=True)
class CorpusSplit:
    """The documents that share a value in each of some columns, and the folder for their model.

    `cells` has the values of each column that it stands for: several, if it is a period.
    """

    value: str
    cells: dict[str, tuple[str, ...]]
    folder: str
    documents: Ints
    fingerprint: str


def split_corpus(
    whole: IngestedCorpus, columns: Sequence[str], period: int | None, reading: CorpusOptions
) -> list[CorpusSplit]:
    """Group the documents by some columns, in natural order of their values.

    Values that differ only in letter case are one, as they are to `where`. A combination of
    several columns' values is named as its folder is, such as `R_1990`.
    """
    columns = split_names(columns, list(whole.metadata))
    stored = {column_key(name): name for name in whole.metadata}
    cells = {name: whole.metadata[name] for name in (stored[column_key(c)] for c in columns)}
    dated = _dated_columns(cells) if period else []
    values = [_values(cells[name], name, period if name in dated else None) for name in cells]
    members: dict[tuple[str, ...], list[int]] = {}
    for document, key in enumerate(zip(*values, strict=True)):
        members.setdefault(key if all(key) else (), []).append(document)
    if empty := members.pop((), None):
        log.warning(
            f"{len(empty):,} documents have no {' or no '.join(cells)}, and are in no model."
        )
    keys = sorted(members, key=lambda key: list(map(natural_order, key)))
    names = ["_".join(key) for key in keys]
    if len(keys) > MAX_VALUES:
        raise TooLarge(
            f"{' by '.join(cells)} has {len(keys):,} values ({abridged(names, 3)}); `split_by` "
            f"takes up to {MAX_VALUES:,}. Use a coarser column, or group dates with `period`.",
            "split_by",
        )

    def split(key: tuple[str, ...], folder: str) -> CorpusSplit:
        documents = np.array(members[key])
        own: dict[str, tuple[str, ...]] = {n: (value,) for n, value in zip(cells, key, strict=True)}
        own |= {n: tuple(dict.fromkeys(cells[n][at] for at in members[key])) for n in dated}
        fingerprint = _fingerprint(whole, documents, reading)
        value = key[0] if len(key) == 1 else folder
        return CorpusSplit(value, own, folder, documents, fingerprint)

    return list(map(split, keys, folder_names(names)))


def _values(cells: Sequence[str], column: str, period: int | None) -> list[str]:
    """Each document's value or period, in the first spelling that was met."""
    spellings: dict[str, str] = {}

    @cache
    def value_of(cell: str) -> str:
        value = period_of(cell, period, column) if period else cell
        return spellings.setdefault(value.casefold(), value)

    return list(map(value_of, cells))


def _dated_columns(cells: Mapping[str, Sequence[str]]) -> list[str]:
    """The columns that `period` groups: the only one, or those whose numbers are mostly years."""

    if dated := [name for name in cells if len(cells) == 1 or holds_years(set(cells[name]))]:
        return dated
    raise InvalidFile(
        f"`period` groups years or dates, such as 1853 or 1853-05-03, and none of "
        f"{', '.join(cells)} holds them. Add such a column to `split_by`.",
        "period",
    )


def folder_names(values: list[str]) -> list[str]:
    """A safe folder name for each value, distinct even where letter case is ignored.

    A value that is a safe name keeps it.
    """
    names = [UNSAFE.sub("_", value[:MAX_NAME_LENGTH]) for value in values]
    taken: set[str] = set()
    for at in sorted(range(len(values)), key=lambda at: names[at] != values[at]):
        candidates = (names[at] + (f"-{n}" if n > 1 else "") for n in count(1))
        names[at] = next(name for name in candidates if name.casefold() not in taken)
        taken.add(names[at].casefold())
    return names


def extract_split(
    whole: IngestedCorpus, split: CorpusSplit, reading: CorpusOptions, folder: Path
) -> IngestedCorpus:
    """One split as a corpus of its own, as if only its documents had been read."""
    chosen = select_documents(whole.corpus, split.documents, folder / "chosen.bin")
    if np.count_nonzero(chosen.counts >= reading.min_count) < 2:
        raise InvalidFile(
            f"its {chosen.tokens:,} tokens are too few for two words to occur "
            f"{reading.min_count:,} times (`min_count`)."
        )
    counts = chosen.counts.copy()
    if reading.max_vocab is not None:
        counts[rank_words(chosen.words, counts, reading.min_count)[reading.max_vocab :]] = 0
    corpus = drop_rare(replace(chosen, counts=counts), reading.min_count, folder / "tokens.bin")
    chosen.path.unlink()
    summary = replace(
        whole.summary,
        documents=corpus.documents,
        lines=corpus.length - corpus.tokens,
        tokens_read=chosen.tokens,
        tokens_kept=corpus.tokens,
        words=len(corpus.words),
        fingerprint=split.fingerprint,
        skipped=whole.summary.skipped | {"tokens of rare words": chosen.tokens - corpus.tokens},
    )
    documents = split.documents.tolist()
    metadata = {name: [values[at] for at in documents] for name, values in whole.metadata.items()}
    text = whole.text and _copy_text(whole.text, split.documents, folder / "text.txt")
    return IngestedCorpus(corpus, summary, metadata, text, whole.phrases)


def _copy_text(text: KeptText, documents: Ints, path: Path) -> KeptText:
    firsts, lasts = text.document_lines[documents], text.document_lines[documents + 1]
    document_lines = np.concatenate([[0], np.cumsum(lasts - firsts)])
    lines = np.arange(document_lines[-1]) + np.repeat(firsts - document_lines[:-1], lasts - firsts)
    sizes = text.line_starts[lines + 1] - text.line_starts[lines]
    with text.path.open("rb") as source, path.open("wb") as copy:
        for start, stop in zip(text.line_starts[firsts], text.line_starts[lasts], strict=True):
            source.seek(start)
            for done in range(start, stop, COPY_BYTES):
                copy.write(source.read(min(COPY_BYTES, stop - done)))
    return KeptText(path, np.concatenate([[0], sizes.cumsum()]), document_lines)


def _fingerprint(whole: IngestedCorpus, documents: Ints, reading: CorpusOptions) -> str:
    """A split's fingerprint, computed from the whole corpus's without extracting it."""
    choice = f"{whole.summary.fingerprint} {reading.min_count} {reading.max_vocab}"
    return hashlib.sha256(choice.encode() + documents.astype("<i8").tobytes()).hexdigest()
