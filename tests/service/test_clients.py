"""The five main routes, from other languages' ordinary clients."""

import json
import shutil
import subprocess
from http.client import HTTPResponse
from pathlib import Path

import pytest

from nearword_app.api.schema import MAIN_QUERIES
from support.classifiers import review_model, with_classifier
from support.needs import lacking
from support.service import real_server

CLIENTS = Path(__file__).with_name("clients")
QUESTIONS = {
    "/v1/neighbors?word=good&k=3": None,
    "/v1/analogy?a=good&b=bad&c=nice": None,
    "/v1/similarity?a=good&b=nice": None,
    "/v1/bias/projection": {"words": ["plot", "cast"], "pairs": [["good", "bad"]]},
    "/v1/sentiment": {"texts": ["The plot is superb.", "Très dull."]},
}
UPGRADE = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AA\r\n"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    directory = review_model(tmp_path_factory.mktemp("clients") / "m").snapshot.directory
    with_classifier(directory)
    with real_server(directory) as running:
        yield running


def output(program, *arguments, given=""):
    if not shutil.which(program):
        lacking(f"{program} is not installed")
    return subprocess.check_output(
        [program, *arguments], input=given, encoding="utf-8", timeout=120
    )


def ask_by_curl(url, body):
    data = ["-H", "content-type: application/json", "--data-binary", "@-"] if body else []
    return output("curl", "--silent", "--http2", "--noproxy", "*", *data, url, given=body)


@pytest.mark.parametrize("program", ["java", "node", "curl"])
def test_a_real_client_gets_the_answers(server, program):
    assert [url.partition("?")[0] for url in QUESTIONS] == [path for _, path in MAIN_QUERIES]
    asked = [
        (server.url + url, json.dumps(body) if body else "") for url, body in QUESTIONS.items()
    ]
    if program == "curl":
        answers = [ask_by_curl(*question) for question in asked]
    else:
        source = CLIENTS / {"java": "Ask.java", "node": "ask.mjs"}[program]
        answers = output(program, source, given="\n".join(map(" ".join, asked))).splitlines()
    for answer, (url, body) in zip(answers, QUESTIONS.items(), strict=True):
        expected = server.http.request("POST" if body else "GET", url, json=body)
        assert (expected.status_code, json.loads(answer)) == (200, expected.json())
    assert "WARNING" not in server.log()


@pytest.mark.parametrize("step", [1, 7, 10_000])
@pytest.mark.parametrize(
    "rest",
    [
        b'Content-Length: 19\r\n\r\n{"words": ["good"]}',
        b'Transfer-Encoding: chunked\r\n\r\n13\r\n{"words": ["good"]}\r\n0\r\n\r\n',
    ],
)
def test_an_offer_to_upgrade_is_ignored_however_the_request_arrives(server, step, rest):
    request = b"POST /v1/neighbors HTTP/1.1\r\nHost: localhost\r\n" + UPGRADE + rest
    with server.connect() as connection:
        for _ in range(2):
            for start in range(0, len(request), step):
                connection.sendall(request[start : start + step])
            answer = HTTPResponse(connection)
            answer.begin()
            assert json.load(answer)["results"][0]["word"] == "good"


@pytest.mark.parametrize("name", ["limit", "topn", "top_k", "topK"])
def test_another_tools_name_for_k_is_refused(http, name):
    in_query = http.get("/v1/neighbors", params={"word": "w1", name: 3})
    in_body = http.post("/v1/neighbors", json={"words": ["w1"], name: 3})
    for answer in (in_query, in_body):
        assert answer.status_code == 422
        assert answer.json()["error"]["message"].endswith("Did you mean k?")


def test_the_schema_lists_the_error_codes_and_describes_every_field(http):
    schema = http.get("/openapi.json").json()
    schemas = schema["components"]["schemas"]
    code = http.get("/v1/neighbors?word=absent").json()["error"]["code"]
    assert code in schemas["Error"]["properties"]["code"]["enum"]
    fields = {
        f"{title}.{name}": field
        for title in schemas
        for name, field in schemas[title].get("properties", {}).items()
    }
    for path, operations in schema["paths"].items():
        for operation in operations.values():
            fields |= {f"{path}?{p['name']}": p for p in operation.get("parameters", [])}
    # To describe one, name it in its answer's docstring, or add it to api/glossary.toml.
    assert [name for name in fields if not fields[name].get("description")] == []
