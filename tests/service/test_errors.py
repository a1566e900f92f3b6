import json
from itertools import product
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nearword
from nearword_app.api import bodies
from nearword_app.api.errors import STATUSES
from nearword_app.api.json_steps import loads_in_steps
from nearword_app.api.route import Call
from support.service import client


def error_of(response, status, code, param):
    error = response.json()["error"]
    assert (response.status_code, error["code"], error["param"]) == (status, code, param)
    assert error["type"]
    assert 0 < len(error["message"]) < 300
    return error


@pytest.mark.parametrize(
    "url, status, code, param",
    [
        ("/nowhere", 404, "not_found", None),
        ("/v1/neighbors", 422, "invalid_request", "word"),
        ("/v1/neighbors?word=", 422, "invalid_request", "word"),
        ("/v1/neighbors?word=w1&k=nan", 422, "invalid_request", "k"),
        ("/v1/neighbors?word=w1&k=-1", 422, "invalid_request", "k"),
        ("/v1/neighbors?word=w1&k=" + "9" * 400, 413, "too_large", "k"),
        ("/v1/neighbors?word=%00%ed%a0%80", 404, "unknown_word", "word"),
        ("/v1/neighbors?word=w1&model=x", 404, "unknown_model", "model"),
        ("/v1/neighbors?word=w1&stability=true", 409, "missing_part", "stability"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_every_error_has_one_shape(http, url, status, code, param):
    error_of(http.get(url), status, code, param)


def test_a_wrong_method_is_told_the_right_ones(http):
    response = http.delete("/v1/neighbors")
    error_of(response, 405, "method_not_allowed", None)
    assert set(response.headers["allow"].split(", ")) == {"GET", "POST"}


def test_an_unknown_word_comes_with_suggestions(http):
    error = error_of(http.get("/v1/neighbors?word=ww17"), 404, "unknown_word", "word")
    assert error["suggestions"][0] == "w17"


@pytest.mark.parametrize(
    "body, param",
    [
        (b"", "body"),
        (b'{"words": ["secret"', "body"),
        (b'["secret"]', "body"),
        (b'{"words": ["secret\xff"]}', "body"),
        (b'{"words": "secret"}', "words"),
        (b'{"words": ["secret\\ud800"]}', "words"),
        (b'{"wrods": ["secret"]}', "wrods"),
        (b'{"words": ["secret"], "k": NaN}', "k"),
        (b'{"words": ["secret"], "k": 1e999}', "k"),
        (b'{"words": ["secret"], "k": ' + b"9" * 5000 + b"}", "body"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_body_is_explained_and_not_repeated(http, body, param):
    response = http.post("/v1/neighbors", content=body)
    error_of(response, 422, "invalid_request", param)
    assert "secret" not in response.text


def test_a_body_is_json_however_it_is_labelled(http):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    assert http.post("/v1/neighbors", content='\ufeff{"words": ["w1"]}', headers=headers).is_success


@pytest.mark.parametrize(
    "param, limit, body",
    [
        ("words", 10_000, lambda n: {"words": ["w1"] * n, "k": 1}),
        ("words", 1_000, lambda n: {"words": ["é" * n]}),
        ("among", 10_000, lambda n: {"words": ["w1"], "among": ["w2"] * n}),
        ("k", 100_000, lambda n: {"words": ["w1"], "k": n}),
    ],
)
def test_a_limit_is_reached_and_not_passed(http, param, limit, body):
    assert http.post("/v1/neighbors", json=body(limit)).status_code == 200
    error = error_of(http.post("/v1/neighbors", json=body(limit + 1)), 413, "too_large", param)
    assert (error["limit"], error["value"]) == (limit, limit + 1)


def test_the_size_of_an_answer_is_limited(http):
    response = http.post("/v1/neighbors", json={"words": ["w1"] * 10_000, "k": 100})
    assert error_of(response, 413, "too_large", "words")["value"] == 1_000_000


@pytest.mark.parametrize(
    "body, limit",
    [("[" * 100_000, bodies.MAX_JSON_DEPTH), ("[" + "0," * 600_000, bodies.MAX_JSON_VALUES)],
    ids=["deep", "wide"],
)
def test_json_that_is_costly_to_parse_is_refused_first(http, body, limit):
    response = http.post("/v1/neighbors", content=body)
    assert error_of(response, 413, "too_large", "body")["limit"] == limit


@given(st.text('[]{},"\\a', max_size=60), st.integers(28, 36), st.sampled_from([1, 2, 7, 10**6]))
def test_brackets_inside_strings_are_not_nesting(text, depth, piece):
    value = text
    for level in range(depth):
        value = [text, value] if level % 2 else {text: value}
    with patch.object(bodies, "BYTES_AT_ONCE", piece):
        if depth <= bodies.MAX_JSON_DEPTH:
            bodies.check_json_size(json.dumps(value).encode())
        else:
            with pytest.raises(nearword.TooLarge) as refused:
                bodies.check_json_size(json.dumps(value).encode())
            assert refused.value.details["value"] == depth


@pytest.mark.parametrize(
    "body",
    [
        b'{"words": ["w1", "\\u00e9\\"", "w2"], "k": 3.0, "exact": true, "among": null}',
        b'{"words": ["w1"], "k": 2, "k": 3}',
        b'{"words": ["w1"] "k": 2}',
        b'{"words": ["\xff"]}',
        b'{"words": ["w1"], "k": NaN}',
        b'{"words": ["w1"], "k": ' + b"9" * 5000 + b"}",
        b"[" * 40 + b"]" * 40,
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_large_body_is_read_as_a_small_one_is(http, body):
    small, large = (
        http.post("/v1/neighbors", content=body + b" " * size) for size in (0, bodies.BYTES_AT_ONCE)
    )
    assert (large.status_code, large.json()) == (small.status_code, small.json())


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=12,
)


@given(JSON_VALUES, st.sampled_from([None, 1]), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_json_parsed_in_steps_is_what_was_written(value, indent, encoding):
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    assert loads_in_steps(text.encode(encoding), dict) == value


def test_json_parsed_in_steps_is_refused_when_the_standard_library_refuses_it():
    def outcome(loads, document):
        try:
            return loads(document, object_pairs_hook=dict)
        except json.JSONDecodeError:
            return "refused"

    tokens = [b"[", b"]", b"{", b"}", b",", b":", b'"a"', b"1", b" "]
    documents = [b"".join(each) for size in range(6) for each in product(tokens, repeat=size)]
    for document in [*documents, b'{"a":1,}', b'{"a":1 "a":1}', b'{"a":1,1:1}']:
        assert outcome(loads_in_steps, document) == outcome(json.loads, document), document


def test_every_library_error_that_a_query_can_raise_has_a_status():
    codes = {error.code for error in nearword.NearwordError.__subclasses__()}
    assert codes - STATUSES.keys() == {"write_refused", "training_failed"}


def test_a_bug_is_logged_without_the_users_text(model, monkeypatch, caplog):
    monkeypatch.setattr(Call, "run", lambda call: {}[call["word"]])
    with client(model) as http:
        response = http.get("/v1/neighbors?word=w123&exact=true")
    error = error_of(response, 500, "internal_error", None)
    assert response.headers["x-request-id"] in error["message"]
    assert "KeyError" in caplog.text
    assert "w123" not in caplog.text
