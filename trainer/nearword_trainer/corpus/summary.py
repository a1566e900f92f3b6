"""Reporting on a corpus: what was read and skipped, and signs of poor text."""

import logging
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

import regex

from nearword.files.source import Source
from nearword.runtime.errors import InvalidFile, NearwordError, abridged
from nearword.text.tokenizer import MAX_WORD_LENGTH, Tokenizer
from nearword_trainer.corpus.normalizing import DOCUMENT_END
from nearword_trainer.documents.interface import Omission, ends_sentence

log = logging.getLogger("nearword")

FEW_TOKENS = 1_000_000
NAMED_FILES = 20
MAX_UNDECODABLE = 0.1
TOO_LONG = f"tokens of over {MAX_WORD_LENGTH:,} characters"
SAMPLE_BYTES = 1 << 11
SAMPLES_A_BATCH = 4
SAMPLES = 64
UNSEGMENTED_SHARE = 0.3
# Runs that are longer than nearly every word of their script.
CLAUSE = regex.compile(
    r"[\p{Han}\p{Hiragana}]{5}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{16}|[\p{L}\p{M}]{50}"
)
MAX_TAGS_PER_WORD = 0.05
# Closing tags only, since tokenized corpora have words such as <unk> and </s>. Colour codes count.
TAG = regex.compile(r"</(?!s>)[A-Za-z][\w:-]*>|<br ?/?>|\x1b\[[\d;]+m")
UNSEGMENTED_ADVICE = (
    'The text looks unsegmented: its tokens are whole clauses. Give `tokenizer="unicode"`, or put '
    'spaces between the words with a segmenter for its language and give `tokenizer="whitespace"`.'
)
WRAP_WIDTHS = range(35, 135)
NEW_SENTENCE = regex.compile(r"\p{Ll}[.!?] +\p{Lu}")
MIN_WRAPPED_LINES = 8
WRAPPED_SHARE = 0.6


@dataclass(frozen=True)
class SkipCounts:
    """Counts of what reading left out, by reason."""

    counts: Counter[str] = field(default_factory=Counter)
    binary_files: list[str] = field(default_factory=list)
    unreadable_files: dict[str, str] = field(default_factory=dict)  # With the cause
    partly_read_files: set[str] = field(default_factory=set)
    undecodable_files: dict[str, str] = field(default_factory=dict)  # Of both kinds, with the cause

    def add_unreadable(self, source: Source, error: NearwordError) -> None:
        """Count a file that could not be read. The first few get a warning with the cause."""
        if source.name not in self.unreadable_files and len(self.unreadable_files) < NAMED_FILES:
            log.warning(f"Skipped a file: {error}")
        self.unreadable_files[source.name] = str(error)
        self._note_encoding(source, error)

    def add_damaged_end(self, source: Source, error: NearwordError) -> None:
        """Count a file that could be read only up to `error`."""
        self.add_omission(source, Omission("ends of damaged files", 1, str(error)))
        self._note_encoding(source, error)

    def _note_encoding(self, source: Source, error: NearwordError) -> None:
        if error.param == "encoding":
            self.undecodable_files[source.name] = str(error)

    def check_encoding(self, files: int) -> None:
        """Refuse to skip many of `files` for their encoding: the fault is then `encoding`'s."""
        causes = [*self.undecodable_files.values()]
        if causes and len(causes) >= files:
            raise InvalidFile(causes[0], "encoding")
        if len(causes) > max(1, MAX_UNDECODABLE * files):
            raise InvalidFile(
                f"{len(causes):,} of {files:,} files cannot be decoded, which is too many to "
                f"skip. {causes[0]}",
                "encoding",
            )

    def add_omission(self, source: Source, omission: Omission) -> None:
        """Count what was left out of a file. The first few files get a warning with the remedy."""
        self.counts[omission.reason] += omission.number
        self.partly_read_files.add(source.name)
        if len(self.partly_read_files) <= NAMED_FILES:
            log.warning(f"Skipped part of a file: {omission.message}")

    def reasons(self) -> dict[str, int]:
        """The counts above zero. Files come last, where their names can follow."""
        files = {"unreadable files": self.unreadable_files, "binary files": self.binary_files}
        every = {**self.counts, **{reason: len(names) for reason, names in files.items()}}
        return {reason: number for reason, number in every.items() if number}

    def first_files(self) -> list[str]:
        return [*self.unreadable_files, *self.binary_files][:NAMED_FILES]


