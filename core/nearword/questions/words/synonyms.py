"""Candidate synonyms for a search engine: close neighbours that pass the user's filters."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le

from nearword.parts.loaded import AskedModel, LoadedModel
from nearword.questions.scored_word import ScoredWord
from nearword.questions.words.filters import MaxRank, MinCount, rank_limit
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.cancellation import check_cancelled
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Metavar, Served, Words
from nearword.runtime.progress import Progress, Step
from nearword.runtime.progress_bar import in_notebook
from nearword.runtime.tabular import Tabular
from nearword.vectors.index.search import scan

BATCH = 2000
# With more words than this ruled out, scanning the rest beats asking the index for extra.
MAX_EXCLUDED_FOR_INDEX = 100


@dataclass(frozen=True, kw_only=True)
class SynonymFilters:
    """Which neighbours count as synonyms."""

    threshold: Annotated[
        float, "The minimum cosine of a synonym.", Ge(-1), Le(1), Metavar("COSINE")
    ] = 0.7
    mutual: Annotated[bool, "Keep a pair only if each is among the other's `k` nearest."] = False
    allow: Annotated[Words | None, "Offer only these words as synonyms."] = None
    deny: Annotated[Words | None, "Leave these words out, on either side."] = None
    max_rank: MaxRank = None
    min_count: MinCount = None


@dataclass(frozen=True)
class WordSynonyms:
    """One word and its candidate synonyms, the closest first."""

    word: str
    synonyms: list[ScoredWord]


@dataclass(frozen=True)
class Synonyms(Tabular, by="query"):
    """Candidate synonyms for some words.

    `missing` lists the unknown words of `words` and `allow`.
    """

    results: list[WordSynonyms]
    missing: list[str]


@operation(options=[SynonymFilters])
def synonyms(
    model: AskedModel,
    words: Annotated[
        Words | None, "The words to find synonyms for. Default: all that pass the filters."
    ] = None,
    k: Annotated[int, "The most synonyms for a word.", Ge(1), Served(100)] = 5,
    *,
    progress: Progress = in_notebook,
    **options: Any,
) -> Synonyms:
    """Candidate synonyms for a search engine. Antonyms are neighbours too: review the result.

    Without `words`, the result has only the words that have a synonym.
    """
    space, filters = model.space, SynonymFilters(**options)
    asked, allowed = space.known(words or []), space.known(filters.allow or [], "allow")
    denied = set(space.known(filters.deny or [], "deny").rows)
    pool = np.arange(rank_limit(space, filters.max_rank, filters.min_count))
    pool = pool if filters.allow is None else np.intersect1d(pool, allowed.rows)
    pool = np.setdiff1d(pool, [*denied])
    headwords = pool.tolist() if words is None else [r for r in asked.rows if r not in denied]
    headwords = list(dict.fromkeys(headwords))
    search = _PoolSearch(model, pool.astype(np.int64), k, progress)
    close = {
        headword: [(row, score) for row, score in found if score >= filters.threshold]
        for headword, found in search.nearest(headwords).items()
    }
    if filters.mutual:
        back = search.nearest([row for found in close.values() for row, _ in found])
        close = {
            headword: [
                (row, score) for row, score in found if _is_mutual(headword, score, back[row], k)
            ]
            for headword, found in close.items()
        }
    vocabulary = space.vocabulary
    results = [
        WordSynonyms(
            vocabulary[headword], [ScoredWord(vocabulary[row], score) for row, score in found]
        )
        for headword, found in close.items()
        if found or words is not None
    ]
    return Synonyms(results, list(dict.fromkeys(asked.missing + allowed.missing)))


def _is_mutual(headword: int, score: float, nearest: list[tuple[int, float]], k: int) -> bool:
    """Whether the headword is among a synonym's own `k` nearest.

    Its score counts too, because the headword itself need not pass the filters.
    """
    return len(nearest) < k or score > nearest[-1][1] or any(row == headword for row, _ in nearest)


class _PoolSearch:
    """The `k` nearest rows of a pool, worked out once for each row asked about."""

    def __init__(self, model: LoadedModel, pool: Ints, k: int, progress: Progress) -> None:
        self._model, self._pool, self._k, self._progress = model, pool, k, progress
        self._found: dict[int, list[tuple[int, float]]] = {}

    def nearest(self, rows: list[int]) -> dict[int, list[tuple[int, float]]]:
        new = np.array(sorted({*rows} - self._found.keys()), np.int64)
        for start in range(0, len(new), BATCH):
            check_cancelled()
            batch = new[start : start + BATCH]
            others, scores = self._search(batch)
            usable = np.isin(others, self._pool) & (others != batch[:, None])
            for row, *found, keep in zip(batch.tolist(), others, scores, usable, strict=True):
                kept = (values[keep][: self._k].tolist() for values in found)
                self._found[row] = list(zip(*kept, strict=True))
            self._progress(Step("Finding synonyms", start + len(batch), len(new)))
        return {row: self._found[row] for row in rows}

    def _search(self, rows: Ints) -> tuple[Ints, Floats]:
        space = self._model.space
        ruled_out = len(space) - len(self._pool)
        if ruled_out <= MAX_EXCLUDED_FOR_INDEX:
            return self._model.index.neighbors_of_each(rows, self._k + ruled_out)
        return scan(space, space.unit(rows), self._k + 1, self._pool)
