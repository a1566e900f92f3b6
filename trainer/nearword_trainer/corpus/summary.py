"""What a run read and what it skipped."""

from collections import Counter
from dataclasses import dataclass, field

from nearword.files.finding import some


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
