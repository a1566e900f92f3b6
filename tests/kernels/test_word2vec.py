"""Whole runs of SGNS, CBOW and subword."""

import numpy as np
import pytest

from nearword.runtime.errors import TrainingFailed
from nearword_trainer.runtime import checkpoint
from support.streams import fit_stream, topic_gap, topic_lines, write_stream

pytestmark = pytest.mark.parametrize("name", ["sgns", "cbow", "subword"])
both_modes = pytest.mark.parametrize("deterministic", [False, True], ids=["racing", "rounds"])


@pytest.fixture(scope="module")
def topics(tmp_path_factory):
    return write_stream(tmp_path_factory.mktemp("topics"), topic_lines())


@both_modes
@pytest.mark.parametrize("threads", [1, 2, 64])
def test_topics_are_learned(name, topics, threads, deterministic):
    fitted = fit_stream(name, topics, threads=threads, deterministic=deterministic)
    assert fitted.vectors.shape == fitted.context.shape == (200, 16)
    assert fitted.vectors.dtype == np.float32
    assert topic_gap(fitted.vectors) > 0.3
    assert len(fitted.losses) == 5 and fitted.losses[-1] < fitted.losses[0]


def test_a_corpus_sorted_by_topic_trains_as_well_as_a_mixed_one(name, tmp_path):
    corpora = [write_stream(tmp_path, topic_lines(8000, by_topic=by)) for by in (False, True)]
    mixed, by_topic = (topic_gap(fit_stream(name, c, {"epochs": 1}).vectors) for c in corpora)
    assert by_topic == pytest.approx(mixed, abs=0.05)


def test_one_long_line_trains_in_full(name, tmp_path):
    corpus = write_stream(tmp_path, [topic_lines(by_topic=True).ravel()])
    assert topic_gap(fit_stream(name, corpus, threads=2).vectors) > 0.3


def test_deterministic_bytes_depend_on_the_seed_and_not_on_the_threads(name, topics):
    def trained(**run):
        fitted = fit_stream(name, topics, {"epochs": 2}, deterministic=True, **run)
        return fitted.vectors.tobytes(), fitted.context.tobytes(), fitted.losses

    assert trained(threads=1) == trained(threads=2) == trained(threads=3) == trained(threads=16)
    assert trained(seed=2) != trained(seed=1)


def test_a_resumed_run_ends_with_the_same_bytes(name, topics, tmp_path, monkeypatch):
    def interrupt(step):
        if step.done > step.total / 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "TIME_SHARE", 1e9)
    run, steps = {"deterministic": True, "folder": tmp_path}, []
    with pytest.raises(KeyboardInterrupt):
        fit_stream(name, topics, threads=2, progress=interrupt, **run)
    resumed = fit_stream(name, topics, threads=3, progress=steps.append, **run)

    unbroken = fit_stream(name, topics, deterministic=True)
    assert resumed.vectors.tobytes() == unbroken.vectors.tobytes()
    assert resumed.losses == unbroken.losses
    assert steps[0].done > 2 * topics.length
    assert steps[-1].done == steps[-1].total == 5 * topics.length


@both_modes
@pytest.mark.parametrize("rate", [5, 1e6])
def test_divergence_names_the_learning_rate(name, topics, rate, deterministic):
    with pytest.raises(TrainingFailed, match="`learning_rate`"):
        fit_stream(name, topics, {"learning_rate": rate}, threads=2, deterministic=deterministic)


@both_modes
@pytest.mark.parametrize("words", [1, 2, 5, 200])
@pytest.mark.parametrize(
    "settings",
    [{"dim": 9, "window": 1, "negatives": 1}, {}, {"window": 100}, {"negatives": 100},
     {"window": 100, "negatives": 100}],
    ids=str,
)  # fmt: skip
def test_extreme_settings_are_stable(name, tmp_path, words, settings, deterministic):
    corpus = write_stream(tmp_path, topic_lines(100).reshape(5, -1) % words)
    fitted = fit_stream(name, corpus, settings, threads=2, deterministic=deterministic)
    assert abs(fitted.vectors).max() < 20
    assert 0 < fitted.losses[-1] < np.log(2) * (1 + settings.get("negatives", 5))


@pytest.mark.parametrize("words", [3, 200])
def test_runs_of_one_word_are_stable_at_a_high_rate(name, tmp_path, words):
    runs = np.repeat(np.random.default_rng(0).integers(words, size=(100, 4)), 10, axis=1)
    fitted = fit_stream(name, write_stream(tmp_path, runs), {"window": 10, "learning_rate": 0.07})
    assert abs(fitted.vectors).max() < 20


@both_modes
def test_a_word_with_no_count_is_left_alone(name, tmp_path, deterministic):
    corpus = write_stream(tmp_path, [[1, 3, 1, 4, 3]] * 50, size=6)
    fitted = fit_stream(name, corpus, threads=2, deterministic=deterministic)
    assert fitted.context.any(axis=1).tolist() == [False, True, False, True, True, False]
    assert fitted.vectors.any(axis=1).all()


@both_modes
def test_a_corpus_without_pairs_is_reported(name, tmp_path, caplog, deterministic):
    fit_stream(name, write_stream(tmp_path, [[0], [], [1]]), deterministic=deterministic)
    assert "vectors are random" in caplog.text
