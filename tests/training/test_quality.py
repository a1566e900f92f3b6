import pytest

from nearword_trainer import train

# Floors a little under the scores in docs/performance.md, since this is one seed.
FLOORS = {"sgns": (0.41, 0.65), "cbow": (0.35, 0.62), "glove": (0.41, 0.58)}


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", FLOORS)
def test_the_defaults_learn_english(data, tmp_path, algorithm):
    model = train(data / "corpus" / "enwiki", tmp_path / "m", algorithm=algorithm)
    analogies = model.evaluate([data / "eval" / "google-analogies.txt"], max_rank=30_000)
    pairs = model.evaluate([data / "eval" / "wordsim353.tsv"])
    assert analogies.results[0].score >= FLOORS[algorithm][0]
    assert pairs.results[0].score >= FLOORS[algorithm][1]


@pytest.mark.slow
def test_the_defaults_learn_from_a_million_tokens(data, tmp_path):
    model = train(min((data / "corpus" / "enwiki").glob("*.xz")), tmp_path / "m")
    analogies = model.evaluate([data / "eval" / "google-analogies.txt"], max_rank=30_000)
    assert analogies.results[0].score >= 0.12
    assert model.evaluate([data / "eval" / "wordsim353.tsv"]).results[0].score >= 0.56
