"""Checking and parsing a request's JSON.

A call into C holds the GIL to its end, and with it every other request. So a large body is handled
in small steps, between which a thread can be interrupted.
"""

import json
import json.scanner
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from nearword import InvalidRequest
from nearword.runtime.errors import check_limit
from nearword_app.api.errors import MAX_PARAM_LENGTH

MAX_JSON_DEPTH = 32
MAX_JSON_VALUES = 500_000
# Keys are what is slowest to parse, and the fullest valid body has two thirds as many.
MAX_JSON_KEYS = 60_000
NOT_DELIMITERS = bytes(set(range(256)) - set(b'"[]{},:'))
BYTES_AT_ONCE = 64 << 10
# Where a request's scope holds the future of a large body's value.
PARSED_KEY = "nearword.parsed"


def check_json_size(body: bytes) -> None:
    """Refuse JSON with too many values, levels or keys, without parsing it.

    Parsed, a body of many tiny values takes thirty times its size, and a deep one the stack.
    """
    if len(body) <= MAX_JSON_KEYS and body.count(b"[") + body.count(b"{") <= MAX_JSON_DEPTH:
        return
    marks = np.frombuffer(b"".join(_delimiters(body)), np.uint8)
    marks = marks[~np.logical_xor.accumulate(marks == ord('"'))]
    opens = (marks == ord("[")) | (marks == ord("{"))
    closes = (marks == ord("]")) | (marks == ord("}"))
    values = np.count_nonzero(opens | (marks == ord(",")))
    check_limit("body", int(values), MAX_JSON_VALUES, "JSON values")
    depths = np.cumsum(opens.view(np.int8) - closes.view(np.int8), dtype=np.int32)
    check_limit("body", int(depths.max(initial=0)), MAX_JSON_DEPTH, "levels of nesting")
    if (keys := np.count_nonzero(marks == ord(":"))) > MAX_JSON_KEYS:
        raise InvalidRequest(
            f"The body has {keys:,} fields, more than any route takes. /docs lists them.", "body"
        )


def parse_json(body: bytes) -> Any:
    """A body's value. It may not give one key two values."""
    decoder = _AT_ONCE if len(body) <= BYTES_AT_ONCE else _decoder_in_python()
    return decoder.decode(body.decode(json.detect_encoding(body), "surrogatepass"))


def refuse_repeats(pairs: Iterable[tuple[str, Any]]) -> None:
    """Refuse a name with two values. The same value twice cannot be misread."""
    first: dict[str, Any] = {}
    for name, value in pairs:
        if first.setdefault(name, value) != value:
            name = name[:MAX_PARAM_LENGTH]
            raise InvalidRequest(f"{name}: It is given more than once. Give it one value.", name)


def _delimiters(body: bytes) -> Iterator[bytes]:
    """The body's brackets, commas, colons and unescaped quotes, in pieces."""
    escape = b""
    for start in range(0, len(body), BYTES_AT_ONCE):
        piece = (escape + body[start : start + BYTES_AT_ONCE]).replace(b"\\\\", b"")
        escape = b"\\" if piece.endswith(b"\\") else b""
        yield piece.replace(b'\\"', b"").translate(None, NOT_DELIMITERS)


def _as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        refuse_repeats(pairs)
    return fields


def _decoder_in_python() -> json.JSONDecoder:
    """The standard library's decoder without its C loop. Strings are still read in C."""
    decoder: Any = json.JSONDecoder(object_pairs_hook=_as_object)
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    return decoder


_AT_ONCE = json.JSONDecoder(object_pairs_hook=_as_object)
