"""Score BM25 on Cranfield with the rules that a default model of its abstracts exports.

The defaults were tuned on the odd queries. It needs `pip install snowballstemmer`.

python -m benchmarks.synonyms CRANFIELD_FOLDER WORK_FOLDER [SEED...]
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
import snowballstemmer

import nearword
from benchmarks.cranfield import Cranfield
from benchmarks.report import print_markdown
from nearword_trainer import train


def exported_rules(documents, folder, seed):
    model = train(texts=documents, out=folder / f"m{seed}", seed=seed, threads=1, overwrite=True)
    (file,) = nearword.export(model, folder / f"rules-{seed}.txt", format="solr", overwrite=True)
    rules = (line.split(" => ") for line in file.read_text().splitlines())
    return {word: others.split(", ") for word, others in rules}


def main(data, work, *seeds):
    collection, rows = Cranfield(Path(data)), []
    exported = [exported_rules(collection.documents, Path(work), int(s)) for s in seeds or [1]]
    for name, stem in [("No", str), ("Porter", cache(snowballstemmer.stemmer("porter").stemWord))]:
        for label, runs in [("None", [{}]), ("Default", exported)]:
            scores = np.array([collection.ndcg(collection.bm25(rules, stem)) for rules in runs])
            halves = [f"{part.mean():.4f}" for part in (scores[:, ::2], scores[:, 1::2], scores)]
            rows.append([name, label, *halves, " ".join(f"{s:.4f}" for s in scores.mean(axis=1))])
    print_markdown(["Stemming", "Rules", "Odd queries", "Even queries", "All", "By seed"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
