import asyncio
import threading
from contextlib import closing

import httpx
import numpy as np

from nearword_app.api.batching import BATCH_SIZE, Batcher
from support.models import random_model
from support.service import client


def test_calls_that_arrive_together_are_joined_and_each_gets_its_own_result():
    batches = []

    def multiply(items, factor):
        batches.append((factor, len(items), threading.current_thread() is threading.main_thread()))
        return [item * factor for item in items]

    async def main():
        with closing(Batcher()) as batcher:
            calls = [(item, 2) for item in range(BATCH_SIZE + 3)] + [(5, 3)]
            found = await asyncio.gather(*(batcher.run(multiply, *call) for call in calls))
            assert found == [item * factor for item, factor in calls]
            assert await batcher.run(multiply, 4, 2) == 8

    asyncio.run(main())
    assert batches == [(2, BATCH_SIZE, False), (2, 3, False), (3, 1, False), (2, 1, True)]


def test_a_bad_vector_fails_alone_among_searches_sent_together(tmp_path):
    model = random_model(tmp_path / "m")
    vectors = np.random.default_rng(1).normal(size=(20, model.space.dim))
    vectors[3] = 0

    async def ask(app):
        async with httpx.AsyncClient(
            transport=httpx.ASGITransport(app), base_url="http://localhost"
        ) as c:
            bodies = ({"positive": [vector]} for vector in vectors.tolist())
            return await asyncio.gather(*(c.post("/v1/search", json=body) for body in bodies))

    with client(model) as http:
        answers = http.portal.call(ask, http.app)
    assert answers.pop(3).status_code == 422
    for vector, answer in zip(np.delete(vectors, 3, axis=0), answers, strict=True):
        expected = [found.word for found in model.search(vector, exact=True).neighbors]
        assert [found["word"] for found in answer.json()["neighbors"]] == expected


def test_words_asked_together_each_get_their_own_neighbours(tmp_path):
    model = random_model(tmp_path / "m")
    words = [*model.words()[:20], "unknown"]

    async def ask(app):
        transport = httpx.ASGITransport(app)
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as c:
            return await asyncio.gather(*(c.get(f"/v1/neighbors?word={w}&k=30") for w in words))

    with client(model) as http:
        answers = http.portal.call(ask, http.app)
    assert answers.pop().status_code == 404
    for word, answer in zip(words, answers, strict=False):
        expected = [found.word for found in model.neighbors(word, 30, exact=True).neighbors]
        assert [found["word"] for found in answer.json()["neighbors"]] == expected


def test_a_cancelled_call_leaves_the_rest_of_its_batch_alone():
    async def main():
        with closing(Batcher()) as batcher:
            calls = [asyncio.create_task(batcher.run(list, item)) for item in range(3)]
            await asyncio.sleep(0)
            calls[0].cancel()
            return await asyncio.gather(*calls[1:], return_exceptions=True)

    assert asyncio.run(main()) == [1, 2]
