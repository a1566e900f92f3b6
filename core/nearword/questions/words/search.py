"""Search: the words nearest to a sum of words, texts and vectors."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np

from nearword.parts.loaded import AskedModel, LoadedModel
from nearword.questions.words.embeddings import TextVector, embed, known_text_vector
from nearword.questions.words.filters import Among, Exact, MaxRank, MinCount, candidate_rows
from nearword.questions.words.neighbors import Neighbor, listed_neighbors, neighbors
from nearword.questions.words.sums import Sign, parse_sum
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.operation import operation
from nearword.runtime.parameters import (
    MAX_SERVED_WORDS,
    Count,
    Metavar,
    Served,
    Text,
    Texts,
)
from nearword.runtime.tabular import Tabular
from nearword.vectors.index.search import scan
from nearword.vectors.segmenting import Segmenter
from nearword.vectors.space import Space, lengths, normalised

Vector = Annotated[Sequence[float], Served(100_000)]
# A word, a text or a vector.
Item = Annotated[Text | Vector, Metavar("WORD")]
Items = Annotated[Sequence[Item], Served(MAX_SERVED_WORDS)] | Text | Vector

# A sum of unit vectors that is shorter than this is rounding error.
MIN_QUERY_NORM = 1e-5


@dataclass(frozen=True)
class SearchTerm:
    """How one term of a query was read. A vector has no `text`.

    A `word` is one entry of the vocabulary, and a `text` is the mean of its words.
    """

    text: str | None
    sign: Sign
    read_as: Literal["word", "text", "vector"]


@dataclass(frozen=True)
class SearchResult(Tabular):
    """The words nearest to a query, the closest first. The query's own words are left out.

    `missing` lists its unknown terms, and the unknown words of its texts and of `among`.
    `composed` lists its words that are outside the vocabulary, whose vectors were made from their
    n-grams. `terms` says how the query was read.
    """

    neighbors: list[Neighbor]
    missing: list[str]
    composed: list[str]
    terms: list[SearchTerm]


@operation
def search(
    model: AskedModel,
    positive: Annotated[Items, "The words, texts and vectors to add."] = (),
    negative: Annotated[Items, "Those to subtract."] = (),
    k: Count = 10,
    *,
    query: Annotated[
        Text | Texts,
        "A typed sum of words and texts, such as paris - france + italy.",
    ] = (),
    exact: Exact = False,
    max_rank: MaxRank = None,
    min_count: MinCount = None,
    among: Among = None,
) -> SearchResult:
    """The words nearest to a phrase, a text, or a sum of words, texts and vectors.

    Each term is scaled to length 1. Only a search for one stored word or one vector may ask the
    index, whose recall is measured on words. Any other is exact.

    Example:
        >>> model.search(query="king - man + woman", k=1).neighbors[0].word
        'queen'
    """
    space, segmenter = model.space, Segmenter(model.space)
    signed: list[tuple[Sign, Item]] = [*parse_sum(query, space.find)]
    signed += [("+", item) for item in _listed(positive)]
    signed += [("-", item) for item in _listed(negative)]
    terms = [_term(model, sign, item) for sign, item in signed]
    positive, negative = ([item for sign, item in signed if sign == side] for side in "+-")
    if not (positive or negative):
        raise InvalidRequest("Give a word, a text or a vector to search for.", "positive")
    if (
        len(positive) == 1
        and not negative
        and isinstance(word := positive[0], str)
        and word in model
    ):
        near = neighbors(
            model, word, k, exact=exact, max_rank=max_rank, min_count=min_count, among=among
        )
        return SearchResult(near.neighbors, near.missing, [], terms)
    unfiltered = not exact and max_rank is None and min_count is None and among is None
    if len(positive) == 1 and not negative and not isinstance(positive[0], str) and unfiltered:
        return nearest_to_each([unit_query(space, positive[0], "positive")], model, k)[0]
    candidates, missing = candidate_rows(space, max_rank, min_count, among)
    # A list answers for its known items, if it has any. A typed sum that subtracts needs them all.
    unknown = [] if query and negative else _unknown(model, [*positive, *negative])
    positive, negative = (_without(side, unknown) or side for side in (positive, negative))
    added = [_item_vector(model, segmenter, item, "positive") for item in positive]
    taken = [_item_vector(model, segmenter, item, "negative") for item in negative]
    total = np.sum([*(item.unit for item in added), *(-item.unit for item in taken)], axis=0)
    if lengths(total) < MIN_QUERY_NORM:
        raise InvalidRequest(
            "The items add up to zero, which is near to no word. Leave out those that cancel.",
            "negative" if negative else "positive",
        )
    items = added + taken
    own_rows = {row for item in items for row in item.rows}
    (rows,), (scores,) = scan(space, normalised(total)[None], k + len(own_rows), candidates)
    return SearchResult(
        listed_neighbors(space, rows, scores, own_rows)[:k],
        list(dict.fromkeys(unknown + [word for item in items for word in item.missing] + missing)),
        list(dict.fromkeys(word for item in items for word in item.composed)),
        terms,
    )


def nearest_to_each(queries: Sequence[Floats], model: LoadedModel, k: int) -> list[SearchResult]:
    """`search` for each of several unit vectors, in one search of the index."""
    found = model.index.search(np.array(queries), min(k, len(model)))
    return [
        SearchResult(
            listed_neighbors(model.space, rows, scores, ()), [], [], [_term(model, "+", ())]
        )
        for rows, scores in zip(*found, strict=True)
    ]


def unit_query(space: Space, item: Sequence[float], param: str) -> Floats:
    """A user's vector, checked and scaled to length 1."""
    vector = np.array(item, np.float64)
    if vector.shape != (space.dim,):
        raise InvalidRequest(
            f"A vector in {param} has {vector.size:,} numbers, and this model's have "
            f"{space.dim:,}. Give one from the same model.",
            param,
        )
    if not 0 < (largest := np.abs(vector).max()) < math.inf:
        raise InvalidRequest(
            f"A vector in {param} is all zeros or is not finite, so it has no direction.", param
        )
    vector /= largest  # Or its squares might overflow or vanish.
    return (vector / math.sqrt(vector @ vector)).astype(np.float32)


def _listed(items: Items) -> list[Item]:
    """The items as a list, where one alone is a list of one."""
    listed: list[Any] = [items] if isinstance(items, str) else list(items)
    return [listed] if listed and isinstance(listed[0], numbers.Real) else listed


def _term(model: LoadedModel, sign: Sign, item: Item) -> SearchTerm:
    if not isinstance(item, str):
        return SearchTerm(None, sign, "vector")
    return SearchTerm(item, sign, "word" if item in model else "text")


def _unknown(model: LoadedModel, items: Sequence[Item]) -> list[str]:
    """The items that are texts with no known word."""
    texts = [item for item in items if isinstance(item, str) and item.strip() and item not in model]
    vectors = list(embed(model, texts).vectors) if texts else []
    return [text for text, vector in zip(texts, vectors, strict=True) if not vector.any()]


def _without(items: Sequence[Item], texts: Sequence[str]) -> list[Item]:
    unwanted = set(texts)
    return [item for item in items if not (isinstance(item, str) and item in unwanted)]


def _item_vector(model: LoadedModel, segmenter: Segmenter, item: Item, param: str) -> TextVector:
    if isinstance(item, str):
        return known_text_vector(model, segmenter, item, param)
    return TextVector(unit_query(model.space, item, param))
