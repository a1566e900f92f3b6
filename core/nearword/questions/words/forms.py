"""Forms and spellings of a word, found from a model's own vocabulary in any language.

Two words are forms of each other if they share a stem, are closer than words are by chance, and
differ by endings that set many other close pairs apart too, as `-ed` and `-ing` do in English.
Beginnings must agree, since a prefix often makes an antonym.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator

import numpy as np
import regex
from rapidfuzz.distance import OSA, Prefix

from nearword.parts.loaded import LoadedModel
from nearword.runtime.cancellation import check_cancelled

MIN_STEM = 3
MAX_ENDING = 5
MAX_WORDS_PER_STEM = 500
# Endings are learnt from this many of the commonest words.
LEARNT_WORDS = 5_000
# A regular pair of endings has this many pairs of words, and this share of the commonest's.
MIN_SUPPORT = 3
MIN_SUPPORT_SHARE = 0.01
CHANCE_WORDS = 500
CHANCE_QUANTILE = 0.95
# The shortest stems are often shared by accident, as in `car` and `cart`, so they need more.
SHORT_STEM_QUANTILE = 0.99
# One letter tells short words apart, and so does an early one: `microscopic`, `macroscopic`.
MIN_RESPELT_LENGTH = 5
MIN_RESPELT_START = 2
LETTERS = regex.compile(r"[\p{L}\p{M}]*")
DIGIT = regex.compile(r"\p{N}")
ACCENT_OR_JOINER = regex.compile(r"[\u0300-\u036f\p{Pd}_.'’ ]")


class WordForms:
    """A model's regular endings, and the forms of a word that they give."""

    def __init__(self, model: LoadedModel) -> None:
        self._space = space = model.space
        sample = space.unit(slice(None, None, len(space) // CHANCE_WORDS + 1))
        cosines = (sample @ sample.T)[np.triu_indices(len(sample), 1)]
        quantiles = [CHANCE_QUANTILE, SHORT_STEM_QUANTILE]
        self._chance, self._short_chance = np.quantile(cosines if len(cosines) else 1, quantiles)
        support = Counter(
            endings
            for row in range(min(LEARNT_WORDS, len(space)))
            for other, _, endings in self._sharing_a_stem(row)
            if other > row
        )
        least = max(MIN_SUPPORT, MIN_SUPPORT_SHARE * max(support.values(), default=0))
        self._regular = {endings for endings, pairs in support.items() if pairs >= least}

    def of(self, row: int) -> dict[int, float]:
        """The rows of a word's forms, with their cosines."""
        found = self._sharing_a_stem(row)
        return {other: cosine for other, cosine, endings in found if endings in self._regular}

    def _sharing_a_stem(self, row: int) -> Iterator[tuple[int, float, frozenset[str]]]:
        """The close words that differ from this one only at the end, with the two endings."""
        check_cancelled()
        space, word = self._space, self._space.vocabulary[row]
        if len(word) < MIN_STEM or DIGIT.search(word):
            return
        start = word[: max(MIN_STEM, len(word) - MAX_ENDING)]
        rows = space.vocabulary.starting_with(start, MAX_WORDS_PER_STEM)
        cosines = space.cosines(space.unit(row), rows)
        for at in np.flatnonzero(cosines > self._chance):
            other = space.vocabulary[rows[at]]
            stem = Prefix.similarity(word, other)
            if other == word or (stem == MIN_STEM and cosines[at] <= self._short_chance):
                continue
            endings = word[stem:], other[stem:]
            if all(len(e) <= MAX_ENDING and LETTERS.fullmatch(e) for e in endings):
                yield rows[at], float(cosines[at]), frozenset(endings)


def are_spelt_alike(first: str, second: str) -> bool:
    """Whether two words differ only by case, accents and hyphens, or by one letter more."""
    if DIGIT.search(first + second):
        return False
    first, second = _bare(first), _bare(second)
    return first == second or (len(first) != len(second) and differ_by_a_letter(first, second))


def differ_by_a_letter(first: str, second: str) -> bool:
    """Whether one letter is added, changed or moved, as in `adaptor`, but also in `alkene`."""
    return (
        min(len(first), len(second)) >= MIN_RESPELT_LENGTH
        and first[:MIN_RESPELT_START] == second[:MIN_RESPELT_START]
        and bool(LETTERS.fullmatch(first + second))
        and OSA.distance(first, second) == 1
    )


def _bare(word: str) -> str:
    return ACCENT_OR_JOINER.sub("", unicodedata.normalize("NFD", word.casefold()))
