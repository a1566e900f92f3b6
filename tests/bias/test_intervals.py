from dataclasses import astuple

import numpy as np
import pytest
from scipy import stats

from nearword import MissingPart
from nearword.parts.replicates import effective_documents, has_vector, replicates_of
from nearword.stats.pooling import VarianceTrend
from nearword.vectors.space import normalised
from support.models import build_model
from support.replicated import replicated_model
from support.topics import QUICK, TOPICS, topic_documents

WOMEN, MEN = ["she", "woman", "her"], ["he", "man", "his"]
SCORES = [
    lambda model: model.similarity("nurse", "nanny"),
    lambda model: model.projection(["nurse"]).scores[0],
    lambda model: model.projection(["nurse", "pilot", "rare", "once"]),
    lambda model: model.indirect_bias("nurse", "nanny"),
    lambda model: model.weat(["nurse", "rare"], ["pilot", "w1"], WOMEN, MEN),
    lambda model: model.weat(["nurse"], ["pilot", "w1"], WOMEN, MEN).leanings[1],
]


def width(interval):
    return interval.high - interval.low


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    """True vectors, and models of them with 1, 2 and 8 replicates. Rarer words are noisier."""
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("simulated")
    words, counts = [f"w{n}" for n in range(1500)], np.geomspace(60, 5, 1500).astype(int)
    truth = normalised(random.normal(size=(1500, 40)))

    def noisy(vectors):
        return normalised(
            vectors + random.normal(size=truth.shape) * 0.8 / counts[:, None] ** 0.8 / 2
        )

    main = noisy(truth)
    others = [noisy(main) @ stats.ortho_group.rvs(40, 1, random) for _ in range(8)]
    return build_model(folder / "truth", words, truth), {
        n: replicated_model(folder / str(n), words, main, others[:n], counts) for n in (1, 2, 8)
    }


@pytest.mark.parametrize("first", [0, 1000])
def test_one_replicate_covers_the_truth_for_common_and_rare_words(simulated, first):
    truth, models = simulated
    words = [f"w{n}" for n in range(first, first + 500)]
    pairs = [("w600", "w601")]

    def covered(ask):
        both = zip(ask(truth), ask(models[1]), strict=True)
        return np.mean([own.interval.low <= true.score <= own.interval.high for true, own in both])

    assert 0.88 < covered(lambda m: map(m.similarity, words, words[1:])) < 0.98
    assert 0.88 < covered(lambda m: m.projection(words, pairs=pairs).scores) < 0.98
    lists = words[:250], words[250:], ["w600", "w601"], ["w602", "w603"]
    assert 0.88 < covered(lambda m: m.weat(*lists).leanings) < 0.98


def test_more_replicates_give_narrower_intervals(simulated):
    found = [model.neighbors("w700", 300, intervals=True) for model in simulated[1].values()]
    one, two, eight = (np.median([width(n.interval) for n in own.neighbors]) for own in found)
    assert one > two > eight > 0.8 * one


@pytest.mark.parametrize("ask", SCORES)
def test_every_score_has_an_interval_whatever_the_replicates_axes(planted, tmp_path, ask):
    model, turn = planted.model, stats.ortho_group.rvs(24, 1, 1)
    others = [replicate.vectors @ turn for replicate in replicates_of(model)]
    turned = replicated_model(
        tmp_path / "m", model.words(), model.vectors, others, model.space.counts
    )
    assert astuple(ask(turned).interval) == pytest.approx(astuple(ask(model).interval), abs=2e-3)
    assert (ask(model).interval.n, ask(planted.alone[0]).interval) == (5, None)


def test_a_word_that_replicates_missed_gets_a_wider_interval(planted):
    once, usual = planted.model.projection(["once", "w199"]).scores
    assert width(once.interval) > 1.3 * width(usual.interval)


def test_a_neighbours_interval_is_that_of_its_similarity(planted, cli):
    model = planted.model
    for found in model.neighbors_of_each(["nurse"], 3, intervals=True).results[0].neighbors:
        for pair in ("nurse", found.word), (found.word, "nurse"):
            expected = astuple(model.similarity(*pair).interval)
            assert astuple(found.interval) == pytest.approx(expected, abs=1e-5)
    assert model.neighbors("nurse").neighbors[0].interval is None
    for flag, headings in ("--intervals", {"low", "high"}), ("--stability", {"stability", "n"}):
        assert headings <= set(cli("neighbors", planted.directory, "nurse", flag).out.split())
    with pytest.raises(MissingPart, match="`intervals` needs replicates"):
        planted.alone[0].neighbors("nurse", intervals=True)


def test_the_pooled_fit_finds_a_known_variance():
    random = np.random.default_rng(0)
    features = random.uniform(-1, 1, (20_000, 2))
    variances = np.exp(features @ [1.5, -0.5] - 4)
    trend = VarianceTrend.fit(features, variances * random.normal(size=20_000) ** 2)
    assert trend(features) == pytest.approx(variances, rel=0.08)


@pytest.mark.parametrize("word", ["nurse", "rare", "w7"])
@pytest.mark.parametrize("filters", [{}, {"max_rank": 40}, {"among": ["rare", "once", "he", "w1"]}])
@pytest.mark.parametrize("k", [2, 10, 1000])
def test_stability_is_the_share_of_replicates_that_agree(planted, word, filters, k):
    result = planted.model.neighbors(word, k, stability=True, **filters)
    tops = [
        (other, {found.word for found in other.neighbors(word, k, **filters).neighbors})
        for other in planted.alone
        if word in other
    ]
    for found in result.neighbors:
        votes = [found.word in top for other, top in tops if found.word in other]
        assert (found.stability, found.n) == (np.mean(votes), len(votes))
    many = planted.model.neighbors_of_each([word], k, stability=True, **filters)
    assert many.results[0].neighbors[0].stability == result.neighbors[0].stability


