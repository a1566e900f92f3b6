import numpy as np
import openai
import pytest

from nearword.questions.words.embeddings import embed
from support.models import build_model
from support.service import real_server

VECTORS = np.float32([[2, 0, 0], [0, 3, 0], [0, 0, 1]])


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder = tmp_path_factory.mktemp("openai") / "pets"
    build_model(folder, ["the", "cat", "dog"], VECTORS, [990, 9, 1])
    with real_server(folder) as server:
        direct = openai.DefaultHttpxClient(trust_env=False)
        yield openai.OpenAI(base_url=f"{server.url}/v1", api_key="none", http_client=direct)


@pytest.mark.parametrize("options", [{}, {"encoding_format": "float", "dimensions": 3}])
def test_a_text_is_the_weighted_mean_of_its_words(api, options):
    answer = api.embeddings.create(model="pets", input=["The cat, cat zebra", "zebra"], **options)
    expected = VECTORS[0] * 0.001 / 0.991 + 2 * VECTORS[1] * 0.001 / 0.010
    np.testing.assert_allclose(answer.data[0].embedding, expected / np.linalg.norm(expected), 1e-5)
    assert answer.data[1].embedding == [0, 0, 0]
    assert [(item.index, item.coverage) for item in answer.data] == [(0, 0.75), (1, 0)]
    assert (answer.model, answer.usage.total_tokens) == ("pets", 5)


def test_one_string_and_a_full_batch(api):
    assert api.embeddings.create(model="pets", input="dog").data[0].embedding == [0, 0, 1]
    assert len(api.embeddings.create(model="pets", input=["dog"] * 2048).data) == 2048


def test_models(api):
    assert [model.id for model in api.models.list()] == ["pets"]
    assert api.models.retrieve("pets").created > 1.7e9


@pytest.mark.parametrize(
    ("fields", "status", "code", "param", "remedy"),
    [
        ({"model": "text-embedding-3-small"}, 404, "unknown_model", "model", "pets"),
        ({"input": [[1, 2]]}, 422, "invalid_request", "input", "check_embedding_ctx_length=False"),
        ({"input": [1, 2]}, 422, "invalid_request", "input", "check_embedding_ctx_length=False"),
        ({"input": []}, 422, "invalid_request", "input", "It is empty"),
        ({"input": ["a"] * 2049}, 413, "too_large", "input", "2,048"),
        ({"dimensions": 2}, 422, "invalid_request", "dimensions", "have 3"),
    ],
)
def test_the_client_reads_the_errors(api, fields, status, code, param, remedy):
    with pytest.raises(openai.APIStatusError, match=remedy) as raised:
        api.embeddings.create(**{"model": "pets", "input": "cat"} | fields)
    error = raised.value
    assert (error.status_code, error.code, error.param) == (status, code, param)
    assert error.type == "invalid_request_error"


def test_an_imported_model_keeps_case_and_weighs_by_rank(tmp_path):
    model = build_model(tmp_path / "m", ["the", "Apple", "apple"], np.eye(3))
    named, phrase = embed(model, ["Apple", "THE apple"]).vectors
    assert named.tolist() == [0, 1, 0]
    assert phrase[2] > phrase[0] > 0
