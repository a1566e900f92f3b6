"""A real model from the hub, through a real server."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from nearword.transformer import Transformer
from support.models import build_model
from support.needs import lacking
from support.service import eventually, real_server

NAME = "distilbert/distilbert-base-uncased"

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def filler():
    from transformers import pipeline

    try:
        return pipeline("fill-mask", NAME)
    except OSError as error:
        lacking(f"cannot download {NAME}: {error}")


def test_the_service_answers_and_outlives_its_transformer(filler, banks):
    gap = {"text": "The doctor said that [MASK] would be late."}
    sentences = ["open a bank account", "the bank raised its rates", "on the river bank"]
    with real_server(banks.snapshot.directory, "--transformer", NAME) as server:
        service = psutil.Process(server.process.pid)
        with ThreadPoolExecutor(1) as pool:
            doomed = pool.submit(server.http.post, "/v1/fill-mask", json=gap)
            eventually(service.children)[0].kill()
        assert doomed.result().status_code == 503
        assert doomed.result().json()["error"]["code"] == "model_failed"

        (mask,) = server.http.post("/v1/fill-mask", json=gap).json()["masks"]
        for got, expected in zip(mask["candidates"], filler(gap["text"]), strict=True):
            expected["word"] = expected.pop("token_str")
            assert got == expected | {"score": pytest.approx(expected["score"], rel=1e-4)}

        body = {"word": "bank", "sentences": sentences}
        scores = server.http.post("/v1/contextual/similarity", json=body).json()["scores"]
        assert scores[0][1] > max(scores[0][2], scores[1][2])
        if (maps := Path(f"/proc/{service.pid}/maps")).exists():
            assert "libtorch" not in maps.read_text()
        (child,) = service.children()
    assert not child.is_running()


def test_distilled_vectors_agree_with_people(filler, data, tmp_path):
    pairs = data / "eval" / "rg65.txt"
    words = sorted({word for word in pairs.read_text().split() if word.isalpha()})
    source = build_model(tmp_path / "words", words, [[1.0]] * len(words))
    with Transformer(NAME) as transformer:
        model = transformer.distil(source, tmp_path / "distilled")
    assert model.evaluate([pairs]).results[0].score > 0.6
