"""A language model's tokenizer: a line as words or characters, and those as text again."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, get_args

import regex

from nearword.runtime.errors import check_choice
from nearword.text.tokenizer import INVISIBLE, STANDARD, TECHNICAL, WORD, Tokenizer, split_unspaced

Unit = Literal["word", "char"]
# The first two tokens of every vocabulary.
END, UNKNOWN = 0, 1
SPECIAL = ("</s>", "<unk>")

_CLITIC = r"(?<=[\p{L}\p{N}])'(?i:s|t|d|m|re|ve|ll)(?![\p{L}\p{N}\p{M}])"
RULES = {
    kind: regex.compile(rf"{_CLITIC}|{word.pattern}|\.\.\.|--|\S\p{{M}}*", regex.VERBOSE)
    for kind, word in ((STANDARD, WORD), ("words", WORD), ("technical", TECHNICAL))
}
ASCII_PUNCTUATION = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "…": "..."})
NO_SPACE_BEFORE = regex.compile(r"[-/,.;:!?%\p{Pe}]|\.\.\.|'\p{L}+")
NO_SPACE_AFTER = regex.compile(r"[-/¿¡\p{Ps}\p{Sc}]")
SPACES = regex.compile(r"\s+")


@dataclass(frozen=True)
class LineTokenizer:
    """Splits a line into tokens of `unit`, which is word or char.

    Words are those of `tokenizer`, with the punctuation and the endings such as 's that it drops.
    """

    unit: str
    tokenizer: Tokenizer

    def __post_init__(self) -> None:
        check_choice("unit", self.unit, get_args(Unit))

    def meta(self) -> dict[str, Any]:
        """The settings that are stored with a language model."""
        fields = ("kind", "keep_case", "pattern")
        return {"unit": self.unit, "tokenizer": {f: getattr(self.tokenizer, f) for f in fields}}

    def split(self, line: str) -> list[str]:
        """The line's tokens. A final space is a character, since it says that a word is whole."""
        if self.unit == "char":
            line = unicodedata.normalize("NFC", INVISIBLE.sub("", line))
            return list(SPACES.sub(" ", line).lstrip(" "))
        if not self._keeps_punctuation:
            return self.tokenizer.tokenize(line)
        kind, text = self.tokenizer.kind, self.tokenizer.fold(line).translate(ASCII_PUNCTUATION)
        tokens = RULES[kind].findall(text)
        return split_unspaced(tokens) if kind == STANDARD else tokens

    def continuation(self, prompt: str, tokens: Iterable[str]) -> str:
        """Detokenize `tokens` into the text to append to `prompt`."""
        if self.unit == "char":
            return "".join(tokens)
        pieces, last = [], prompt[-1:].strip()
        for token in tokens:
            attached = NO_SPACE_BEFORE.fullmatch(token) or NO_SPACE_AFTER.fullmatch(last)
            pieces.append(
                token if not last or (attached and self._keeps_punctuation) else f" {token}"
            )
            last = token
        return "".join(pieces)

    @property
    def _keeps_punctuation(self) -> bool:
        return self.tokenizer.kind in RULES and self.tokenizer.pattern is None
