"""Reading the Stanford Sentiment Treebank (Socher et al. 2013).

Each line is a parse tree, with a grade from 0 to 4 on every phrase.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from nearword.files import Source
from nearword.runtime.errors import InvalidFile
from nearword.text_models.classifiers.encoding import TermTokenizer
from nearword.text_models.classifiers.labels import FIVE_GRADES
from nearword_trainer.classifier.dataset import Example, LabelledDataset

SPLITS = ("train", "dev", "test")
GRADES = ("0", "1", "2", "3", "4")
# Not \s: some words hold a no-break space.
NODE_OR_WORD = re.compile(r"\([ \t]*[^ \t()]*|\)|[^ \t()]+")
# Every phrase is an example, so a tree's examples grow with the square of its length.
MAX_WORDS = 1_000
# From the treebank's spelling back to what its authors typed.
DETOKENIZING_RULES = [
    (re.compile(pattern), typed)
    for pattern, typed in [
        (r"-L[RSC]B- ?", "("),
        (r" ?-R[RSC]B-", ")"),
        (r"`` ?| ?''", '"'),
        (r" (?=(?:(?i:n't|'(?:s|d|m|re|ve|ll))|[,.;:!?%'])(?![\w.]))|\\(?=[/*])|(?<=\$) ", ""),
        (r"` ?", "'"),
    ]
]

Phrase = tuple[str, int]


def find_splits(sources: Sequence[Source]) -> dict[str, Source]:
    """The files that bear the treebank's names, by split."""
    found: dict[str, Source] = {}
    for source in sources:
        split = PurePosixPath(source.name).name.lower().partition(".")[0]
        if split in SPLITS and source.suffix == ".txt":
            if split in found:
                raise InvalidFile(
                    f"There are two {split} files, {found[split].name} and {source.name}. "
                    "Give `data` the folder of one.",
                    "data",
                )
            found[split] = source
    return found


def read_treebank(
    splits: dict[str, Source], tokenizer: TermTokenizer, encoding: str, verbatim: bool
) -> LabelledDataset:
    """Read the treebank's splits as a dataset.

    Dev and test take whole sentences. Unless `verbatim`, training takes each phrase once.
    """
    if not {"train", "dev"} <= splits.keys():
        raise InvalidFile(
            f"Only found {' and '.join(source.name for source in splits.values())}. "
            "Give `data` the folder or zip that holds both train.txt and dev.txt.",
            "data",
        )

    def examples(split: str) -> list[Example]:
        parsed = trees(splits[split], encoding) if split in splits else []
        if split == "train" and not verbatim:
            phrases = list(dict.fromkeys(phrase for tree in parsed for phrase in tree))
        else:
            phrases = [tree[-1] for tree in parsed]
        return [
            Example(tuple(tokenizer.read(text)), grade, (as_typed(text),) if verbatim else ())
            for text, grade in phrases
        ]

    train, dev, test = map(examples, SPLITS)
    # A few short held-out sentences, such as "Very bad.", are also phrases of training trees.
    held = {example.terms for example in dev + test}
    train = [example for example in train if example.terms not in held]
    if not train:
        raise InvalidFile(
            f"Every sentence of {splits['train'].name} is also in dev or test. Split them anew.",
            "data",
        )
    name = "film reviews, from the Stanford Sentiment Treebank (SST)"
    return LabelledDataset(name, list(FIVE_GRADES), FIVE_GRADES.index("neutral"), train, dev, test)


def as_typed(sentence: str) -> str:
    """Detokenize a treebank sentence, so that a model learns from what it will be sent."""
    for pattern, typed in DETOKENIZING_RULES:
        sentence = pattern.sub(typed, sentence)
    return sentence


def parse_tree(line: str) -> list[Phrase]:
    """Every phrase with its grade. The whole sentence comes last."""
    words: list[str] = []
    unclosed: list[tuple[int, int]] = []
    phrases: list[Phrase] = []
    for token in NODE_OR_WORD.findall(line):
        if not unclosed and (phrases or token[0] != "("):
            raise ValueError("there is text outside the brackets")
        if token == ")":
            start, grade = unclosed.pop()
            phrases.append((" ".join(words[start:]), grade))
        elif token[0] != "(":
            words.append(token)
        elif token[1:].strip() in GRADES:
            unclosed.append((len(words), int(token[1:])))
        else:
            raise ValueError(f"{token[1:21]!r} is not a grade from 0 to 4")
        if len(words) > MAX_WORDS:
            raise ValueError(f"it has more than {MAX_WORDS:,} words")
    if unclosed or not phrases:
        raise ValueError("a bracket is never closed")
    return phrases


def trees(source: Source, encoding: str) -> Iterator[list[Phrase]]:
    """Yield the graded phrases of each tree in a file."""
    empty = True
    with source.open_text(encoding=encoding) as lines:
        for number, line in enumerate(lines, 1):
            if line.isspace():
                continue
            try:
                tree = parse_tree(line.strip())
            except ValueError as error:
                raise InvalidFile(
                    f"{source.name}, line {number}, is not a tree such as (3 (2 A) (3 gem)): "
                    f"{error}. Fetch the treebank again, or give a table and its columns.",
                    "data",
                ) from error
            empty = False
            yield tree
    if empty:
        raise InvalidFile(f"{source.name} holds no trees. Fetch the treebank again.", "data")
