"""What every route owes its users, whoever adds it."""

import re
import tempfile
from pkgutil import iter_modules

import pytest

from nearword_app.api import routes
from support.openapi import LIMITS, alternatives
from support.service import client, every_operation

for_each_route = pytest.mark.parametrize("operation", every_operation(), ids=str)
LOCATIONS = {"path", "file", "filename", "dir", "directory", "folder", "url", "uri", "out"}
NOT_IN_THE_DEMO = ("/v1/lm/", "/v1/contexts", "/v1/explain", "/v1/tag", "/v1/answer")


@pytest.fixture(scope="module")
def demo_http(small_demo, complete, transformer):
    models = small_demo, f"complete={complete.snapshot.directory}"
    with client(*models, transformer=transformer) as http:
        yield http


def test_every_module_of_routes_is_served():
    found = {f"{routes.__name__}.{module.name}" for module in iter_modules(routes.__path__)}
    assert {module.__name__ for module in routes.ROUTE_MODULES} == found


@for_each_route
def test_it_has_a_description_and_typed_responses(operation):
    assert operation.spec["description"] and operation.spec["tags"]
    for response in operation.spec["responses"].values():
        ((kind, content),) = response["content"].items()
        if kind == "application/json":
            assert all(option["properties"] for option in alternatives(content["schema"]))


@for_each_route
def test_every_text_list_and_count_has_a_limit(operation):
    unbounded = [
        name
        for name, field in operation.fields()
        if field.get("type") in ("string", "array", "integer", "object")
        and not field.keys() & {*LIMITS, "enum", "const"}
        and field.get("additionalProperties") is not False
    ]
    assert unbounded == []


@for_each_route
def test_it_takes_no_path_and_no_url(operation):
    assert "{" not in operation.path
    assert not {word for name, _ in operation.fields() for word in name.split("_")} & LOCATIONS


@pytest.mark.slow
@for_each_route
def test_its_examples_succeed_on_the_demo_or_name_the_part_that_it_lacks(demo_http, operation):
    assert operation.examples()
    for example in operation.examples():
        answer = demo_http.request(operation.method, operation.path, **example)
        if operation.path.startswith(NOT_IN_THE_DEMO):
            error = answer.json()["error"]
            assert error["code"] == "missing_part"
            assert re.search(r"`(nearword train|--algorithm \w)", error["message"])
            example["params"]["model"] = "complete"
            answer = demo_http.request(operation.method, operation.path, **example)
        assert answer.status_code == 200, answer.text


def test_no_file_of_any_part_names_the_folder_that_it_was_made_in(complete, tmp_path_factory):
    folders = str(tmp_path_factory.getbasetemp()).encode(), f'"{tempfile.gettempdir()}'.encode()
    files = [path for path in complete.snapshot.directory.iterdir() if path.is_file()]
    assert [path.name for path in files if any(f in path.read_bytes() for f in folders)] == []
