"""--ppmi-weight: joining the trained vectors with those of PPMI."""

import numpy as np
import pytest

from nearword import InvalidRequest
from nearword_trainer import train
from nearword_trainer.planning.plan import make_plan
from support.topics import topic_documents, topic_purity

RUN = {"dim": 16, "deterministic": True, "threads": 1, "min_count": 1}


def cosines(model):
    units = model.space.vectors / model.space.norms[:, None]
    return units @ units.T


def chosen(words=10_000, each=100, **options):
    return make_plan([], options).tuned(np.full(words, each)).settings["ppmi_weight"]


def test_it_is_chosen_for_little_text_of_many_words():
    assert chosen() > chosen(each=400) > chosen(each=800) == 0
    assert chosen(algorithm="cbow") > 0
    assert chosen(words=200) == chosen(dim=2000) == 0
    assert chosen(textbook=True) == chosen(center=False) == chosen(ppmi_weight=0) == 0


def test_it_is_not_chosen_for_a_model_that_a_cluster_divides():
    assert chosen(scheduler="local") == 0
    assert chosen(scheduler="local", deterministic=True) == chosen()


@pytest.mark.parametrize("algorithm", ["sgns", "cbow"])
def test_the_bytes_are_the_same_on_any_threads(topic_corpus, algorithm):
    one, three = (
        train(topic_corpus, algorithm=algorithm, ppmi_weight=1, **RUN | {"threads": threads})
        for threads in (1, 3)
    )
    assert one.space.vectors.tobytes() == three.space.vectors.tobytes()
    assert one.info().settings["ppmi_weight"] == 1
    assert topic_purity(one) == 1
    assert one.space.vectors.mean(axis=0) == pytest.approx(0, abs=1e-5)


def test_the_weight_moves_the_cosines_from_the_trained_ones_to_those_of_ppmi(topic_corpus):
    plain, light, heavy = (
        train(topic_corpus, textbook=True, ppmi_weight=weight, **RUN) for weight in (0, 1e-3, 10)
    )
    counted = train(topic_corpus, algorithm="ppmi", **RUN)
    assert cosines(light) == pytest.approx(cosines(plain), abs=0.01)
    assert cosines(heavy) == pytest.approx(cosines(counted), abs=0.03)
    assert heavy.space.norms == pytest.approx(plain.space.norms, rel=1e-4)


def test_a_resample_may_lack_words(tmp_path):
    texts = [f"{text} only{n}" for n, (_, text) in enumerate(topic_documents(60))]
    model = train(texts=texts, out=tmp_path / "m", ppmi_weight=1, replicates=2, **RUN)
    files = sorted((tmp_path / "m").rglob("*values-[01]*"))
    assert len(files) == 2
    rare = np.array([word.startswith("only") for word in model.words()])
    for vectors in map(np.load, files):
        assert np.isfinite(vectors).all()
        assert vectors[~rare].any(axis=1).all()
        assert 0 < vectors[rare].any(axis=1).sum() < rare.sum()


@pytest.mark.parametrize("lines", [["a rare"], ["a rare", "b odd"], ["a a"], ["a b c", "d"]])
def test_a_corpus_with_little_to_factorize_still_trains(lines):
    # The second word of a line may be too rare to keep, which leaves the first with no context.
    texts = [
        line.replace("rare", f"r{n}").replace("odd", f"o{n}") for n in range(20) for line in lines
    ]
    model = train(texts=texts, ppmi_weight=1, **RUN | {"min_count": 5})
    assert model.space.dim == 16
    assert (model.space.norms > 0).all()


def test_it_is_refused_with_init(topic_corpus):
    parent = train(topic_corpus, **RUN)
    assert chosen(init=parent) == 0
    with pytest.raises(InvalidRequest, match="`ppmi_weight` would move"):
        train(topic_corpus, init=parent, ppmi_weight=1)


def test_a_run_that_stops_while_joining_resumes_to_the_same_bytes(
    topic_corpus, tmp_path, monkeypatch
):
    monkeypatch.setattr("nearword_trainer.runtime.checkpoint.TIME_SHARE", 1e9)

    def interrupt(step):
        if step.stage == "Factorizing":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(topic_corpus, tmp_path / "m", ppmi_weight=1, progress=interrupt, **RUN)
    resumed = train(topic_corpus, tmp_path / "m", ppmi_weight=1, resume=True, **RUN)
    unbroken = train(topic_corpus, ppmi_weight=1, **RUN)
    assert resumed.space.vectors.tobytes() == unbroken.space.vectors.tobytes()
