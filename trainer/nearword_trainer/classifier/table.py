"""Reading a classifier's data set from a table, and holding out a dev split."""

import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from nearword.files import Source, is_table, open_table
from nearword.files.columns import column_key, has_columns, list_columns
from nearword.files.numbers import AMBIGUOUS, POINT, decimal_mark, number
from nearword.runtime.errors import InvalidFile, InvalidRequest, TooLarge, abridged
from nearword.text.markup import strip_markup
from nearword.text_models.classifiers.encoding import TermTokenizer
from nearword.text_models.classifiers.labels import find_scale
from nearword_trainer.classifier.dataset import DataSource, Example, LabelledDataset

MAX_LABELS = 1_000
MAX_TERMS_READ = 30_000_000
DEV_SHARE, MAX_DEV_SIZE = 0.2, 5_000
PAIR_SEPARATOR = "\t"
MAX_DIGITS = 15
# A label such as 3e1, or one with more digits than a float keeps.
CODE = re.compile(rf"e\d|\A\d{{{MAX_DIGITS + 1}}}")
# What pandas and spreadsheets write where they have no value.
NO_VALUE = re.compile(r"NaN|#N/A|#[A-Z/0]+[!?]")

log = logging.getLogger("nearword")

_LabelledRow = tuple[tuple[str, ...], str, tuple[str, ...]]


def read_table(
    sources: Sequence[Source], data: DataSource, reader: TermTokenizer, verbatim: bool
) -> LabelledDataset:
    """Read a data set from the text and label columns of one or more tables."""
    tables = [source for source in sources if not source.listed or is_table(source)]
    if not tables:
        raise InvalidFile(
            f"{data.path} holds neither a table nor the treebank's train.txt and dev.txt. "
            "Give `data` one of those.",
            "data",
        )
    cells = (row for source in tables for row in _cells(source, data))
    return dataset_from_rows(cells, reader, data.name, verbatim)


def dataset_from_rows(
    cells: Iterator[tuple[str, ...]], reader: TermTokenizer, name: str, verbatim: bool = False
) -> LabelledDataset:
    """Make a data set from rows of a text or two and then a label."""
    rows = _usable_rows(cells, reader, name, verbatim)
    labels, numbers = _canonical_labels(Counter(label for _, label, _ in rows))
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
    return LabelledDataset(name, labels, counts.most_common(1)[0][0], train, dev, [])


