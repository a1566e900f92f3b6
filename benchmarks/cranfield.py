"""The Cranfield collection, BM25 over it, and nDCG@10."""

import re
from collections import Counter, defaultdict

import numpy as np

K1, B = 1.2, 0.75
DISCOUNTS = 1 / np.log2(np.arange(2, 12))


class Cranfield:
    """The abstracts, queries and judgements in a folder. A gain is 5 less the grade."""

    def __init__(self, folder):
        self.documents = _texts(folder / "cran.all.1400")
        self.queries = _texts(folder / "cran.qry")
        self.gains = np.zeros((len(self.queries), len(self.documents)))
        for query, document, grade in np.loadtxt(folder / "cranqrel", int):
            self.gains[query - 1, document - 1] = 5 - grade if grade > 0 else 0

    def ndcg(self, scores):
        """Each query's nDCG@10, given its score for every document."""
        top = np.argsort(-scores, kind="stable")[:, :10]
        ideal = -np.sort(-self.gains)[:, :10]
        return np.take_along_axis(self.gains, top, 1) @ DISCOUNTS / (ideal @ DISCOUNTS)

    def bm25(self, rules=None, stem=str):
        """BM25's scores. A rule's words are one term, as in Lucene's SynonymQuery."""
        counts = defaultdict(lambda: np.zeros(len(self.documents)))
        for at, document in enumerate(self.documents):
            for term, count in Counter(map(stem, _tokens(document))).items():
                counts[term][at] = count
        lengths = sum(counts.values())
        saturation = K1 * (1 - B + B * lengths / lengths.mean())
        scores = np.zeros(self.gains.shape)
        for at, query in enumerate(self.queries):
            for word in _tokens(query):
                terms = [counts[term] for term in {*map(stem, (rules or {}).get(word, [word]))}]
                found, count = max(map(np.count_nonzero, terms)), sum(terms)
                idf = np.log(1 + (len(lengths) - found + 0.5) / (found + 0.5))
                scores[at] += idf * count / (count + saturation)
        return scores


def _texts(path):
    records = re.split(r"(?m)^\.I .*$", path.read_text())[1:]
    return [" ".join(record.split("\n.W", 1)[1].split()) for record in records]


def _tokens(text):
    return re.findall(r"[a-z0-9]+", text.lower())
