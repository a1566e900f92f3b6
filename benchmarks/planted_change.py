"""Does `compare` find nothing between random groups, and find words that were changed on purpose?

Placebos: the documents are split at random many times, and each split is tested against twenty of
the others. Power: in one group of an even split, equally common words change places in a share of
their uses. Beside the test stands the rule that a word's distance exceeds the noise of replicates.

    python -m benchmarks.planted_change CORPUS --work FOLDER [--tokens 1000000] [--algorithm ppmi]

The models are kept in FOLDER, so a run can be stopped and taken up again.
"""

import argparse
import csv
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import numpy as np

import nearword
from benchmarks.calibration import read_documents
from benchmarks.report import print_markdown
from nearword import Model
from nearword.questions.studies.profiles import score_words, shared_rows
from nearword.runtime.arrays import Ints
from nearword.text.tokenizer import Tokenizer
from nearword.vectors.space import Space
from nearword_trainer import train_split

LEVEL = 0.05
PLACEBOS = 20
REPLICATES = 3
BANDS = (5, 30, 100, 1_000, 10**9)
COUNTS = (30, 100, 300)
SHARES = (1.0, 0.5, 0.2)
PAIRS = 6

# A document is a list of lines, and a line a list of tokens.
Documents = list[list[list[str]]]


def tokenized(corpus: str, tokens: int) -> Documents:
    """The corpus's first documents, up to about this many tokens."""
    tokenize, documents = Tokenizer().tokenize, []
    for text in read_documents(corpus):
        documents.append([tokenize(line) for line in text.splitlines()])
        if (tokens := tokens - sum(map(len, documents[-1]))) <= 0:
            break
    return documents


def random_sides(documents: Documents, percent: int, seed: int) -> Ints:
    """0 for random documents that hold `percent` of the tokens, and 1 for the rest."""
    order = np.random.default_rng([seed, percent]).permutation(len(documents))
    ends = np.cumsum([sum(map(len, documents[at])) for at in order])
    return (ends > ends[-1] * percent / 100).astype(int)[np.argsort(order)]


def trained(documents: Documents, sides: Ints, out: Path, **options: Any) -> list[Model]:
    if not (out / "1" / "manifest.json").exists():
        texts = ("\n".join(map(" ".join, document)) for document in documents)
        with (table := out.with_suffix(".csv")).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("side", "text"), *zip(sides, texts, strict=True)])
        train_split(table, out, split_by="side", text_column="text", overwrite=True, **options)
        table.unlink()
    return [nearword.load(out / side) for side in "01"]


def as_placebo(other: Model, model: Model) -> Space:
    """Another split's model, with the rows of `model`, as a stored placebo has."""
    rows = {word: row for row, word in enumerate(other.words())}
    at, space = np.array([rows.get(word, -1) for word in model.words()]), other.space
    assert space.counts is not None
    return replace(
        space, vectors=space.vectors[at], norms=space.norms[at] * (at >= 0), counts=space.counts[at]
    )


def placebo_row(splits: list[list[Model]]) -> list[str]:
    """The first split has replicates, for the rule of noise."""
    small, uses, discoveries = [], [], 0
    for number, (a, b) in enumerate(splits):
        others = (splits[number + 1 :] + splits[:number])[:PLACEBOS]
        placebos = [(as_placebo(first, a), as_placebo(second, b)) for first, second in others]
        rows = np.array(shared_rows(a.space, b.space, 30_000, None))
        found = score_words(a.space, b.space, rows, np.ones(len(rows), bool), placebos)
        assert found.p_values is not None and found.q_values is not None
        scored = np.isfinite(found.scores)
        small += (found.p_values[scored] < LEVEL).tolist()
        uses += np.minimum(a.space.counts[rows[:, 0]], b.space.counts[rows[:, 1]])[scored].tolist()  # type: ignore[index]
        discoveries += bool((found.q_values[scored] < LEVEL).any())
    bands = [np.array(small)[np.digitize(uses, band) == 1] for band in pairwise(BANDS)]
    ranked = splits[0][0].compare(splits[0][1], k=30_000, neighbors=1).words
    ratios = np.array([found.distance / (found.noise or np.nan) for found in ranked])
    return [
        *(f"{band.mean():.1%}" for band in bands),
        f"{discoveries} of {len(splits)}",
        f"{np.mean(ratios > 1):.1%}",
        f"{np.nanmedian(ratios):.2f}",
    ]


