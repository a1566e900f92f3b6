"""Text as a classifier reads it: words, negations spelt out, and the marks that carry a tone.

Typed text and a treebank's spelling of it (`ca n't`, `-LRB-`) give the same terms.
"""

from collections.abc import Iterable

import regex

from nearword.tokenizer import INVISIBLE, TECHNICAL, WORD, Tokenizer

_CLIPPED = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
_VERBS = "is|are|was|were|do|does|did|has|have|had|could|would|should|must|might|need|ca|wo|sha|ai"
_END = r"(?![\p{L}\p{N}\p{M}])"
_NEGATION = rf"(?i:(?:({_VERBS})[ ]?)?n[ ]?['’‘`´ʼ][ ]?t|({_VERBS})nt|(ca)nnot){_END}"
_BRACKET = r"(?i:-[lr][rsc]b-)"
# A full stop is left out, so that a text reads the same with or without its last one.
_MARK = r"\.\.\.+|:-?[()]|[…,!?%\p{Sc}\p{So}]"

NEGATION, BRACKET = regex.compile(_NEGATION), regex.compile(_BRACKET)
PLAIN_RULE, TECHNICAL_RULE = (
    regex.compile(f"{_NEGATION}|{_BRACKET}|{word.pattern}|{_MARK}", regex.VERBOSE)
    for word in (WORD, TECHNICAL)
)
_fold = Tokenizer().fold


class Reader:
    """`tokenizer` is the model's, and decides whether `usb-c` is one word."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._rule = TECHNICAL_RULE if tokenizer.kind == "technical" else PLAIN_RULE
        self._terms: dict[str, tuple[str, ...]] = {}

    def read(self, text: str) -> list[str]:
        return self.terms(self.tokens(text))

    def tokens(self, text: str) -> list[str]:
        """Words and marks, as typed."""
        return [match[0] for match in self._rule.finditer(INVISIBLE.sub("", text))]

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where the words and marks are."""
        return [match.span() for match in self._rule.finditer(text)]

    def terms(self, tokens: Iterable[str]) -> list[str]:
        terms: list[str] = []
        for token in tokens:
            if token not in self._terms:
                self._terms[token] = _terms_of(token)
            terms += self._terms[token]
        return terms


def is_word(term: str) -> bool:
    return any(map(str.isalnum, term))


def _terms_of(token: str) -> tuple[str, ...]:
    if negation := NEGATION.fullmatch(token):
        verb = "".join(negation.groups("")).lower()
        return (_CLIPPED.get(verb, verb), "not") if verb else ("not",)
    if BRACKET.fullmatch(token):
        return ()
    return ("…",) if token.startswith("...") else (_fold(token),)
