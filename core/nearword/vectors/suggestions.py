"""Why a word is not in a vocabulary, and which stored words may have been meant.

Every rule reads a fixed number of words or makes binary searches, so none slows with the size.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

import regex

from nearword.runtime.arrays import Ints
from nearword.runtime.errors import UnknownWord
from nearword.text.tokenizer import Tokenizer
from nearword.vectors.phrases import JOINER
from nearword.vectors.vocabulary import Vocabulary

MAX_SUGGESTIONS = 5
MAX_MISSPELLING_LENGTH = 64
# An unknown word's spelling is compared with this many of the commonest words.
SPELLING_POOL = 200_000

# A word seen at most this often may be a slip for one that is this many times as common.
RARE_COUNT, TIMES_COMMONER = 10, 20
COMMON_POOL = 20_000

# The form of the keys is judged from this many of the commonest, and as many from all over.
SAMPLE = 1_000
MAX_PREFIXES, MAX_TAGS = 100, 20
PATH_SEPARATOR = regex.compile("[/:]")
TAG_SEPARATORS = "_|/#%.:-"

USE_SEARCH = "use search (`nearword search`, POST /v1/search)"


class Suggester:
    """Explains unknown words and suggests stored ones, for one vocabulary."""

    def __init__(self, vocabulary: Vocabulary, tokenizer: Tokenizer, *, imported: bool) -> None:
        self._vocabulary, self._tokenizer, self._imported = vocabulary, tokenizer, imported

    def unknown(self, word: str, param: str) -> UnknownWord:
        """The error for a word that the vocabulary lacks, with its cause and what to try."""
        typed = word.strip()
        cause, suggestions = self._decorated(typed) or self._split(typed) or ("", [])
        if not cause:
            suggestions = [*self._stored(_cases(typed)), *self._similar_spellings(typed)]
        suggestions = list(dict.fromkeys(suggestions))[:MAX_SUGGESTIONS]
        question = f"Did you mean {_quoted(suggestions)}?" if suggestions else ""
        advice = " ".join(filter(None, [cause, question])) or "Try a commoner word."
        return UnknownWord(
            f"{word!r} is not in the model's vocabulary. {advice}", param, suggestions=suggestions
        )

    def commoner_spellings(self, word: str, count: int, counts: Ints) -> list[str]:
        """For a very rare word, the far commoner words that are one edit away, commonest first."""
        if count > RARE_COUNT or not 2 < len(word) <= MAX_MISSPELLING_LENGTH or not word.isalpha():
            return []
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        groups = self._by_shape
        pool = [
            *groups.get((len(word), word[0], ""), ()),
            *groups.get((len(word), "", word[-1]), ()),
        ]
        matches = process.extract(word, pool, scorer=OSA.distance, score_cutoff=1, limit=None)
        near = {spelling for spelling, _, _ in matches}
        rows = [row for row in self._rows(near) if counts[row] >= TIMES_COMMONER * max(count, 1)]
        return [self._vocabulary[row] for row in rows[:MAX_SUGGESTIONS]]

    def _decorated(self, word: str) -> tuple[str, list[str]] | None:
        """The word as keys such as `bank_NOUN` and `/c/en/cat` have it."""
        if not 0 < len(word) <= MAX_MISSPELLING_LENGTH:
            return None
        spellings = _cases(JOINER.join(word.split()))
        keys = [prefix + spelling for prefix in self._prefixes for spelling in spellings]
        if found := self._stored(keys):
            return "The model stores it with a prefix.", found
        # The word may have been given a tag that it does not have here.
        stems = [word.rpartition(separator)[0] for separator in self._tag_separators]
        if found := self._tagged([*spellings, *filter(None, stems), *keys]):
            return "The model stores it with a tag.", found
        return None

    def _tagged(self, stems: Iterable[str]) -> list[str]:
        """The stored keys that are one of the stems and a tag, the commonest first.

        Where few keys have tags, only its capitals tell a tag from the last word of a phrase.
        """
        tagged, stems = set(), filter(self._vocabulary.has_prefix, stems)
        for start in (stem + separator for stem in stems for separator in TAG_SEPARATORS):
            for row in self._vocabulary.first_with_prefix(start, SAMPLE):
                tag = self._vocabulary[row][len(start) :]
                is_tag = (
                    start[-1] in self._tag_separators
                    or tag.isupper()
                    or start[0] == start[-1] == "/"
                )
                if is_tag and tag and JOINER not in tag:
                    tagged.add(row)
        return [self._vocabulary[row] for row in sorted(tagged)]

    def _split(self, word: str) -> tuple[str, list[str]] | None:
        """The cause and the stored parts, if the word is not one token."""
        tokens = self._tokenizer.tokenize(word)
        if not word or tokens == [self._tokenizer.fold(word)]:
            return None
        wholes = [joiner.join(tokens) for joiner in ("", JOINER, "-", "'")]
        joined = self._stored(spelling for whole in wholes for spelling in _cases(whole))
        parts = [found for token in tokens[:MAX_SUGGESTIONS] for found in self._stored([token])]
        if len(word.split()) > 1:
            cause = f"It is several words: for a phrase or a text, {USE_SEARCH}."
            return cause, joined + self._similar_spellings(JOINER.join(word.split())) + parts
        if self._imported:  # Another tool split its text, by rules that are not recorded.
            if len(tokens) < 2 or not (joined or parts):
                return None
            cause = f"It has several parts: to ask about them together, {USE_SEARCH}."
            return cause, joined + parts + self._similar_spellings(word)
        if len(tokens) > 1:
            cause = f"splits it into {_quoted(tokens)}. To ask about them together, {USE_SEARCH}."
        else:
            cause = f"reads it as {_quoted(tokens)}." if tokens else "drops it."
        kinds = (kind for kind in ("technical", "unicode") if _keeps_whole(Tokenizer(kind), word))
        remedy = f"To keep it whole, train with `tokenizer={next(kinds, 'whitespace')!r}`."
        return f"The model's tokenizer {cause} {remedy}", joined + parts

    def _stored(self, spellings: Iterable[str]) -> list[str]:
        """Those of the spellings that are stored, the commonest first."""
        return [self._vocabulary[row] for row in self._rows(spellings)]

    def _rows(self, spellings: Iterable[str]) -> list[int]:
        return sorted({row for row in map(self._vocabulary.find, spellings) if row is not None})

    def _similar_spellings(self, word: str) -> list[str]:
        """Known words within a few edits, the closest and then the commonest first."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        if not 0 < len(word) <= MAX_MISSPELLING_LENGTH:
            return []
        matches = process.extract(
            word.lower(),
            self._lowered,
            scorer=OSA.distance,
            score_cutoff=min(3, 1 + len(word) // 5),
            limit=MAX_SUGGESTIONS,
        )
        return [self._vocabulary[row] for _, _, row in matches]

    @cached_property
    def _lowered(self) -> list[str]:
        return [word.lower() for word in self._vocabulary.first(SPELLING_POOL)]

    @cached_property
    def _by_shape(self) -> dict[tuple[int, str, str], list[str]]:
        """For a length and a first or last letter, the common words that may be an edit away.

        One edit keeps the first letter or the last, and the length to within one.
        """
        groups = defaultdict(list)
        for word in self._vocabulary.first(COMMON_POOL):
            for length in range(len(word) - 1, len(word) + 2):
                groups[length, word[:1], ""].append(word)
                groups[length, "", word[-1:]].append(word)
        return dict(groups)

    @cached_property
    def _sample(self) -> list[str]:
        size = len(self._vocabulary)
        rows = {*range(min(size, SAMPLE)), *range(0, size, max(1, size // SAMPLE))}
        return [self._vocabulary[row] for row in sorted(rows)]

    @cached_property
    def _prefixes(self) -> list[str]:
        """The paths, such as `/c/en/`, that keys begin with. A lone `km/` in `km/h` is none."""
        found = Counter(
            key[: match.end()]
            for key in self._sample
            for match in PATH_SEPARATOR.finditer(key, 0, MAX_MISSPELLING_LENGTH)
        )
        common = found.most_common(MAX_PREFIXES)
        return [prefix for prefix, keys in common if keys > 1 or prefix.startswith("/")]

    @cached_property
    def _tag_separators(self) -> list[str]:
        """The separators after which most keys have one of a few endings, as phrases do not."""
        separators = []
        for separator in TAG_SEPARATORS:
            endings = Counter(
                key.rpartition(separator)[2] for key in self._sample if separator in key[1:]
            )
            if 2 * sum(keys for _, keys in endings.most_common(MAX_TAGS)) > len(self._sample):
                separators.append(separator)
        return separators


def _keeps_whole(tokenizer: Tokenizer, word: str) -> bool:
    return tokenizer.tokenize(word) == [tokenizer.fold(word)]


def _cases(word: str) -> list[str]:
    return list(dict.fromkeys([word, word.lower(), word.title(), word.upper()]))


def _quoted(words: list[str]) -> str:
    more = " and more" if len(words) > MAX_SUGGESTIONS else ""
    return ", ".join(map(repr, words[:MAX_SUGGESTIONS])) + more
