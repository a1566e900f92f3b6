import math
from collections import Counter
from dataclasses import asdict

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import chisquare

import nearword
from nearword.text_models.language.interface import sample_token
from support.service import client

UNITS = pytest.mark.parametrize("lm", ["word", "char"])


def bits(model, text, lm="word"):
    return [token.surprisal for token in model.lm_score([text], lm=lm).results[0].tokens]


@UNITS
def test_surprisal_is_that_of_the_next_token(untrained, lm):
    prompt, token = ("The old", "cat") if lm == "word" else ("The old ", "c")
    following = untrained.lm_next(prompt, 1000, lm=lm)
    chances = {t.token: t.probability for t in following.tokens}
    assert sum(chances.values()) + following.unknown == pytest.approx(1, abs=1e-5)
    assert list(chances.values()) == sorted(chances.values(), reverse=True)
    text = f"{prompt.strip()} {token}"
    assert bits(untrained, text, lm)[-2] == pytest.approx(-math.log2(chances[token]), abs=1e-4)


def test_a_score_names_every_token_and_the_unknown_ones(untrained):
    answer = untrained.lm_score(["The ZEBRA purrs.", " ", "cat"])
    first, empty, last = answer.results
    assert [t.token for t in first.tokens] == ["the", "zebra", "purrs", ".", "</s>"]
    assert [t.token for t in first.tokens if not t.known] == ["zebra"]
    assert (empty.tokens, empty.perplexity) == ([], None)
    everything = [token.surprisal for token in first.tokens + last.tokens]
    assert answer.perplexity == pytest.approx(2 ** np.mean(everything))
    assert untrained.lm_score([""]).perplexity is None


@UNITS
def test_lines_and_texts_do_not_affect_each_other(untrained, lm, monkeypatch):
    monkeypatch.setattr("nearword.text_models.language.lstm.BATCH_LINES", 2)
    monkeypatch.setattr("nearword.text_models.language.lstm.BATCH_STEPS", 3)
    monkeypatch.setattr("nearword.text_models.language.lstm.BATCH_LOGITS", 100)
    lines = ["The cat", "The old dog in the barn barks.", "dog", "in the house", "the cow moos"]
    apart = [value for line in lines for value in bits(untrained, line, lm)]
    assert bits(untrained, " \r\n\n".join(lines), lm) == pytest.approx(apart, abs=1e-4)
    assert untrained.lm_next("dog\nThe cat\n", lm=lm) == untrained.lm_next("The cat", lm=lm)


@pytest.mark.parametrize("temperature", [0.5, 1, 3])
def test_draws_follow_the_tempered_distribution(temperature):
    logits, random = np.array([0, 1, -1, 0.5, -np.inf]), np.random.default_rng(0)
    counts = Counter(sample_token(logits, temperature, random) for _ in range(4000))
    expected = 4000 * softmax(logits[:4] / temperature)
    assert chisquare([counts[n] for n in range(4)], expected).pvalue > 0.001


@UNITS
def test_a_seed_decides_the_sample(untrained, lm):
    fresh = untrained.lm_generate("The", lm=lm)
    assert untrained.lm_generate("The", seed=fresh.seed, lm=lm) == fresh
    samples = [untrained.lm_generate(max_tokens=20, seed=seed, lm=lm) for seed in range(30)]
    assert len({sample.text for sample in samples}) > 20
    assert {sample.finished for sample in samples} == {True, False}
    assert not {"<unk>", "</s>"} & {token for sample in samples for token in sample.tokens}


def test_temperature_zero_takes_the_likeliest_token(untrained):
    greedy, text = untrained.lm_generate("The", max_tokens=4, temperature=0), "The"
    for token in greedy.tokens:
        assert untrained.lm_next(text, 1).tokens[0].token == token
        text += f" {token}"
    assert greedy.tokens


@pytest.mark.parametrize(
    "wrong", [{"temperature": math.nan}, {"temperature": -1}, {"seed": -1}, {"max_tokens": 0}]
)
def test_a_bad_argument_is_named(untrained, wrong):
    with pytest.raises(nearword.InvalidRequest, match=next(iter(wrong))):
        untrained.lm_generate(**wrong)


def test_the_library_the_commands_and_the_routes_agree(untrained, cli):
    questions = {
        "score": (untrained.lm_score(["The cat"], lm="char"), [], {"texts": ["The cat"]}),
        "next": (untrained.lm_next("The cat", 3, lm="char"), ["-k", 3], {"k": 3}),
        "generate": (
            untrained.lm_generate("The cat", temperature=0.7, seed=4, lm="char"),
            ["--temperature", 0.7, "--seed", 4],
            {"temperature": 0.7, "seed": 4},
        ),
    }
    with client(untrained) as http:
        for name, (answer, flags, fields) in questions.items():
            body = {"lm": "char", **({} if name == "score" else {"text": "The cat"}), **fields}
            command = f"lm-{name}", untrained.snapshot.directory, "The cat", "--lm", "char", *flags
            assert http.post(f"/v1/lm/{name}", json=body).json() == asdict(answer)
            assert cli(*command, "--json").json() == asdict(answer)
            assert cli(*command).out.strip()
        too_long = http.post("/v1/lm/score", json={"texts": ["a" * 15_000] * 2})
        assert too_long.status_code == 413


@pytest.mark.parametrize(
    ("lm", "said"), [(None, "train-lm"), ("pretrained", "--causal-model"), ("a/b", "train-lm")]
)
def test_a_missing_language_model_names_its_remedy(directory, lm, said):
    with client(directory) as http:
        response = http.post("/v1/lm/next", json={"lm": lm})
    assert (response.status_code, response.json()["error"]["code"]) == (409, "missing_part")
    assert said in response.json()["error"]["message"]
