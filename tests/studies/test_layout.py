import json
from dataclasses import asdict

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA
from sklearn.isotonic import IsotonicRegression
from sklearn.manifold import smacof

import nearword
from nearword.questions.studies.layout import layout
from support.models import build_model, random_model
from support.service import client


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("layout") / "model", 600, 6)


def plane(result):
    return np.array([(point.x, point.y) for point in result.points])


def stress(points, mapped):
    distances = pdist(mapped)
    fitted = IsotonicRegression().fit_transform(pdist(points), distances)
    return np.sqrt(((distances - fitted) ** 2).sum() / (distances**2).sum())


def test_pca_is_scikit_learns(model):
    result, reference = layout(model, commonest=50), PCA(2)
    expected = reference.fit_transform(model.space.unit(slice(50)))
    assert abs(plane(result)) == pytest.approx(abs(expected), abs=1e-4)
    assert result.axis_variance == pytest.approx(reference.explained_variance_ratio_, abs=1e-5)


def test_mds_reports_its_true_stress_which_is_as_low_as_scikit_learns(model):
    result, points = layout(model, commonest=25, method="mds"), model.space.unit(slice(25))
    theirs = smacof(squareform(pdist(points)), metric=False, n_init=2, random_state=0)[0]
    assert result.stress == pytest.approx(stress(points, plane(result)), abs=1e-6)
    assert result.stress < stress(points, theirs) + 0.005


def test_mds_recovers_a_wheel(tmp_path):
    angles = np.arange(9) * 2 * np.pi / 9 + np.random.default_rng(0).uniform(0, 0.2, 9)
    likeness = np.exp(3 * np.cos(angles[:, None] - angles))
    wheel = build_model(tmp_path / "wheel", list("abcdefghi"), np.linalg.cholesky(likeness))
    result = layout(wheel, commonest=9, method="mds")
    around = "".join(
        point.word for point in sorted(result.points, key=lambda p: np.arctan2(p.y, p.x))
    )
    assert result.stress < 0.01 and "abcdefghi" in f"{around * 2} {around[::-1] * 2}"


def test_mds_does_not_collapse_words_to_a_point_to_reach_no_stress(news):
    colours = "red orange gold yellow green turquoise blue purple".split()
    result = layout(news, colours, method="mds")
    distances, points = pdist(plane(result)), news.space.unit(news.space.known(colours).rows)
    assert np.quantile(distances, 0.15) > 0.2 * distances.mean()
    assert result.stress == pytest.approx(stress(points, plane(result)), abs=1e-6)
    assert result.stress < 0.2


@pytest.mark.parametrize("method", ["pca", "mds"])
@pytest.mark.parametrize("words", [["none"], ["a"], ["a", "A", "b"], ["a", "b", "c"], [*"abcd"]])
def test_few_or_identical_words_give_finite_numbers(tmp_path, method, words):
    flat = build_model(tmp_path / "flat", [*"abcd"], [[1], [1], [1], [0]])
    result = layout(flat, words, method=method)
    json.dumps(asdict(result), allow_nan=False)
    assert [point.word for point in result.points] == [word for word in words if word in "abcd"]


def test_every_word_of_a_small_map_is_labelled_however_close(tmp_path):
    heap = build_model(tmp_path / "heap", [*"abcdefghijz"], [[1, 0]] * 10 + [[0, 1]])
    drawn = layout(heap, commonest=11).figure().svg()
    assert all(f">{word}<" in drawn for word in heap.words())


def test_too_many_words_for_mds_are_refused(model):
    with pytest.raises(nearword.TooLarge, match="use pca"):
        layout(model, commonest=501, method="mds")


def test_the_library_the_command_and_the_route_agree(model, cli, tmp_path):
    asked = {"words": ["w1", "w2"], "pairs": [["W2", "w3"], ["w4", "none"]]}
    expected = json.loads(json.dumps(asdict(layout(model, **asked))))
    assert (expected["pairs"], expected["missing"]) == ([["w2", "w3"]], ["none"])
    command = ["layout", model.snapshot.directory, "w1", "w2", "--pairs", "W2:w3,w4:none"]
    assert cli(*command, "--json", "--out", tmp_path / "map.svg").json() == expected
    assert ">w4<" in (tmp_path / "map.svg").read_text()
    with client(model) as http:
        assert http.post("/v1/layout", json=asked).json() == expected
