"""Do the error bars predict how far a second corpus would move a score?

The corpus is split by document into two disjoint halves, each with its own model and replicates.
If the intervals are honest, the halves' cosines for a random pair of words differ by less than
sqrt(2) half-widths in about 95% of cases.

    python -m benchmarks.calibration CORPUS --work FOLDER

Every fit is kept in FOLDER, so a run can be stopped, or cut short with --fits, and taken up again.
"""

import argparse
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.report import print_markdown
from nearword.runtime.arrays import Floats, Ints
from nearword.runtime.progress import silent
from nearword.stats.intervals import interval
from nearword.vectors.space import normalised
from nearword_trainer.backends.local import fit_on_cpu, ingest, start_run
from nearword_trainer.corpus.encoded import EncodedCorpus
from nearword_trainer.corpus.subsets import drop_rare, select_documents
from nearword_trainer.planning.plan import Plan, make_plan

BANDS = (5, 10, 30, 100, 1_000, 10**9)
PAIRS = 5_000
HALVES = ("first", "second")


def bootstrap(documents: int, random: np.random.Generator) -> Ints:
    return np.sort(random.integers(documents, size=documents))


def half_sample(documents: int, random: np.random.Generator) -> Ints:
    return np.sort(random.permutation(documents)[: documents // 2])


METHODS: dict[str, Callable[[int, np.random.Generator], Ints]] = {
    "half-samples": half_sample,
    "bootstrap": bootstrap,
}


def split(plan: Plan, work: Path) -> list[EncodedCorpus]:
    """Each half has the vocabulary that it would have had as a corpus of its own."""
    record = work / "halves.json"
    if not record.exists():
        with TemporaryDirectory(dir=work) as scratch:
            corpus = ingest(plan, Path(scratch), silent).corpus
            order = np.random.default_rng(plan.seed).permutation(corpus.documents)
            halves = {}
            for name, documents in zip(HALVES, np.array_split(order, 2), strict=True):
                chosen = select_documents(corpus, np.sort(documents), Path(scratch, "half.bin"))
                half = drop_rare(chosen, plan.reading.min_count, work / f"{name}.bin")
                halves[name] = [half.words, half.counts.tolist(), half.document_starts.tolist()]
        record.write_text(json.dumps(halves))
    return [
        EncodedCorpus(work / f"{name}.bin", words, np.array(counts), np.array(starts))
        for name, (words, counts, starts) in json.loads(record.read_text()).items()
    ]


def vectors_path(half: EncodedCorpus, method: str = "main", number: int = 0) -> Path:
    return half.path.with_suffix(f".{method}.{number}.npy")


def missing_fits(halves: list[EncodedCorpus], replicates: int) -> Iterator[tuple[int, str, int]]:
    for method in ("main", *METHODS):
        for number in range(1 if method == "main" else replicates):
            for side, half in enumerate(halves):
                if not vectors_path(half, method, number).exists():
                    yield side, method, number


def run_fit(plan: Plan, half: EncodedCorpus, side: int, method: str, number: int) -> None:
    random = np.random.default_rng([plan.seed, side, number, *method.encode()])
    with TemporaryDirectory(dir=half.path.parent) as folder:
        scratch, sample = Path(folder), half
        if method in METHODS:
            documents = METHODS[method](half.documents, random)
            sample = select_documents(half, documents, scratch / "sample.bin")
        seeded = replace(plan, seed=int(random.integers(2**31)))
        run = start_run(seeded, scratch / "fit", silent)
        vectors = normalised(fit_on_cpu(sample, seeded, run).vectors)
        vectors[sample.counts == 0] = np.nan
        np.save(scratch / "vectors.npy", vectors)
        (scratch / "vectors.npy").replace(vectors_path(half, method, number))


def cosines(path: Path, pairs: Ints) -> Floats:
    vectors = np.load(path, mmap_mode="r")
    return np.einsum("ij,ij->i", vectors[pairs[:, 0]], vectors[pairs[:, 1]])


def outcomes(
    own: EncodedCorpus, other: EncodedCorpus, band: tuple[int, int], method: str, replicates: int
) -> Floats:
    """For random pairs of the band's words: the halves' difference, half-width and deviation."""
    other_rows = {word: row for row, word in enumerate(other.words)}
    in_band = np.flatnonzero((own.counts >= band[0]) & (own.counts < band[1]))
    shared = np.array(
        [(r, other_rows[own.words[r]]) for r in in_band if own.words[r] in other_rows]
    )
    picks = np.random.default_rng(0).integers(len(shared), size=(PAIRS, 2))
    pairs, same_pairs = shared[picks[picks[:, 0] != picks[:, 1]]].transpose(2, 0, 1)
    scores = cosines(vectors_path(own), pairs)
    differences = scores - cosines(vectors_path(other), same_pairs)
    spread = np.array([cosines(vectors_path(own, method, n), pairs) for n in range(replicates)]).T
    return np.array(
        [
            (difference, found.high - score, np.nanstd(values, ddof=1))
            for score, difference, values in zip(scores, differences, spread, strict=True)
            if (found := interval(score, values))
        ]
    )


def summary(halves: list[EncodedCorpus], replicates: int) -> Iterator[list[str]]:
    """`spread` is the replicates' variation over the real one: 1 is ideal, and above is wide."""
    for method in METHODS:
        for low, high in pairwise(BANDS):
            found = [
                outcomes(own, other, (low, high), method, replicates)
                for own, other in (halves, halves[::-1])
            ]
            differences, reach, deviations = np.vstack(found).T
            yield [
                method,
                f"{low:,} to {high - 1:,}" if high < BANDS[-1] else f"{low:,} or more",
                f"{len(reach):,}",
                f"{np.mean(np.abs(differences) < np.sqrt(2) * reach):.1%}",
                f"{np.median(reach):.3f}",
                f"{np.sqrt(2 * np.mean(deviations**2) / np.mean(differences**2)):.2f}",
            ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--work", type=Path, required=True, help="one for each corpus and setting")
    parser.add_argument("--algorithm", default="sgns")
    parser.add_argument("--replicates", type=int, default=5)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--fits", type=int, help="stop after this many new fits")
    given = parser.parse_args()
    plan = make_plan(given.corpus, {"algorithm": given.algorithm, "threads": given.threads})
    given.work.mkdir(parents=True, exist_ok=True)
    halves = split(plan, given.work)
    for side, method, number in islice(missing_fits(halves, given.replicates), given.fits):
        run_fit(plan, halves[side], side, method, number)
    if left := list(missing_fits(halves, given.replicates)):
        print(f"{len(left)} fits are left. Run the same command again.")
        return
    header = ["Resampling", "Word count", "Pairs", "Covered", "Median half-width", "Spread"]
    print_markdown(header, list(summary(halves, given.replicates)))


if __name__ == "__main__":
    main()
