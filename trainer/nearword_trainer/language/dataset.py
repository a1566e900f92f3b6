"""Lines of text as streams of token numbers, over a vocabulary of the training lines alone."""

import zlib
from array import array
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from nearword.language.lstm import line_bounds
from nearword.language.units import END, SPECIAL, UNKNOWN, Units
from nearword.runtime.arrays import Ints
from nearword.runtime.errors import InvalidFile, TooLarge

MOST_TOKENS_READ = 50_000_000
LARGEST_VOCABULARY = 20_000
# The tokens seen only once stand in for those never seen.
LEAST_COUNT = 2
# A longer line is cut, so that a text without line ends can still be shuffled and split.
LONGEST_LINE = 10_000
FEWEST_LINES = 10
DEV_SHARE, LARGEST_DEV = 0.1, 50_000


@dataclass(frozen=True)
class Dataset:
    """Every line of a stream ends in END. `held_out` has `dev`, and `test` if there was one."""

    tokens: list[str]
    train: Ints
    held_out: dict[str, Ints]


def make_dataset(splits: Mapping[str, Iterable[str]], units: Units, name: str) -> Dataset:
    numbers = {SPECIAL[UNKNOWN]: UNKNOWN, SPECIAL[END]: UNKNOWN}
    streams = {split: _numbered(lines, units, numbers, name) for split, lines in splits.items()}
    for split, stream in streams.items():
        if not len(stream):
            raise InvalidFile(f"{name} has no text for the {split} split. Check --data.", "data")
    train = streams.pop("train")
    if "dev" not in streams:
        train, streams["dev"] = _hold_out(train, name)
    counts = np.bincount(train, minlength=len(numbers))
    counts[[END, UNKNOWN]] = 0
    kept = np.argsort(-counts, kind="stable")[: LARGEST_VOCABULARY - len(SPECIAL)]
    kept = kept[counts[kept] >= LEAST_COUNT]
    if not len(kept):
        raise InvalidFile(
            f"No {units.unit} occurs twice in {name}, so there is nothing to learn. "
            "Give more text, or for a script without spaces, --unit char.",
            "data",
        )
    renumbered = np.full(len(numbers), UNKNOWN, np.int32)
    renumbered[END], renumbered[kept] = END, np.arange(len(kept)) + len(SPECIAL)
    spellings = list(numbers)
    return Dataset(
        [*SPECIAL, *(spellings[number] for number in kept)],
        renumbered[train],
        {split: renumbered[streams[split]] for split in sorted(streams)},
    )


def _numbered(lines: Iterable[str], units: Units, numbers: dict[str, int], name: str) -> Ints:
    stream = array("i")
    for tokens in map(units.split, lines):
        for start in range(0, len(tokens), LONGEST_LINE):
            line = tokens[start : start + LONGEST_LINE]
            stream.extend([numbers.setdefault(token, len(numbers)) for token in line])
            stream.append(END)
        if len(stream) > MOST_TOKENS_READ:
            raise TooLarge(
                f"{name} has over {MOST_TOKENS_READ:,} tokens, the limit for a language model. "
                "Train on a part of it.",
                "data",
            )
    return np.array(stream, np.int32)


def _hold_out(stream: Ints, name: str) -> tuple[Ints, Ints]:
    """Lines go to dev in the order of their hashes, so copies of a line stay on one side."""
    starts, lengths = line_bounds(stream)
    hashes = [zlib.crc32(stream[s : s + n].data) for s, n in zip(starts, lengths, strict=True)]
    distinct, kinds = np.unique(hashes, return_inverse=True)
    if len(distinct) < FEWEST_LINES:
        raise InvalidFile(
            f"{name} has too few different lines ({len(distinct)}) to keep some back for scoring. "
            f"Give at least {FEWEST_LINES}, with a sentence or a paragraph on each.",
            "data",
        )
    sizes, room = np.bincount(kinds, lengths), min(DEV_SHARE * len(stream), LARGEST_DEV)
    fitting = np.flatnonzero(sizes <= max(room, sizes.min()))
    held = fitting[: max(1, np.count_nonzero(np.cumsum(sizes[fitting]) <= room))]
    in_dev = np.repeat(np.isin(kinds, held), lengths)
    return stream[~in_dev], stream[in_dev]
