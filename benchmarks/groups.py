"""Do `regress`, `differences` and the scores by group hold their level, and find what is there?

    python -m benchmarks.groups MODEL [--vectors DIR] [--checks placebos,coverage,...]

MODEL has kept text. Its documents are put in made-up groups. See docs/calibration.md.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import nearword
from benchmarks.report import print_markdown
from nearword.parts.kept_text import StoredText
from nearword.questions.groups.cosines import ClusterMeans, cosine_between, cosine_with
from nearword.questions.groups.covariates import Column, columns_of, read_covariates
from nearword.questions.groups.design import Design, can_reject, cell_means
from nearword.questions.groups.embedding import UseEmbedder
from nearword.questions.groups.options import DEFAULT_WINDOW, DOCUMENT, StudyOptions
from nearword.questions.groups.uses import Target
from nearword.stats.cluster_tests import cluster_test, sequential_p_value
from nearword.stats.jackknife import Estimate, weighted_sum, welch_test
from nearword.stats.regression import Fit, Sample
from nearword_trainer import train

BANDS = {"20-99": (20, 100), "100-499": (100, 500), "500+": (500, 5_000)}
SPLITS = {"50/50": 0.5, "60/40": 0.4, "90/10": 0.1}
WORDS_PER_BAND = 150
PLANTED_COUNTS = (30, 100, 300)
PLANTED_SHARES = (1.0, 0.5, 0.2)
MAX_PAIRS = 20
Rows = Iterator[list[str]]


class Study:
    """A corpus whose documents can be dealt into groups."""

    def __init__(self, model: nearword.Model, vectors: nearword.Model | None, trials: int) -> None:
        self.model, self.vectors, self.trials = model, vectors, trials
        self.random = np.random.default_rng(0)
        self.sizes = np.diff(model.opened(StoredText).document_starts)
        self.embedder = UseEmbedder(
            model, None, DEFAULT_WINDOW, StudyOptions(vectors=vectors).source(model), None
        )
        self.means = cache(self._means)
        self.bands = {name: self.words(*band)[:WORDS_PER_BAND] for name, band in BANDS.items()}
        # Documents' order is their date, or their place in the dump, and goes with their content.
        self.late = np.arange(len(self.sizes)) >= len(self.sizes) // 2

    def words(self, least: float, under: float) -> np.ndarray:
        counts = self.model.opened(StoredText).counts
        return self.random.permutation(np.flatnonzero((counts >= least) & (counts < under)))

    def deal(self, share: float, confounded: bool = False) -> np.ndarray:
        """A random group with this share of the tokens. If confounded, most of it is late."""
        waits = self.random.exponential(np.where(confounded & self.late, 0.2, 1))
        order, chosen = np.argsort(waits), np.zeros(len(self.sizes), bool)
        middles = self.sizes[order].cumsum() - self.sizes[order] / 2
        chosen[order[middles < share * self.sizes.sum()]] = True
        return chosen

    def _means(self, row: int) -> ClusterMeans:
        uses = self.embedder.uses(Target.of_row(self.model.space, row))
        firsts, _, vectors = cell_means([uses.documents], uses.vectors)
        return ClusterMeans(uses.documents[firsts], vectors, len(uses.places))


def column(name: str, values: np.ndarray) -> Column:
    distinct, codes = np.unique(values, return_inverse=True)
    return Column(name, list(map(str, distinct)), codes)


def share_of(outcomes: list[bool]) -> str:
    return f"{np.mean(outcomes):.1%}" if outcomes else ""


def within(word: ClusterMeans, documents: np.ndarray) -> ClusterMeans:
    kept = documents[word.clusters]
    return ClusterMeans(word.clusters[kept], word.vectors[kept], 0)


def placebos(study: Study) -> Rows:
    """The share of p-values under 0.05, where the design lets one be, and how often it does."""
    yield ["Split", "Controlling for", *BANDS, "Testable"]
    order = np.arange(len(study.sizes))
    controls = {"nothing": None, "era": study.late, "date, a number": order}
    designs = [(split, control, False) for split, control in product(SPLITS, controls)]
    for split, control, runs in [*designs, ("60/40", "era", True)]:
        columns = [] if controls[control] is None else [column(control, controls[control])]
        others = read_covariates(columns, None)
        # Runs of documents as clusters, so that the group varies within them.
        units = read_covariates([column("run", order * 20 // len(order))], None)[0]
        rejected: dict[str, list[bool]] = {band: [] for band in BANDS}
        for trial in range(study.trials):
            group = column("group", study.deal(SPLITS[split], confounded=bool(others)))
            covariates = read_covariates([group], None) + others
            design = (
                Design(covariates, "run", units) if runs else Design(covariates, DOCUMENT, None)
            )
            for band, rows in study.bands.items():
                documents, vectors, _ = study.means(rows[trial % len(rows)])
                terms = design.terms(documents)
                if terms and terms[0].covariate is covariates[0]:
                    test = cluster_test(design.sample(terms, documents, documents, vectors), [1])
                    if can_reject(test.smallest_p):
                        rejected[band].append(sequential_p_value(test, 399, trial).p_value <= 0.05)
        testable = sum(map(len, rejected.values())) / (study.trials * len(BANDS))
        name = split + " within 20 clusters" * runs
        yield [name, control, *map(share_of, rejected.values()), f"{testable:.0%}"]


def measures(study: Study, rows: np.ndarray) -> dict[str, tuple[list[int], Callable]]:
    """For each score by group, some random words and the function of their cluster means."""
    ends = study.embedder.space.unit(study.random.choice(2_000, 2, replace=False))
    axis = (ends[0] - ends[1]) / np.linalg.norm(ends[0] - ends[1])

    def association(*words: ClusterMeans) -> Estimate | None:
        scores = [score for word in words if (score := cosine_with(word, axis))]
        return weighted_sum(scores, [0.25] * 4 + [-0.25] * 4) if len(scores) == 8 else None

    chosen = study.random.choice(rows, 8, replace=False).tolist()
    return {
        "similarity": (chosen[:2], cosine_between),
        "projection": (chosen[:1], lambda word: cosine_with(word, axis)),
        "WEAT": (chosen, association),
    }


def scores(study: Study) -> Rows:
    """The share of placebo p-values under 0.05, for scores by group."""
    yield ["Split", "Score", *BANDS]
    for split, share in SPLITS.items():
        rejected: dict[str, dict[str, list[bool]]] = {}
        for _, (band, rows) in product(range(study.trials), study.bands.items()):
            group = study.deal(share)
            for name, (words, measure) in measures(study, rows).items():
                sides = [
                    measure(*(within(study.means(w), g) for w in words)) for g in (group, ~group)
                ]
                outcomes = rejected.setdefault(name, {band: [] for band in BANDS})[band]
                if all(sides) and (p := welch_test(sides)) is not None:
                    outcomes.append(p < 0.05)
        yield from (
            [split, name, *map(share_of, found.values())] for name, found in rejected.items()
        )


def coverage(study: Study) -> Rows:
    """How often an interval holds the truth, with the corpus's documents as the population."""
    sizes = [(10, 10), (40, 40), (72, 8)]
    yield ["Interval", *(f"{first} and {second} clusters" for first, second in sizes)]
    random, rows = study.random, np.concatenate([study.bands["100-499"], study.bands["500+"]])
    for changed in (0, 0.2, 0.5, 1):
        cells = []
        for first, second in sizes:
            covered, size = [], first + second
            design = np.column_stack([np.ones(size), np.arange(size) >= first])
            for _ in range(study.trials):
                own, other = (study.means(row).vectors for row in random.choice(rows, 2, False))
                outcomes = random.choice(own, size)
                swapped = (random.random(size) < changed) & (design[:, 1] == 1)
                outcomes[swapped] = random.choice(other, swapped.sum())
                truth = np.square(changed * (other.mean(axis=0) - own.mean(axis=0))).sum()
                found = Fit(Sample(outcomes, design, np.ones(size, int), np.arange(size))).interval(
                    1
                )
                covered.append(found is not None and found.low <= truth <= found.high)
            cells.append(share_of(covered))
        yield [f"`debiased`, {changed:.0%} changed", *cells]


