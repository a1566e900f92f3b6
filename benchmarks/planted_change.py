"""Does `compare` find words whose use was changed on purpose?

The corpus's documents are dealt into two halves. In the second, pairs of equally common words
change places, so a perfect comparison lists exactly those words first.

    python -m benchmarks.planted_change CORPUS
"""

import argparse
import re
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.report import print_markdown
from nearword.files import find_sources
from nearword_trainer import train

COUNTS = (3_000, 300, 100, 30)
PAIRS_A_COUNT = 5
WORD = re.compile(r"\w+")


def halves(corpus: str) -> list[str]:
    documents: list[str] = []
    for source in find_sources([corpus]):
        with source.open_text() as file:
            documents += file.read().lower().split("\n\n")
    return ["\n\n".join(documents[side::2]) for side in (0, 1)]


def choose(texts: list[str]) -> dict[int, list[str]]:
    """For each count, random words among those seen about that often in both halves."""
    first, second = (Counter(match[0] for match in WORD.finditer(text)) for text in texts)
    both = {word: count for word, count in (first & second).items() if word.isalpha()}
    random, chosen = np.random.default_rng(0), {}
    for count in COUNTS:
        nearest = sorted(both, key=lambda word: abs(both[word] - count))[:100]
        chosen[count] = random.choice(nearest, 2 * PAIRS_A_COUNT, replace=False).tolist()
    return chosen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="raw text, with a blank line between documents")
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    texts = halves(given.corpus)
    chosen = choose(texts)
    swap = {a: b for words in chosen.values() for a, b in zip(words, words[::-1], strict=True)}
    texts[1] = WORD.sub(lambda match: swap.get(match[0], match[0]), texts[1])
    with TemporaryDirectory() as folder:
        models = []
        for name, text in zip("ab", texts, strict=True):
            (file := Path(folder, f"{name}.txt")).write_text(text, encoding="utf-8")
            models.append(train(file, Path(folder, name), index="exact", threads=given.threads))
        first = [found.word for found in models[0].compare(models[1], k=len(swap)).words]
        rows = []
        for count, words in chosen.items():
            result = models[0].compare(models[1], words=words)
            score = np.median([found.score for found in result.words])
            rows.append(
                [f"{count:,}", f"{len({*words} & {*first})} of {len(words)}", f"{score:.1f}"]
            )
    print_markdown(["Count in each half", f"In the first {len(swap)}", "Median score"], rows)
    print(
        f"Of {result.compared:,} words. Listed but not planted:",
        *(w for w in first if w not in swap),
    )


if __name__ == "__main__":
    main()
