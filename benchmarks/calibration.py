"""Do the replicates' intervals cover the score that such a corpus gives on average?

Disjoint corpora of one size are drawn from a large one, by document, and each gets a model. An
interval should cover the mean score of the other models in 95% of cases.

    python -m benchmarks.calibration CORPUS --work FOLDER [--algorithm glove] [--dim 50]

The models are kept in FOLDER, so a run can be stopped and taken up again.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

import nearword
from benchmarks.report import print_markdown
from nearword import Model
from nearword.files import find_sources
from nearword.stats.intervals import Interval
from nearword_trainer import train

BANDS = (5, 30, 100, 1_000, 10**9)
QUESTIONS = 150
# Lists and axes are made of words at least this common, as a careful user's are.
LIST_COUNT = 30
LIST_LENGTH = 8

Estimate = tuple[float | None, Interval | None]
Question = Callable[[Model], Estimate]


def read_documents(corpus: str) -> list[str]:
    documents: list[str] = []
    for source in find_sources([corpus]):
        with source.open_text() as file:
            documents += filter(str.strip, file.read().split("\n\n"))
    return documents


def write_corpora(corpus: str, files: list[Path], tokens: int) -> None:
    documents = read_documents(corpus)
    order = np.random.default_rng(0).permutation(len(documents))
    owners = np.cumsum([len(documents[at].split()) for at in order]) // tokens
    if owners[-1] < len(files):
        raise SystemExit(f"The corpus has too few tokens for {len(files)} of {tokens:,}.")
    for number, file in enumerate(files):
        file.write_text("\n\n".join(documents[at] for at in order[owners == number]), "utf-8")


def cosine(a: str, b: str, model: Model) -> Estimate:
    found = model.similarity(a, b)
    return found.score, found.interval


def projection(word: str, pairs: list[tuple[str, str]], model: Model) -> Estimate:
    (found,) = model.projection([word], pairs=pairs).scores
    return found.score, found.interval


def direct_bias(words: list[str], pairs: list[tuple[str, str]], model: Model) -> Estimate:
    found = model.projection(words, pairs=pairs)
    return found.direct_bias, found.interval


def effect_size(lists: list[list[str]], model: Model) -> Estimate:
    found = model.weat(*lists)
    return found.effect_size, found.interval


def leaning(lists: list[list[str]], model: Model) -> Estimate:
    found = model.weat(*lists)
    (own,) = (target for target in found.leanings if target.word == lists[0][0])
    return own.score, own.interval


def questions(models: list[Model], guide: Model) -> Iterator[tuple[str, list[Question]]]:
    """Random questions of each kind, about words that every model knows.

    Lists of related words come from `guide`, which is not scored: choosing words by a model's own
    neighbours would bias its scores.
    """
    random = np.random.default_rng(0)
    words = [word for word in guide.words() if all(word in model for model in models)]
    counts = np.mean([m.space.counts[m.space.known(words).rows] for m in models], axis=0)  # type: ignore[index]
    common = [word for word, count in zip(words, counts, strict=True) if count >= LIST_COUNT]
    rows = dict(zip(common, guide.space.known(common).rows, strict=True))

    def some(pool: list[str], size: int) -> list[str]:
        return [pool[at] for at in random.choice(len(pool), size, replace=False)]

    def topics(count: int, size: int) -> list[list[str]]:
        lists: list[list[str]] = []
        for seed in some(common, count):
            free = sorted(set(common).difference(*lists))
            near = guide.space.cosines(
                guide.space.unit(rows[seed]), np.array([rows[w] for w in free])
            )
            lists.append([free[at] for at in np.argsort(-near)[:size]])
        return lists

    def axis(number: int) -> list[tuple[str, str]]:
        """The gender axis, and axes between two topics, in turn."""
        if number % 2:
            return list(zip(*topics(2, LIST_LENGTH), strict=False))
        return [pair for pair in nearword.presets().axes["gender"] if set(words) >= set(pair)]

    turns = range(QUESTIONS)
    for low, high in pairwise(BANDS):
        band = [word for word, count in zip(words, counts, strict=True) if low <= count < high]
        name = f"{low:,} to {high - 1:,}" if high < BANDS[-1] else f"{low:,} or more"
        yield f"Cosine, {name} uses", [partial(cosine, *some(band, 2)) for _ in [*turns] * 4]
    yield "Projection", [partial(projection, *some(common, 1), axis(n)) for n in turns]
    yield "Direct bias", [partial(direct_bias, some(common, 30), axis(n)) for n in turns]
    yield "WEAT effect size", [partial(effect_size, topics(4, LIST_LENGTH)) for _ in turns]
    yield "WEAT leaning", [partial(leaning, topics(4, LIST_LENGTH)) for _ in turns]


def outcomes(question: Question, models: list[Model]) -> Iterator[tuple[bool, float]]:
    """For each model with replicates: whether its interval covers, and the half-width."""
    estimates = [question(model) for model in models]
    scores = np.array([score for score, _ in estimates], float)
    # The others' mean has an error of its own, which is taken out of the difference.
    excess = np.sqrt(len(models) / (len(models) - 1))
    for at, (score, interval) in enumerate(estimates):
        if score is not None and interval:
            target = score + (np.delete(scores, at).mean() - score) / excess
            yield interval.low <= target <= interval.high, (interval.high - interval.low) / 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="raw text, with a blank line between documents")
    parser.add_argument("--work", type=Path, required=True, help="one for each corpus and setting")
    parser.add_argument("--algorithm", default="sgns")
    parser.add_argument("--dim", type=int, default=50)
    parser.add_argument("--tokens", type=int, default=1_000_000)
    parser.add_argument("--corpora", type=int, default=7)
    parser.add_argument("--replicated", type=int, default=3, help="corpora that get replicates")
    parser.add_argument("--replicates", type=int, default=5)
    parser.add_argument("--tuned", action="store_true", help="not the --textbook settings")
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    files = [given.work / f"{number}.txt" for number in range(given.corpora + 1)]
    if not files[-1].exists():
        write_corpora(given.corpus, files, given.tokens)
    models = []
    for number, file in enumerate(files):
        out = given.work / f"{given.algorithm}-{given.dim}-{number}"
        if not (out / "manifest.json").exists():
            train(
                file,
                out,
                algorithm=given.algorithm,
                dim=given.dim,
                replicates=given.replicates if number < given.replicated else 0,
                textbook=not given.tuned,
                seed=number,
                threads=given.threads,
                index="exact",
            )
        models.append(nearword.load(out))
    guide, rows = models.pop(), []
    for name, asked in questions(models, guide):
        covered, widths = np.array([one for each in asked for one in outcomes(each, models)]).T
        rows.append(
            [name, f"{len(covered):,}", f"{covered.mean():.1%}", f"{np.median(widths):.3f}"]
        )
    print_markdown(["Score", "Intervals", "Covered", "Median half-width"], rows)


if __name__ == "__main__":
    main()
