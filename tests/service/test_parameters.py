"""Parameters that would be silently misread, and bodies with a great many faults."""

import pytest
from pydantic import ValidationError

from nearword_app.api import bodies
from nearword_app.api.routes import ROUTES
from support.service import every_operation

NEIGHBORS = "/v1/neighbors?word=w1&"


def refusal(response):
    error = response.json()["error"]
    assert (response.status_code, error["code"]) == (422, "invalid_request")
    assert error["message"].startswith(f"{error['param']}: ")
    return error["param"], error["message"]


@pytest.mark.parametrize(
    "url, param, advice",
    [
        (NEIGHBORS + "modle=sgns", "modle", "mean model?"),
        (NEIGHBORS + "maxRank=5", "maxRank", "mean max_rank?"),
        (NEIGHBORS + "K=5", "K", "mean k?"),
        (NEIGHBORS + "among[]=w2", "among[]", "mean among?"),
        (NEIGHBORS + "amp;k=5", "amp;k", "mean k?"),
        (NEIGHBORS + "stabillty=true", "stabillty", "mean stability?"),
        (NEIGHBORS + "allow=w2", "allow", "does not take it. It takes among, "),
        (NEIGHBORS + "treshold=0.5", "treshold", "does not take it"),
        ("/v1/neighbors?wrod=w1", "wrod", "mean word?"),
        ("/v1/similarity?a=w1&b=w2&c=w3", "c", "does not take it"),
        ("/v1/similarity?a=w1&b=w2&b=w3", "b", "more than once"),
        (NEIGHBORS + "word=w2", "word", "more than once"),
    ],
)
def test_a_misspelt_misplaced_or_repeated_parameter_is_named(http, url, param, advice):
    named, message = refusal(http.get(url))
    assert named == param and advice in message


def test_every_route_checks_its_query(http):
    for operation in every_operation():
        method, path = str(operation).split()
        if path.startswith("/v1/"):
            assert refusal(http.request(method, f"{path}?modle=x"))[0] == "modle"


def test_a_field_of_the_body_is_refused_in_the_url_and_twice_in_the_body(http):
    assert "JSON body" in refusal(http.post("/v1/neighbors?k=1", json={"words": ["w1"]}))[1]
    twice = '{"words": ["w1"], "k": 1, "k": 2}'
    assert refusal(http.post("/v1/neighbors", content=twice))[0] == "k"


def test_what_cannot_be_misread_is_still_answered(http):
    expected = http.get(NEIGHBORS).json()
    names = "_ t v x r ts cb rnd rand time timestamp nocache cachebust nonce test api-version"
    for extra in [f"{name}=1&{name}=2" for name in names.split()] + ["1718", "=", "word=w1"]:
        assert http.get(NEIGHBORS + extra).json() == expected, extra
    assert len(http.get(NEIGHBORS + "among=w2&among=w3").json()["neighbors"]) == 2
    assert http.get("/v1/models?model=words").is_success and http.get("/health?k=1").is_success


@pytest.mark.parametrize(
    "name, body",
    [
        ("audit", {"tests": {f"t{n}": dict.fromkeys("xyab", [0] * 600) for n in range(20)}}),
        ("audit", {"tests": {"t": dict.fromkeys(map(str, range(5000)))}}),
        ("audit", {"pairs": [[0, 0]] * 200}),
        ("neighbors_of_each", dict.fromkeys(map(str, range(5000)))),
        ("judgements", {"ratings": [{}] * 5000}),
    ],
)
def test_validation_stops_early(name, body):
    (route,) = (route for route in ROUTES if route.name == name)
    with pytest.raises(ValidationError) as refused:
        route.fields.model_validate(body)
    assert refused.value.error_count() <= 5


def test_an_unknown_field_is_refused_at_any_depth(http):
    ratings = [{"a": "w1", "b": "w2", "rating": 1, "gruop": "x"}]
    error = http.post("/v1/judgements", json={"ratings": ratings}).json()["error"]
    assert error["message"].startswith("ratings[0].gruop: There is no such field")


def test_more_fields_than_any_route_has_are_refused_unparsed(http, monkeypatch):
    monkeypatch.setattr(bodies, "json", None)
    response = http.post("/v1/neighbors", json=dict.fromkeys(map(str, range(70_000)), 0))
    assert (response.status_code, response.json()["error"]["param"]) == (422, "body")
    assert "70,000 fields" in response.text
