import pytest


def scored(results):
    return [(result.word, pytest.approx(result.score, abs=1e-4)) for result in results]


def test_published_values(news):
    assert scored(news.neighbors("king", 3).neighbors) == [
        ("kings", 0.7138),
        ("queen", 0.6511),
        ("monarch", 0.6413),
    ]
    for method, score in (("add", 0.7118), ("mul", 0.9314)):
        answers = news.analogy("man", "king", "woman", 1, method=method).answers
        assert scored(answers) == [("queen", score)]
    assert news.similarity("cat", "dog").score == pytest.approx(0.7609, abs=1e-4)


@pytest.mark.parametrize("words", ["man king woman", "walk walked swim", "good better cold"])
def test_agrees_with_gensim(news, news_vectors, words):
    a, b, c = words.split()
    assert scored(news.neighbors(a).neighbors) == news_vectors.most_similar(a)
    assert scored(news.analogy(a, b, c).answers) == news_vectors.most_similar([b, c], [a])
    by_product = news_vectors.most_similar_cosmul([b, c], [a])
    assert scored(news.analogy(a, b, c, method="mul").answers) == by_product
