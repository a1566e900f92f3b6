"""The API may grow, but what clients rely on stays. docs/api.md says how to renew the snapshot."""

import json
from pathlib import Path
from typing import Annotated, Literal

import pytest
from fastapi import FastAPI
from pydantic import Field, create_model

from support.breaking import breaking_changes

SNAPSHOT = Path(__file__).with_name("openapi.json")


def test_nothing_in_the_snapshot_has_broken(http):
    assert breaking_changes(json.loads(SNAPSHOT.read_text()), http.app.openapi()) == []


def short(length):
    return list[Annotated[str, Field(max_length=length)]]


def rows(score):
    return list[create_model("Row", score=(score, ...))]


def schema_with(path="/ask", asks=None, answers=None):
    """A small API, with some fields changed, or removed by None."""
    asks = {"words": (short(9), ...), "k": (int, 10), "by": (Literal["a", "b"], "a")} | (asks or {})
    answers = {"rows": (rows(float), ...), "note": (str | None, ...)} | (answers or {})
    asked, answer = (
        create_model(title, **{name: field for name, field in fields.items() if field})
        for title, fields in [("Asked", asks), ("Answer", answers)]
    )
    app = FastAPI()

    @app.post(path)
    def ask(body: asked) -> answer: ...

    return app.openapi()


@pytest.mark.parametrize(
    "change, found",
    [
        ({"path": "/other"}, "gone"),
        ({"asks": {"k": None}}, "body.k is gone"),
        ({"asks": {"k": (int, 5)}}, "body.k has another default"),
        ({"asks": {"k": (Annotated[int, Field(ge=1)], 10)}}, "body.k has another minimum"),
        ({"asks": {"more": (int, ...)}}, "body.more is now required"),
        ({"asks": {"words": (short(8), ...)}}, "body.words[] has another maxLength"),
        ({"asks": {"by": (Literal["a"], "a")}}, "body.by has other choices"),
        ({"answers": {"rows": (rows(float | None), ...)}}, "200.rows[].score has another type"),
        ({"answers": {"note": None}}, "200.note is gone"),
        ({"asks": {"more": (int, 0), "k": (float | None, 10), "words": (short(99), ...)}}, None),
        ({"asks": {"by": (Literal["a", "b", "c"], "a")}}, None),
        ({"answers": {"more": (int, ...), "note": (str, ...), "rows": (rows(int), ...)}}, None),
    ],
)
def test_only_a_breaking_change_is_reported(change, found):
    reported = breaking_changes(schema_with(), schema_with(**change))
    assert reported[-1:] == ([f"POST /ask: {found}"] if found else [])
