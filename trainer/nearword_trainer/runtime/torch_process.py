"""Training with torch in a process of its own, since on macOS its OpenMP clashes with faiss's.

Both ends of the pipes are this program, so they may pickle. Nothing pickled is ever stored.
"""

import logging
import os
import pickle
import pkgutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from subprocess import PIPE
from typing import Any, Self

from nearword.runtime.errors import NearwordError
from nearword_trainer.runtime.checkpoint import Stopped

PROGRAM = (sys.executable, "-P", "-m", "nearword_trainer.runtime.torch_process")
REPORT, NOTE, RESULT, ERROR = range(4)

log = logging.getLogger("nearword")


class TorchProcess:
    """A context manager for one call. Leaving it, from any thread, kills the process."""

    def __init__(self, purpose: str, threads: int = 1) -> None:
        self._purpose, self._threads = purpose, threads

    def __enter__(self) -> Self:
        self._errors = tempfile.TemporaryFile()
        # On a busy machine, threads that spin while they wait multiply the core-seconds.
        environment = {"OMP_WAIT_POLICY": "PASSIVE", **os.environ}
        self._process = subprocess.Popen(
            PROGRAM, stdin=PIPE, stdout=PIPE, stderr=self._errors, env=environment
        )
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        self._errors.close()

    def call(self, function: str, *arguments: object, report: Callable[..., None]) -> Any:
        """Return `function(*arguments, report)`, where `function` is written `module:name`.

        `report` runs in this process. Warnings and NearwordErrors arrive here as they were there.
        """
        to_child, from_child = self._process.stdin, self._process.stdout
        assert to_child is not None and from_child is not None
        with suppress(OSError), to_child:
            pickle.dump((function, arguments, self._threads), to_child, pickle.HIGHEST_PROTOCOL)
        with from_child:
            while True:
                try:
                    kind, content = pickle.load(from_child)
                except (EOFError, pickle.UnpicklingError):
                    raise self._stopped() from None
                if kind == RESULT:
                    return content
                if kind == ERROR:
                    raise content
                (log.log if kind == NOTE else report)(*content)

    def _stopped(self) -> Stopped:
        status = self._process.wait()
        self._errors.seek(0)
        said = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        return Stopped(
            f"The process that {self._purpose} stopped: {said or f'status {status}'}. "
            "Check that `import torch` works and that there is enough memory."
        )


def _answer() -> None:
    # Whatever a library prints must stay out of the messages.
    to_parent = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def send(kind: int, content: object) -> None:
        """This fails once the parent has gone, so a child that reports never outlives it."""
        pickle.dump((kind, content), to_parent, pickle.HIGHEST_PROTOCOL)
        to_parent.flush()

    class Forwarder(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            send(NOTE, (record.levelno, record.getMessage()))

    import torch

    log.addHandler(Forwarder())
    function, arguments, threads = pickle.load(sys.stdin.buffer)
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    try:
        send(RESULT, pkgutil.resolve_name(function)(*arguments, lambda *news: send(REPORT, news)))
    except NearwordError as error:
        send(ERROR, error)


if __name__ == "__main__":
    _answer()
