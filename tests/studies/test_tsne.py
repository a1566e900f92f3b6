import json
from dataclasses import asdict

import numpy as np
import pytest
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors

import nearword
from nearword.stats.reduction import PERPLEXITY
from support.models import build_model, random_model


def kept(points, plane):
    before, after = (NearestNeighbors().fit(p).kneighbors(None, 10, False) for p in (points, plane))
    return np.mean([len({*a} & {*b}) for a, b in zip(before, after, strict=True)]) / 10


def test_tsne_keeps_as_many_neighbours_as_scikit_learns_and_says_how_many(news):
    words = news.words(1300)[1000:]
    points = news.space.unit(slice(1000, 1300))
    result = news.layout(words, method="tsne")
    ours = kept(points, [(point.x, point.y) for point in result.points])
    theirs = TSNE(perplexity=PERPLEXITY, max_iter=500, random_state=0).fit_transform(points)
    assert result.neighbors_kept == pytest.approx(ours, abs=0.002)
    assert ours > kept(points, theirs) - 0.03
    assert result == news.layout(words, method="tsne")


@pytest.mark.parametrize("size", [1, 3, 4, 5, 12, 129])
@pytest.mark.parametrize("kinds", [1, 2, 200])
def test_few_or_identical_words_give_finite_numbers(tmp_path, size, kinds):
    vectors = np.random.default_rng(0).normal(size=(kinds, 4))[np.arange(size) % kinds]
    model = build_model(tmp_path / "model", [f"w{row}" for row in range(size)], vectors)
    result = model.layout(commonest=size, method="tsne")
    json.dumps(asdict(result), allow_nan=False)
    assert len(result.points) == size


def test_too_many_words_are_refused(tmp_path):
    with pytest.raises(nearword.TooLarge, match="use pca"):
        random_model(tmp_path / "model", 5001, 2).layout(commonest=5001, method="tsne")
