"""Search: the words nearest to a sum of words, texts and vectors."""

import math
import numbers
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nearword.parts.loaded import LoadedModel
from nearword.questions.words.embeddings import TextVector, known_text_vector
from nearword.questions.words.filters import candidate_rows
from nearword.questions.words.neighbors import Neighbor, listed_neighbors, neighbors
from nearword.runtime.arrays import Floats
from nearword.runtime.errors import InvalidRequest, check_at_least
from nearword.runtime.operation import operation
from nearword.runtime.tabular import Tabular
from nearword.vectors.index.search import scan
from nearword.vectors.segmenting import Segmenter
from nearword.vectors.space import Space, lengths, normalised

# A word, a text or a vector.
Item = str | Collection[float]

# A sum of unit vectors that is shorter than this is rounding error.
MIN_QUERY_LENGTH = 1e-5


@dataclass(frozen=True)
class SearchResult(Tabular):
    """The words nearest to a query, the closest first. The query's own words are left out.

    `missing` lists the unknown words of its texts and of `among`. `composed` lists its words that
    are outside the vocabulary, whose vectors were made from their n-grams.
    """

    neighbors: list[Neighbor]
    missing: list[str]
    composed: list[str]


@operation
def search(
    model: LoadedModel,
    positive: Iterable[Item] | Item = (),
    negative: Iterable[Item] | Item = (),
    k: int = 10,
    *,
    exact: bool = False,
    max_rank: int | None = None,
    min_count: float | None = None,
    among: Sequence[str] | None = None,
) -> SearchResult:
    """The `k` words nearest to the sum of the `positive` items, less the `negative` ones.

    An item is a word, a text or a vector, and is scaled to length 1. Only a search for one stored
    word or one vector may ask the index, whose recall is measured on words. Any other is exact.
    """
    check_at_least("k", k, 1)
    space, segmenter = model.space, Segmenter(model.space)
    positive, negative = _listed(positive, "positive"), _listed(negative, "negative")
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
        return SearchResult(near.neighbors, near.missing, [])
    unfiltered = not exact and max_rank is None and min_count is None and among is None
    if len(positive) == 1 and not negative and not isinstance(positive[0], str) and unfiltered:
        return nearest_to_each([unit_query(space, positive[0], "positive")], model, k)[0]
    candidates, missing = candidate_rows(space, max_rank, min_count, among)
    added = [_item_vector(model, segmenter, item, "positive") for item in positive]
    taken = [_item_vector(model, segmenter, item, "negative") for item in negative]
    query = np.sum([*(item.unit for item in added), *(-item.unit for item in taken)], axis=0)
    if lengths(query) < MIN_QUERY_LENGTH:
        raise InvalidRequest(
            "The items add up to zero, which is near to no word. Leave out those that cancel.",
            "negative" if negative else "positive",
        )
    items = added + taken
    own_rows = {row for item in items for row in item.rows}
    (rows,), (scores,) = scan(space, normalised(query)[None], k + len(own_rows), candidates)
    return SearchResult(
        listed_neighbors(space, rows, scores, own_rows)[:k],
        list(dict.fromkeys([word for item in items for word in item.missing] + missing)),
        list(dict.fromkeys(word for item in items for word in item.composed)),
    )


def nearest_to_each(queries: Sequence[Floats], model: LoadedModel, k: int) -> list[SearchResult]:
    """`search` for each of several unit vectors, in one search of the index."""
    found = model.index.search(np.array(queries), min(k, len(model)))
    return [
        SearchResult(listed_neighbors(model.space, rows, scores, ()), [], [])
        for rows, scores in zip(*found, strict=True)
    ]


def unit_query(space: Space, item: Collection[float], param: str) -> Floats:
    """A user's vector, checked and scaled to length 1."""
    try:
        vector = np.array(list(item), np.float64)
    except (TypeError, ValueError):  # An iterator's items have not been checked.
        raise InvalidRequest(f"An item of {param} is neither a text nor a vector.", param) from None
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


def _listed(items: Iterable[Item] | Item, param: str) -> list[Item]:
    """The items as a list, where one alone is a list of one."""
    if isinstance(items, Mapping):
        raise InvalidRequest(
            f"{param} takes no weights. Give a list, or a weighted sum's vector.", param
        )
    listed: list[Any] = [items] if isinstance(items, str) else list(items)
    return [listed] if listed and isinstance(listed[0], numbers.Real) else listed


def _item_vector(model: LoadedModel, segmenter: Segmenter, item: Item, param: str) -> TextVector:
    if isinstance(item, str):
        return known_text_vector(model, segmenter, item, param)
    return TextVector(unit_query(model.space, item, param))