def split(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Split examples into train and dev, stratified by label. Copies of a text stay together."""
    texts_of = defaultdict(list)
    for terms, label in {e.terms: e.label for e in examples}.items():
        texts_of[label].append(terms)
    share, random = min(DEV_SHARE, MAX_DEV_SIZE / len(examples)), np.random.default_rng(0)
    held_out = set()
    for _, texts in sorted(texts_of.items()):
        count = min(max(1, round(share * len(texts))), len(texts) - 1)
        held_out |= {texts[at] for at in random.permutation(len(texts))[:count]}
    return [e for e in examples if e.terms not in held_out], [
        e for e in examples if e.terms in held_out
    ]


def _cells(source: Source, data: DataSource) -> Iterator[tuple[str, ...]]:
    """A table's texts and label, row by row."""
    named = {
        "text_column": data.text_column or "text",
        **({"pair_column": data.pair_column} if data.pair_column else {}),
        "label_column": data.label_column or "label",
    }
    for (param, column), (other_param, other) in combinations(named.items(), 2):
        if column_key(column) == column_key(other):
            raise InvalidRequest(
                f"`{param}` and `{other_param}` are both {column!r}. Name two columns.",
                other_param,
            )
    columns = list(named.values())
    encoding = data.encoding or "utf-8"
    given = list(filter(None, (data.text_column, data.pair_column, data.label_column)))
    header = None if data.text_column else True  # Columns may be chosen by number.
    table = open_table(source, needs=given, header=header, encoding=encoding)
    if not has_columns(table.columns, columns):
        raise InvalidFile(
            f"Say which columns of {source.name} to learn from, with `text_column` and "
            f"`label_column`. Its columns are: {list_columns(table.columns)}.",
            "text_column",
        )
    return table.rows(columns)


def _usable_rows(
    cells: Iterator[tuple[str, ...]], reader: TermTokenizer, name: str, verbatim: bool
) -> list[_LabelledRow]:
    """Tokenize the rows, leaving out with a warning those that lack a label or words."""
    rows, read = [], 0
    skipped: Counter[str] = Counter()
    for *marked_up, cell in cells:
        texts = list(map(strip_markup, marked_up))
        label = "" if NO_VALUE.fullmatch(cell) else cell
        first, *others = each = [reader.read(text) for text in texts]
        if not (label and all(each)):
            skipped["no words in the text" if label else "an empty label"] += 1
            continue
        terms = (*first, *(term for other in others for term in (PAIR_SEPARATOR, *other)))
        rows.append((terms, label, tuple(texts) if verbatim else ()))
        if (read := read + len(terms)) > MAX_TERMS_READ:
            raise TooLarge(
                f"{name} has over {MAX_TERMS_READ:,} words, the limit for a classifier. "
                "Train on a sample of its rows.",
                "data",
            )
    faults = " and ".join(f"{count:,} with {cause}" for cause, count in skipped.items())
    if not rows:
        raise InvalidFile(
            f"{name} has no row with both a text and a label{faults and f' ({faults})'}. "
            "Check `text_column` and `label_column`.",
            "data",
        )
    if skipped:
        log.warning("Skipped rows of %s: %s.", name, faults)
    return rows


def _canonical_labels(spellings: Counter[str]) -> tuple[list[str], dict[str, int]]:
    """The labels in order, each in its commonest spelling, and every spelling's number."""
    mark = decimal_mark(spellings)
    names: dict[float | str, str] = {}
    for spelling, _ in spellings.most_common():
        key = _label_key(spelling, mark)
        names.setdefault(key, spelling if isinstance(key, str) else f"{key:z.{MAX_DIGITS}g}")
    keys = sorted(names, key=lambda key: (isinstance(key, str), key))
    if scale := find_scale(list(names.values())):
        keys = [_label_key(grade, mark) for grade in scale]
    places = {key: place for place, key in enumerate(keys)}
    return [names[key] for key in keys], {s: places[_label_key(s, mark)] for s in spellings}


def _label_key(label: str, mark: str | None) -> float | str:
    """Normalise a label: `Spam` and `spam.` are `spam`, and `5.0` is `5`.

    `mark` is the column's decimal mark. If that is unknown, `1,000` stays a name.
    """
    folded = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    is_name = CODE.search(folded) or (not mark and AMBIGUOUS.fullmatch(folded))
    value = None if is_name else number(folded, mark or POINT)
    return re.sub(r"(?<=\w)\.$", "", folded) if value is None else value


def _check_labels(labels: list[str], counts: Counter[int], name: str) -> None:
    """Refuse a label column with one value, or with too many to be categories."""
    if len(labels) == 1:
        raise InvalidFile(
            f"Every row of {name} has the label {labels[0][:80]!r}, and a classifier needs two or "
            "more. Check `label_column`.",
            "label_column",
        )
    singletons = [labels[label] for label, count in counts.items() if count == 1]
    if len(labels) > MAX_LABELS or 2 * len(singletons) > counts.total():
        raise InvalidFile(
            f"{name} has {len(labels):,} different labels in {counts.total():,} rows "
            f"({abridged(labels, 3)}). Give `label_column` a column of at most {MAX_LABELS:,} "
            "categories, each with several rows.",
            "label_column",
        )
    if singletons:
        log.warning(
            "These labels have one row each, too few to learn or score: %s.", abridged(singletons)
        )
