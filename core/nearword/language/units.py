"""A line as a language model's tokens, and tokens as text again."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import regex

from nearword.runtime.errors import check_choice
from nearword.text.tokenizer import INVISIBLE, TECHNICAL, WORD, Tokenizer

UNITS = ("word", "char")
# The first two tokens of every vocabulary.
END, UNKNOWN = 0, 1
SPECIAL = ("</s>", "<unk>")

_ENDING = r"(?<=[\p{L}\p{N}])'(?i:s|t|d|m|re|ve|ll)(?![\p{L}\p{N}\p{M}])"
RULES = {
    kind: regex.compile(rf"{_ENDING}|{word.pattern}|\.\.\.|--|\S\p{{M}}*", regex.VERBOSE)
    for kind, word in (("words", WORD), ("technical", TECHNICAL))
}
TYPEWRITER = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "…": "..."})
NO_SPACE_BEFORE = regex.compile(r"[-/,.;:!?%\p{Pe}]|\.\.\.|'\p{L}+")
NO_SPACE_AFTER = regex.compile(r"[-/¿¡\p{Ps}\p{Sc}]")
SPACES = regex.compile(r"\s+")


@dataclass(frozen=True)
class Units:
    """Words are the tokenizer's, with the punctuation and the endings such as 's that it drops."""

    unit: str
    tokenizer: Tokenizer

    def __post_init__(self) -> None:
        check_choice("unit", self.unit, UNITS)

    def described(self) -> dict[str, Any]:
        fields = ("kind", "keep_case", "pattern")
        return {"unit": self.unit, "tokenizer": {f: getattr(self.tokenizer, f) for f in fields}}

    def split(self, line: str) -> list[str]:
        """A space at the end counts as a character, since it says that a word is complete."""
        if self.unit == "char":
            line = unicodedata.normalize("NFC", INVISIBLE.sub("", line))
            return list(SPACES.sub(" ", line).lstrip(" "))
        if not self._has_marks:
            return self.tokenizer.tokenize(line)
        return RULES[self.tokenizer.kind].findall(self.tokenizer.fold(line).translate(TYPEWRITER))

    def continuation(self, prompt: str, tokens: Iterable[str]) -> str:
        """The text to append to `prompt`."""
        if self.unit == "char":
            return "".join(tokens)
        pieces, last = [], prompt[-1:].strip()
        for token in tokens:
            close = NO_SPACE_BEFORE.fullmatch(token) or NO_SPACE_AFTER.fullmatch(last)
            pieces.append(token if not last or (close and self._has_marks) else f" {token}")
            last = token
        return "".join(pieces)

    @property
    def _has_marks(self) -> bool:
        return self.tokenizer.kind in RULES and self.tokenizer.pattern is None
