"""Messages between two processes: a line of JSON, then the bytes of any arrays within it."""

import json
from typing import IO, Any

import numpy as np

# Values are wrapped, so that no key in a user's data can be mistaken for an array.
ARRAY, MAPPING = "array", "mapping"


def encode(message: Any) -> bytes:
    arrays: list[bytes] = []

    def wrap(value: Any) -> Any:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            arrays.append(value.tobytes())
            return {ARRAY: [value.dtype.str, value.shape]}
        if isinstance(value, dict):
            return {MAPPING: [[key, wrap(item)] for key, item in value.items()]}
        if isinstance(value, list | tuple):
            return [wrap(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value

    line = json.dumps(wrap(message)).encode()
    return b"".join([line, b"\n", *arrays])


def receive(stream: IO[bytes]) -> Any:
    """Raises `EOFError` if the other end closed before a whole message came."""

    def unwrap(value: dict[str, Any]) -> Any:
        if MAPPING in value:
            return dict(value[MAPPING])
        dtype, shape = value[ARRAY]
        array = np.empty(shape, dtype)
        if stream.readinto(array.reshape(-1).view(np.uint8)) < array.nbytes:  # type: ignore[attr-defined]
            raise EOFError
        return array

    line = stream.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    return json.loads(line, object_hook=unwrap)
