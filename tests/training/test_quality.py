import pytest

from nearword_trainer import train

# Floors a little under the three-seed means in docs/performance.md, since this is one seed.
FLOORS = {"sgns": (0.37, 0.63), "cbow": (0.35, 0.62), "glove": (0.41, 0.58)}


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", FLOORS)
def test_the_defaults_learn_english(data, tmp_path, algorithm):
    model = train(data / "corpus" / "enwiki", tmp_path / "m", algorithm=algorithm)
    analogies = model.evaluate([data / "eval" / "google-analogies.txt"], max_rank=30_000)
    pairs = model.evaluate([data / "eval" / "wordsim353.tsv"])
    assert analogies.results[0].score >= FLOORS[algorithm][0]
    assert pairs.results[0].score >= FLOORS[algorithm][1]
