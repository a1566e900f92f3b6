"""From `--data` to lines of text, in the splits that it came with."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from nearword.files import Source, find_sources
from nearword.files.finding import some
from nearword.runtime.errors import InvalidFile
from nearword.text.tokenizer import Tokenizer
from nearword_trainer.classifier.dataset import DataSource
from nearword_trainer.classifier.treebank import find_splits, parse_tree
from nearword_trainer.corpus.options import Reading
from nearword_trainer.corpus.reader import CorpusReader

TREE = re.compile(r"\([0-4][ \t]*\([0-4][ \t(]")
# From the treebank's spelling back to what its authors typed.
AS_TYPED = [
    (re.compile(pattern), typed)
    for pattern, typed in [
        (r"-L[RSC]B- ?", "("),
        (r" ?-R[RSC]B-", ")"),
        (r"`` ?| ?''", '"'),
        (r" (?=(?:(?i:n't|'(?:s|d|m|re|ve|ll))|[,.;:!?%'])(?![\w.]))|\\(?=[/*])|(?<=\$) ", ""),
        (r"` ?", "'"),
    ]
]


def read_splits(data: DataSource) -> dict[str, Iterator[str]]:
    """There is always `train`. A folder may bring its own dev.txt (or valid.txt) and test.txt."""
    reading = Reading(encoding=data.encoding or "utf-8", text_column=data.text_column)
    if not data.text_column and (splits := _named_splits(data.path)):
        return {name: _lines_of(source, reading) for name, source in splits.items()}
    passages = CorpusReader([data.path], Tokenizer(), reading).passages()
    return {"train": _sentences((passage.text for passage in passages), data.recorded().path)}


def _named_splits(path: str) -> dict[str, Source]:
    if path == "-" or path.startswith("/dev/"):  # A pipe can be read only once.
        return {}
    sources = find_sources([path])
    splits = find_splits(sources)
    for source in sources:
        if PurePosixPath(source.name).name.lower().startswith(("valid.txt", "validation.txt")):
            splits.setdefault("dev", source)
    if "train" not in splits or len(splits) == 1:
        return {}
    if others := [source.name for source in sources if source not in splits.values()]:
        logging.getLogger("nearword").info(
            f"Training on {splits['train'].name} alone, and leaving out {some(others, 3)}."
        )
    return splits


def _lines_of(source: Source, reading: Reading) -> Iterator[str]:
    with source.open_text(encoding=reading.encoding) as lines:
        yield from _sentences(lines, source.name)


def _sentences(texts: Iterable[str], name: str) -> Iterator[str]:
    for text in texts:
        for line in map(str.strip, text.splitlines()):
            yield _sentence_of(line, name) if TREE.match(line) else line


def _sentence_of(tree: str, name: str) -> str:
    try:
        sentence, _ = parse_tree(tree)[-1]
    except ValueError as error:
        raise InvalidFile(
            f"{name} has a line that starts as a tree ({tree[:40]!r}) and is not one: {error}. "
            "Fetch the treebank again.",
            "data",
        ) from error
    for pattern, typed in AS_TYPED:
        sentence = pattern.sub(typed, sentence)
    return sentence
