"""Reporting on a corpus: what was read and skipped, and signs of poor text."""

import logging
from collections import Counter
from dataclasses import dataclass, field

import regex

from nearword.files.source import Source
from nearword.runtime.errors import InvalidFile, NearwordError, abridged
from nearword.text.tokenizer import MAX_WORD_LENGTH, Tokenizer
from nearword_trainer.documents.interface import Omission

log = logging.getLogger("nearword")

FEW_TOKENS = 1_000_000
NAMED_FILES = 20
TOO_LONG = f"tokens of over {MAX_WORD_LENGTH:,} characters"
SAMPLE_BYTES = 1 << 11
SAMPLES_A_BATCH = 4
SAMPLES = 64
UNSEGMENTED_SHARE = 0.3
# Runs that are longer than nearly every word of their script.
CLAUSE = regex.compile(
    r"[\p{Han}\p{Hiragana}]{5}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{16}|[\p{L}\p{M}]{50}"
)
UNSEGMENTED_ADVICE = (
    'The text looks unsegmented: its tokens are whole clauses. Give `tokenizer="standard"`, or put '
    'spaces between the words with a segmenter for its language and give `tokenizer="whitespace"`.'
)
# With fewer tokens than this on the average line, hardly any word has a context.
MIN_TOKENS_A_LINE = 1.02
NO_CONTEXTS = (
    "The corpus has one token on each line or row, so no word has a context to learn from. Put a "
    "whole sentence or basket on each, check `text_column`, or join plain text's lines with "
    "`unwrap=True`."
)
# Such as SKU-12, whose parts are no context for each other.
CODE = regex.compile(r"[A-Za-z\d]+(?:[-:/][A-Za-z\d]+){0,4}")
MIN_CODES = 20
MARKUP, WRAPPED, SHEETS = "files with markup", "wrapped files", "workbooks of several sheets"
CLEANING_REPORTS = {
    MARKUP: "Removed tags and decoded entities in {}; `strip_markup=False` keeps them.",
    WRAPPED: "Joined the wrapped lines of each paragraph in {}; `unwrap=False` keeps them apart.",
}


class Cleaning:
    """The files whose text was changed as it was read, by the kind of change."""

    def __init__(self) -> None:
        self._files: dict[str, set[str]] = {MARKUP: set(), WRAPPED: set(), SHEETS: set()}
        self._reported = False

    def add(self, source: Source, kind: str) -> None:
        self._files[kind].add(source.name)

    def merge(self, other: "Cleaning") -> None:
        for kind, names in other._files.items():
            self._files[kind] |= names

    def counts(self) -> dict[str, int]:
        return {kind: len(names) for kind, names in self._files.items() if names}

    def report(self) -> None:
        """Log a line for each kind of change, once."""
        for kind, line in CLEANING_REPORTS.items():
            if self._files[kind] and not self._reported:
                log.info(line.format(abridged(sorted(self._files[kind]), 3)))
        self._reported = True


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

    def check_encoding(self, files: int, *, skip: bool) -> None:
        """Refuse a corpus of `files` if any cannot be decoded or, with `skip`, if none can."""
        causes = [*self.undecodable_files.values()]
        if causes and len(causes) >= files:
            raise InvalidFile(causes[0], "encoding")
        if causes and not skip:
            raise InvalidFile(
                f"{len(causes):,} of {files:,} files cannot be decoded: "
                f"{abridged([*self.undecodable_files], NAMED_FILES)}. Save them in the encoding of "
                'the others, or leave them out with `encoding_errors="skip"`.',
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
    `cleaned` counts the files whose text was changed as it was read.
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
    cleaned: dict[str, int] = field(default_factory=dict)

    def check_contexts(self, *, windowed: bool) -> None:
        """Refuse a corpus in which no word has another in its window, or else in its document."""
        if self.tokens_read < MIN_TOKENS_A_LINE * (self.lines if windowed else self.documents):
            raise InvalidFile(NO_CONTEXTS)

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

    def is_list_of_codes(self) -> bool:
        """Whether each line is one code, which the tokenizer would take apart."""
        lines = [line.strip() for text in self.texts for line in text.splitlines()[1:-1]]
        codes = [line for line in lines if CODE.fullmatch(line)]
        parted = sum(not code.isalnum() for code in codes)
        return parted >= MIN_CODES and MIN_TOKENS_A_LINE * len(codes) > len(lines)


def warn_if_small(tokens: int) -> None:
    if tokens < FEW_TOKENS:
        log.warning(
            f"The corpus is too small to trust: {tokens:,} tokens, where about {FEW_TOKENS:,} "
            "are needed for steady neighbours. Add text, or read each score with its interval."
        )


def describe_skipped(skipped: dict[str, int], files: list[str]) -> str:
    reasons = "; ".join(f"{reason}: {number:,}" for reason, number in skipped.items())
    names = f", such as {abridged(files[:3])}" if files else ""
    return f"Skipped {reasons}{names}." if reasons else "Skipped nothing."


def _plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
