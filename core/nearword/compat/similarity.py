"""The similarity and distance methods of a `KeyedVectors`. Every search is exact."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from nearword.compat.lookup import KEY_TYPES, Key, VectorLookup
from nearword.questions.words.analogy import cosmul
from nearword.runtime.arrays import Array, Floats
from nearword.vectors.index.search import top_k
from nearword.vectors.space import Matrix, lengths, normalised

# Keys with their scores, or with `topn=None` every key's score in one array.
Ranking = list[tuple[Any, float]] | Floats

log = logging.getLogger("nearword")


class VectorSimilarity(VectorLookup):
    """Vectors by key, with their cosines. A zero vector's cosine with anything is 0."""

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
    ) -> Ranking:
        """The keys nearest to the sum of `positive` less `negative`, other than those given.

        An item is a key, a vector, or a pair of either and its weight. It lists `topn` keys, or
        with None gives every score. Only the first `restrict_vocab` rows are searched, or those
        from `clip_start` to `clip_end`. An `indexer`, such as gensim's for Annoy, searches instead.
        """
        weighted = [
            (item, sign) if isinstance(item, (*KEY_TYPES, np.ndarray)) else (item[0], item[1])
            for sign, items in ((1, positive), (-1, negative))
            for item in _as_list(items)
        ]
        items, weights = [item for item, _ in weighted], [weight for _, weight in weighted]
        query = self.get_mean_vector(items, weights, post_normalize=True, ignore_missing=False)
        if indexer is not None and topn is not None:
            return indexer.most_similar(query, topn)
        rows = slice(0, restrict_vocab) if restrict_vocab else slice(clip_start, clip_end or None)
        return self._ranking(self._cosines(query, rows), topn, items, rows.start)

    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Ranking:
        """Like `most_similar`, by 3CosMul (Levy and Goldberg 2014)."""
        positive, negative = _as_list(positive), _as_list(negative)
        if not positive:
            raise ValueError("cannot compute similarity with no input")

        items, rows = positive + negative, slice(restrict_vocab or None)
        queries = (self._vector_of(item, norm=True) for item in items)
        cosines = np.array([self._cosines(query, rows) for query in queries], np.float32)
        scores = cosmul(cosines[: len(positive)], cosines[len(positive) :])
        return self._ranking(scores, topn, items)

    def similar_by_key(
        self, key: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Ranking:
        """The `topn` keys nearest to one key, among the first `restrict_vocab`."""
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(
        self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Ranking:
        """The same as `similar_by_key`."""
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: Array, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Ranking:
        """The `topn` keys nearest to a vector, among the first `restrict_vocab`."""
        return self.most_similar([np.asarray(vector)], topn=topn, restrict_vocab=restrict_vocab)

    def most_similar_to_given(self, key1: Key, keys_list: Sequence[Key]) -> Key:
        """The one of `keys_list` that is nearest to `key1`."""
        return max(keys_list, key=lambda key: self.similarity(key1, key))

    def similarity(self, w1: Key, w2: Key) -> np.floating[Any]:
        """The cosine of two keys."""
        return _cosine(self[w1], self[w2])

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> np.floating[Any]:
        """The cosine of the mean vectors of two lists of keys."""
        if not len(ws1) or not len(ws2):
            raise ZeroDivisionError("At least one of the passed list is empty.")
        return _cosine(*(self.get_mean_vector(keys, pre_normalize=False) for keys in (ws1, ws2)))

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """A cosine as a share of the sum of `wa`'s `topn` highest (Leeuwenberg et al. 2016)."""
        if not (nearest := [score for _, score in self.similar_by_key(wa, topn)]):
            raise ValueError("Cannot calculate relative cosine similarity without similar words.")
        return float(self.similarity(wa, wb)) / sum(nearest)

    @staticmethod
    def cosine_similarities(vector_1: Array, vectors_all: Array) -> Floats:
        """The cosine of one vector with each row of a matrix."""
        vector, matrix = np.asarray(vector_1), np.asarray(vectors_all)
        return Matrix(matrix, lengths(matrix)).cosines(normalised(vector))

    def distance(self, w1: Key, w2: Key) -> np.floating[Any]:
        """1 less the cosine of two keys."""
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: Key | Array, other_words: Iterable[Key] = ()) -> Floats:
        """The distance to each of `other_words`, or to every key."""
        rows = list(map(self.get_index, () if other_words is None else other_words))
        return 1 - self._cosines(normalised(self._vector_of(word_or_vector)), rows or slice(None))

    def closer_than(self, key1: Key, key2: Key) -> list[Any]:
        """The keys that are nearer to `key1` than `key2` is."""
        distances = self.distances(key1)
        closer = distances < distances[self.get_index(key2)]
        closer[self.get_index(key1)] = False
        return [self.index_to_key[row] for row in np.flatnonzero(closer)]

    words_closer_than = closer_than

    def rank(self, key1: Key, key2: Key) -> int:
        """The place of `key2` among `key1`'s neighbours, from 1."""
        return 1 + len(self.closer_than(key1, key2))

    def rank_by_centrality(
        self, words: Iterable[Key], use_norm: bool = True
    ) -> list[tuple[np.floating[Any], Any]]:
        """Each known word after its closeness to their mean. `use_norm` takes unit vectors."""
        if not (known := self._known(words)):
            raise ValueError("cannot select a word from an empty list")
        vectors = normalised(self[known]) if use_norm else self[known]
        closeness = vectors @ normalised(vectors.mean(axis=0))
        return sorted(zip(closeness, known, strict=True), reverse=True)

    def doesnt_match(self, words: Iterable[Key]) -> Any:
        """The word that is furthest from the mean of them all."""
        _, word = self.rank_by_centrality(words)[-1]
        return word

    def wmdistance(
        self, document1: Iterable[Key], document2: Iterable[Key], norm: bool = True
    ) -> float:
        """Word Mover's Distance (Kusner et al. 2015) between two lists of keys.

        `norm` takes unit vectors. It is infinite if a document has no known word.
        """
        from scipy.spatial.distance import cdist

        bags = [Counter(word for word in text if word in self) for text in (document1, document2)]
        if not all(bags):
            log.warning("A document has no word in the vocabulary, so the distance is infinite.")
            return float("inf")
        costs = cdist(*([self.get_vector(word, norm) for word in bag] for bag in bags))
        return _transport_cost(costs, *(np.array([*bag.values()]) / bag.total() for bag in bags))

    def _vector_of(self, item: Any, norm: bool = False) -> Array:
        return self.get_vector(item, norm) if isinstance(item, KEY_TYPES) else np.asarray(item)

    def _known(self, words: Iterable[Key]) -> list[Key]:
        words = list(words)
        if missing := [word for word in words if word not in self]:
            log.warning(f"Not in the vocabulary, so left out: {missing}")
        return [word for word in words if word in self]

    def _cosines(self, query: Floats, rows: slice | list[int]) -> Floats:
        self.fill_norms()
        assert self.norms is not None
        return Matrix(self.vectors, self.norms).cosines(query, rows)

    def _ranking(
        self, scores: Floats, topn: int | None, given: list[Any], start: int = 0
    ) -> Ranking:
        """The best of `scores`, which begin at the row `start`, less the keys among `given`."""
        if topn is None:
            return scores
        if topn < 1:
            return []
        keys = (item for item in given if isinstance(item, KEY_TYPES) and self.has_index_for(item))
        own = [self.get_index(key) - start for key in keys]
        best = top_k(scores, int(topn), own).tolist()
        return [(self.index_to_key[start + at], float(scores[at])) for at in best]


def _as_list(items: Any) -> list[Any]:
    if isinstance(items, KEY_TYPES) or (isinstance(items, np.ndarray) and _is_vector(items)):
        return [items]
    return [] if items is None else list(items)


def _is_vector(array: Array) -> bool:
    return array.ndim == 1 and array.dtype.kind in "fiu"


def _cosine(a: Array, b: Array) -> np.floating[Any]:
    # In float64, so that a word's cosine with itself is exactly 1 once it is rounded.
    pair = np.array([a, b], np.float64)
    (first, product), (_, second) = pair @ pair.T
    return np.result_type(a, np.float32).type(product and product / np.sqrt(first * second))


def _transport_cost(costs: Floats, supply: Floats, demand: Floats) -> float:
    """The earth mover's distance, as a linear programme over the amount moved in each pair."""
    from scipy import sparse
    from scipy.optimize import linprog

    rows, columns = costs.shape
    leaving = sparse.kron(sparse.eye(rows), np.ones((1, columns)))
    arriving = sparse.kron(np.ones((1, rows)), sparse.eye(columns))
    totals = sparse.vstack([leaving, arriving])
    return float(linprog(costs.ravel(), A_eq=totals, b_eq=np.concatenate([supply, demand])).fun)
