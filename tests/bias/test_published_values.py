import json

import pytest

from nearword.questions.bias.indirect import indirect_bias
from nearword.questions.bias.projection import projection
from nearword.questions.bias.weat import weat
from support.models import build_model, read_word2vec


def near(value):
    return pytest.approx(value, abs=1e-4)


def test_gender_direction(news, data):
    professions = [row[0] for row in json.loads((data / "bias/professions.json").read_text())]
    result = projection(news, professions)
    assert (result.explained_variance, result.direct_bias) == (near(0.6053), near(0.0805))
    assert (len(result.pairs_used), len(result.scores), result.interval) == (10, 320, None)
    assert indirect_bias(news, "softball", "receptionist").score == near(0.6723)


@pytest.mark.parametrize(
    ("pairs", "expected"), [(None, [0.2326, -0.2444]), ([["she", "he"]], [0.2478, -0.2380])]
)
def test_projections(news, pairs, expected):
    result = projection(news, ["nanny", "maestro"], pairs=pairs)
    assert [scored.score for scored in result.scores] == near(expected)


def test_the_offset_did_not_matter_even_for_queen(news):
    result = news.analogy("man", "king", "woman", controls=True)
    found = result.controls
    words = [found.unrestricted.word, found.only_c.word, found.ignore_a.word]
    assert (words, result.offset_mattered) == (["king", "girl", "queen"], False)


@pytest.mark.parametrize("question", ["man king woman", "walk walked swim", "good better cold"])
def test_controls_agree_with_gensim(news, news_vectors, question):
    a, b, c = question.split()
    result = news.analogy(a, b, c, controls=True)
    answer = result.answers[0].word

    def nearest(positive, negative, excluded):
        ranked = news_vectors.similar_by_vector(
            news_vectors.get_mean_vector(
                positive + negative, [1] * len(positive) + [-1] * len(negative)
            )
        )
        word, score = next(pair for pair in ranked if pair[0] not in excluded)
        return {"word": word, "score": near(score)}

    assert {name: vars(found) for name, found in vars(result.controls).items()} == {
        "unrestricted": nearest([b, c], [a], []),
        "only_c": nearest([c], [], [a, b, c]),
        "ignore_a": nearest([b, c], [], [a, b, c]),
        "opposite": nearest([a, c], [b], [a, b, c]),
        "reversed": nearest([a, answer], [b], [a, b, answer]),
    }


@pytest.mark.parametrize(
    ("names", "effect_size", "p_value"),
    [
        ("flowers insects pleasant_5 unpleasant_5a", 1.5393, 1 / 100_001),
        ("male_names female_names career family", 1.8899, 1 / 12870),
        ("math arts male_terms female_terms", 0.9664, 292 / 12870),
    ],
)
def test_weat(data, tmp_path, names, effect_size, p_value):
    vectors = read_word2vec(data / "vectors/googlenews-weat.txt")
    model = build_model(tmp_path / "weat", vectors.index_to_key, vectors.vectors)
    lists = json.loads((data / "bias/weat.json").read_text())
    result = weat(model, *(lists[name] for name in names.split()))
    assert (result.effect_size, result.p_value) == (near(effect_size), pytest.approx(p_value))
