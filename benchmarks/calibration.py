"""Do the intervals cover the score that such a corpus gives on average?

Disjoint corpora of one size are drawn from a large one, by document, and each gets a model. An
interval should cover the mean score of the other models in 95% of cases.

    python -m benchmarks.calibration CORPUS --work FOLDER [--algorithm glove] [--tokens 250000]

The models are kept in FOLDER, so a run can be stopped and taken up again.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

import nearword
from benchmarks.report import print_markdown
from nearword import Model
from nearword.files.finding import find_sources
from nearword.parts.replicates import effective_documents, replicates_of
from nearword.stats.intervals import Interval
from nearword_trainer import train

BANDS = (5, 30, 100, 10**9)
PAIRS, LISTS = 400, 100
# A related word is one of this many neighbours.
NEIGHBORS = 40
# A word is concentrated if its effective number of documents is under this.
FEW_DOCUMENTS = 2
# Lists and axes are made of words at least this common, as a careful user's are.
LIST_COUNT = 30
LIST_LENGTH = 8

Estimates = list[tuple[float | None, Interval | None]]
Question = Callable[[Model], Estimates]
Pairs = list[tuple[str, str]]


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


def estimates(answers: list[Any]) -> Estimates:
    return [(answer.score, answer.interval) for answer in answers]


def cosine(a: str, b: str, model: Model) -> Estimates:
    return estimates([model.similarity(a, b)])


def projection(words: list[str], pairs: Pairs, model: Model) -> Estimates:
    return estimates(model.projection(words, pairs=pairs).scores)


def direct_bias(words: list[str], pairs: Pairs, model: Model) -> Estimates:
    found = model.projection(words, pairs=pairs)
    return [(found.direct_bias, found.interval)]


def indirect_bias(a: str, b: str, pairs: Pairs, model: Model) -> Estimates:
    return estimates([model.indirect_bias(a, b, pairs=pairs)])


def effect_size(lists: list[list[str]], model: Model) -> Estimates:
    found = model.weat(*lists)
    return [(found.effect_size, found.interval)]


def leaning(lists: list[list[str]], model: Model) -> Estimates:
    return estimates(sorted(model.weat(*lists).leanings, key=lambda found: found.word))


def questions(
    models: list[Model], guide: Model
) -> Iterator[tuple[str, list[Question], list[Model]]]:
    """Random questions about words that every model knows, and the models whose intervals count.

    Related words come from `guide`, which is not scored: choosing words by a model's own
    neighbours would bias its scores.
    """
    random, judged = np.random.default_rng(0), list(filter(replicates_of, models))
    words = [word for word in guide.words() if all(word in model for model in models)]
    counts = np.mean([m.space.counts[m.space.known(words).rows] for m in models], axis=0)  # type: ignore[index]
    common = [word for word, count in zip(words, counts, strict=True) if count >= LIST_COUNT]
    units = guide.space.unit(guide.space.known(words).rows)
    places = {word: at for at, word in enumerate(words)}

    def some(pool: list[str], size: int) -> list[str]:
        return [pool[at] for at in random.choice(len(pool), size, replace=size > len(pool))]

    def near(word: str, pool: int) -> list[str]:
        """The others of the guide's `pool` commonest words, the nearest first."""
        order = np.argsort(-units[:pool] @ units[places[word]])[: NEIGHBORS + 1]
        return [words[at] for at in order if words[at] != word]

    def related(word: str) -> tuple[str, str]:
        return word, some(near(word, len(words)), 1)[0]

    def topics(count: int) -> list[list[str]]:
        lists: list[list[str]] = []
        for seed in some(common, count):
            taken = set().union(*lists)
            lists.append([w for w in near(seed, len(common)) if w not in taken][:LIST_LENGTH])
        return lists

    def axis(number: int) -> Pairs:
        """The gender axis, where the models have it, and axes between two topics, in turn."""
        gender = [pair for pair in nearword.presets().axes["gender"] if places.keys() >= set(pair)]
        return gender if number % 2 and len(gender) > 2 else list(zip(*topics(2), strict=True))

    for low, high in pairwise(BANDS):
        band = [word for word, count in zip(words, counts, strict=True) if low <= count < high]
        name = f"{low:,} to {high - 1:,}" if high < BANDS[-1] else f"{low:,} or more"
        unrelated = [partial(cosine, *some(band, 2)) for _ in range(PAIRS)]
        yield f"Unrelated, {name} uses", unrelated, judged
        yield f"Related, {name}", [partial(cosine, *related(w)) for w in some(band, PAIRS)], judged
    for model in judged:
        documents = effective_documents(model)[model.space.known(words).rows]
        few = some([words[at] for at in np.flatnonzero(documents < FEW_DOCUMENTS)], PAIRS // 2)
        pairs = [*map(related, few), *zip(few, some(common, len(few)), strict=True)]
        yield "Concentrated", [partial(cosine, *pair) for pair in pairs], [model]
    turns = range(LISTS)
    yield "Projection", [partial(projection, some(common, 4), axis(n)) for n in turns], judged
    yield "Direct bias", [partial(direct_bias, some(common, 30), axis(n)) for n in turns], judged
    shares = [
        partial(indirect_bias, *related(w), axis(n)) for n, w in enumerate(some(common, LISTS))
    ]
    yield "Indirect bias", shares, judged
    yield "WEAT effect size", [partial(effect_size, topics(4)) for _ in turns], judged
    yield "WEAT association", [partial(leaning, topics(4)) for _ in turns[::2]], judged


def outcomes(
    question: Question, models: list[Model], judged: list[Model]
) -> Iterator[tuple[bool, float]]:
    """For each of the judged models' intervals: whether it covers, and its half-width."""
    answers = [question(model) for model in models]
    scores = np.array([[score for score, _ in answer] for answer in answers], float)
    # The others' mean has an error of its own, which is taken out of the difference.
    excess = np.sqrt(len(models) / (len(models) - 1))
    for at in map(models.index, judged):
        targets = scores[at] + (np.delete(scores, at, axis=0).mean(axis=0) - scores[at]) / excess
        for target, (_, interval) in zip(targets, answers[at], strict=True):
            if interval:
                yield interval.low <= target <= interval.high, (interval.high - interval.low) / 2


def coverage(models: list[Model]) -> list[list[str]]:
    """A row for each kind of score. The last model only chooses the related words."""
    found: dict[str, list[tuple[bool, float]]] = {}
    for name, asked, judged in questions(models[:-1], models[-1]):
        own = [one for each in asked for one in outcomes(each, models[:-1], judged)]
        found.setdefault(name, []).extend(own)
    return [
        [name, f"{len(covered):,}", f"{covered.mean():.1%}", f"{np.median(widths):.3f}"]
        for name, own in found.items()
        for covered, widths in [np.array(own).T]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="raw text, with a blank line between documents")
    parser.add_argument("--work", type=Path, required=True, help="one for each corpus and size")
    parser.add_argument("--algorithm", default="sgns")
    parser.add_argument("--tokens", type=int, default=1_000_000)
    parser.add_argument("--corpora", type=int, default=7)
    parser.add_argument("--replicated", type=int, default=3, help="corpora that get replicates")
    parser.add_argument("--replicates", type=int, default=1)
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    files = [given.work / f"{number}.txt" for number in range(given.corpora)]
    if not files[-1].exists():
        write_corpora(given.corpus, files, given.tokens)
    models = []
    for number, file in enumerate(files):
        out = given.work / f"{given.algorithm}-{given.replicates}-{number}"
        if not (out / "manifest.json").exists():
            train(
                file,
                out,
                algorithm=given.algorithm,
                replicates=given.replicates if number < given.replicated else 0,
                seed=number,
                threads=given.threads,
                index="exact",
            )
        models.append(nearword.load(out))
    print_markdown(["Score", "Intervals", "Covered", "Median half-width"], coverage(models))


if __name__ == "__main__":
    main()
