"""Score models' `embed` on a file of the STS benchmark (Spearman) and on Cranfield (nDCG@10).

nearword import --from-transformer sentence-transformers/all-MiniLM-L6-v2 --out minilm
python -m benchmarks.static_embeddings stsb-en-test.csv CRANFIELD_FOLDER minilm [MODEL...]
"""

import csv
import sys
from pathlib import Path

from scipy.stats import spearmanr

import nearword
from benchmarks.cranfield import Cranfield
from benchmarks.report import print_markdown


def main(pairs, data, *directories):
    with Path(pairs).open(newline="", encoding="utf-8") as file:
        firsts, seconds, ratings = zip(*csv.reader(file), strict=True)
    collection = Cranfield(Path(data))
    rows = [["BM25", "", f"{collection.ndcg(collection.bm25()).mean():.3f}"]]
    for directory in map(Path, directories):
        model = nearword.load(directory)
        first, second, queries, documents = (
            model.embed(texts).vectors
            for texts in (firsts, seconds, collection.queries, collection.documents)
        )
        rho = spearmanr((first * second).sum(axis=1), list(map(float, ratings))).statistic
        ndcg = collection.ndcg(queries @ documents.T).mean()
        size = sum(file.stat().st_size for file in directory.iterdir() if file.is_file())
        rows.append([directory.name, f"{rho:.4f}", f"{ndcg:.4f}", f"{size / 1e6:.1f}"])
    print_markdown(["Model", "STS-B", "Cranfield", "MB"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
