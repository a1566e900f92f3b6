"""Text to words, the same way at training time and at query time."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import regex

from nearword.runtime.environment import require
from nearword.runtime.errors import InvalidRequest, check_choice

VERBATIM = "none"
KINDS = ("words", "whitespace", "technical", "unicode", VERBATIM)
# No query may name a longer word, so training skips it.
MAX_WORD_LENGTH = 1_000

# Ready-made tokens are separated by ASCII white space, so inside one that is written as its symbol.
GAPS = "\t\n\v\f\r\x1c\x1d\x1e\x1f"
SPACE_SYMBOL = "\u2423"
GAP_SYMBOLS = {ord(gap): 0x2400 + ord(gap) for gap in GAPS} | {ord(" "): ord(SPACE_SYMBOL)}
READY_MADE = regex.compile(f"[^ {GAPS}]+")

# Zero-width joiners and non-joiners are spelling inside a Persian or Indic word.
_RUN = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:[\u200c\u200d]+[\p{L}\p{N}\p{M}]+)*"
WORD = regex.compile(_RUN)
LETTER_OR_DIGIT = regex.compile(r"[\p{L}\p{N}]")
TECHNICAL = regex.compile(
    rf"""
    (?: (?<![^\s(/]) \. )?                                  # .net
    {_RUN}
    (?: (?: [-_.&\u2010\u2011] | (?<=\d) [/,:] (?=\d) )     # usb-c, 3.5mm, at&t, 1/2, 16:9
        {_RUN} )*
    (?: \+\+\d* | [+\#] (?![\p{{L}}\p{{N}}]) )?             # c++, c++20, c\#, 18+
    """,
    regex.VERBOSE,
)

# Soft hyphens, direction marks, word joiners and byte-order marks.
INVISIBLE = regex.compile(r"[\xad\u061c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
# The micro sign, the long s and Latin ligatures: lower case already, but not the usual letter.
VARIANT = regex.compile(r"[\xb5\u017f\ufb00-\ufb06]")
DOTTED_I = regex.compile(r"i\u0307+")
FINAL_SIGMA = regex.compile(r"σ(?<=\p{L}\p{M}*σ)(?![\p{L}\p{M}])")


@dataclass(frozen=True)
class Tokenizer:
    """Normalises text and splits it into words.

    The fields are stored in a model's manifest. A `pattern` replaces the rule of `words`.
    """

    kind: str = "words"
    keep_case: bool = False
    pattern: str | None = None

    def __post_init__(self) -> None:
        check_choice("tokenizer", self.kind, KINDS)
        if self.pattern is not None and self.kind != "words":
            raise InvalidRequest(
                f'`token_pattern` and `tokenizer="{self.kind}"` both say what a word is. Give one.',
                "token_pattern",
            )
        try:
            self._rule  # noqa: B018
        except regex.error as error:
            raise InvalidRequest(
                f"`token_pattern` {self.pattern!r} is not a regular expression: {error}.",
                "token_pattern",
            ) from error

    def fold(self, text: str) -> str:
        """Normalise Unicode and letter case, giving the spelling under which words are stored."""
        if self.kind == VERBATIM:
            return text.replace(SPACE_SYMBOL, " ")
        if text.isascii():
            return text if self.keep_case else text.lower()
        text = unicodedata.normalize("NFC", INVISIBLE.sub("", text))
        return text if self.keep_case else unicodedata.normalize("NFC", _lower(text))

    def tokenize(self, text: str) -> list[str]:
        if self.kind == VERBATIM:
            return list(map(self.fold, READY_MADE.findall(text)))
        folded = self.fold(text)
        if self.pattern is not None:
            # Line by line, as in training; and whole matches, whatever groups the pattern has.
            lines = folded.split("\n")
            found = (match[0].strip() for line in lines for match in self._rule.finditer(line))
            return [word for word in found if word]
        if self.kind == "whitespace":
            return folded.split()
        if self.kind == "unicode":
            return [word for part in folded.split() for word in _unicode_words(part)]
        return [folded] if folded.isalnum() else self._rule.findall(folded)

    @cached_property
    def _rule(self) -> "regex.Pattern[str]":
        if self.pattern is None:
            return TECHNICAL if self.kind == "technical" else WORD
        return regex.compile(self.pattern, 0 if self.keep_case else regex.IGNORECASE)


def token_line(tokens: Sequence[str]) -> str:
    """Ready-made tokens as one line, which the tokenizer `none` splits into them again."""
    line = " ".join(tokens)
    if line.count(" ") == len(tokens) - 1 and line.isprintable():
        return line
    return " ".join([token.translate(GAP_SYMBOLS) for token in tokens])


def _unicode_words(text: str) -> list[str]:
    """The words between ICU's boundaries in a text without white space."""
    if text.isascii() and text.isalnum():
        return [text]
    text = text.encode(errors="replace").decode()  # ICU takes no lone surrogate.
    return [piece for piece in _word_breaker()(text) if LETTER_OR_DIGIT.search(piece)]


@cache
def _word_breaker() -> Callable[[str], Iterable[str]]:
    require("icu4py", "Splitting text with the tokenizer `unicode`")
    from icu4py.breakers import WordBreaker
    from icu4py.locale import Locale

    root = Locale("")  # So that words do not depend on the machine's language.
    return lambda text: WordBreaker(text, root)


def _lower(text: str) -> str:
    """Case folding that leaves words correctly spelled, which `str.casefold` does not.

    It keeps ß and final sigma, and a word folds the same whatever stands around it.
    """
    text = VARIANT.sub(lambda match: match[0].casefold(), text.lower())
    if "\u0307" in text:
        text = DOTTED_I.sub("i", text)
    if "σ" in text or "ς" in text:
        text = FINAL_SIGMA.sub("ς", text.replace("ς", "σ"))
    return text
