"""Candidate synonyms for a search engine: forms of a word, and its close neighbours."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import regex
from annotated_types import Ge, Le

from nearword.parts.collocates import open_collocates
from nearword.parts.loaded import AskedModel, LoadedModel
from nearword.questions.scored_word import ScoredWord
from nearword.questions.words.filters import MaxRank, MinCount, rank_limit
from nearword.questions.words.forms import WordForms, are_spelt_alike, differ_by_a_letter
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
# The least cosine of a neighbour that is not a regular form, unless `threshold` is given.
MIN_NEIGHBOR_COSINE = 0.7
# Also with its unit or sign: `4gb`, `2nd`, `$5`.
NUMBER = regex.compile(r"\P{L}*\p{N}")


@dataclass(frozen=True, kw_only=True)
class SynonymFilters:
    """Which words count as synonyms."""

    threshold: Annotated[
        float | None,
        "The minimum cosine. Default: above chance for a regular form, else "
        f"{MIN_NEIGHBOR_COSINE}.",
        Ge(-1),
        Le(1),
        Metavar("COSINE"),
    ] = None
    mutual: Annotated[bool, "Keep a pair only if each is among the other's `k` nearest."] = False
    allow: Annotated[Words | None, "Offer only these words as synonyms."] = None
    deny: Annotated[Words | None, "Leave these words out, on either side."] = None
    max_rank: MaxRank = None
    min_count: MinCount = None


@dataclass(frozen=True)
class Synonym(ScoredWord):
    """A candidate. Its `kind` is "form" for a form or spelling of the word, and else "word".

    It is `safe` if a search engine can use it without review.
    """

    kind: Literal["form", "word"]
    safe: bool


@dataclass(frozen=True)
class WordSynonyms:
    """One word and its candidate synonyms, the closest first."""

    word: str
    synonyms: list[Synonym]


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
    review: Annotated[
        bool | None, "Also list candidates that are not safe. Default: if `threshold` is given."
    ] = None,
    progress: Progress = in_notebook,
    **options: Any,
) -> Synonyms:
    """Synonyms for a search engine: each word's forms and spellings, and other words to review.

    Other words may be antonyms or rivals, so none is safe. Numbers are left out, and so are words
    that often stand together. Without `words`, the result has only the words that have a synonym.
    """
    space, filters = model.space, SynonymFilters(**options)
    review = filters.threshold is not None if review is None else review
    asked, allowed = space.known(words or []), space.known(filters.allow or [], "allow")
    denied = set(space.known(filters.deny or [], "deny").rows)
    pool = np.arange(rank_limit(space, filters.max_rank, filters.min_count))
    pool = pool if filters.allow is None else np.intersect1d(pool, allowed.rows)
    pool = np.setdiff1d(pool, [*denied])
    headwords = pool.tolist() if words is None else [r for r in asked.rows if r not in denied]
    search, offered = _PoolSearch(model, pool.astype(np.int64), k, progress), set(pool.tolist())
    close = {
        headword: {
            row: found
            for row, found in _candidates(model, headword, nearest, filters.threshold).items()
            if row in offered and (found.safe or review)
        }
        for headword, nearest in search.nearest(headwords).items()
    }
    if filters.mutual:
        back = search.nearest([*close, *(row for found in close.values() for row in found)])
        close = {
            headword: {
                row: found[row]
                for row, score in back[headword]
                if row in found and _is_mutual(headword, score, back[row], k)
            }
            for headword, found in close.items()
        }
    results = [
        WordSynonyms(space.vocabulary[headword], _best(found.values(), k))
        for headword, found in close.items()
        if found or words is not None
    ]
    return Synonyms(results, list(dict.fromkeys(asked.missing + allowed.missing)))


def _candidates(
    model: LoadedModel, headword: int, nearest: list[tuple[int, float]], threshold: float | None
) -> dict[int, Synonym]:
    """A word's regular forms and those of its neighbours that may be synonyms, by their rows."""
    vocabulary, collocates = model.space.vocabulary, model.opened(open_collocates)
    word, found = vocabulary[headword], {}
    for row, score in nearest:
        other = vocabulary[row]
        too_far = score < (MIN_NEIGHBOR_COSINE if threshold is None else threshold)
        if too_far or NUMBER.match(word) or NUMBER.match(other):
            continue
        # A lower `threshold` lists more to review, but makes nothing safe.
        is_close = score >= MIN_NEIGHBOR_COSINE
        if are_spelt_alike(word, other):
            found[row] = Synonym(other, score, "form", is_close)
        elif collocates and collocates.together(headword, row):
            continue
        elif differ_by_a_letter(word, other):
            # Only their use tells a second spelling from a word that is set against the first.
            found[row] = Synonym(other, score, "form", is_close and collocates is not None)
        else:
            found[row] = Synonym(other, score, "word", False)
    for row, score in model.opened(WordForms).of(headword).items():
        if threshold is None or score >= threshold:
            found[row] = Synonym(vocabulary[row], score, "form", True)
    return found


def _best(candidates: Iterable[Synonym], k: int) -> list[Synonym]:
    """At most `k` candidates, the closest first. A doubtful one never displaces a safe one."""
    kept = sorted(candidates, key=lambda found: (not found.safe, -found.score))[:k]
    return sorted(kept, key=lambda found: -found.score)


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
