"""What a run read and what it skipped."""

from dataclasses import dataclass, field

from nearword.files.finding import some


@dataclass(frozen=True)
class Summary:
    """`skipped` counts things by their reason, and `skipped_files` names the first few files.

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
            f"Read {counted(self.tokens_read, 'token')} in {counted(self.documents, 'document')} "
            f"from {counted(self.files, 'file')}; kept {counted(self.tokens_kept, 'token')} "
            f"of {counted(self.words, 'word')}."
        )
        return f"{read}\n{describe_skipped(self.skipped, self.skipped_files)}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe_skipped(skipped: dict[str, int], files: list[str]) -> str:
    reasons = "; ".join(f"{reason}: {number:,}" for reason, number in skipped.items() if number)
    names = f" ({some(files, 3)})" if files else ""
    return f"Skipped {reasons}{names}." if reasons else "Skipped nothing."
