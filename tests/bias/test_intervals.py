import numpy as np
import pytest
from scipy import stats

from nearword import InvalidRequest, MissingPart
from nearword.parts.replicates import has_vector, replicates_of
from nearword.stats.intervals import interval
from support.replicated import replicated_model
from support.topics import QUICK, TOPICS

WOMEN, MEN = ["she", "woman", "her"], ["he", "man", "his"]


def expected(score, others, correction=1.2):
    low, high = stats.t.interval(0.95, len(others) - 1, score, correction * stats.tstd(others))
    return pytest.approx({"low": low, "high": high, "level": 0.95, "n": len(others)}, abs=1e-4)


@pytest.mark.parametrize(
    ("ask", "field"),
    [
        (lambda model: model.projection(["nurse"]).scores[0], "score"),
        (lambda model: model.projection(["nurse", "pilot", "rare", "once"]), "direct_bias"),
        (lambda model: model.indirect_bias("nurse", "nanny"), "score"),
        (lambda model: model.weat(["nurse", "rare"], ["pilot", "w1"], WOMEN, MEN), "effect_size"),
        (lambda model: model.weat(["nurse"], ["pilot", "w1"], WOMEN, MEN).leanings[1], "score"),
    ],
)
def test_an_interval_is_t_times_the_replicates_deviation(planted, ask, field):
    result = ask(planted.model)
    others = [getattr(ask(replicate), field) for replicate in planted.alone]
    assert vars(result.interval) == expected(getattr(result, field), others)
    assert ask(planted.alone[0]).interval is None


@pytest.mark.parametrize(("counting", "correction"), [((), 1), (("imported",), 1.2)])
def test_a_cosine_is_corrected_only_in_a_counted_model(planted, monkeypatch, counting, correction):
    monkeypatch.setattr("nearword.parts.replicates.COUNTING_ALGORITHMS", counting)
    result = planted.model.similarity("nurse", "nanny")
    others = [replicate.similarity("nurse", "nanny").score for replicate in planted.alone]
    assert vars(result.interval) == expected(result.score, others, correction)
    assert planted.alone[0].similarity("nurse", "nanny").interval is None


def test_a_replicate_that_never_saw_a_word_is_left_out(planted):
    model = planted.model
    result = model.similarity("rare", "she")
    others = [replicate.similarity("rare", "she").score for replicate in planted.alone[:3]]
    assert vars(result.interval) == expected(result.score, others, correction=1)
    assert model.similarity("once", "she").interval is None
    rare, once = model.projection(["rare", "once"]).scores
    assert (rare.interval.n, once.interval) == (3, None)
    assert model.projection(["nurse"], pairs=[["rare", "he"]]).interval.n == 3
    assert model.weat(["rare"], ["pilot", "judge"], WOMEN, MEN).interval.n == 3


def test_no_interval_is_invented():
    assert interval(0.5, []) is interval(0.5, [0.4, None, np.nan]) is interval(None, [1, 2]) is None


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
    assert 2 <= seen == model.similarity("cat", "unicorn").interval.n < 8


def test_too_few_documents_to_resample(tmp_path, caplog):
    from nearword_trainer import train

    corpus, steps = tmp_path / "corpus.txt", []
    corpus.write_text(" ".join(TOPICS["food"] * 100))
    with pytest.raises(InvalidRequest, match="one document"):
        train(corpus, tmp_path / "m", replicates=2, progress=steps.append, **QUICK)
    assert not any("Training" in step.stage for step in steps)
    assert not (tmp_path / "m").exists()
    corpus.write_text(corpus.read_text() + "\n\nbread milk" * 50)
    train(corpus, tmp_path / "m", replicates=2, **QUICK)
    assert "error bars will be rough" in caplog.text


def test_an_interval_stays_within_what_the_score_could_be(tmp_path):
    random, words = np.random.default_rng(0), ["she", "he", "a", "b", "c", "d"]
    vectors = [[1, 0], [-1, 0], [1, 0.01], [1, 0.02], [-1, 0.01], [-1, 0.02]]
    model = replicated_model(tmp_path / "m", words, vectors, random.normal(size=(2, 6, 2)))
    assert model.similarity("a", "b").interval.high == 1
    projection = model.projection(["a", "c"])
    assert (projection.scores[0].interval.high, projection.scores[1].interval.low) == (1, -1)
    assert 0 <= projection.interval.low < projection.interval.high == 1
    result = model.weat(["a", "b"], ["c", "d"], ["she"], ["he"])
    assert result.interval.high == pytest.approx(result.effect_size, abs=1e-4)
    assert result.leanings[0].interval.high == 2
