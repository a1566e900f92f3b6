"""A route takes its fields from the declaration of its operation."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import pytest
from annotated_types import Ge, Le
from fastapi import APIRouter

from nearword import InvalidRequest, Model
from nearword.parts.loaded import AskedModel
from nearword.runtime.operation import operation, parameters_of
from nearword.runtime.parameters import File, Out, Overwrite, Served, Words
from nearword.runtime.progress import Progress
from nearword_app.api.route import Call, Route, route
from nearword_app.api.routes import ROUTES
from support.models import random_model
from support.service import client, every_operation


@dataclass
class Echo:
    arguments: dict[str, Any]


@operation
def echo(
    model: AskedModel,
    words: Annotated[Words, "Some words.", Served(3)],
    *,
    count: Annotated[int, "A count.", Ge(1), Le(50), Served(9)] = 2,
    method: Literal["add", "mul"] = "add",
    unmarked: int | None = None,
    notes: Sequence[str] = (),
    lender: Model | File | None = None,
    fail: bool = False,
    out: Out | None = None,
    overwrite: Overwrite = False,
    table: Path | None = None,
    files: File | Sequence[File] = (),
    more_files: Sequence[File] = (),
    progress: Progress = print,
):
    if fail:
        raise InvalidRequest("Leave out `fail=True`, or train with `keep_text=True`.", "fail")
    names = {"model": model.name, "lender": lender and lender.name}
    return Echo({"words": words, "count": count, "method": method} | names)


@pytest.fixture(scope="module", params=["GET", "POST"])
def ask(request, model, tmp_path_factory):
    router = APIRouter()

    @route(router, f"{request.param} /v1/echo", echo)
    async def echoing(call: Call) -> Echo:
        return await call.on("light")

    def ask(**fields):
        where = "params" if request.param == "GET" else "json"
        sent = {where: {"words": ["w1"]} | fields}
        return http.request(request.param, "/v1/echo", **sent).json()

    ask.fields = router.routes[0].fields.model_fields
    with client(model, random_model(tmp_path_factory.mktemp("echo") / "second", 30)) as http:
        http.app.routes.extend(router.routes)
        yield ask


def test_defaults_and_descriptions_are_the_declared_ones(ask):
    expected = {"words": ["w1"], "count": 2, "method": "add", "model": "words", "lender": None}
    assert ask()["arguments"] == expected
    assert ask.fields["count"].description == "A count."


@pytest.mark.parametrize(
    "fields, code, limit",
    [
        ({"count": 0}, "invalid_request", None),
        ({"method": "sub"}, "invalid_request", None),
        ({"count": 10}, "too_large", 9),
        ({"words": list("abcd")}, "too_large", 3),
        ({"unmarked": 10**9}, "too_large", 100_000),
        ({"notes": ["n" * 5000]}, "too_large", 1_000),
    ],
    ids=lambda value: str(value)[:30],
)
def test_limits_and_choices_are_the_declared_ones_or_a_default(ask, fields, code, limit):
    error = ask(**fields)["error"]
    assert (error["code"], [error["param"]], error.get("limit")) == (code, list(fields), limit)


def test_a_model_is_a_served_name_and_never_a_path(ask, model):
    assert ask(lender="second")["arguments"]["lender"] == "second"
    assert ask(lender=str(model.snapshot.directory))["error"]["code"] == "unknown_model"


def test_what_is_a_path_or_writes_is_not_offered(ask):
    hidden = parameters_of(echo).keys() - ask.fields.keys()
    assert hidden == {"out", "overwrite", "table", "files", "more_files", "progress"}


def test_no_path_reaches_an_operation_of_the_service(http, tmp_path):
    asked = []
    for each in ROUTES:
        if isinstance(each, Route) and each.operation and each.methods == {"POST"}:
            for name, parameter in parameters_of(each.operation).items():
                if os.PathLike in (parameter.shape.item or parameter.shape).classes:
                    body = each.examples[0] | {name: str(tmp_path / "x")}
                    error = http.post(each.path, json=body).json()["error"]
                    assert error["param"] == name or error["code"] == "unknown_model"
                    asked.append(name)
    assert {"out", "benchmarks", "transform", "vectors"} <= set(asked)


def test_an_error_spells_a_field_as_json_and_a_training_setting_as_a_flag(ask):
    message = ask(fail=True)["error"]["message"]
    assert message == "Leave out `fail=true`, or train with `--keep-text`."


def test_the_schema_describes_every_field_and_none_in_pythons_spelling(http):
    for each in every_operation():
        fields = (each.body or each.query)["properties"]
        assert [name for name in fields if not fields[name].get("description")] == [], str(each)
    assert "=True`" not in http.get("/openapi.json").text
