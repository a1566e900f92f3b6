"""The messages between a `ChildProcess` and its child, and the child's loop that answers them.

A request is `[name, arguments, reports_progress]`. The first names a factory as `module:name`, and
the child keeps the object that it returns. Each later one names a method of that object.
A reply is `[kind, content]`: any number of PROGRESS and LOG, then one RESULT, ERROR, FAILURE
or CANCELLED. In place of a request, `None` cancels the latest one.
"""

import json
import logging
import os
import threading
import traceback
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from queue import SimpleQueue
from typing import IO, Any, NamedTuple, NoReturn

import numpy as np

from nearword.runtime import errors
from nearword.runtime.cancellation import Cancellation, Cancelled

# ERROR is a `NearwordError`, and FAILURE any other exception.
PROGRESS, LOG, RESULT, ERROR, FAILURE, CANCELLED = range(6)
# JSON values are wrapped, so that no key in a user's data can be mistaken for an array.
ARRAY, MAPPING = "array", "mapping"
STDIN, STDOUT, STDERR = 0, 1, 2


class Codec(NamedTuple):
    """How messages are serialised. `read` raises `EOFError` if the pipe closes within one."""

    write: Callable[[Any, IO[bytes]], None]
    read: Callable[[IO[bytes]], Any]


def _write_json(message: Any, stream: IO[bytes]) -> None:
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
    stream.writelines([line, b"\n", *arrays])


def _read_json(stream: IO[bytes]) -> Any:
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


# A line of JSON, then the bytes of any numpy arrays within it. A tuple arrives as a list.
JSON = Codec(_write_json, _read_json)


def serve(codec_name: str) -> NoReturn:
    """Run in the child: answer requests until the parent closes the pipe or dies."""
    # The pipes move aside, so that a library that prints or prompts cannot corrupt them.
    incoming, outgoing = os.fdopen(os.dup(STDIN), "rb"), os.fdopen(os.dup(STDOUT), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), STDIN)
    os.dup2(STDERR, STDOUT)
    codec: Codec = resolve_name(codec_name)
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_read_requests, args=[codec, incoming, requests], daemon=True).start()
    hosted: Any = None

    def reply(kind: int, content: Any) -> None:
        try:
            codec.write([kind, content], outgoing)
            outgoing.flush()
        except BrokenPipeError:
            os._exit(0)

    class LogForwarder(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            reply(LOG, [record.levelno, record.getMessage()])

    def run(name: str, arguments: Any, reports_progress: bool) -> Any:
        nonlocal hosted
        if reports_progress:
            arguments = [*arguments, lambda *values: reply(PROGRESS, values)]
        if hosted is not None:
            return getattr(hosted, name)(*arguments)
        hosted = resolve_name(name)(*arguments)
        return None

    logging.getLogger("nearword").addHandler(LogForwarder())
    while True:
        request, cancellation = requests.get()
        try:
            reply(RESULT, cancellation.run(partial(run, *request)))
        except Cancelled:
            reply(CANCELLED, None)
        except errors.NearwordError as error:
            # The nearest public class, since a subclass may live in a module that imports torch.
            public = next(cls for cls in type(error).__mro__ if cls.__module__ == errors.__name__)
            reply(ERROR, [public.__name__, error.message, error.param, error.details])
        except Exception as error:
            traceback.print_exc()
            reply(FAILURE, f"{type(error).__name__}: {error}".splitlines()[0])


def _read_requests(codec: Codec, incoming: IO[bytes], requests: SimpleQueue[Any]) -> None:
    """Queue requests from a thread, which notices a cancellation or the parent's death at once."""
    latest = Cancellation()
    try:
        while True:
            if (request := codec.read(incoming)) is None:
                latest.cancel()
            else:
                latest = Cancellation()
                requests.put((request, latest))
    except EOFError:
        os._exit(0)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)
