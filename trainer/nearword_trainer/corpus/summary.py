"""Reporting on a corpus: what was read and skipped, and signs of poor text."""

import logging
from collections import Counter
from dataclasses import dataclass, field

import regex

from nearword.files.finding import abridged
from nearword.text.tokenizer import Tokenizer

log = logging.getLogger("nearword")

FEW_TOKENS = 1_000_000
SAMPLE_BYTES = 1 << 11
SAMPLES = 64
UNSEGMENTED_SHARE = 0.3
# Runs that are longer than nearly every word of their script.
CLAUSE = regex.compile(
    r"[\p{Han}\p{Hiragana}]{5}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{16}|[\p{L}\p{M}]{50}"
)
MOST_TAGS_PER_WORD = 0.05
# Closing tags only, since tokenized corpora have words such as <unk> and </s>. Colour codes count.
TAG = regex.compile(r"</(?!s>)[A-Za-z][\w:-]*>|<br ?/?>|\x1b\[[\d;]+m")
UNSEGMENTED_ADVICE = (
    "The text looks unsegmented: its tokens are whole clauses. Put spaces between the words "
    "with a segmenter for its language, and use --tokenizer whitespace."
)


@dataclass(frozen=True)
class SkipCounts:
    """Counts of what reading left out, by reason."""

    counts: Counter[str] = field(default_factory=Counter)
    binary_files: list[str] = field(default_factory=list)

    def reasons(self) -> dict[str, int]:
        """The counts above zero. Binary files come last, where their names can follow."""
        every = {**self.counts, "binary files": len(self.binary_files)}
        return {reason: number for reason, number in every.items() if number}


@dataclass(frozen=True)
class Summary:
    """The sizes of a corpus that has been read, which are stored with its model.

    `words` is the vocabulary's size. `fingerprint` changes with the token stream or vocabulary.
    `skipped` counts things by their reason, and `skipped_files` names the first binary files.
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
            f"Read {_plural(self.tokens_read, 'token')} in {_plural(self.documents, 'document')} "
            f"from {_plural(self.files, 'file')}; kept {_plural(self.tokens_kept, 'token')} "
            f"of {_plural(self.words, 'word')}."
        )
        return f"{read}\n{describe_skipped(self.skipped, self.skipped_files)}"


class TextSample:
    """A sample of a corpus's text for quality checks: the start of each of its first batches."""

    def __init__(self) -> None:
        self.texts: list[str] = []

    def add(self, batch: bytes) -> None:
        if len(self.texts) < SAMPLES:
            self.texts.append(batch[:SAMPLE_BYTES].decode(errors="ignore"))

    def looks_unsegmented(self, tokenizer: Tokenizer) -> bool:
        """Whether many tokens are whole clauses, as in Chinese written without spaces."""
        tokens = tokenizer.tokenize("\n".join(self.texts))
        in_clauses = sum(len(token) for token in tokens if CLAUSE.search(token))
        return in_clauses > UNSEGMENTED_SHARE * sum(map(len, tokens))

    def warn(self, tokenizer: Tokenizer, tokens: int) -> None:
        """Warn of unsegmented text, of markup, and of a corpus that is too small."""
        if self.looks_unsegmented(tokenizer):
            log.warning(UNSEGMENTED_ADVICE)
        text = "\n".join(self.texts)
        if len(tags := TAG.findall(text)) > MOST_TAGS_PER_WORD * len(text.split()):
            log.warning(f"Tags such as {tags[0]} are being read as words. Strip the markup first.")
        if tokens < FEW_TOKENS:
            log.warning(
                f"The corpus is too small to trust: {tokens:,} tokens, where about {FEW_TOKENS:,} "
                "are needed for steady neighbours. Add text, or try --algorithm ppmi or "
                "--epochs 50, and measure the noise with --replicates."
            )


def describe_skipped(skipped: dict[str, int], files: list[str]) -> str:
    reasons = "; ".join(f"{reason}: {number:,}" for reason, number in skipped.items())
    names = f", such as {abridged(files[:3])}" if files else ""
    return f"Skipped {reasons}{names}." if reasons else "Skipped nothing."


def _plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
