"""The corpus in the forms that the systems read, and the scores of what they write."""

import argparse
import math
from pathlib import Path

import nearword
from nearword.files import find_sources
from nearword.runtime.environment import usable_cores
from nearword.text.tokenizer import Tokenizer

TESTS = {
    "analogies": "google-analogies.txt",
    "wordsim": "wordsim353.tsv",
    "simlex": "simlex999.txt",
}
ANALOGY_WORDS = 30_000


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("corpus", help="raw text: a file, folder or glob")
    options.add_argument("--tests", type=Path, required=True, help="the evaluation files' folder")
    options.add_argument("--work", type=Path, required=True, help="a folder for models and results")
    options.add_argument("--threads", type=int, default=usable_cores())
    return options


def prepare(corpus: str, work: Path, size: float = math.inf) -> tuple[Path, Path]:
    """The corpus's first `size` tokens, up to a line's end, as a raw file and a tokenized one."""
    work.mkdir(parents=True, exist_ok=True)
    raw, tokenized = work / "raw.txt", work / "tokenized.txt"
    tokenizer = Tokenizer()
    with raw.open("w", encoding="utf-8") as as_is, tokenized.open("w", encoding="utf-8") as out:
        for source in find_sources([corpus]):
            with source.open_text() as lines:
                while size > 0 and (line := lines.readline()):
                    tokens = tokenizer.tokenize(line)
                    as_is.write(line)
                    out.write(" ".join(tokens) + "\n")
                    size -= len(tokens)
    return raw, tokenized


def quality(directory: Path, tests: Path) -> dict[str, float]:
    model = nearword.load(directory)
    scores = {}
    for name, file in TESTS.items():
        limit = {"max_rank": ANALOGY_WORDS} if name == "analogies" else {}
        scores[name] = model.evaluate([tests / file], **limit).results[0].score
    return scores
