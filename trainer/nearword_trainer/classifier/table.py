"""Labelled rows of a user's table, with a dev split of its own."""

import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations
from pathlib import PurePosixPath

import numpy as np

from nearword.classifiers.encoding import Reader
from nearword.classifiers.labels import find_scale
from nearword.files import Source, is_table, open_table
from nearword.files.columns import column_key, has_columns, list_columns
from nearword.files.finding import some
from nearword.runtime.errors import InvalidFile, InvalidRequest, TooLarge
from nearword_trainer.classifier.dataset import Dataset, DataSource, Example

MOST_LABELS = 1_000
MOST_TERMS_READ = 30_000_000
DEV_SHARE, LARGEST_DEV = 0.2, 5_000
BETWEEN_TEXTS = "\t"
# Not 1,000, whose comma may separate thousands.
NUMBER = re.compile(r"[+-]?\d{1,15}(\.\d{0,15}|,\d\d?)?(e[+-]\d\d?)?", re.ASCII)
# What pandas and spreadsheets write where they have no value.
NO_VALUE = re.compile(r"NaN|#N/A|#[A-Z/0]+[!?]")

log = logging.getLogger("nearword")

Row = tuple[tuple[str, ...], str, tuple[str, ...]]


def read_table(
    sources: Sequence[Source], data: DataSource, reader: Reader, verbatim: bool
) -> Dataset:
    tables = [source for source in sources if not source.listed or is_table(source)]
    if not tables:
        raise InvalidFile(
            f"{data.path} holds neither a table nor the treebank's train.txt and dev.txt. "
            "Give --data one of those.",
            "data",
        )
    name = PurePosixPath(data.recorded().path).name
    cells = (row for source in tables for row in _cells(source, data))
    return labelled(cells, reader, name, verbatim)


def labelled(
    cells: Iterator[tuple[str, ...]], reader: Reader, name: str, verbatim: bool = False
) -> Dataset:
    """Each row of `cells` is a text or two, then the label."""
    rows = _usable(cells, reader, name, verbatim)
    labels, numbers = _name_labels(Counter(label for _, label, _ in rows))
    examples = [Example(terms, numbers[label], texts) for terms, label, texts in rows]
    counts = Counter(example.label for example in examples)
    _check_labels(labels, counts, name)
    train, dev = split(examples)
    if not dev:
        raise InvalidFile(
            f"{name} has too few different texts to keep any back for scoring. "
            "Give at least a few for each label.",
            "data",
        )
    return Dataset(name, labels, counts.most_common(1)[0][0], train, dev, [])


def split(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Each label gives dev the same share of its texts. Copies of a text stay on one side."""
    texts_of = defaultdict(list)
    for terms, label in {e.terms: e.label for e in examples}.items():
        texts_of[label].append(terms)
    share, random = min(DEV_SHARE, LARGEST_DEV / len(examples)), np.random.default_rng(0)
    held = set()
    for _, texts in sorted(texts_of.items()):
        count = min(max(1, round(share * len(texts))), len(texts) - 1)
        held |= {texts[at] for at in random.permutation(len(texts))[:count]}
    return [e for e in examples if e.terms not in held], [e for e in examples if e.terms in held]


def _cells(source: Source, data: DataSource) -> Iterator[tuple[str, ...]]:
    flags = {
        "--text-column": data.text_column or "text",
        **({"--pair-column": data.pair_column} if data.pair_column else {}),
        "--label-column": data.label_column or "label",
    }
    for (flag, column), (other_flag, other) in combinations(flags.items(), 2):
        if column_key(column) == column_key(other):
            raise InvalidRequest(
                f"{flag} and {other_flag} are both {column!r}. Name two columns.",
                other_flag[2:].replace("-", "_"),
            )
    columns = list(flags.values())
    encoding = data.encoding or "utf-8"
    given = list(filter(None, (data.text_column, data.pair_column, data.label_column)))
    table = open_table(source, needs=given, encoding=encoding)
    if not has_columns(table.columns, columns):
        raise InvalidFile(
            f"Say which columns of {source.name} to learn from, with --text-column and "
            f"--label-column. Its columns are: {list_columns(table.columns)}.",
            "text_column",
        )
    return table.rows(columns)


def _usable(
    cells: Iterator[tuple[str, ...]], reader: Reader, name: str, verbatim: bool
) -> list[Row]:
    rows, read = [], 0
    skipped: Counter[str] = Counter()
    for *texts, cell in cells:
        label = "" if NO_VALUE.fullmatch(cell) else cell
        first, *others = each = [reader.read(text) for text in texts]
        if not (label and all(each)):
            skipped["no words in the text" if label else "an empty label"] += 1
            continue
        terms = (*first, *(term for other in others for term in (BETWEEN_TEXTS, *other)))
        rows.append((terms, label, tuple(texts) if verbatim else ()))
        if (read := read + len(terms)) > MOST_TERMS_READ:
            raise TooLarge(
                f"{name} has over {MOST_TERMS_READ:,} words, the limit for a classifier. "
                "Train on a sample of its rows.",
                "data",
            )
    faults = " and ".join(f"{count:,} with {cause}" for cause, count in skipped.items())
    if not rows:
        raise InvalidFile(
            f"{name} has no row with both a text and a label{faults and f' ({faults})'}. "
            "Check --text-column and --label-column.",
            "data",
        )
    if skipped:
        log.warning("Skipped rows of %s: %s.", name, faults)
    return rows


def _name_labels(spellings: Counter[str]) -> tuple[list[str], dict[str, int]]:
    """The labels in order, each in its commonest spelling, and every spelling's number."""
    names: dict[Decimal | str, str] = {}
    for spelling, _ in spellings.most_common():
        key = _key(spelling)
        names.setdefault(key, f"{key.normalize():zf}" if isinstance(key, Decimal) else spelling)
    keys = sorted(names, key=lambda key: (isinstance(key, str), key))
    if scale := find_scale(list(names.values())):
        keys = [_key(grade) for grade in scale]
    places = {key: place for place, key in enumerate(keys)}
    return [names[key] for key in keys], {label: places[_key(label)] for label in spellings}


def _key(label: str) -> Decimal | str:
    """`Spam` and `spam.` are `spam`, and `5.0` is `5`."""
    folded = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    if NUMBER.fullmatch(folded):
        return Decimal(folded.replace(",", "."))
    return re.sub(r"(?<=\w)\.$", "", folded)


def _check_labels(labels: list[str], counts: Counter[int], name: str) -> None:
    if len(labels) == 1:
        raise InvalidFile(
            f"Every row of {name} has the label {labels[0][:80]!r}, and a classifier needs two or "
            "more. Check --label-column.",
            "label_column",
        )
    lone = [labels[label] for label, count in counts.items() if count == 1]
    if len(labels) > MOST_LABELS or 2 * len(lone) > counts.total():
        raise InvalidFile(
            f"{name} has {len(labels):,} different labels in {counts.total():,} rows "
            f"({some(labels, 3)}). Give --label-column a column of at most {MOST_LABELS:,} "
            "categories, each with several rows.",
            "label_column",
        )
    if lone:
        log.warning("These labels have one row each, too few to learn or score: %s.", some(lone))
