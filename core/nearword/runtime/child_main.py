"""The far end of a `Remote`: opens the object, then answers calls until the parent goes."""

import os
import threading
import traceback
from collections.abc import Callable
from pkgutil import resolve_name
from queue import SimpleQueue
from typing import IO, Any, NoReturn

from nearword.runtime import errors, wire

STDIN, STDOUT, STDERR = 0, 1, 2


def main() -> NoReturn:
    # The pipes move aside, so that a library that prints or prompts cannot corrupt them.
    incoming, outgoing = os.fdopen(os.dup(STDIN), "rb"), os.fdopen(os.dup(STDOUT), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), STDIN)
    os.dup2(STDERR, STDOUT)
    requests: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=[incoming, requests], daemon=True).start()
    opened: list[Any] = []

    def perform() -> Any:
        name, arguments = requests.get()
        if opened:
            return getattr(opened[0], name)(*arguments)
        return opened.append(resolve_name(name)(*arguments))

    try:
        while True:
            outgoing.write(_answer(perform))
            outgoing.flush()
    except BrokenPipeError:
        os._exit(0)


def _listen(incoming: IO[bytes], requests: SimpleQueue[Any]) -> None:
    """Always reading, so that the parent's end is noticed even in the middle of a long call."""
    try:
        while True:
            requests.put(wire.receive(incoming))
    except EOFError:
        os._exit(0)
    finally:
        os._exit(1)


def _answer(perform: Callable[[], Any]) -> bytes:
    try:
        return wire.encode([perform(), None])
    except errors.NearwordError as error:
        kind = next(kind for kind in type(error).__mro__ if kind.__module__ == errors.__name__)
        return wire.encode([None, [kind.__name__, error.message, error.param, error.details]])
    except Exception as error:
        traceback.print_exc()
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        return wire.encode([None, [None, cause, None, {}]])
