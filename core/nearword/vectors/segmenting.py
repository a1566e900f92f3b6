"""Splitting a text into a model's words, with each stored word or phrase kept whole."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import regex

from nearword.runtime.cancellation import check_cancelled
from nearword.vectors.phrases import JOINER
from nearword.vectors.space import Space

Span = tuple[int, int]

CHUNK = regex.compile(r"\S+")
JOINED_RUN = regex.compile(r"\w+")
# What a sentence puts around a word. `#`, `+` and a leading dot are spelling.
OPENING = "\"'([{«‘“„¿¡"
CLOSING = "\"')]}»’”.,;:!?…"


class Segmenter:
    """Finds a model's words in texts. It remembers its lookups, so it is for one batch of them.

    A tokenizer would cut up `real_estate`, `U.S.` or `e-mail`, and would not see `real estate` as
    one. So such entries of the vocabulary are found first, and it splits the text between them.
    """

    def __init__(self, space: Space) -> None:
        self._space = space
        # An imported vocabulary may be cased, so its words are tried as typed before being folded.
        self._tokenizer = (
            replace(space.tokenizer, keep_case=True) if space.imported else space.tokenizer
        )
        # Phrases that were learnt in training are joined by training's rule instead.
        self._gaps = () if space.phrases.pairs else space.vocabulary.phrase_separators
        self.find = cache(space.find)
        self._starts_phrase = cache(self._is_start_of_phrase)
        self._stored_length = cache(self._length_of_stored_form)

    def words(self, text: str) -> list[str]:
        """The text's words, known or not. As in training, no phrase crosses a line."""
        if "\n" not in text.strip() and self.find(text) is not None:
            return [text]
        words = []
        for line in text.split("\n"):
            check_cancelled()
            done = 0
            for start, end in self._stored_spans(line):
                words += [*self._tokens(line[done:start]), line[start:end]]
                done = end
            words += self._tokens(line[done:])
        return words

    def _tokens(self, text: str) -> list[str]:
        """Tokenize, and join learnt phrases. One too rare to have a vector stays two words."""
        tokens, phrases = self._tokenizer.tokenize(text), self._space.phrases
        if not (tokens and phrases.pairs):
            return tokens
        return [
            word
            for joined, first, last in phrases.spans(tokens)
            for word in (tokens[first : last + 1] if self.find(joined) is None else [joined])
        ]

    def _stored_spans(self, line: str) -> Iterator[Span]:
        """Where the line has stored words that the tokenizer would miss, the longest first."""
        if self._tokenizer.pattern is not None:  # Only the pattern knows where its words end.
            return
        chunks = [match.span() for match in CHUNK.finditer(line)]
        done = 0
        for at, (start, end) in enumerate(chunks):
            if start < done:
                continue
            start = end - len(line[start:end].lstrip(OPENING))
            last = at
            while last + 1 < len(chunks) and self._starts_phrase(line[start : chunks[last][1]]):
                last += 1
            for _, stop in reversed(chunks[at : last + 1]):
                if length := self._stored_length(line[start:stop]):
                    yield start, start + length
                    done = stop
                    break
            else:
                if JOINER in line[start:end]:  # As in `real_estate/housing`.
                    runs = JOINED_RUN.finditer(line, start, end)
                    yield from (run.span() for run in runs if self._stored_length(run[0]))

    def _is_start_of_phrase(self, text: str) -> bool:
        starts = {gap.join(text.split()) + gap for gap in self._gaps}
        starts |= {self._space.tokenizer.fold(start) for start in starts}
        return any(map(self._space.vocabulary.has_prefix, starts))

    def _length_of_stored_form(self, text: str) -> int:
        """How much of the text is a stored word that the tokenizer would miss, or 0.

        With and without its closing punctuation, the commoner is meant: `U.S.`, but `great`.
        """
        if text.isalnum() or not any(map(str.isalnum, text)):
            return 0
        bare = text.rstrip(CLOSING)
        rows = {form: self.find(form) for form in (bare, text[: len(bare) + 1], text)}
        stored = [(row, len(form)) for form, row in rows.items() if row is not None]
        if not stored:
            return 0
        row, length = min(stored)
        tokens = self._tokenizer.tokenize(text[:length])
        # Left to the tokenizer, a learnt phrase still competes with the ones that overlap it.
        learnt = self._space.phrases.pairs and JOINER not in text and len(tokens) > 1
        return 0 if learnt or [*map(self.find, tokens)] == [row] else length
