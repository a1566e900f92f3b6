"""Terms to arrays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import regex

from nearword.runtime.arrays import Floats, Ints
from nearword.text.tokenizer import INVISIBLE, TECHNICAL, WORD, Tokenizer
from nearword.vectors.space import Space

# MERGED: Text as a classifier reads it: words, negations spelt out, and the marks that carry a
# MERGED: tone.
# MERGED:
# MERGED: Typed text and a treebank's spelling of it (`ca n't`, `-LRB-`) give the same terms.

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


UNKNOWN = 0


@dataclass(frozen=True)
class Encoded:
    """Texts laid end to end. Each of `ids` is a row of `own` and of `vectors`.

    `own` holds a term's number in the classifier's vocabulary, or UNKNOWN. `vectors` is zero for a
    term that the model lacks.
    """

    ids: Ints
    lengths: Ints
    own: Ints
    vectors: Floats
    coverage: Floats

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def text_of(self) -> Ints:
        """The text that each of `ids` belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)


@dataclass(frozen=True)
class Encoder:
    """`terms` numbers the classifier's vocabulary from 1. Vectors are centred, then scaled."""

    space: Space
    terms: Mapping[str, int]
    centre: Floats
    scale: Floats

    def encode(self, texts: Iterable[Sequence[str]]) -> Encoded:
        lexicon, covering = _Lexicon(self), self.space.phrases.covering
        ids: list[int] = []
        lengths = []
        for terms in texts:
            ids += map(lexicon.__getitem__, zip(terms, covering(terms), strict=True))
            lengths.append(len(terms))
        own, rows, words = np.array(lexicon.entries, np.int64).T
        vectors = (self.space.unit(rows) - self.centre) * self.scale
        vectors[rows < 0] = 0
        known = words * ((own != UNKNOWN) | (rows >= 0))
        text_of, flat = np.repeat(np.arange(len(lengths)), lengths), np.array(ids, np.int32)
        hits, total = (np.bincount(text_of, flag[flat], len(lengths)) for flag in (known, words))
        return Encoded(flat, np.array(lengths, np.int64), own, vectors, hits / np.maximum(total, 1))

    def row(self, *terms: str) -> int:
        """Of the first that is known. A cased model may hold only `Paris` or `DVD`."""
        spellings = dict.fromkeys(s for term in terms for s in (term, term.title(), term.upper()))
        rows = map(self.space.vocabulary.find, spellings)
        return next((row for row in rows if row is not None), -1)


class _Lexicon(dict[tuple[str, str], int]):
    """Numbers terms as they come, each with the model's phrase that it is part of, or itself.

    Unknown words share an entry, so gibberish takes no room.
    """

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._numbers = {(UNKNOWN, -1, True): 0}

    def __missing__(self, key: tuple[str, str]) -> int:
        term, phrase = key
        row = self._encoder.row(phrase, term)
        entry = (self._encoder.terms.get(term, UNKNOWN), row, is_word(term))
        self[key] = self._numbers.setdefault(entry, len(self._numbers))
        return self[key]

    @property
    def entries(self) -> list[tuple[int, int, bool]]:
        return list(self._numbers)