def test_stability_names_the_flag_that_it_needs(planted):
    assert planted.model.neighbors("nurse").neighbors[0].stability is None
    with pytest.raises(MissingPart, match="`replicates=10`"):
        planted.alone[0].neighbors("nurse", stability=True)


@pytest.mark.parametrize("algorithm", ["sgns", "glove"])
def test_training_with_replicates(topic_corpus, tmp_path, algorithm):
    from nearword_trainer import train

    corpus = tmp_path / "corpus.txt"
    # Plain GloVe learns nothing from pairs that never occur, so let the topics meet now and then.
    random, words = np.random.default_rng(0), np.concatenate([*TOPICS.values()])
    mixed = "".join(f"\n{' '.join(random.permutation(words))}\n" for _ in range(20))
    corpus.write_text(topic_corpus.read_text() + mixed + "\ncat unicorn dog\n")
    settings = {"subsample": 0} if algorithm == "sgns" else {}
    model = train(
        corpus, tmp_path / "m", algorithm=algorithm, replicates=8, threads=1, **QUICK, **settings
    )
    near, far = model.similarity("cat", "dog").interval, model.similarity("cat", "rain").interval
    assert far.high < near.low < near.high
    assert near.n == 8
    seen = sum(
        has_vector(replicate, model.space.row("unicorn")) for replicate in replicates_of(model)
    )
    assert 2 <= seen < 8
    assert width(model.similarity("cat", "unicorn").interval) > width(near)


def test_one_replicate_is_the_default(topic_corpus, monkeypatch):
    from nearword_trainer import train

    def count(**options):
        model = train(topic_corpus, epochs=1, **QUICK, **options)
        assert model.info().settings["replicates"] == len(replicates_of(model))
        return len(replicates_of(model))

    parent = train(topic_corpus, **QUICK)
    assert parent.similarity("cat", "dog").interval.low > 0
    assert count() == count(textbook=True, replicates=1) == 1
    assert count(replicates=0) == count(textbook=True) == count(init=parent) == 0
    monkeypatch.setattr("nearword_trainer.planning.plan.MAX_REPLICATED_TOKENS", 100)
    assert (count(), count(replicates=1)) == (0, 1)


def test_one_long_line_is_resampled_in_blocks():
    from nearword_trainer import train

    model = train(
        texts=[" ".join(text for _, text in topic_documents(200)).replace("\n", " ")], **QUICK
    )
    assert model.info().parts["replicates"]["unit"] == "blocks"
    assert 10 < effective_documents(model)[model.space.row("cat")] <= 50
    assert width(model.similarity("cat", "dog").interval) > 0
    assert "blocks of the text" in model.info(methods=True).methods


def test_copies_of_a_document_are_resampled_together():
    from nearword_trainer import train

    texts = [f"{text} only{n}" for n, (_, text) in enumerate(topic_documents(80))]
    once, copied = (train(texts=texts * copies, epochs=1, **QUICK) for copies in (1, 10))
    assert effective_documents(copied) == pytest.approx(effective_documents(once))
    rows = copied.space.known([f"only{n}" for n in range(80)]).rows
    assert has_vector(replicates_of(copied)[0], rows).sum() == 50
    cats = np.array([text.split().count("cat") for text in texts])
    expected = cats.sum() ** 2 / (cats @ cats)
    assert effective_documents(once)[once.space.row("cat")] == pytest.approx(expected)


@pytest.mark.slow
def test_coverage_on_independent_corpora(data, tmp_path, monkeypatch, pytestconfig):
    monkeypatch.syspath_prepend(pytestconfig.rootpath)
    from benchmarks import calibration
    from nearword_trainer import train

    files = [tmp_path / f"{number}.txt" for number in range(5)]
    calibration.write_corpora(str(data / "corpus" / "enwiki" / "part-0[01]*"), files, 250_000)
    options = {"deterministic": True, "index": "exact"}
    models = [train(f, seed=n, replicates=int(n < 2), **options) for n, f in enumerate(files)]
    for score, _, covered, _ in calibration.coverage(models):
        assert 87 <= float(covered[:-1]) <= 99, score


def test_an_interval_stays_within_what_the_score_could_be(tmp_path):
    random, words = np.random.default_rng(0), ["she", "he", "a", "b", "c", "d"]
    vectors = [[1, 0], [-1, 0], [1, 0.01], [1, 0.02], [-1, 0.01], [-1, 0.02]]
    model = replicated_model(tmp_path / "m", words, vectors, random.normal(size=(2, 6, 2)))
    assert model.similarity("a", "b").interval.high == 1
    projection = model.projection(["a", "c"])
    assert (projection.scores[0].interval.high, projection.scores[1].interval.low) == (1, -1)
    assert 0 <= projection.interval.low <= projection.interval.high <= 1
    result = model.weat(["a", "b"], ["c", "d"], ["she"], ["he"])
    assert result.interval.high == pytest.approx(result.effect_size, abs=1e-4)
    assert result.leanings[0].interval.high == 2
