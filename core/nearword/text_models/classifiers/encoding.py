"""A classifier's input: from text to terms, and from terms to arrays.

Terms are words, negations written out, and the marks that carry a tone. Typed text and a
treebank's spelling of it (`ca n't`, `-LRB-`) give the same terms.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import regex

from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.cancellation import check_cancelled
from nearword.text.tokenizer import INVISIBLE, TECHNICAL, WORD, Tokenizer
from nearword.vectors.space import Space

# The term id of a term outside the classifier's vocabulary.
UNKNOWN = 0

_CONTRACTED_VERBS = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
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


class TermTokenizer:
    """Splits text into a classifier's terms.

    `tokenizer` is the model's, and decides whether `usb-c` is one word.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._rule = TECHNICAL_RULE if tokenizer.kind == "technical" else PLAIN_RULE
        self._terms: dict[str, tuple[str, ...]] = {}

    def read(self, text: str) -> list[str]:
        """The terms of a text."""
        return self.terms(self.tokens(text))

    def tokens(self, text: str) -> list[str]:
        """The words and marks of a text, as typed."""
        return [match[0] for match in self._rule.finditer(INVISIBLE.sub("", text))]

    def count(self, text: str, most: int) -> int:
        """The number of words and marks, or `most` if there are more."""
        return sum(1 for _ in islice(self._rule.finditer(INVISIBLE.sub("", text)), most))

    def spans(self, text: str) -> list[tuple[int, int]]:
        """The character offsets of the words and marks."""
        return [match.span() for match in self._rule.finditer(text)]

    def terms(self, tokens: Iterable[str]) -> list[str]:
        """Normalise tokens: `Isn't` becomes `is` and `not`."""
        terms: list[str] = []
        for token in tokens:
            if token not in self._terms:
                self._terms[token] = _terms_of(token)
            terms += self._terms[token]
        return terms


@dataclass(frozen=True)
class EncodedTexts:
    """A batch of texts as arrays, concatenated. Each of `ids` indexes `term_ids` and `vectors`.

    `term_ids` holds a term's id in the classifier's vocabulary, or UNKNOWN. `vectors` is zero for a
    term that the model lacks. `lengths` and `coverage` have one entry for each text.
    """

    ids: Ints
    lengths: Ints
    term_ids: Ints
    vectors: Floats
    coverage: Floats

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def text_index(self) -> Ints:
        """The text that each of `ids` belongs to."""
        return np.repeat(np.arange(len(self)), self.lengths)


@dataclass(frozen=True)
class TermEncoder:
    """Maps terms to ids and standardised word vectors.

    `terms` numbers the classifier's vocabulary from 1, the commonest in training first. Vectors
    are centred, then scaled.
    """

    space: Space
    terms: Mapping[str, int]
    centre: Floats
    scale: Floats

    def encode(self, texts: Iterable[Sequence[str]]) -> EncodedTexts:
        table, covering = _TermTable(self), self.space.phrases.covering
        ids: list[int] = []
        lengths = []
        for terms in texts:
            check_cancelled()
            ids += map(table.__getitem__, zip(terms, covering(terms), strict=True))
            lengths.append(len(terms))
        term_ids, rows, is_word = np.array(table.entries, np.int64).T
        vectors = (self.space.unit(rows) - self.centre) * self.scale
        vectors[rows < 0] = 0
        known = is_word * ((term_ids != UNKNOWN) | (rows >= 0))
        text_index, flat = np.repeat(np.arange(len(lengths)), lengths), np.array(ids, np.int32)
        word_counts = np.bincount(text_index, is_word[flat], len(lengths))
        coverage = np.bincount(text_index, known[flat], len(lengths)) / np.maximum(word_counts, 1)
        return EncodedTexts(flat, np.array(lengths, np.int64), term_ids, vectors, coverage)

    def vector_row(self, *terms: str) -> int:
        """The row of the first term that has a vector, or -1.

        Other letter cases are tried too, since a cased model may hold only `Paris` or `DVD`.
        """
        spellings = dict.fromkeys(s for term in terms for s in (term, term.title(), term.upper()))
        rows = map(self.space.vocabulary.find, spellings)
        return next((row for row in rows if row is not None), -1)


class _TermTable(dict[tuple[str, str], int]):
    """Assigns an id to each new pair of a term and the model's phrase that it is part of.

    A term in no phrase is paired with itself. Unknown words share an id, so gibberish takes no
    room. An entry is the term's id, its vector's row, and whether it is a word rather than a mark.
    """

    def __init__(self, encoder: TermEncoder) -> None:
        self._encoder = encoder
        self._ids = {(UNKNOWN, -1, True): 0}

    def __missing__(self, key: tuple[str, str]) -> int:
        term, phrase = key
        row = self._encoder.vector_row(phrase, term)
        entry = (self._encoder.terms.get(term, UNKNOWN), row, any(map(str.isalnum, term)))
        self[key] = self._ids.setdefault(entry, len(self._ids))
        return self[key]

    @property
    def entries(self) -> list[tuple[int, int, bool]]:
        return list(self._ids)


def _terms_of(token: str) -> tuple[str, ...]:
    if negation := NEGATION.fullmatch(token):
        verb = "".join(negation.groups("")).lower()
        return (_CONTRACTED_VERBS.get(verb, verb), "not") if verb else ("not",)
    if BRACKET.fullmatch(token):
        return ()
    return ("…",) if token.startswith("...") else (_fold(token),)
