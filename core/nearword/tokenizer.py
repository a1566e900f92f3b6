"""Text to words, the same way at training time and at query time."""

import unicodedata
from dataclasses import dataclass

import regex

WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*")


@dataclass(frozen=True)
class Tokenizer:
    """The fields are stored in a model's manifest."""

    kind: str = "words"
    keep_case: bool = False
    pattern: str | None = None

    def fold(self, text: str) -> str:
        text = unicodedata.normalize("NFC", text)
        return text if self.keep_case else text.lower()

    def tokenize(self, text: str) -> list[str]:
        folded = self.fold(text)
        return folded.split() if self.kind == "whitespace" else WORD.findall(folded)
