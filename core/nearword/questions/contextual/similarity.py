"""The similarity of one word's contextual vectors in several sentences."""

from dataclasses import dataclass
from typing import Annotated

import regex
from annotated_types import Ge

from nearword.questions.contextual.encoder import RemoteEncoder
from nearword.questions.passages import MARGIN
from nearword.runtime.errors import InvalidRequest, check_limit
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Served, Texts, Word
from nearword.runtime.tabular import Tabular
from nearword.text.spans import WORD_BOUNDARY, check_unicode, spans_of
from nearword.vectors.space import normalised

ELLIPSIS = "…"
SPACE, BOUNDARY = regex.compile(r"\s"), regex.compile(WORD_BOUNDARY, regex.VERSION1)
# The answer grows with the square of this.
MAX_USES = 256


@dataclass(frozen=True)
class Use:
    """One occurrence of the word in the sentences.

    `sentences[sentence][start:end]` is `text`, between the excerpts `before` and `after`.

    Offsets count Unicode code points. `pieces` are the model's own for the word. With `cut`, the
    sentence is longer than the model reads, and it saw only the part around this use.
    """

    sentence: int
    start: int
    end: int
    before: str
    text: str
    after: str
    pieces: list[str]
    cut: bool


@dataclass(frozen=True)
class ContextualSimilarity(Tabular):
    """The cosines between a word's uses in context.

    `scores[i][j]` is the cosine of `uses[i]` and `uses[j]`.
    """

    transformer: str
    word: str
    layer: int
    uses: list[Use]
    scores: list[list[float]]


@operation
def similarity(
    transformer: RemoteEncoder,
    word: Annotated[Word, "A word or phrase."],
    sentences: Annotated[Texts, "Sentences that have the word, in any letter case.", Served(64)],
    *,
    layer: Annotated[
        int | None,
        "The layer to read. 0 is the input's, which knows no context. Default: the last.",
        Ge(0),
        Served(1_000),
    ] = None,
) -> ContextualSimilarity:
    """Compare one word's uses in several sentences, by a transformer such as BERT.

    A use's vector is the mean of its pieces' at `layer`.
    """
    check_unicode("word", [word])
    check_unicode("sentences", sentences)
    if not (word := word.strip()):
        raise InvalidRequest("word is blank. Give the word to compare.", "word")
    spans = [spans_of(word, sentence) for sentence in sentences]
    if [] in spans:
        at = spans.index([])
        raise InvalidRequest(
            f"Sentence {at + 1} does not have {word!r} as a whole word. "
            "Each must have it in this form, in any letter case.",
            "sentences",
            sentence=at,
        )
    occurrences = [(at, start, end) for at, found in enumerate(spans) for start, end in found]
    check_limit("sentences", len(occurrences), MAX_USES, "uses of the word")
    if len(occurrences) < 2:
        raise InvalidRequest(f"Give at least two uses of {word!r} to compare.", "sentences")
    read = transformer.remote.call("in_context", list(sentences), spans, layer)
    uses = [
        Use(at, start, end, *_excerpt(sentences[at], start, end), pieces=pieces, cut=cut)
        for (at, start, end), pieces, cut in zip(
            occurrences, read["pieces"], read["cut"], strict=True
        )
    ]
    units = normalised(read["vectors"])
    scores = (units @ units.T).clip(-1, 1).tolist()
    return ContextualSimilarity(transformer.name, word, read["layer"], uses, scores)


def _excerpt(sentence: str, start: int, end: int) -> tuple[str, str, str]:
    """What comes before a use, the use, and what follows. An ellipsis marks a cut."""
    before, after = sentence[max(0, start - MARGIN) : start], sentence[end : end + MARGIN]
    if start > MARGIN:
        before = ELLIPSIS + before[(_word_edges(before) or [1])[0] :].lstrip()
    if end + MARGIN < len(sentence):
        after = after[: (_word_edges(after) or [MARGIN - 1])[-1]].rstrip() + ELLIPSIS
    return before, sentence[start:end], after


def _word_edges(text: str) -> list[int]:
    """Where a text can be cut: at its inner spaces, or in a script without any, between words."""
    edges = SPACE.finditer(text) if SPACE.search(text.strip()) else BOUNDARY.finditer(text)
    return [edge.start() for edge in edges if 0 < edge.start() < len(text)]
