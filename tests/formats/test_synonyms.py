import numpy as np
import pytest

from nearword.lifecycle.exporting import export
from nearword.questions.words.synonyms import synonyms
from support.models import build_model, random_model
from support.service import client


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("synonyms") / "m", 300, 6)


def by_definition(model, k, threshold, mutual=False, allow=None, deny=(), max_rank=None):
    pool = [w for w in model.words(max_rank) if w not in deny and (allow is None or w in allow)]
    unit = np.array([model.vector(w) / np.linalg.norm(model.vector(w)) for w in pool])
    cosines = unit @ unit.T
    top = np.argsort(-cosines, axis=1)[:, 1 : k + 1]
    found = {
        word: [
            pool[j] for j in top[i] if cosines[i, j] >= threshold and (i in top[j] or not mutual)
        ]
        for i, word in enumerate(pool)
    }
    return {word: others for word, others in found.items() if others}


@pytest.mark.parametrize("mutual", [False, True])
@pytest.mark.parametrize(
    "filters",
    [{}, {"deny": ["w1", "w7"]}, {"allow": [f"w{n}" for n in range(0, 300, 3)]}, {"max_rank": 250}],
)
def test_the_filters_do_what_they_say(model, mutual, filters):
    results = synonyms(model, k=3, threshold=0.8, mutual=mutual, **filters).results
    found = {result.word: [other.word for other in result.synonyms] for result in results}
    assert len(found) > 30
    assert found == by_definition(model, 3, 0.8, mutual, **filters)


def test_the_route_and_the_command_agree(cli, model):
    body = {"words": ["w1", "w2", "zzz"], "threshold": 0.5, "mutual": True, "deny": ["w2"]}
    with client(model) as http:
        answer = http.post("/v1/synonyms", json=body).json()
        assert http.post("/v1/synonyms", json=body | {"threshold": 2}).status_code == 422
        assert http.post("/v1/synonyms", json={"k": 100, "mutual": True}).status_code == 413
        assert http.post("/v1/synonyms", json={"allow": []}).json()["results"] == []
    assert [result["word"] for result in answer["results"]] == ["w1"]
    assert answer["missing"] == ["zzz"]
    flags = ["--threshold", 0.5, "--mutual", "--deny", "w2", "--json"]
    assert cli("synonyms", model.snapshot.directory, *body["words"], *flags).json() == answer


def test_solr_rules_expand_and_are_escaped(tmp_path):
    vectors = [[1, 0, 0], [1, 0.1, 0], [0, 1, 0], [0, 1, 0.1], [0, 0, 1]]
    model = build_model(tmp_path / "m", ["#a", "b,c", "d=>e", "f\\", "alone"], vectors)
    (file,) = export(model, tmp_path / "synonyms.txt", format="solr")
    assert file.read_text().splitlines() == [
        r"\#a => \#a, b\,c",
        r"b\,c => b\,c, \#a",
        r"d\=>e => d\=>e, f\\",
        r"f\\ => f\\, d\=>e",
    ]


def test_solr_rules_leave_out_punctuation(tmp_path):
    vectors = [[1, 0], [1, 0.1], [1, 0.2], [0, 1], [0.1, 1], [0.2, 1]]
    model = build_model(tmp_path / "m", ["c++", "...", "язык", "—", "。", "lone"], vectors)
    (file,) = export(model, tmp_path / "synonyms.txt", format="solr")
    assert file.read_text("utf-8").splitlines() == ["c++ => c++, язык", "язык => язык, c++"]
