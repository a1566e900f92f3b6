"""Hosting an object in a child process, so that the caller never loads torch.

torch and faiss can crash when they share a process, since on macOS their OpenMP runtimes clash.
And a model that runs out of memory should cost one request, not the service.
"""

import json
import logging
import os
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pkgutil import resolve_name
from typing import IO, Any

from nearword.runtime import child_protocol, errors
from nearword.runtime.cancellation import (
    Cancellation,
    Cancelled,
    check_cancelled,
    current_cancellation,
)
from nearword.runtime.child_protocol import CANCELLED, ERROR, FAILURE, LOG, PROGRESS, Codec
from nearword.runtime.environment import require, usable_cores
from nearword.runtime.errors import ModelFailed

NEURAL_MODULES = ("torch", "transformers")
# Unlike multiprocessing's spawn, this does not run the user's script again. Ctrl-C reaches the
# whole process group, and is the parent's to handle.
BOOTSTRAP = """\
import json, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = json.loads(sys.argv[1])
from nearword.runtime.child_protocol import serve
serve(sys.argv[2])
"""
EXIT_WAIT_SECONDS = 5

log = logging.getLogger("nearword")


class ChildError(Exception):
    """The child raised an exception that is no `NearwordError`. The message is its first line."""


class ChildExited(ChildError):
    """The child ended before it replied. The message says how."""


class ChildProcess:
    """A Python process that hosts one object and answers one request at a time.

    It ends with `kill`, with this object, or with this process, even a killed one. `codec` names a
    `Codec` as `module:name`. `environment` holds defaults, which the user's own variables override.
    With `capture_stderr` the child prints nothing, and its last line is quoted if it exits.
    """

    def __init__(
        self,
        codec: str = f"{child_protocol.__name__}:JSON",
        *,
        environment: Mapping[str, str] | None = None,
        capture_stderr: bool = False,
    ) -> None:
        self._codec: Codec = resolve_name(codec)
        self._stderr = tempfile.TemporaryFile() if capture_stderr else None  # noqa: SIM115
        # -P keeps a json.py in the working folder from standing in for the real one.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", BOOTSTRAP, json.dumps(list(map(str, sys.path))), codec],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            # torch would count the machine's cores, not the container's.
            env={"OMP_NUM_THREADS": str(usable_cores()), **(environment or {}), **os.environ},
        )
        self.pid, self._parent_pid = self._process.pid, os.getpid()
        weakref.finalize(self, _release, self._process, self._stderr, self._parent_pid)

    def request(
        self, name: str, arguments: Sequence[Any], report: Callable[..., None] | None = None
    ) -> Any:
        """Call `name(*arguments)` in the child: first the object's factory, then its methods.

        With `report`, the callee gets one more argument, a function that calls `report` here.
        The child's warnings are logged here, and its `NearwordError`s are raised here. If this
        thread's work is cancelled, so is the child's, and the child lives on.
        """
        try:
            self._send([name, arguments, report is not None])
            with current_cancellation().calling(self._cancel):
                kind, content = self._final_reply(report)
        except BaseException:
            # If interrupted, the reply that is still to come would be taken for the next one.
            self.kill()
            raise
        if kind == CANCELLED:
            raise Cancelled
        if kind == FAILURE:
            raise ChildError(content)
        if kind == ERROR:
            class_name, message, param, details = content
            raise getattr(errors, class_name)(message, param, **details)
        return content

    def is_alive(self) -> bool:
        """Whether the child runs. To a fork of its parent, which must not share its pipes, no."""
        return os.getpid() == self._parent_pid and self._process.poll() is None

    def kill(self) -> None:
        """End the child now. Any thread may call this."""
        if self.is_alive():
            self._process.kill()
            self._process.wait()

    def _final_reply(self, report: Callable[..., None] | None) -> tuple[int, Any]:
        while True:
            kind, content = self._receive()
            if kind == LOG:
                log.log(*content)
            elif kind == PROGRESS and report is not None:
                report(*content)
            else:
                return kind, content

    def _cancel(self) -> None:
        with suppress(OSError):  # The thread that awaits the reply reports the child's end.
            self._write(None)

    def _write(self, message: Any) -> None:
        assert self._process.stdin
        self._codec.write(message, self._process.stdin)
        self._process.stdin.flush()

    def _send(self, request: Any) -> None:
        try:
            self._write(request)
        except OSError:
            raise ChildExited(self._exit_cause()) from None

    def _receive(self) -> Any:
        assert self._process.stdout
        try:
            return self._codec.read(self._process.stdout)
        except (EOFError, OSError):
            raise ChildExited(self._exit_cause()) from None

    def _exit_cause(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(EXIT_WAIT_SECONDS)
        self.kill()
        if self._stderr:
            self._stderr.seek(0)
            if printed := self._stderr.read().decode(errors="replace").strip():
                return printed.rpartition("\n")[2]
        status = self._process.wait()
        return f"signal {-status}" if status < 0 else f"exit status {status}"


class Remote:
    """A proxy for `factory(*arguments)`, a model that answers from a child process.

    `factory` is written `module:name`. `purpose` begins error messages, as in "The language model".
    Arguments and results are JSON values and numpy arrays; a tuple arrives as a list. The process
    starts at the first call, and again at the call after a crash. Threads may share it: their calls
    take turns.
    """

    def __init__(
        self, factory: str, *arguments: Any, purpose: str, needs: Sequence[str] = NEURAL_MODULES
    ) -> None:
        self._factory, self._arguments = factory, arguments
        self._purpose, self._needs = purpose, needs
        self._lock = threading.Lock()
        self._child: ChildProcess | None = None

    @property
    def pid(self) -> int | None:
        """The process's id, while there is one."""
        child = self._child
        return child.pid if child and child.is_alive() else None

    def check_installed(self) -> None:
        """Raise `MissingExtra` if a module that the child needs is not installed."""
        for module in self._needs:
            require(module, self._purpose)

    def call(self, method: str, *arguments: Any) -> Any:
        """Call a method of the model. Any fault but its own `NearwordError` is `ModelFailed`."""
        with self._lock:
            try:
                check_cancelled()
                return self._running_child().request(method, arguments)
            except ChildExited as error:
                raise ModelFailed(
                    f"{self._purpose} stopped before it answered ({error}). It starts again "
                    "at the next request; if it stops again, send less or give it more memory."
                ) from None
            except ChildError as error:
                raise ModelFailed(f"{self._purpose} failed: {error}") from None

    def close(self) -> None:
        """End the process now. A later call starts another."""
        if child := self._child:
            child.kill()

    def _running_child(self) -> ChildProcess:
        if self._child and self._child.is_alive():
            return self._child
        self.check_installed()
        try:
            child = self._child = ChildProcess()
        except OSError as error:
            raise ModelFailed(f"{self._purpose} could not start: {error.strerror}.") from error
        try:
            # Never cancelled: with impatient clients, a slow model would not get to load at all.
            Cancellation().run(lambda: child.request(self._factory, self._arguments))
        except BaseException:
            child.kill()
            raise
        return child


def _release(process: "subprocess.Popen[bytes]", stderr: IO[bytes] | None, parent_pid: int) -> None:
    if os.getpid() == parent_pid:
        # Leaving the block closes the pipes and reaps the process.
        with suppress(OSError), process:
            process.kill()
    if stderr:
        stderr.close()