def score_coverage(study: Study) -> Rows:
    """The same for scores by group, in resamples of a share of the documents."""
    shares = (0.1, 0.5, 1.0)
    yield ["Interval", *(f"{share:.0%} of the documents" for share in shares)]
    rows = np.concatenate([study.bands["100-499"], study.bands["500+"]])
    covered: dict[str, dict[float, list[bool]]] = {}

    def resampled(word: ClusterMeans, drawn: np.ndarray) -> ClusterMeans:
        kept = np.flatnonzero(np.isin(drawn, word.clusters))
        return ClusterMeans(kept, word.vectors[word.clusters.searchsorted(drawn[kept])], 0)

    def exact(word: ClusterMeans) -> ClusterMeans:
        return ClusterMeans(np.arange(3), np.tile(word.vectors.mean(axis=0), (3, 1)), 0)

    for _, share in product(range(study.trials), shares):
        drawn = study.random.choice(len(study.sizes), round(share * len(study.sizes)))
        for name, (words, measure) in measures(study, rows).items():
            outcomes = covered.setdefault(name, {share: [] for share in shares})[share]
            if found := measure(*(resampled(study.means(word), drawn) for word in words)):
                truth, interval = measure(*map(exact, map(study.means, words))), found.interval(2)
                outcomes.append(interval.low <= truth.value <= interval.high)
    yield from ([name, *map(share_of, found.values())] for name, found in covered.items())


