"""No input gives a 500 or a response outside the schema. schemathesis judges, on a real server."""

import json
import math
from random import Random
from urllib.parse import urlencode

import numpy as np
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from nearword_app.api.connections import MAX_HEADER_BYTES
from support.openapi import alternatives
from support.replicated import replicated_model
from support.service import every_operation, real_server

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("operation", every_operation(), ids=str)]

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
]
WORDS = "good bad movie film she he woman man nurse".split()
MODELS = ("demo", "flat")
AWKWARD_TEXTS = ["\0", "good\0", "\ud800", "good \udfff", "", " ", "he"]
AWKWARD_NUMBERS = [math.nan, math.inf, -1e308, 1e308, 0, 1, 2**63]
# Each answer of these takes long, so they get a share of the requests.
ONE_IN = {"/v1/bias/report": 10, "/v1/bias/audit": 3, "/v1/bias/debias": 2, "/v1/senses": 3}


@pytest.fixture(scope="module")
def server(complete, transformer, tmp_path_factory):
    """`flat` is as degenerate as a model can be: one dimension, zero vectors and no counts."""
    flat = tmp_path_factory.mktemp("fuzzed") / "flat"
    vectors = np.array([1, 1, 0, 1, 1, -1, 0, 0, 1])[:, None]
    replicated_model(flat, WORDS, vectors, [vectors, 0 * vectors, vectors[::-1]])
    options = {"transformer": transformer, "access_log": False}
    with real_server(complete.snapshot.directory, flat, **options) as server:
        server.schema = schemathesis.openapi.from_dict(server.http.get("/openapi.json").json())
        yield server


def check(server, operation, params, body):
    """Sent by hand, since HTTP clients refuse to encode NaN and lone surrogates."""
    url = f"{operation.path}?{urlencode(params, doseq=True, errors='surrogatepass')}"
    if len(url) >= MAX_HEADER_BYTES:  # httpx would not send it.
        return None
    content = json.dumps(body) if operation.body else None
    answer = server.http.request(operation.method, url, content=content)
    assert answer.status_code < 500, (url, content, server.log()[-1500:])
    case = server.schema[operation.path][operation.method].Case()
    case.validate_response(answer, checks=CHECKS)
    if "json" in answer.headers["content-type"]:
        json.loads(answer.content, parse_constant=pytest.fail)
    return answer.status_code


def with_known_words(value, schema, random):
    """Random text is an unknown word, which would end nearly every request at the door."""
    for option in alternatives(schema):
        if isinstance(value, str) and "maxLength" in option and random.random() < 0.9:
            return random.choice(WORDS)
        if isinstance(value, list) and option.get("type") == "array":
            item = option["items"]
            return [with_known_words(each, item, random) for each in value]
        if isinstance(value, dict) and (fields := option.get("properties")):
            known = {k: with_known_words(v, fields.get(k, {}), random) for k, v in value.items()}
            return known | {k: random.choice(MODELS) for k in value.keys() & {"model", "other"}}
    return value


def test_generated_requests(server, operation):
    described = server.schema[operation.path][operation.method]
    valid, invalid = (described.as_strategy(mode) for mode in GenerationMode)

    count = 20 // ONE_IN.get(operation.path, 1)

    @settings(max_examples=count, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(valid | invalid if list(operation.fields()) else valid, st.integers(0, 999))
    def send(case, seed):
        random = Random(seed)
        query = case.query if isinstance(case.query, dict) else {}
        body = case.body if isinstance(case.body, dict | list | str | float | int) else None
        check(server, operation, query, body)
        query = with_known_words(query, operation.query, random) | {"model": random.choice(MODELS)}
        body = with_known_words(body, operation.body or {}, random)
        check(server, operation, {} if isinstance(body, dict) and "model" in body else query, body)

    send()


def corrupted(value, schema):
    """Copies of `value`, each with one awkward text or number in it."""
    for option in alternatives(schema):
        kind = option.get("type")
        if kind == "string":
            yield from option.get("enum", AWKWARD_TEXTS)
        elif kind in ("integer", "number"):
            yield from AWKWARD_NUMBERS
        elif kind == "boolean":
            yield not option.get("default")
        elif kind == "array":
            item = option["items"]
            first, *rest = value or [None] + ["good"] * (option.get("minItems", 1) - 1)
            yield from ([each, *rest] for each in corrupted(first, item))
        elif kind == "object":
            given = value or {}
            yield {**given, "\ud800\0": math.nan}
            for name, field in option.get("properties", {}).items():
                yield from ({**given, name: each} for each in corrupted(given.get(name), field))


def test_nan_lone_surrogates_and_nul_in_every_field_of_the_example(server, operation):
    example = operation.examples()[0]
    query, body = example["params"], example["json"]
    if "other" in (operation.body or {}).get("properties", {}):
        check(server, operation, query, body | {"other": "flat"})
        body |= {"other": "demo"}
    assert check(server, operation, query, body) == 200
    check(server, operation, query | {"model": "flat"}, body)
    variants = list(corrupted(body or query, operation.body or operation.query))
    for changed in variants[:: ONE_IN.get(operation.path, 1)]:
        check(server, operation, *((query, changed) if body else (changed, None)))
