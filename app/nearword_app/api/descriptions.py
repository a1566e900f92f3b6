"""Describing each field of an answer in the OpenAPI file.

An answer's docstring explains the fields that need it, and names each in backticks. Those sentences
become the field's description. `glossary.toml` has the fields that no docstring names.
"""

import re
import tomllib
from importlib.resources import files
from typing import Any

SENTENCE_END = re.compile(r"(?<=\.)\s+")


def describe_fields(schemas: dict[str, Any]) -> None:
    """Give a description to each property of these schemas that lacks one."""
    glossary = tomllib.loads(files("nearword_app.api").joinpath("glossary.toml").read_text("utf-8"))
    for title, schema in schemas.items():
        # An answer by groups has the fields of the plain one too.
        titles = dict.fromkeys([title, title.removeprefix("Grouped")])
        text = " ".join(schemas.get(each, {}).get("description", "") for each in titles)
        sentences = SENTENCE_END.split(" ".join(text.split()))
        for name, field in schema.get("properties", {}).items():
            candidates = [
                field.get("description"),
                *(glossary.get(each, {}).get(name) for each in titles),
                " ".join(sentence for sentence in sentences if f"`{name}`" in sentence),
                glossary["any"].get(name),
            ]
            if description := next(filter(None, candidates), None):
                field["description"] = description
