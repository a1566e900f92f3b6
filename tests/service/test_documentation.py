"""A setting, limit, metric, route or error code that the manual lacks fails here."""

import ast
import re
from importlib import import_module
from inspect import getmodule, getsource
from pathlib import Path

import pytest

from nearword.runtime.parameters import MAX_SERVED_WORDS
from nearword_app.api import app, bodies, connections, route, routes
from nearword_app.api.errors import STATUSES
from nearword_app.api.settings import ServiceSettings
from support.openapi import LIMITS
from support.service import every_operation

ROOT = Path(__file__).parents[2]
OPERATIONS, API = (ROOT / "docs" / name for name in ("operations.md", "api.md"))
# The library's modules with limits that a request can reach before any limit of its route.
LIBRARY = [
    "nearword.text_models.classifiers.transformer",
    "nearword.questions.contextual.masks",
    "nearword.questions.contextual.similarity",
]
# By the name of a check, which of its arguments is the limit.
CHECKS = {"check_limit": 2, "call.check_characters": 0}
# What "In any request" gives for each type.
SHARED = {"string": {1_000, 100_000}, "array": {10_000, 2_048}, "k": {100_000}}
# A limit above this only keeps a number within its type.
UNREACHED = 10**9


def rows(page, first_cell=""):
    """The rest of each table row whose first cell holds `first_cell`."""
    found = re.findall(r"(?m)^\|([^|]*)(\|.*)", page.read_text())
    return [rest for first, rest in found if first_cell in first]


def numbers(texts):
    return {int(n.replace(",", "")) for n in re.findall(r"\d+(?:,\d{3})*", " ".join(texts))}


def named_limits(module):
    lines = re.findall(r"(?m)^((?:MAX|LIGHT)_.*?) =", getsource(module))
    values = [getattr(module, name) for line in lines for name in line.split(", ")]
    return {value for value in values if type(value) is int and value < UNREACHED}


def checked_limits(code):
    """The constants that a module or a function checks a request against."""
    module, nodes = getmodule(code), ast.walk(ast.parse(getsource(code)))
    calls = [n for n in nodes if isinstance(n, ast.Call) and ast.unparse(n.func) in CHECKS]
    names = [ast.unparse(call.args[CHECKS[ast.unparse(call.func)]]) for call in calls]
    return {getattr(module, name) for name in names if name.isupper()}


def test_every_setting_is_listed_with_its_default():
    listed = set(re.findall(r"(?m)^\| `NEARWORD_(\w+)`", OPERATIONS.read_text()))
    assert listed == {name.upper() for name in vars(ServiceSettings())}
    for name, default in vars(ServiceSettings()).items():
        (row,) = rows(OPERATIONS, f"`NEARWORD_{name.upper()}`")
        expected = "" if default in (None, "", ()) else str(default).lower()
        assert row.split("|")[1].strip(" `") == expected


def test_the_limits_that_routes_share_are_listed():
    limits = set().union(*map(named_limits, (app, bodies, connections, route)), *SHARED.values())
    assert limits <= numbers(re.findall(r"(?m)^\|.*", OPERATIONS.read_text()))


@pytest.mark.parametrize("operation", every_operation(), ids=str)
def test_a_route_is_listed_with_its_own_limits(operation):
    assert rows(API, f"`{operation}`")
    own = rows(OPERATIONS, f"`{operation.path}`")
    for name, field in operation.fields():
        shared = SHARED.get(field.get("type"), SHARED.get(name, set())) | {field.get("minItems")}
        limits = {field[key] for key in LIMITS if key in field} - shared
        limits = {limit for limit in limits if 1 < limit < UNREACHED}
        assert limits <= numbers(row for row in own if f"`{name}`" in row), name


def test_the_limits_that_the_schema_cannot_express_are_listed():
    shared = {MAX_SERVED_WORDS}
    for module in routes.ROUTE_MODULES:
        paths = [each.path for each in module.router.routes]
        own = [row for path in paths for row in rows(OPERATIONS, f"`{path}`")]
        assert checked_limits(module) | named_limits(module) - shared <= numbers(own), (
            module.__name__
        )
        for each in module.router.routes:
            listed = numbers(rows(OPERATIONS, f"`{each.path}`"))
            function = getattr(each, "function", each.endpoint)
            assert checked_limits(function) - shared <= listed, each.path
    for name in LIBRARY:
        assert checked_limits(import_module(name)) <= numbers(rows(OPERATIONS)), name


def test_every_metric_is_listed(http):
    names = re.findall(r"(?m)^# TYPE (\w+)(?<!_created) ", http.get("/metrics").text)
    assert names and [name for name in names if not rows(OPERATIONS, f"`{name}`")] == []


def test_every_error_code_is_listed_with_its_status():
    for code, status in STATUSES.items():
        assert status in numbers(rows(API, f"`{code}`")), code