def discoveries(study: Study) -> Rows:
    """In how many placebo splits `differences` finds anything among the 500 commonest words."""
    yield ["Split", "Alone", "Confounded with era"]
    columns, splits = study.model.opened(columns_of), max(1, study.trials // 200)
    columns.append(column("placebo era", study.late))
    for split, share in SPLITS.items():
        cells = []
        for on in (["placebo"], ["placebo", "placebo era"]):
            found = 0
            for _ in range(splits):
                columns.append(column("placebo", study.deal(share, confounded=len(on) > 1)))
                result = study.model.differences(on, vectors=study.vectors, max_words=500)
                found += result.discoveries > 0
                columns.pop()
            cells.append(f"{found} of {splits}")
        yield [split, *cells]


def power(study: Study) -> Rows:
    """How often a planted change gets p under 0.05, and (in brackets) `compare`'s top 5%."""
    yield ["Uses a side", *(f"{share:.0%} swapped" for share in PLANTED_SHARES), "Words in each"]
    found: dict[tuple[int, float], list[tuple[bool, bool]]] = {}
    for _ in range(max(1, study.trials // 500)):
        with TemporaryDirectory() as folder:
            for key, outcome in _planted_round(study, Path(folder)):
                found.setdefault(key, []).append(outcome)
    for count in PLANTED_COUNTS:
        rates = [np.mean(found[count, share], axis=0) for share in PLANTED_SHARES]
        cells = [f"{ours:.0%} ({theirs:.0%})" for ours, theirs in rates]
        yield [str(count), *cells, str(len(found[count, 1.0]))]


def _planted_round(
    study: Study, folder: Path
) -> Iterator[tuple[tuple[int, float], tuple[bool, bool]]]:
    """Swap pairs of equally common words in some of one half's uses, and look for them."""
    text, group = study.embedder.text, study.deal(0.5)
    ids, planted = text.ids.copy(), {}
    for count in PLANTED_COUNTS:
        rows = study.words(1.6 * count, 2.4 * count)[: 2 * MAX_PAIRS * len(PLANTED_SHARES)]
        for at, pair in enumerate(rows[: len(rows) // 2 * 2].reshape(-1, 2)):
            share, words = PLANTED_SHARES[at % 3], [study.model.space.vocabulary[r] for r in pair]
            for word, other in (words, words[::-1]):
                places = text.find(Target((word,)))
                places = study.random.permutation(places[group[text.documents[places]]])
                ids[places[: round(share * len(places))]] = text.words.index(other)
                planted[word] = count, share
    tokens = np.array(text.words, object)[ids]
    documents = np.split(tokens, text.documents.searchsorted(np.arange(1, len(group))))
    records = ({"text": " ".join(d), "half": int(g)} for d, g in zip(documents, group, strict=True))
    (corpus := folder / "planted.jsonl").write_text("\n".join(map(json.dumps, records)))
    settings = {"text_column": "text", "metadata": ["half"], "algorithm": "ppmi", "threads": 1}
    whole = train(corpus, folder / "whole", keep_text=True, index="exact", **settings)
    halves = [
        train(corpus, folder / h, where=[f"half={h}"], index="exact", **settings) for h in "01"
    ]
    ranked = [found.word for found in halves[0].compare(halves[1], k=len(whole), neighbors=1).words]
    unchanged = [at for at, word in enumerate(ranked) if word not in planted]
    listed = set(ranked[: unchanged[len(unchanged) // 20]])
    embedder = UseEmbedder(
        whole, None, DEFAULT_WINDOW, StudyOptions(vectors=study.vectors).source(whole), None
    )
    design = Design.read(whole, "half", StudyOptions(cluster=DOCUMENT), "on")
    for word, key in planted.items():
        uses = embedder.uses(Target((word,)))
        terms, p = design.terms(uses.documents), 1.0
        if terms:
            sample = design.sample(terms, uses.documents, uses.places, uses.vectors)
            p = sequential_p_value(cluster_test(sample, [1]), 999, 0).p_value
        yield key, (p < 0.05, word in listed)


def speed(study: Study) -> Rows:
    """CPU seconds on a newly opened model, with the text's reading and the transform's fit."""
    yield ["Job", "CPU seconds"]
    counts = study.model.opened(StoredText).counts
    word = study.model.space.vocabulary[int(np.abs(counts - 1_000).argmin())]
    jobs = {
        f"`regress`, {word}": lambda m: m.regress(word, "placebo", vectors=study.vectors),
        "`differences`, 5,000 words": lambda m: m.differences(
            "placebo", vectors=study.vectors, max_words=5_000, min_count=5
        ),
    }
    for name, job in jobs.items():
        started, model = time.process_time(), nearword.load(study.model.snapshot.directory)
        model.opened(columns_of).append(column("placebo", study.deal(0.5)))
        job(model)
        yield [name, f"{time.process_time() - started:.2f}"]


CHECKS = {
    check.__name__: check
    for check in (placebos, scores, coverage, score_coverage, discoveries, power, speed)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=nearword.load)
    parser.add_argument("--vectors", type=nearword.load)
    parser.add_argument("--checks", default=",".join(CHECKS))
    parser.add_argument("--trials", type=int, default=1_000, help="tests behind each share")
    given = parser.parse_args()
    study = Study(given.model, given.vectors, given.trials)
    for name in given.checks.split(","):
        header, *rows = CHECKS[name](study)
        print(f"\n{CHECKS[name].__doc__}\n")
        print_markdown(header, rows)


if __name__ == "__main__":
    main()
