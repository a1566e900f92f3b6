"""A language model's data: from `data` to lines, and from lines to streams of token ids."""

import logging
import re
import zlib
from array import array
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from nearword.files import Source, find_sources
from nearword.runtime.arrays import Ints
from nearword.runtime.errors import InvalidFile, TooLarge, abridged
from nearword.text.tokenizer import Tokenizer
from nearword.text_models.language.lstm import line_bounds
from nearword.text_models.language.tokenizer import END, SPECIAL, UNKNOWN, LineTokenizer
from nearword_trainer.classifier.dataset import DataSource
from nearword_trainer.classifier.treebank import as_typed, find_splits, parse_tree
from nearword_trainer.corpus.options import CorpusOptions
from nearword_trainer.corpus.reader import CorpusReader

MAX_TOKENS = 50_000_000
MAX_VOCABULARY = 20_000
# The tokens seen only once stand in for those never seen.
MIN_COUNT = 2
# A longer line is cut, so that a text without line ends can still be shuffled and split.
MAX_LINE_TOKENS = 10_000
MIN_LINES = 10
DEV_SHARE, MAX_DEV_TOKENS = 0.1, 50_000
# A batch is SEQUENCE_LENGTH tokens from each of several streams.
SEQUENCE_LENGTH, MAX_STREAMS, BATCHES_PER_EPOCH = 24, 32, 40
# The start of a line of the treebank.
TREE = re.compile(r"\([0-4][ \t]*\([0-4][ \t(]")


@dataclass(frozen=True)
class TokenDataset:
    """A vocabulary, and each split as one stream of its ids, in which every line ends in END.

    `held_out` has `dev`, and `test` if there was one.
    """

    tokens: list[str]
    train: Ints
    held_out: dict[str, Ints]


def read_splits(data: DataSource, tokenizer: Tokenizer | None = None) -> dict[str, Iterator[str]]:
    """The lines of each split. There is always `train`.

    A folder may bring its own dev.txt (or valid.txt) and test.txt.
    """
    reading = CorpusOptions(encoding=data.encoding or "utf-8", text_column=data.text_column)
    if not data.text_column and (splits := _named_splits(data.path)):
        return {name: _lines_of(source, reading) for name, source in splits.items()}
    passages = CorpusReader([data.path], tokenizer or Tokenizer(), reading).passages()
    return {"train": _sentences((passage.text for passage in passages), data.recorded().path)}


def make_dataset(
    splits: Mapping[str, Iterable[str]], tokenizer: LineTokenizer, name: str
) -> TokenDataset:
    """Encode the splits over a vocabulary of the training lines alone, holding out a dev split.

    A dev split that came with the data is kept. `name` is the data's, for error messages.
    """
    ids = {SPECIAL[UNKNOWN]: UNKNOWN, SPECIAL[END]: UNKNOWN}
    streams = {split: _encode(lines, tokenizer, ids, name) for split, lines in splits.items()}
    for split, stream in streams.items():
        if not len(stream):
            raise InvalidFile(f"{name} has no text for the {split} split. Check `data`.", "data")
    train = streams.pop("train")
    if "dev" not in streams:
        train, streams["dev"] = _hold_out(train, name)
    counts = np.bincount(train, minlength=len(ids))
    counts[[END, UNKNOWN]] = 0
    kept = np.argsort(-counts, kind="stable")[: MAX_VOCABULARY - len(SPECIAL)]
    kept = kept[counts[kept] >= MIN_COUNT]
    if not len(kept):
        raise InvalidFile(
            f"No {tokenizer.unit} occurs twice in {name}, so there is nothing to learn. "
            'Give more text, or for a script without spaces, `unit="char"`.',
            "data",
        )
    new_ids = np.full(len(ids), UNKNOWN, np.int32)
    new_ids[END], new_ids[kept] = END, np.arange(len(kept)) + len(SPECIAL)
    tokens = list(ids)
    return TokenDataset(
        [*SPECIAL, *(tokens[token_id] for token_id in kept)],
        new_ids[train],
        {split: new_ids[streams[split]] for split in sorted(streams)},
    )


def shuffled_streams(train: Ints, random: np.random.Generator) -> Ints:
    """One epoch: the lines in a new order, dealt into parallel streams, as [step, stream].

    The order tells nothing, so the network learns to forget at a line's end.
    """
    starts, lengths = line_bounds(train)
    order = random.permutation(len(starts))
    shifts = starts[order] - (np.cumsum(lengths[order]) - lengths[order])
    positions = np.repeat(shifts.astype(np.int32), lengths[order])
    positions += np.arange(len(positions), dtype=np.int32)
    stream = np.insert(train[positions], 0, END)
    streams = min(max(1, len(stream) // (SEQUENCE_LENGTH * BATCHES_PER_EPOCH)), MAX_STREAMS)
    return stream[: len(stream) - len(stream) % streams].reshape(streams, -1).T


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
            f"Training on {splits['train'].name} alone, and leaving out {abridged(others, 3)}."
        )
    return splits


def _lines_of(source: Source, reading: CorpusOptions) -> Iterator[str]:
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
    return as_typed(sentence)


def _encode(lines: Iterable[str], tokenizer: LineTokenizer, ids: dict[str, int], name: str) -> Ints:
    stream = array("i")
    for tokens in map(tokenizer.split, lines):
        for start in range(0, len(tokens), MAX_LINE_TOKENS):
            line = tokens[start : start + MAX_LINE_TOKENS]
            stream.extend([ids.setdefault(token, len(ids)) for token in line])
            stream.append(END)
        if len(stream) > MAX_TOKENS:
            raise TooLarge(
                f"{name} has over {MAX_TOKENS:,} tokens, the limit for a language model. "
                "Train on a part of it.",
                "data",
            )
    return np.array(stream, np.int32)


def _hold_out(stream: Ints, name: str) -> tuple[Ints, Ints]:
    """Split off dev lines in the order of their hashes, so copies of a line stay on one side."""
    starts, lengths = line_bounds(stream)
    hashes = [zlib.crc32(stream[s : s + n].data) for s, n in zip(starts, lengths, strict=True)]
    distinct, line_groups = np.unique(hashes, return_inverse=True)
    if len(distinct) < MIN_LINES:
        raise InvalidFile(
            f"{name} has too few different lines ({len(distinct)}) to keep some back for scoring. "
            f"Give at least {MIN_LINES}, with a sentence or a paragraph on each.",
            "data",
        )
    sizes, room = np.bincount(line_groups, lengths), min(DEV_SHARE * len(stream), MAX_DEV_TOKENS)
    fitting = np.flatnonzero(sizes <= max(room, sizes.min()))
    held = fitting[: max(1, np.count_nonzero(np.cumsum(sizes[fitting]) <= room))]
    in_dev = np.repeat(np.isin(line_groups, held), lengths)
    return stream[~in_dev], stream[in_dev]
