"""An object that lives in a process of its own, so that the caller never loads torch.

torch and faiss can crash when they share a process, and a model that runs out of memory should
cost one request, not the service.
"""

import json
import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from nearword.runtime import errors, wire
from nearword.runtime.environment import require, usable_cores
from nearword.runtime.errors import ModelFailed

NEEDS = ("torch", "transformers")
# Unlike multiprocessing's spawn, this does not run the user's script again. Ctrl-C reaches the
# whole process group, and is the parent's to handle.
BOOT = """\
import json, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = json.loads(sys.argv[1])
from nearword.runtime.child_main import main
main()
"""


class Remote:
    """Calls the methods of `opener(*arguments)`, where `opener` is written `module:name`.

    Arguments and results are JSON values and numpy arrays; a tuple arrives as a list. The process
    starts at the first call, and again at the call after a crash. It ends with `close`, with this
    object or with this process. Threads may share it: their calls take turns.
    """

    def __init__(
        self, opener: str, *arguments: Any, purpose: str, needs: Sequence[str] = NEEDS
    ) -> None:
        """`purpose` begins the sentences of errors, as in "The language model"."""
        self._opening = wire.encode([opener, arguments])
        self._purpose, self._needs = purpose, needs
        self._turn = threading.Lock()
        self._child: _Child | None = None

    @property
    def pid(self) -> int | None:
        """The process's id, while there is one."""
        child = self._child
        return child.process.pid if child and child.is_alive() else None

    def check_installed(self) -> None:
        for module in self._needs:
            require(module, self._purpose)

    def call(self, method: str, *arguments: Any) -> Any:
        """A `NearwordError` raised over there is raised here. Any other fault is `ModelFailed`."""
        request = wire.encode([method, arguments])
        with self._turn:
            child = self._child
            if child is None or not child.is_alive():
                child = self._start()
            return self._ask(child, request)

    def close(self) -> None:
        """End the process now. A later call starts another."""
        if child := self._child:
            child.kill()

    def _start(self) -> "_Child":
        self.check_installed()
        try:
            child = self._child = _Child()
        except OSError as error:
            raise ModelFailed(f"{self._purpose} could not start: {error.strerror}.") from error
        try:
            self._ask(child, self._opening)
        except BaseException:
            child.kill()
            raise
        return child

    def _ask(self, child: "_Child", request: bytes) -> Any:
        try:
            result, fault = child.exchange(request)
        except (EOFError, OSError):
            raise ModelFailed(
                f"{self._purpose} stopped before it answered ({child.ending()}). It starts again "
                "at the next request; if it stops again, send less or give it more memory."
            ) from None
        except BaseException:
            # Interrupted. The answer that is still to come would be taken for the next one.
            child.kill()
            raise
        if fault is None:
            return result
        kind, message, param, details = fault
        if kind is None:
            raise ModelFailed(f"{self._purpose} failed: {message}")
        raise getattr(errors, kind)(message, param, **details)


class _Child:
    def __init__(self) -> None:
        # torch would count the machine's cores, not the container's.
        environment = {"OMP_NUM_THREADS": str(usable_cores()), **os.environ}
        # -P keeps a json.py in the working folder from standing in for the real one.
        command = [sys.executable, "-P", "-c", BOOT, json.dumps(list(map(str, sys.path)))]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
        self._parent = os.getpid()
        weakref.finalize(self, _release, self.process, self._parent)

    def is_alive(self) -> bool:
        """A forked copy of the parent must not share its pipes, so to it the child is dead."""
        return os.getpid() == self._parent and self.process.poll() is None

    def exchange(self, request: bytes) -> Any:
        requests, answers = self.process.stdin, self.process.stdout
        assert requests and answers
        requests.write(request)
        requests.flush()
        return wire.receive(answers)

    def kill(self) -> None:
        if self.is_alive():
            self.process.kill()
            self.process.wait()

    def ending(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
        self.kill()
        status = self.process.returncode
        return f"signal {-status}" if status < 0 else f"exit status {status}"


def _release(process: "subprocess.Popen[bytes]", parent: int) -> None:
    if os.getpid() == parent:
        # Leaving the block closes the pipes and reaps the process.
        with suppress(OSError), process:
            process.kill()