def plant(
    documents: Documents, sides: Ints
) -> tuple[Documents, dict[tuple[int, float], list[str]]]:
    """Swap pairs of words on side 1, and name those of each count and share."""
    counts = [Counter[str](), Counter[str]()]
    for side, document in zip(sides, documents, strict=True):
        counts[side].update(token for line in document for token in line)
    free = {word: (counts[0][word], uses) for word, uses in counts[1].items() if word.isalpha()}
    random, chosen, swaps = np.random.default_rng(0), {}, {}
    for count in COUNTS:
        nearest = sorted(free, key=lambda word: max(abs(uses - count) for uses in free[word]))
        drawn = random.permutation(nearest[: 2 * PAIRS * len(SHARES)]).reshape(len(SHARES), -1)
        for share, words in zip(SHARES, drawn.tolist(), strict=True):
            chosen[count, share] = words
            swaps |= {a: (b, share) for a, b in zip(words, words[::-1], strict=True)}
        free = {word: uses for word, uses in free.items() if word not in swaps}

    def changed(word: str) -> str:
        return swaps[word][0] if word in swaps and random.random() < swaps[word][1] else word

    return [
        [list(map(changed, line)) for line in document] if side else document
        for side, document in zip(sides, documents, strict=True)
    ], chosen


def power_rows(documents: Documents, work: Path, options: dict[str, Any]) -> Iterator[list[str]]:
    sides = random_sides(documents, 50, 0)
    planted, chosen = plant(documents, sides)
    tested = trained(planted, sides, work / "planted", placebos=PLACEBOS, **options)
    ranked = trained(planted, sides, work / "ranked", placebos=0, replicates=REPLICATES, **options)
    tests, ranking = (a.compare(b, k=30_000, neighbors=1).words for a, b in (tested, ranked))
    significant = {found.word for found in tests if (found.p_value or 1) < LEVEL}
    discovered = {found.word for found in tests if (found.q_value or 1) < LEVEL}
    leading = {found.word for found in ranking[: round(LEVEL * len(ranking))]}
    for count, share in product(COUNTS, SHARES):
        words = set(chosen[count, share])
        hits = (
            f"{len(words & found)} of {len(words)}" for found in (significant, discovered, leading)
        )
        yield [str(count), f"{share:.0%}", *hits]
    false = discovered.difference(*chosen.values())
    yield ["Not planted", "", "", f"{len(false)} of {len(discovered)}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="raw text, with a blank line between documents")
    parser.add_argument("--work", type=Path, required=True, help="one for each corpus and setting")
    parser.add_argument("--tokens", type=int, default=1_000_000)
    parser.add_argument("--algorithm", default="sgns")
    parser.add_argument("--dim", type=int, default=50)
    parser.add_argument("--percents", type=int, nargs="*", default=[50, 60, 90])
    parser.add_argument("--splits", type=int, default=22, help=f"more than {PLACEBOS}")
    parser.add_argument("--no-power", action="store_true")
    parser.add_argument("--tuned", action="store_true", help="not the --textbook settings")
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    documents = tokenized(given.corpus, given.tokens)
    options = {"algorithm": given.algorithm, "dim": given.dim, "threads": given.threads}
    options |= {"index": "exact", "textbook": not given.tuned}
    rows = []
    for percent in given.percents:
        splits = [
            trained(
                documents,
                random_sides(documents, percent, seed),
                given.work / f"{percent}-{seed}",
                replicates=0 if seed else REPLICATES,
                placebos=0,
                **options,
            )
            for seed in range(given.splits)
        ]
        rows.append([f"{percent}/{100 - percent}", *placebo_row(splits)])
    bands = [f"p < {LEVEL}, from {low:,} uses" for low in BANDS[:-1]]
    header = ["Split", *bands, "Any discovery", "Above replicates' noise", "Distance over it"]
    print_markdown(header, rows)
    if not given.no_power:
        header = ["Uses a side", "Swapped", f"p < {LEVEL}", f"q < {LEVEL}", "Ranking's first 5%"]
        print_markdown(header, list(power_rows(documents, given.work, options)))


if __name__ == "__main__":
    main()
