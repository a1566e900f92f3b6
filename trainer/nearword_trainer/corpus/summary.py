"""What a run read and what it skipped."""

import logging
from collections import Counter
from dataclasses import dataclass, field

import regex

from nearword.files.finding import some
from nearword.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class Skipped:
    """Things left out while reading, by their reason."""

    counts: Counter[str] = field(default_factory=Counter)
    binary_files: list[str] = field(default_factory=list)

    def reasons(self) -> dict[str, int]:
        """Binary files come last, where their names can follow."""
        every = {**self.counts, "binary files": len(self.binary_files)}
        return {reason: number for reason, number in every.items() if number}


@dataclass(frozen=True)
class Summary:
    """`skipped` counts things by their reason, and `skipped_files` names the first binary files.

    `words` is the vocabulary's size. `fingerprint` changes with the token stream or vocabulary.
    """

    files: int
    documents: int
    lines: int
    tokens_read: int
    tokens_kept: int
    words: int
    fingerprint: str
    skipped: dict[str, int] = field(default_factory=dict)
    skipped_files: list[str] = field(default_factory=list)

    def describe(self) -> str:
        read = (
            f"Read {_counted(self.tokens_read, 'token')} in {_counted(self.documents, 'document')} "
            f"from {_counted(self.files, 'file')}; kept {_counted(self.tokens_kept, 'token')} "
            f"of {_counted(self.words, 'word')}."
        )
        return f"{read}\n{describe_skipped(self.skipped, self.skipped_files)}"


def describe_skipped(skipped: dict[str, int], files: list[str]) -> str:
    reasons = "; ".join(f"{reason}: {number:,}" for reason, number in skipped.items())
    names = f", such as {some(files[:3])}" if files else ""
    return f"Skipped {reasons}{names}." if reasons else "Skipped nothing."


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


# MERGED: Signs that a corpus will not give vectors worth trusting.

log = logging.getLogger("nearword")

FEW_TOKENS = 1_000_000
SAMPLE_BYTES = 1 << 11
SAMPLES = 64
UNSEGMENTED_SHARE = 0.3
# Runs that are longer than nearly every word of their script.
CLAUSE = regex.compile(
    r"[\p{Han}\p{Hiragana}]{5}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{16}|[\p{L}\p{M}]{50}"
)
TAGS_A_WORD = 0.05
# Closing tags only, since tokenized corpora have words such as <unk> and </s>. Colour codes count.
TAG = regex.compile(r"</(?!s>)[A-Za-z][\w:-]*>|<br ?/?>|\x1b\[[\d;]+m")
SEGMENT_FIRST = (
    "The text looks unsegmented: its tokens are whole clauses. Put spaces between the words "
    "with a segmenter for its language, and use --tokenizer whitespace."
)


class Sample:
    """The start of each of the first batches."""

    def __init__(self) -> None:
        self.texts: list[str] = []

    def add(self, batch: bytes) -> None:
        if len(self.texts) < SAMPLES:
            self.texts.append(batch[:SAMPLE_BYTES].decode(errors="ignore"))

    def looks_unsegmented(self, tokenizer: Tokenizer) -> bool:
        tokens = tokenizer.tokenize("\n".join(self.texts))
        in_clauses = sum(len(token) for token in tokens if CLAUSE.search(token))
        return in_clauses > UNSEGMENTED_SHARE * sum(map(len, tokens))

    def warn(self, tokenizer: Tokenizer, tokens: int) -> None:
        if self.looks_unsegmented(tokenizer):
            log.warning(SEGMENT_FIRST)
        text = "\n".join(self.texts)
        if len(tags := TAG.findall(text)) > TAGS_A_WORD * len(text.split()):
            log.warning(f"Tags such as {tags[0]} are being read as words. Strip the markup first.")
        if tokens < FEW_TOKENS:
            log.warning(
                f"The corpus is too small to trust: {tokens:,} tokens, where about {FEW_TOKENS:,} "
                "are needed for steady neighbours. Add text, or try --algorithm ppmi or "
                "--epochs 50, and measure the noise with --replicates."
            )
