"""Text to words, the same way at training time and at query time."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import regex

from nearword.runtime.errors import InvalidRequest, check_choice
from nearword.text.spans import UNSPACED

# A stored model names its kind, so the rule of a kind never changes.
STANDARD, VERBATIM = "standard", "none"
KINDS = (STANDARD, "words", "whitespace", "technical", "unicode", VERBATIM)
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

# The articles, pronouns and conjunctions that French, Italian and Catalan elide before a vowel.
_ELIDED = (
    r"(?i:(?:[cdjlmnstv]|(?:jus|lors|puis|quoi)?qu|(?:a|co|da|de|ne|que|su)ll|un|quest)'"
    r"(?=[aeiouyhà-æè-ïò-öù-üœ]))"
)
_POSSESSIVE = r"'[sS](?![\p{L}\p{N}\p{M}])"
CLITICS = regex.compile(rf"^{_ELIDED}|(?<=\w)(?:{_POSSESSIVE}|(?<=[sS])')$")
# Unicode's word boundaries (UAX 29), except that `end.Next`, `12,34` and `_stress_` come apart.
STANDARD_WORD = regex.compile(
    rf"""
    (?: (?=\w{{1,6}}') {_ELIDED} )?+
    ( {_RUN}
      (?: (?=['._·"׳״])
          (?: (?!{_POSSESSIVE}) ['·] (?=\p{{L}})                    # won't, col·lecció
            | _++                                                   # new_york
            | (?<=\d) \. (?=\d)                                     # 3.5
            | (?<=(?<![\w'])\p{{L}}) \. (?=\p{{L}}(?![\w']))         # u.s
            | (?<=\p{{Hebrew}}) ["׳״] (?=\p{{Hebrew}}) )
          {_RUN} )*+
      | (?<=[\p{{L}}\p{{N}}\p{{M}}]\.?) {_POSSESSIVE} )          # the 's of king's
    """,
    regex.VERBOSE,
)
# The ASCII marks that may stand inside such a word.
STANDARD_MARKS = "'`._\""
APOSTROPHE = regex.compile(r"[’‘ʼ´`＇](?<=[\p{L}\p{N}]\p{M}*.)(?=\p{L})|’")
UNSPACED_LETTER = regex.compile(f"[{UNSPACED}]")
# The processor time that a `pattern` may take for a match: this, and more for each character.
PATTERN_SECONDS, PATTERN_SECONDS_A_CHARACTER = 3, 1e-5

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
            text = text if self.keep_case else text.lower()
            if "`" not in text:
                return text
        else:
            text = unicodedata.normalize("NFC", INVISIBLE.sub("", text))
            text = text if self.keep_case else unicodedata.normalize("NFC", _lower(text))
        return APOSTROPHE.sub("'", text) if self.kind == STANDARD else text

    def stored_form(self, word: str) -> str:
        """The spelling under which one typed word was counted: `king` for `King's`."""
        folded = self.fold(word.strip())
        if self.kind != STANDARD:
            return folded
        return CLITICS.sub("", folded.removesuffix(".") if "." in folded[:-1] else folded)

    def tokenize(self, text: str) -> list[str]:
        if self.kind == VERBATIM:
            return list(map(self.fold, READY_MADE.findall(text)))
        folded = self.fold(text)
        if self.pattern is not None:
            # Line by line, as in training.
            return [word for line in folded.split("\n") for word in self._matches(line) if word]
        if self.kind == STANDARD:
            words = [folded] if folded.isalnum() else STANDARD_WORD.findall(folded)
            return split_unspaced(words) if _has_unspaced(folded) else words
        if self.kind == "whitespace":
            return folded.split()
        if self.kind == "unicode":
            return [word for part in folded.split() for word in _unicode_words(part)]
        return [folded] if folded.isalnum() else self._rule.findall(folded)

    def too_slow(self) -> InvalidRequest:
        """The error for a pattern that has used up its time."""
        return InvalidRequest(
            f"`token_pattern` {self.pattern!r} takes too long, since it can match the same text "
            "in very many ways. Remove any repeat inside a repeat, as in (a+)+, or write it as ++.",
            "token_pattern",
        )

    def _matches(self, line: str) -> list[str]:
        """The pattern's whole matches, whatever groups it has."""
        # The timeout counts every thread's time, so this one must not wait for the others.
        found = self._rule.finditer(line, concurrent=False, timeout=pattern_seconds(line))
        try:
            return [match[0].strip() for match in found]
        except (TimeoutError, MemoryError) as error:
            raise self.too_slow() from error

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


def pattern_seconds(text: str) -> float:
    """How long a token pattern may take over this text."""
    return PATTERN_SECONDS + PATTERN_SECONDS_A_CHARACTER * len(text)


def split_unspaced(tokens: Iterable[str]) -> list[str]:
    """Split by ICU's dictionaries those tokens that are in a script without spaces."""
    return [
        word
        for token in tokens
        for word in (
            _unicode_words(token) if token[0].isalnum() and _has_unspaced(token) else [token]
        )
    ]


def _has_unspaced(text: str) -> bool:
    # Thai is the first such script in Unicode's order.
    return not text.isascii() and max(text) >= "\u0e00" and bool(UNSPACED_LETTER.search(text))


def _unicode_words(text: str) -> list[str]:
    """The words between ICU's boundaries in a text without white space."""
    if text.isascii() and text.isalnum():
        return [text]
    text = text.encode(errors="replace").decode()  # ICU takes no lone surrogate.
    return [piece for piece in _word_breaker()(text) if LETTER_OR_DIGIT.search(piece)]


@cache
def _word_breaker() -> Callable[[str], Iterable[str]]:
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
