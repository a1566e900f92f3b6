"""Parsing a large JSON document in steps, between which other threads can run.

`json.loads` holds the GIL through a whole list of strings, for up to a tenth of a second. Here
Python walks the lists and objects, and the standard decoder reads each string and number.
"""

import codecs
import json
import re
from collections.abc import Callable
from typing import Any

ObjectHook = Callable[[list[Any]], Any]

DECODER = json.JSONDecoder()
NOT_SPACE = re.compile(r"[^ \t\n\r]")
CLOSERS = {"[": "]", "{": "}"}


def loads_in_steps(document: bytes, object_pairs_hook: ObjectHook) -> Any:
    """What `json.loads` returns or raises."""
    is_utf16 = document.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = document.decode("utf-16" if is_utf16 else "utf-8-sig", "surrogatepass")
    value, at = _value(text, _next_token(text, 0), object_pairs_hook)
    if at < len(text):
        raise json.JSONDecodeError("Extra data", text, at)
    return value


def _value(text: str, at: int, as_object: ObjectHook) -> tuple[Any, int]:
    """The value that begins at `at`, and where the next token does."""
    closer = CLOSERS.get(text[at : at + 1])
    if closer is None:
        value, at = DECODER.raw_decode(text, at)
        return value, _next_token(text, at)
    items: list[Any] = []
    at = _next_token(text, at + 1)
    while not text.startswith(closer, at):
        at = _after(",", text, at) if items else at
        if closer == "}" and not text.startswith('"', at):
            raise json.JSONDecodeError("Expecting a name in double quotes", text, at)
        item, at = _value(text, at, as_object)
        if closer == "}":
            value, at = _value(text, _after(":", text, at), as_object)
            item = item, value
        items.append(item)
    return as_object(items) if closer == "}" else items, _next_token(text, at + 1)


def _after(delimiter: str, text: str, at: int) -> int:
    if not text.startswith(delimiter, at):
        raise json.JSONDecodeError(f"Expecting {delimiter!r} delimiter", text, at)
    return _next_token(text, at + 1)


def _next_token(text: str, at: int) -> int:
    found = NOT_SPACE.search(text, at)
    return found.start() if found else len(text)