@dataclass(frozen=True)
class Summary:
    """The sizes of a corpus that has been read, which are stored with its model.

    `words` is the vocabulary's size. `fingerprint` changes with the token stream or vocabulary.
    `skipped` counts things by their reason, and `skipped_files` names the first files left out.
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
    """A sample of a corpus's text for quality checks: a few stretches of its first batches."""

    def __init__(self) -> None:
        self.texts: list[str] = []

    def add(self, batch: bytes) -> None:
        # Not only the start, which in a book is the title page.
        step = max(SAMPLE_BYTES, -(-len(batch) // SAMPLES_A_BATCH))
        for start in range(0, len(batch), step)[: SAMPLES - len(self.texts)]:
            self.texts.append(batch[start : start + SAMPLE_BYTES].decode(errors="ignore"))

    def looks_unsegmented(self, tokenizer: Tokenizer) -> bool:
        """Whether many tokens are whole clauses, as in Chinese written without spaces."""
        tokens = tokenizer.tokenize("\n".join(self.texts))
        in_clauses = sum(len(token) for token in tokens if CLAUSE.search(token))
        return in_clauses > UNSEGMENTED_SHARE * sum(map(len, tokens))

    def looks_wrapped(self) -> bool:
        """Whether most lines stop in mid-sentence, just where the next word would not fit."""
        documents = (part for text in self.texts for part in text.split(DOCUMENT_END))
        pairs = [pair for document in documents for pair in pairwise(document.split("\n"))]
        lengths = Counter(len(line.split()) for line, _ in pairs)
        # Records of so many items each may well be of one width too.
        if len(pairs) < MIN_WRAPPED_LINES or max(lengths.values()) > 0.9 * len(pairs):
            return False
        width = sorted(len(line) for line, _ in pairs)[len(pairs) * 9 // 10]
        # Sentences that start inside lines show prose, which may have been wrapped by hand.
        is_prose = sum(bool(NEW_SENTENCE.search(line)) for line, _ in pairs) > len(pairs) / 20
        least = width - (12 if is_prose else 2)
        wrapped = sum(
            len(line) + len(following.partition(" ")[0]) >= least and not ends_sentence(line)
            for line, following in pairs
        )
        return width in WRAP_WIDTHS and wrapped > WRAPPED_SHARE * len(pairs)

    def warn(self, tokenizer: Tokenizer, tokens: int) -> None:
        """Warn of unsegmented text, of wrapped lines, of markup, and of too small a corpus."""
        if self.looks_unsegmented(tokenizer):
            log.warning(UNSEGMENTED_ADVICE)
        if self.looks_wrapped():
            log.warning(
                "The lines look wrapped, and a window stops at the end of each. "
                "Give `unwrap=True` to join the lines of a paragraph."
            )
        text = "\n".join(self.texts)
        if len(tags := TAG.findall(text)) > MAX_TAGS_PER_WORD * len(text.split()):
            log.warning(
                f"Tags such as {tags[0]} are being read as words. Give `strip_markup=True`."
            )
        if tokens < FEW_TOKENS:
            log.warning(
                f"The corpus is too small to trust: {tokens:,} tokens, where about {FEW_TOKENS:,} "
                "are needed for steady neighbours. Add text, or "
                "measure the noise with `replicates`."
            )


def describe_skipped(skipped: dict[str, int], files: list[str]) -> str:
    reasons = "; ".join(f"{reason}: {number:,}" for reason, number in skipped.items())
    names = f", such as {abridged(files[:3])}" if files else ""
    return f"Skipped {reasons}{names}." if reasons else "Skipped nothing."


def _plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
