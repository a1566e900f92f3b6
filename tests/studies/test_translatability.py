import json
from dataclasses import asdict

import numpy as np
import pytest
from scipy import stats

import nearword
from nearword.questions.studies.dictionaries import read_dictionary
from nearword.questions.studies.translatability import translatability
from nearword_trainer import train
from support.models import build_model
from support.service import client

PAIRS = [(f"e{n}", f"s{n}") for n in range(40)]
AMBIGUOUS = [*PAIRS, ("e0", "s1"), ("e2", "s0")]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("languages"), np.random.default_rng(0)
    english, spanish = zip(*PAIRS, strict=True)
    vectors = random.normal(size=(40, 8))
    noisy = np.hstack([vectors, random.normal(size=(40, 4))])
    return build_model(folder / "en", english, vectors), build_model(folder / "es", spanish, noisy)


def by_definition(models, pair, k):
    others = [other for other in AMBIGUOUS if other[0] != pair[0] and other[1] != pair[1]]
    cosines = np.array(
        [[models[side].similarity(pair[side], o[side]).score for side in (0, 1)] for o in others]
    )
    nearest = (cosines[np.argsort(-cosines[:, side])[:k]] for side in (0, 1))
    return [stats.pearsonr(*chosen.T)[0] for chosen in nearest]


@pytest.mark.parametrize("k", [12, 100])
def test_scores_and_steps_follow_the_definition(models, k):
    result = translatability(*models, [*AMBIGUOUS, ("E5", "s5"), ("e6", "none")], k=k, word="e0")
    assert (len(result.pairs), result.skipped, result.missing) == (42, 1, ["none"])
    assert [(step.a, step.b) for step in result.steps] == [("e0", "s0"), ("e0", "s1")]
    step = result.steps[0]
    expected = by_definition(models, ("e0", "s0"), k)
    assert [step.from_a.correlation, step.from_b.correlation] == pytest.approx(expected, abs=1e-4)
    assert step.score == result.pairs[0].score == pytest.approx(np.mean(expected), abs=1e-4)
    assert len(step.from_b.neighbors) == min(k, 39)
    nearest = step.from_b.neighbors[0]
    assert nearest.cosine_b == pytest.approx(models[1].similarity("s0", nearest.b).score, abs=1e-6)


def test_a_model_translates_itself_perfectly_and_one_word_for_all_has_no_score(models):
    english = models[0]
    assert translatability(english, english, [(a, a) for a, _ in PAIRS]).mean == pytest.approx(1)
    assert translatability(*models, [(a, "s0") for a, _ in PAIRS]).mean is None


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{a} {b}\n"),
        ("", "{b}\t{a}\r\n"),
        ("", "{a}\t{b}\tnoun\n"),
        ("English;Spanish\n", "{a};{b}\n"),
        ("Concept\tfr\tes\ten\t\n", "c{a}\tf{a}\t{b}\t{a}\t\n"),
    ],
)
def test_the_languages_are_found_in_any_columns(models, tmp_path, header, row):
    (tmp_path / "d.txt").write_text(header + "".join(row.format(a=a, b=b) for a, b in PAIRS))
    assert read_dictionary(tmp_path / "d.txt", *models) == PAIRS


def test_columns_that_fit_alike_must_be_named(models, tmp_path):
    (tmp_path / "d.csv").write_text("en,es,pt\n" + "".join(f"{a},{b},{b}\n" for a, b in PAIRS))
    with pytest.raises(nearword.InvalidFile, match="Say which"):
        read_dictionary(tmp_path / "d.csv", *models)
    assert read_dictionary(tmp_path / "d.csv", *models, columns=["EN", "pt"]) == PAIRS


def test_the_library_the_command_and_the_route_agree(models, cli, tmp_path):
    expected = json.loads(json.dumps(asdict(translatability(*models, PAIRS, word="s3"))))
    (tmp_path / "d.txt").write_text("".join(f"{a}\t{b}\n" for a, b in PAIRS))
    folders = [model.snapshot.directory for model in models]
    command = ["translatability", *folders, "--dictionary", tmp_path / "d.txt", "--word", "s3"]
    assert cli(*command, "--json").json() == expected
    assert "4. Starting from s3" in cli(*command).out
    with client(*folders) as http:
        answer = http.post("/v1/translatability", json={"pairs": PAIRS, "word": "s3"})
        assert answer.json() == expected


@pytest.mark.slow
def test_english_and_spanish_score_as_they_do_with_gensim(data, tmp_path):
    models = [
        train(data / "corpus" / name, tmp_path / name, index="exact", textbook=True)
        for name in ("enwiki", "eswiki")
    ]
    result = translatability(
        *models, read_dictionary(data / "dictionary/northeuralex.tsv", *models)
    )
    assert len(result.pairs) > 400 and result.mean == pytest.approx(0.375, abs=0.05)
